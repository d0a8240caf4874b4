"""What every judge is: the protocol that the rules and the model both implement."""

from dataclasses import dataclass
from typing import Any, Protocol, Self

from judge.judging.planned_question import Questions
from judge.judging.subject import Subject
from judge.records import Case, JudgeIdentity, Rubric, Verdict
from judge.wording import counted


@dataclass(frozen=True)
class Spend:
    """The requests, tokens and money that a judge has used, or would use.

    Tokens and cost become None once any part of them is unknown.
    """

    requests: int = 0
    cache_hits: int = 0
    input_tokens: int | None = 0
    cached_tokens: int | None = 0
    output_tokens: int | None = 0
    cost_usd: float | None = 0.0

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(*map(_sum, vars(self).values(), vars(other).values()))

    def __str__(self) -> str:
        tokens = "tokens unknown"
        if self.input_tokens is not None and self.output_tokens is not None:
            cached = f" ({self.cached_tokens:,} from the provider's cache)" if self.cached_tokens else ""
            tokens = f"{self.input_tokens:,} tokens in{cached}, {self.output_tokens:,} out"
        cost = "cost unknown" if self.cost_usd is None else dollars(self.cost_usd)
        return f"{counted(self.requests, 'request')}, {counted(self.cache_hits, 'cache hit')}, {tokens}, {cost}"


def _sum(one: Any, other: Any) -> Any:
    return None if one is None or other is None else one + other


def dollars(cost: float) -> str:
    """Write what a judge costs, with enough decimals that a few requests do not read as free."""
    return f"${cost:,.{2 if cost >= 1 else 4}f}"


class Planner(Protocol):
    """The half of a judge that needs no network. It can be pickled, so that worker processes run it."""

    def plan(self, case: Case, rubric: Rubric) -> Verdict | Questions:
        """Return the verdict if it takes no request, and otherwise the questions for `Judge.rate`."""


class Judge(Protocol):
    """Rates runs on rubrics. An async context manager: until it is entered, only `identity` and `spend` can be read."""

    @property
    def identity(self) -> JudgeIdentity: ...

    @property
    def planner(self) -> Planner: ...

    @property
    def spend(self) -> Spend: ...

    @property
    def budget_left(self) -> float | None:
        """What is left of the cost cap in US dollars, or None if there is no cap."""

    async def rate(self, run: Case | Subject, rubric: Rubric, questions: Questions) -> Verdict:
        """Answer the planner's questions. A failed judgement is a verdict too: `Unscored`."""

    def estimate(self, run: Case | Subject, rubric: Rubric, questions: Questions) -> Spend:
        """Return what `rate` would add to the spend, without asking anything."""

    def is_cached(self, run: Case | Subject, rubric: Rubric, questions: Questions) -> bool:
        """Return whether `rate` would need no request."""

    async def __aenter__(self) -> Self: ...

    async def __aexit__(self, *_: object) -> None: ...


async def plan_and_rate(judge: Judge, case: Case, rubric: Rubric) -> Verdict:
    """Rate one run on one rubric, all in this process."""
    planned = judge.planner.plan(case, rubric)
    return await judge.rate(case, rubric, planned) if isinstance(planned, tuple) else planned
