"""The work that needs no model, done in worker processes: read, measure, apply the rules or write the questions.

This is outside `pipeline`, so that a worker imports nothing of the event loop, the cache or HTTP.
"""

import pickle
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import TypeVar

from judge.fingerprint import code_fingerprint
from judge.judging.planned_question import Questions
from judge.judging.protocol import Planner
from judge.judging.subject import Subject
from judge.measure import measure
from judge.readers import Source, load
from judge.records import Case, Rubric, Run, Unreadable, Verdict
from judge.study.packing import DECODING_ERRORS, PackedRun, pack, unpack
from judge.study.runs import DAMAGED

T = TypeVar("T")

_COMMIT_HASH = re.compile(r"[0-9a-fA-F]{7,64}")


@dataclass(frozen=True)
class Work:
    """What a worker needs besides the run."""

    planner: Planner
    rubrics: Sequence[Rubric]
    repos: Path | None

    def __reduce__(self) -> tuple[Callable[[bytes], "Work"], tuple[bytes]]:
        # It goes to a worker with every run, but is taken apart and put together only once.
        return _work_from, (self._pickled,)

    @cached_property
    def _pickled(self) -> bytes:
        return pickle.dumps((self.planner, self.rubrics, self.repos))


@lru_cache(maxsize=1)
def _work_from(pickled: bytes) -> Work:
    return Work(*pickle.loads(pickled))


@dataclass(frozen=True)
class Prepared:
    """A measured run, as a worker hands it back."""

    packed: PackedRun
    # The verdicts that needed no model, and the questions for the rest, by rubric.
    verdicts: dict[str, Verdict]
    questions: dict[str, Questions] = field(default_factory=dict)
    # Sent back only with questions, whose answers are checked against it.
    subject: Subject | None = None
    # False where the same files may give other facts later: a clone can gain a commit, and its HEAD can move.
    settled: bool = True
    # For a run that was taken from the study: its `inputs_hash` there, and whether it has been measured again.
    stored_as: str | None = None
    has_new_facts: bool = True


def get_ready() -> None:
    """Have a worker do its imports, and hash the code, before its first run."""
    code_fingerprint()


def prepare_source(source: Source, work: Work) -> list[Prepared | Unreadable]:
    """Read a source, and prepare each of its runs."""
    return [run if isinstance(run, Unreadable) else prepare_run(run, work) for run in load(source)]


def prepare_run(run: Run, work: Work) -> Prepared | Unreadable:
    """Measure a run, and plan its verdict on each rubric."""
    repos = work.repos

    def prepare(run: Run) -> Prepared:
        case = measure(run, repos)
        is_pinned = bool(_COMMIT_HASH.fullmatch(run.task.base_commit or ""))
        settled = repos is None or (is_pinned and case.facts.patch.source == "repo")
        return replace(_planned(pack(case, code_fingerprint(), repos), case, work), settled=settled)

    return _guarded(run, prepare)


def prepare_stored(packed: PackedRun, work: Work) -> list[Prepared | Unreadable]:
    """Prepare a stored run, measuring it again only if its facts are not current."""
    case = _unpacked(packed)
    if isinstance(case, Unreadable):
        return [case]
    is_current = has_current_facts(packed, work.repos)
    if is_current:
        item = _guarded(case.run, lambda _: _planned(packed, case, work))
    else:
        item = prepare_run(case.run, replace(work, repos=work.repos or packed.repos))
    if isinstance(item, Unreadable):
        return [item]
    return [replace(item, stored_as=packed.inputs_hash, has_new_facts=not is_current)]


def measure_source(source: Source, repos: Path | None) -> list[Case | Unreadable]:
    """Read a source and measure each of its runs, with no judge."""
    return [run if isinstance(run, Unreadable) else measure_run(run, repos) for run in load(source)]


def measure_run(run: Run, repos: Path | None) -> Case | Unreadable:
    """Measure a run, with no judge."""
    return _guarded(run, partial(measure, repos=repos))


def measure_stored(packed: PackedRun, repos: Path | None) -> list[Case | Unreadable]:
    """Return a stored run with current facts, with no judge."""
    case = _unpacked(packed)
    if isinstance(case, Unreadable) or has_current_facts(packed, repos):
        return [case]
    return [measure_run(case.run, repos or packed.repos)]


def has_current_facts(packed: PackedRun, repos: Path | None) -> bool:
    """Return whether measuring a stored run again would change nothing. Clones that are given may always tell more."""
    return repos is None and packed.columns["measured_by"] == code_fingerprint()


def _unpacked(packed: PackedRun) -> Case | Unreadable:
    try:
        return unpack(packed)
    except DECODING_ERRORS:
        return Unreadable(place=packed.run_id, cause=f"it {DAMAGED}")


def _guarded(run: Run, work: Callable[[Run], T]) -> T | Unreadable:
    """Do the work on a run, and report any exception as an unreadable run."""
    try:
        return work(run)
    except Exception as error:  # A fault of ours on one odd run must not cost the batch.
        cause = f"{run.run_id} could not be measured: {error!r:.300}"
        return Unreadable(place=run.origin, cause=cause, system=run.system)


def _planned(packed: PackedRun, case: Case, work: Work) -> Prepared:
    plans = {rubric.name: work.planner.plan(case, rubric) for rubric in work.rubrics}
    verdicts = {name: plan for name, plan in plans.items() if not isinstance(plan, tuple)}
    questions = {name: plan for name, plan in plans.items() if isinstance(plan, tuple)}
    return Prepared(packed, verdicts, questions, Subject(case, partial(unpack, packed)) if questions else None)
