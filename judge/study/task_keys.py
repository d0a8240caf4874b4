"""Tell apart the tasks that share an id, so that only runs of the same task are paired.

Two benchmarks may both have a task `1`, and two harnesses may word one issue differently. So issues are compared by
their phrases, leaving out those that a system's other tasks have too: these are its harness's words.
"""

import hashlib
import re
import zlib
from array import array
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

from judge.records import Task
from judge.study.database import Study

_WORD = re.compile(r"[^\W\d_]+|\d+")
_MOST_CHARACTERS = 30_000
# The share of an issue's own phrases that another must have to be the same task; or of all, where none is its own.
_OWN_SHARE, _TEMPLATE_SHARE = 0.5, 0.9


@dataclass(frozen=True)
class Wording:
    """An issue as the hashes of its three-word phrases, with a name for that set."""

    name: str
    phrases: bytes


def wording_of(task: Task) -> Wording | None:
    """Return the wording of the task's issue, or None if it has none. Case, spacing and markup do not count."""
    # A prompt that differs between tasks only by their ids says nothing of them.
    in_id = set(_WORD.findall(task.task_id.casefold()))
    words = [word for word in _WORD.findall((task.issue or "")[:_MOST_CHARACTERS].casefold()) if word not in in_id]
    if not words:
        return None
    phrases = {" ".join(words[start : start + 3]) for start in range(max(len(words) - 2, 1))}
    packed = array("I", sorted(zlib.crc32(phrase.encode()) for phrase in phrases)).tobytes()
    return Wording(hashlib.sha256(packed).hexdigest()[:16], packed)


def settle_task_keys(study: Study, system: str, task_id: str) -> None:
    """Work out the keys that can change when this system's run of this task is stored."""
    for affected in (task_id, *(neighbour for neighbour, _ in _neighbours(study, system, task_id))):
        _settle(study, affected)


def _settle(study: Study, task_id: str) -> None:
    query = "SELECT wording, min(system) FROM runs WHERE task_id = ? AND wording IS NOT NULL GROUP BY wording"
    systems = dict(study.db.execute(query, (task_id,)))
    groups = _same_tasks(study, task_id, systems) if len(systems) > 1 else {}
    if len(set(groups.values())) < 2:
        study.db.execute("UPDATE runs SET task_key = task_id WHERE task_id = ? AND task_key != task_id", (task_id,))
        return
    runs = study.db.execute("SELECT run_id, wording, benchmark FROM runs WHERE task_id = ?", (task_id,)).fetchall()
    by_benchmark = {(benchmark, groups[wording]) for _, wording, benchmark in runs if wording in groups}
    for run_id, wording, benchmark in runs:
        # A run whose issue says nothing goes with its benchmark's task, if there is just one.
        alike = [group for named, group in by_benchmark if named == benchmark]
        group = groups.get(wording) or (alike.pop() if len(alike) == 1 else "unknown")
        study.db.execute("UPDATE runs SET task_key = ? WHERE run_id = ?", (f"{task_id}#{group[:7]}", run_id))


def _same_tasks(study: Study, task_id: str, systems: Mapping[str, str]) -> dict[str, str]:
    """Map each wording to the first wording of the same task. One that says nothing of its task is left out."""
    whole = {wording: _phrases(study, wording) for wording in systems}
    telling = {}
    for wording, system in systems.items():
        template = (_phrases(study, other) for _, other in _neighbours(study, system, task_id))
        if own := whole[wording].difference(*template):
            telling[wording] = own
    compared, share = (telling, _OWN_SHARE) if telling else (whole, _TEMPLATE_SHARE)
    groups = {wording: wording for wording in compared}
    for a, b in combinations(compared, 2):
        if any(len(compared[one] & whole[other]) >= share * len(compared[one]) for one, other in ((a, b), (b, a))):
            first, second = sorted((groups[a], groups[b]))
            groups = {wording: first if group == second else group for wording, group in groups.items()}
    return groups


def _neighbours(study: Study, system: str, task_id: str) -> list[tuple[str, str]]:
    """Return the id and wording of the system's tasks just before and just after this one."""
    query = "SELECT task_id, wording FROM runs WHERE system = ? AND wording IS NOT NULL AND task_id {} LIMIT 1"
    sides = ("< ? ORDER BY task_id DESC", "> ? ORDER BY task_id")
    return [row for side in sides for row in study.db.execute(query.format(side), (system, task_id))]


def _phrases(study: Study, wording: str) -> set[int]:
    (packed,) = study.db.execute("SELECT phrases FROM wordings WHERE wording = ?", (wording,)).fetchone()
    return set(array("I", packed))
