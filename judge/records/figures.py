"""The numbers of a review that are averaged and compared. A study stores them flat, to read many runs quickly."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from judge.records.review import Review

Perspective = Literal["outcome", "efficiency", "patch", "process"]
Unit = Literal["rate", "count", "usd", "seconds", "ratio"]
Direction = Literal["higher", "lower"]


@dataclass(frozen=True)
class Figure:
    """The definition of one number of a review: its name, its unit and how to compute it."""

    name: str
    title: str
    perspective: Perspective
    unit: Unit
    value: Callable[[Review], float | None]
    better: Direction | None = None
    # False for a figure that only serves `--where` or marks another one.
    profiled: bool = True
    # A yes-or-no figure that must hold for a run to count at all.
    among: str | None = None


def _any(count: int | None) -> bool | None:
    return None if count is None else count > 0


def _total(*counts: int | None) -> int | None:
    return None if None in counts else sum(count or 0 for count in counts)


def _cut_off(review: Review) -> bool | None:
    return None if review.outcome.ended_by is None else review.outcome.ended_by != "submitted"


def _estimated_cost(review: Review) -> float | None:
    return review.efficiency.estimated_cost_usd


def _cost(review: Review) -> float | None:
    logged = review.efficiency.cost_usd
    return _estimated_cost(review) if logged is None else logged


def _empty_patch(review: Review) -> bool | None:
    return None if review.patch.status == "missing" else review.patch.status == "empty"


def _extra_files(review: Review) -> int | None:
    return len(review.patch.gold.extra_files) if review.patch.gold else None


def _file_recall(review: Review) -> float | None:
    return review.patch.gold.file_recall if review.patch.gold else None


def _symbol_recall(review: Review) -> float | None:
    return review.patch.gold.symbol_recall if review.patch.gold else None


def _no_check(review: Review) -> bool | None:
    return None if review.process.checks is None else review.process.checks == 0


def _edited(review: Review) -> bool | None:
    return None if review.process.checks is None else review.process.checked_after_last_edit is not None


def _unchecked_edit(review: Review) -> bool | None:
    return None if review.process.checked_after_last_edit is None else not review.process.checked_after_last_edit


def _repeats(review: Review) -> int | None:
    process = review.process
    return _total(process.repeated_reads, process.repeated_searches, process.repeated_commands)


FIGURES = (
    Figure("resolved", "resolved", "outcome", "rate", lambda r: r.outcome.resolved, "higher"),
    Figure("broke_tests", "broke passing tests", "outcome", "rate", lambda r: _any(r.outcome.tests_broken), "lower"),
    Figure("cut_off", "cut off", "outcome", "rate", _cut_off, "lower"),
    Figure("cost", "cost per run", "efficiency", "usd", _cost, "lower"),
    Figure("cost_usd", "logged cost", "efficiency", "usd", lambda r: r.efficiency.cost_usd, profiled=False),
    Figure("estimated_cost_usd", "estimated cost", "efficiency", "usd", _estimated_cost, profiled=False),
    Figure("steps", "steps", "efficiency", "count", lambda r: r.efficiency.steps, "lower"),
    Figure("input_tokens", "input tokens", "efficiency", "count", lambda r: r.efficiency.input_tokens, "lower"),
    Figure("output_tokens", "output tokens", "efficiency", "count", lambda r: r.efficiency.output_tokens, "lower"),
    Figure("seconds", "time", "efficiency", "seconds", lambda r: r.efficiency.seconds, "lower"),
    Figure("empty_patch", "empty patch", "patch", "rate", _empty_patch, "lower"),
    Figure("lines_changed", "lines changed", "patch", "count", lambda r: _total(r.patch.added, r.patch.removed)),
    Figure("extra_files", "extra files", "patch", "count", _extra_files, "lower"),
    Figure("complexity_delta", "complexity added", "patch", "count", lambda r: r.patch.complexity_delta, "lower"),
    Figure("file_recall", "gold files changed", "patch", "ratio", _file_recall, "higher"),
    Figure("symbol_recall", "gold symbols changed", "patch", "ratio", _symbol_recall, "higher"),
    Figure("checks", "checks", "process", "count", lambda r: r.process.checks, profiled=False),
    Figure("no_check", "no executable check", "process", "rate", _no_check, "lower"),
    Figure("edited", "edited production code", "process", "rate", _edited, profiled=False),
    Figure("unchecked_edit", "last edit unchecked", "process", "rate", _unchecked_edit, "lower", among="edited"),
    Figure("repeats", "repeated actions", "process", "count", _repeats, "lower"),
    Figure("failure_loops", "failure loops", "process", "count", lambda r: r.process.failure_loops, "lower"),
    Figure(
        "reasoning_chars", "reasoning shown", "process", "count", lambda r: r.efficiency.reasoning_chars, profiled=False
    ),
)


def figures_of(review: Review) -> dict[str, float]:
    """Return the figures that are known for this review, by name."""
    return {figure.name: value for figure in FIGURES if (value := figure.value(review)) is not None}


def is_estimated(figures: Mapping[str, float]) -> bool:
    """Return whether a run's cost was worked out from its tokens, because its log gives none."""
    return "cost" in figures and "cost_usd" not in figures
