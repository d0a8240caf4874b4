"""The numbers of a review that are averaged and compared. A study stores them flat, to read many runs quickly."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Literal

from judge.records.findings import FINDING_TYPES, FindingType, has_finding, holds, kinds_in
from judge.records.review import Review

Perspective = Literal["outcome", "efficiency", "patch", "process", "strategy", "findings", "circumstances"]
Unit = Literal["rate", "count", "usd", "seconds", "ratio", "factor"]
Direction = Literal["higher", "lower"]

FINDING_PREFIX = "finding."
# The findings that get in the agent's way while it works, and so cost steps.
OBSTACLES = tuple(kind for kind in kinds_in("environment") if kind != "foreign_change")
COSTLY_STEPS = 3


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
    # A person who stops their own session may have had all that they wanted.
    if review.attended and review.outcome.ended_by == "interrupted" and review.outcome.resolved is None:
        return None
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
    process = review.process
    if process.first_edit is not None or process.checked_after_last_edit is not None:
        return True
    return None if process.checks is None or process.unseen else False


def _checked(review: Review) -> bool | None:
    return review.process.first_check is not None or _any(review.process.checks)


def _read_gold(review: Review) -> bool | None:
    if review.process.first_gold_read is not None:
        return True
    return False if review.patch.gold and holds(review, "steps") and not review.process.unseen else None


def _size_against_gold(review: Review) -> float | None:
    return review.patch.gold.size_ratio if review.patch.gold else None


def _execution_banned(review: Review) -> bool | None:
    return review.process.execution_ban is not None if review.efficiency.steps and not review.outdated else None


def _environment_trouble(review: Review) -> bool | None:
    """Return whether the environment cost the run several steps, or blocked its checks for good.

    A missing `rg` that the agent replaces with `grep` is a finding, but it explains nothing about the run.
    """
    process = review.process
    met = {step for finding in process.findings if finding.kind in OBSTACLES for step in finding.steps}
    verifying = [span for span in process.timeline if span.phase == "verify"]
    is_blocked = any(span.first <= step <= span.last for span in verifying for step in met)
    if (_wasted_steps(review) or 0) >= COSTLY_STEPS or (is_blocked and not process.passed_after_last_edit):
        return True
    return False if holds(review, "steps") else None


def _wasted_steps(review: Review) -> int | None:
    wasted = sum(finding.wasted_steps or 0 for finding in review.process.findings)
    return wasted if wasted or holds(review, "steps") else None


def _finding_figure(of: FindingType) -> Figure:
    perspective: Perspective = "circumstances" if of.group in ("environment", "task") else "findings"
    return Figure(FINDING_PREFIX + of.kind, of.title, perspective, "rate", partial(has_finding, kind=of.kind), "lower")


def _unchecked_edit(review: Review) -> bool | None:
    return None if review.process.checked_after_last_edit is None else not review.process.checked_after_last_edit


def _repeats(review: Review) -> int | None:
    process = review.process
    return _total(process.repeated_reads, process.repeated_searches, process.repeated_commands)


_FINDING_FIGURES = tuple(map(_finding_figure, FINDING_TYPES.values()))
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
    Figure("active_seconds", "active time", "efficiency", "seconds", lambda r: r.efficiency.active_seconds, "lower"),
    Figure("user_turns", "user requests", "efficiency", "count", lambda r: r.process.user_turns),
    Figure("empty_patch", "empty patch", "patch", "rate", _empty_patch, "lower"),
    Figure("production_lines", "production lines", "patch", "count", lambda r: r.patch.production_lines),
    Figure("size_against_gold", "size against gold", "patch", "factor", _size_against_gold),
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
    Figure("failure_loops", "refused-call loops", "process", "count", lambda r: r.process.failure_loops, "lower"),
    Figure(
        "reasoning_chars", "reasoning shown", "process", "count", lambda r: r.efficiency.reasoning_chars, profiled=False
    ),
    Figure("phase_switches", "phase switches", "strategy", "count", lambda r: r.process.phase_switches),
    Figure("read_gold", "read a gold file", "strategy", "rate", _read_gold),
    Figure(
        "first_gold_read",
        "steps to first gold read",
        "strategy",
        "count",
        lambda r: r.process.first_gold_read,
        among="read_gold",
    ),
    Figure("first_edit", "steps to first edit", "strategy", "count", lambda r: r.process.first_edit, among="edited"),
    Figure("checked", "ran a check", "strategy", "rate", _checked, profiled=False),
    Figure(
        "first_check", "steps to first check", "strategy", "count", lambda r: r.process.first_check, among="checked"
    ),
    Figure(
        "reproduced_first",
        "reproduced before editing",
        "strategy",
        "rate",
        lambda r: r.process.reproduced_before_edit,
        among="edited",
    ),
    *(figure for figure in _FINDING_FIGURES if figure.perspective == "findings"),
    Figure("execution_banned", "forbidden to run code", "circumstances", "rate", _execution_banned),
    Figure("environment_trouble", "environment trouble", "circumstances", "rate", _environment_trouble, "lower"),
    Figure("wasted_steps", "steps lost to the environment", "circumstances", "count", _wasted_steps, "lower"),
    *(figure for figure in _FINDING_FIGURES if figure.perspective == "circumstances"),
)


def figures_of(review: Review) -> dict[str, float]:
    """Return the figures that are known for this review, by name."""
    return {figure.name: value for figure in FIGURES if (value := figure.value(review)) is not None}


def is_estimated(figures: Mapping[str, float]) -> bool:
    """Return whether a run's cost was worked out from its tokens, because its log gives none."""
    return "cost" in figures and "cost_usd" not in figures
