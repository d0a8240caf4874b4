"""Plan a probe's trials. A trial is one run, before and after one edit, on one rubric.

The sample of runs depends on the seed and the runs' ids alone, not on their order or source.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import NamedTuple

from judge.insight.probe.edits import EDITS, Edit
from judge.judging.rubrics import why_not_applicable
from judge.measure import measure
from judge.records import Case, Rated, Rubric, Verdict
from judge.study.sampling import sample


class _Candidate(NamedTuple):
    """A case, with what decides its place in the random order."""

    system: str
    task_id: str
    attempt: str | None
    log_hash: str
    case: Case


def sample_cases(cases: Iterable[Case], size: int, seed: int) -> list[Case]:
    """Choose up to `size` cases at random: the same that `--sample` takes from a study of them."""
    found = (_Candidate(it.run.system, it.run.task.task_id, it.run.attempt, it.run.log_hash, it) for it in cases)
    return [candidate.case for candidate in sample(found, size, seed)]


@dataclass(frozen=True)
class Trial:
    """One run before and after one edit, to be rated on one rubric."""

    edit: Edit
    rubric: Rubric
    original: Case
    edited: Case

    def needs_second_rating(self, before: Verdict) -> bool:
        """Return whether the edited run is worth rating, given the original's verdict.

        A judge that cannot clear a run may still flag a fault in it.
        """
        if before.status == "undetermined":
            return self.edit.kind == "fault"
        return isinstance(before, Rated) and self.edit.can_show_at(self.rubric, before.level)


@dataclass(frozen=True)
class Result:
    """A trial with the verdicts on its original and edited runs."""

    trial: Trial
    before: Verdict
    # None when the edited run was not rated.
    after: Verdict | None


def plan_trials(cases: Sequence[Case], rubrics: Sequence[Rubric], seed: int, repos: Path | None = None) -> list[Trial]:
    """Apply every edit to every case that it fits, and return a trial for each rubric that the edit tests."""
    trials = []
    for edit in EDITS:
        for case in cases:
            asked = [rubric for rubric in rubrics if edit.bears_on(rubric) and not why_not_applicable(case, rubric)]
            # Seeded apart, so that other rubrics or a larger sample leave an edit, and its cached verdict, alone.
            if asked and (run := edit.change(case, cases, Random(f"{seed}/{edit.name}/{case.run.run_id}"))):
                # A patch that the edit changed must not be put together from the steps again.
                is_rebuilt = run.patch_rebuilt and run.patch == case.run.patch
                edited = measure(run.model_copy(update={"patch_rebuilt": is_rebuilt}), repos)
                trials += [Trial(edit, rubric, case, edited) for rubric in asked]
    return trials
