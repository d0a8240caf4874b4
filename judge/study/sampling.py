"""A seeded sample of a study's runs."""

from itertools import groupby, islice

from judge.study.database import Study
from judge.study.judges import ChosenJudge
from judge.study.labels import random_order
from judge.study.queries import RunSummary, select_runs
from judge.study.selection import Selection

_RUNS_AT_ONCE = 5_000


def sample_ids(study: Study, judge: ChosenJudge, selection: Selection, size: int, seed: int) -> list[str]:
    """Return the ids of a random sample of the selected runs, spread evenly over the systems.

    It is the start of the order in which runs are offered for labelling, so a larger sample holds a smaller one.
    """
    candidates: list[RunSummary] = []
    for _, runs in groupby(select_runs(study, judge, selection), key=lambda run: run.system):
        first: list[RunSummary] = []
        while more := list(islice(runs, _RUNS_AT_ONCE)):
            first = random_order(first + more, seed)[:size]
        candidates += first
    return [run.run_id for run in random_order(candidates, seed)[:size]]
