"""What else differs between two systems, besides how they behave: harness, prompt, environment and tasks."""

import re
from itertools import pairwise

import numpy as np

from judge.insight.circumstances import Explanation
from judge.insight.differences import SystemRuns
from judge.insight.metrics import RESOLVED
from judge.insight.run_table import RunTable
from judge.records import Record
from judge.study import Study, get_case

# Paths, ids and dates differ from run to run under one prompt.
_INCIDENTAL = re.compile(r"[\d/\\]")
# Unshared tasks are worth a remark if there are this many, and a system's rate on them is this far from its shared one.
_FEWEST_UNSHARED, _NOTABLE_GAP = 10, 0.1


class PromptDifference(Record):
    """A line that one system's prompt for a shared task has, and the other's lacks."""

    run_id: str
    system: str
    quote: str


class UnsharedTasks(Record):
    """How a system did on the tasks that only it attempted, which tells how typical the shared ones are."""

    system: str
    peer: str
    tasks: int
    rate: float
    shared_rate: float


class Settings(Record):
    """The ways in which two systems' circumstances differ. Each field is empty if they are not known to differ."""

    # By system: the format of its logs, and the versions of its harness.
    formats: dict[str, str]
    harness_versions: dict[str, tuple[str, ...]]
    prompt: PromptDifference | None
    circumstances: tuple[Explanation, ...]
    unshared: tuple[UnsharedTasks, ...]


def compare_settings(study: Study, runs: RunTable, a: SystemRuns, b: SystemRuns) -> Settings:
    """Say how the settings of two systems differ. `a` and `b` hold their shared tasks, and `runs` all their tasks.

    Formats and prompts are read from the first shared task, where the issue is the same for both.
    """
    first = [get_case(study, side.runs.run_ids[np.argmin(side.runs.tasks)]).run for side in (a, b)]
    versions = {side.system: runs.harness_versions.get(side.system, ()) for side in (a, b)}
    differences = [
        PromptDifference(run_id=run.run_id, system=run.system, quote=line)
        for run, other in (first[::-1], first)
        if run.prompt and other.prompt and (line := _own_line(run.prompt, other.prompt))
    ]
    return Settings(
        formats={run.system: run.format for run in first} if first[0].format != first[1].format else {},
        harness_versions=versions if all(versions.values()) and len(set(versions.values())) > 1 else {},
        prompt=next(iter(differences), None),
        circumstances=tuple(found for _, found in a.circumstances_against(b)),
        unshared=tuple(filter(None, (_unshared(runs, a, b.system), _unshared(runs, b, a.system)))),
    )


def _own_line(prompt: str, other: str) -> str | None:
    """Return the line of a prompt that has most words which the other lacks, however either is wrapped."""
    theirs = set(_word_pairs(other))
    lines = (line.strip() for line in prompt.splitlines() if not theirs.issuperset(_word_pairs(line)))
    return max(lines, key=lambda line: len(set(_word_pairs(line)) - theirs), default=None)


def _word_pairs(text: str) -> list[tuple[str, str]]:
    return list(pairwise(word for word in text.split() if not _INCIDENTAL.search(word)))


def _unshared(runs: RunTable, side: SystemRuns, peer: str) -> UnsharedTasks | None:
    shared = set(side.runs.task_ids)
    is_unshared = np.array([task not in shared for task in runs.task_ids])
    rates = runs.take((runs.systems == side.system) & is_unshared[runs.tasks]).by_task(RESOLVED).means()
    shared_rates = side.runs.by_task(RESOLVED).means()
    if len(rates) < _FEWEST_UNSHARED or not len(shared_rates) or abs(rates.mean() - shared_rates.mean()) < _NOTABLE_GAP:
        return None
    return UnsharedTasks(
        system=side.system, peer=peer, tasks=len(rates), rate=rates.mean(), shared_rate=shared_rates.mean()
    )
