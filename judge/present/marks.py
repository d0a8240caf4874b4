"""The marks and tones that every result shares. Each mark has one meaning, in the terminal and on the pages."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from judge.insight.metrics import Metric
from judge.wording import listed

Tone = Literal["plain", "faint", "strong", "good", "bad", "warn"]


class Phrase(NamedTuple):
    """Words with a tone, which the terminal shows as a style and a page as a class."""

    text: str
    tone: Tone = "plain"


PROXY_NOTE = "* A proxy: this judge infers the rating from facts, and cannot read the run as a model or a person would."
WIDENED_NOTE = "† Widened to hold whatever the unknown values turn out to be."
ESTIMATED_NOTE = "~ A cost that is estimated from tokens."
AT_LEAST_NOTE = "≥ At least: some runs could not be told either way, and count as a no."
UNKNOWN = Phrase("unknown", "faint")


def proxy(title: str, is_proxy: bool) -> str:
    """Mark the title of a rating that is a proxy."""
    return f"{title}*" if is_proxy else title


def estimated(cost: str, is_estimated: object) -> str:
    """Mark a cost that is worked out from tokens."""
    return f"~{cost}" if is_estimated else cost


def lower_bound(rate: str, is_lower_bound: object) -> str:
    """Mark a rate in a table that is only a lower bound."""
    return f"≥{rate}" if is_lower_bound else rate


def widened(interval: str, has_unknowns: object) -> str:
    """Mark an interval that was widened to cover unknown values."""
    return f"{interval}†" if has_unknowns else interval


def heading_of(metric: Metric) -> str:
    """Return the heading that a metric stands under: its rubric or its perspective."""
    return proxy(metric.field, metric.proxy) if metric.is_share_of_levels else metric.perspective.title()


def row_title(metric: Metric) -> str:
    """Return what to call a metric under its heading."""
    if not metric.is_share_of_levels:
        return proxy(metric.title, metric.proxy)
    return "found fully or partly" if metric.name == "root_cause.found" else " or ".join(metric.levels)


def judge_names(by_rubric: Mapping[str, str]) -> str:
    """Name the judge, or each of several with its rubrics."""
    rubrics: dict[str, list[str]] = defaultdict(list)
    for rubric, judge in by_rubric.items():
        rubrics[judge].append(rubric)
    if len(rubrics) > 1:
        return "; ".join(f"{judge} for {listed(names)}" for judge, names in rubrics.items())
    return next(iter(rubrics), "no judge")


def judges(by_rubric: Mapping[str, str]) -> str:
    """Say whose verdicts are shown for each rubric."""
    if not by_rubric:
        return "No judge has rated these runs."
    return f"{'Judges' if len(set(by_rubric.values())) > 1 else 'Judge'}: {judge_names(by_rubric)}."


def scope(by_rubric: Mapping[str, str], where: Sequence[str]) -> str:
    """Say whose verdicts these are, and of which runs."""
    return f"{judges(by_rubric)} Only runs where {' and '.join(where)}." if where else judges(by_rubric)


def how_to_rate(rubrics: Sequence[str]) -> str:
    """Say how to get a real rating of the rubrics that have undetermined verdicts."""
    return (
        f"Some verdicts on {listed(rubrics)} are undetermined, so those rates are lower bounds. "
        "For a real rating, have a model read the whole logs: judge score --model NAME."
    )
