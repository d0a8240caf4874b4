"""A small run, and a model judge pointed at a test server."""

import asyncio
from dataclasses import dataclass, field
from pathlib import Path

from judge.judging.model.judge import ModelJudge
from judge.judging.model.settings import ModelSettings
from judge.judging.planned_question import plan_questions
from judge.measure import measure
from judge.records import Level, Rubric
from tests.builders import make_run, shell

RUBRIC = Rubric(
    name="care",
    question="How careless was the agent?",
    levels=tuple(Level(name=name, anchor=f"It shows {name} lapses.") for name in ("no", "few", "some", "many")),
    good="first",
    flagged=("many",),
    views=("issue", "reasoning"),
)


def case(number=1, steps=2):
    thought = "The total in basket {} is rounded before discount {} is applied, so look at the pricing code. "
    actions = [shell(f"cat shop/m{step}.py", "x = 1", text=thought.format(number, step) * 3) for step in range(steps)]
    issue = f"The basket total is wrong for order {number}."
    return measure(make_run(*actions, task_id=f"shop-{number}", issue=issue))


@dataclass
class Harness:
    url: str | None
    cache: Path
    notes: list = field(default_factory=list)
    judge: ModelJudge | None = None

    def open(self, transport=None, **settings):
        chosen = ModelSettings(**{"model": "m", "base_url": self.url} | settings)
        self.judge = ModelJudge(chosen, self.cache, transport=transport, notify=self.notes.append)
        return self.judge

    def within(self, work, **settings):
        """The result of `work(judge)`, in a newly entered judge."""

        async def run():
            async with self.open(**settings) as judge:
                result = work(judge)
                return await result if hasattr(result, "__await__") else result

        return asyncio.run(run())

    def rate_all(self, cases, rubrics=(RUBRIC,), **settings):
        def work(judge):
            asked = [
                (one, rubric, plan_questions(one, rubric, judge.planner.max_chars))
                for one in cases
                for rubric in rubrics
            ]
            return asyncio.gather(*(judge.rate(*arguments) for arguments in asked))

        return self.within(work, **settings)

    def rate(self, one=None, rubric=RUBRIC, **settings):
        return self.rate_all([one or case()], [rubric], **settings)[0]
