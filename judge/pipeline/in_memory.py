"""Review one run that is already in memory, with no study and no other process."""

import asyncio
from collections.abc import Sequence

from judge.judging.protocol import Judge
from judge.judging.rules import RULES, rate_by_rules
from judge.measure import measure
from judge.patch.outline.client import without_child_process
from judge.records import Case, Review, Rubric, Run, Verdict


def review_by_rules(run: Run, rubrics: Sequence[Rubric]) -> Review:
    """Measure the run, and rate it by the rules."""
    case = _measured(run)
    return _review(case, RULES.name, {rubric.name: rate_by_rules(case, rubric) for rubric in rubrics})


async def review_by(judge: Judge, run: Run, rubrics: Sequence[Rubric]) -> Review:
    """Measure the run, and have a judge that has been entered rate it. Other tasks go on meanwhile."""
    case, planner = await asyncio.to_thread(_measured, run), judge.planner
    plans = await asyncio.to_thread(lambda: [planner.plan(case, rubric) for rubric in rubrics])
    ratings = {
        rubric.name: asyncio.ensure_future(judge.rate(case, rubric, plan))
        for rubric, plan in zip(rubrics, plans, strict=True)
        if isinstance(plan, tuple)
    }
    # Every rating ends before a failure is raised, so that none outlives the judge.
    await asyncio.gather(*ratings.values(), return_exceptions=True)
    verdicts = {
        rubric.name: ratings[rubric.name].result() if isinstance(plan, tuple) else plan
        for rubric, plan in zip(rubrics, plans, strict=True)
    }
    return _review(case, judge.identity.name, verdicts)


def _measured(run: Run) -> Case:
    with without_child_process():
        return measure(run)


def _review(case: Case, judge: str, verdicts: dict[str, Verdict]) -> Review:
    return Review.of(case).model_copy(update={"judge": judge, "verdicts": verdicts})
