"""What the runs answered to a yes-or-no question: the share of each system, and some of the runs that said yes."""

from collections.abc import Collection, Iterator

import numpy as np

from judge.insight.estimates import Estimate, estimate
from judge.insight.metrics import flagged_metric
from judge.insight.run_table import load_runs
from judge.records import Rated, Record, Rubric
from judge.study import ChosenJudge, Selection, Study, select_runs
from judge.study.reviews import get_verdicts
from judge.study.sampling import DEFAULT_SEED, sample


class Answers(Record):
    """The answers of some runs to one question."""

    rubric: Rubric
    # The runs that were asked, those that the question does not apply to included.
    asked: int
    # By system, the share that said yes.
    shares: dict[str, Estimate]
    # By run id. They are drawn evenly from the systems.
    examples: dict[str, Rated]


def answers_of(study: Study, judge: ChosenJudge, run_ids: Collection[str], most_examples: int) -> Iterator[Answers]:
    """Yield these runs' answers to each of the judge's rubrics."""
    stored = load_runs(study, judge, (), (), None)
    asked = set(run_ids)
    runs = stored.take(np.array([run_id in asked for run_id in stored.run_ids]))
    for name, rubric in judge.rubrics.items():
        metric = flagged_metric(rubric, judge.proxies)
        said_yes = select_runs(study, judge, Selection(metric.where, run_ids=asked))
        drawn = sorted(run.run_id for run in sample(said_yes, most_examples, DEFAULT_SEED))
        yield Answers(
            rubric=rubric,
            asked=len(runs),
            shares={system: estimate(runs.of_system(system), metric) for system in sorted(set(runs.systems))},
            examples={run_id: get_verdicts(study, run_id, judge)[name] for run_id in drawn},
        )
