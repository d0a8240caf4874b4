"""Choosing the runs to probe. The choice depends on the seed and the runs' ids alone, not on their order or source."""

from collections.abc import Iterable, Sequence
from heapq import nsmallest
from pathlib import Path

from judge.measure import measure
from judge.records import Case, digest
from judge.study import Study, choose_judge, get_case, summaries


def sample_cases(cases: Iterable[Case], size: int, seed: int) -> list[Case]:
    return nsmallest(size, cases, key=lambda case: digest([seed, case.run.run_id]))


def sample_study(study: Study, where: Sequence[str], size: int, seed: int, repos: Path | None = None) -> list[Case]:
    run_ids = (run.run_id for run in summaries(study, choose_judge(study), where))
    chosen = nsmallest(size, run_ids, key=lambda run_id: digest([seed, run_id]))
    # Measured anew, so that an edit is the only difference between a run's facts and those of its copy.
    return [measure(get_case(study, run_id).run, repos) for run_id in chosen]
