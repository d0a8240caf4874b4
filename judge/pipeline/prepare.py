"""The work that needs no model, done in worker processes: read, measure, apply the rules or write the questions."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

from judge.judging.prompts.questions import Question
from judge.judging.protocol import Planner
from judge.measure import measure
from judge.readers import Source, load
from judge.records import Case, Rubric, Run, Unreadable, Verdict
from judge.study import PackedRun, pack

T = TypeVar("T")

_COMMIT_HASH = re.compile(r"[0-9a-fA-F]{7,64}")


@dataclass(frozen=True)
class Prepared:
    """A measured run, as a worker hands it back."""

    packed: PackedRun
    # The verdicts that needed no model, and the questions for the rest, by rubric.
    verdicts: dict[str, Verdict]
    questions: dict[str, tuple[Question, ...]] = field(default_factory=dict)
    # Sent back only with questions, whose answers are checked against it.
    case: Case | None = None
    # False where the same files may give other facts later: a clone can gain a commit, and its HEAD can move.
    settled: bool = True


def prepare_source(
    source: Source, planner: Planner, rubrics: Sequence[Rubric], repos: Path | None
) -> list[Prepared | Unreadable]:
    """Read a source, and prepare each of its runs."""
    return [run if isinstance(run, Unreadable) else prepare_run(run, planner, rubrics, repos) for run in load(source)]


def prepare_run(run: Run, planner: Planner, rubrics: Sequence[Rubric], repos: Path | None) -> Prepared | Unreadable:
    """Measure a run, and plan its verdict on each rubric."""
    return _guarded(run, lambda run: _prepare(measure(run, repos), planner, rubrics, repos))


def measure_source(source: Source, repos: Path | None) -> list[Case | Unreadable]:
    """Read a source and measure each of its runs, with no judge."""
    return [
        run if isinstance(run, Unreadable) else _guarded(run, partial(measure, repos=repos)) for run in load(source)
    ]


def _guarded(run: Run, work: Callable[[Run], T]) -> T | Unreadable:
    """Do the work on a run, and report any exception as an unreadable run."""
    try:
        return work(run)
    except Exception as error:  # A fault of ours on one odd run must not cost the batch.
        return Unreadable(place=run.origin, cause=f"{run.run_id} could not be measured: {error!r:.300}")


def _prepare(case: Case, planner: Planner, rubrics: Sequence[Rubric], repos: Path | None) -> Prepared:
    plans = {rubric.name: planner.plan(case, rubric) for rubric in rubrics}
    verdicts = {name: plan for name, plan in plans.items() if not isinstance(plan, tuple)}
    questions = {name: plan for name, plan in plans.items() if isinstance(plan, tuple)}
    is_pinned = bool(_COMMIT_HASH.fullmatch(case.run.task.base_commit or ""))
    settled = repos is None or (is_pinned and case.facts.patch.source == "repo")
    return Prepared(pack(case), verdicts, questions, case if questions else None, settled)
