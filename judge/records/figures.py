"""The numbers of a review that are averaged and compared. A study stores them flat, to read many runs quickly."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from judge.records.review import Review


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    perspective: Literal["outcome", "efficiency", "patch", "process"]
    unit: Literal["rate", "count", "usd", "seconds", "ratio"]
    value: Callable[[Review], float | None]


FIGURES = (
    Figure("resolved", "resolved", "outcome", "rate", lambda review: review.outcome.resolved),
    Figure("cost_usd", "logged cost", "efficiency", "usd", lambda review: review.efficiency.cost_usd),
    Figure(
        "estimated_cost_usd", "estimated cost", "efficiency", "usd", lambda review: review.efficiency.estimated_cost_usd
    ),
    Figure("steps", "steps", "efficiency", "count", lambda review: review.efficiency.steps),
    Figure("checks", "checks", "process", "count", lambda review: review.process.checks),
)


def figures_of(review: Review) -> dict[str, float]:
    """The figures that are known for this review."""
    return {figure.name: value for figure in FIGURES if (value := figure.value(review)) is not None}
