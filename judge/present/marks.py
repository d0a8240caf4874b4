"""The marks and tones that every result shares. Each mark has one meaning, in the terminal and on the pages."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from judge.insight.metrics import Metric

Tone = Literal["plain", "faint", "strong", "good", "bad", "warn"]


class Phrase(NamedTuple):
    """Words with a tone, which the terminal shows as a style and a page as a class."""

    text: str
    tone: Tone = "plain"


PROXY_NOTE = "* A proxy: this judge infers the rating from facts, and cannot read the run as a model or a person would."
WIDENED_NOTE = "† Widened to hold whatever the unknown values turn out to be."
ESTIMATED_NOTE = "~ A cost that is estimated from tokens."
UNKNOWN = Phrase("unknown", "faint")


def proxy(title: str, is_proxy: bool) -> str:
    """Mark the title of a rating that is a proxy."""
    return f"{title}*" if is_proxy else title


def estimated(cost: str, is_estimated: object) -> str:
    """Mark a cost that is worked out from tokens."""
    return f"~{cost}" if is_estimated else cost


def widened(interval: str, has_unknowns: object) -> str:
    """Mark an interval that was widened to cover unknown values."""
    return f"{interval}†" if has_unknowns else interval


def heading_of(metric: Metric) -> str:
    """Return the heading that a metric stands under: its rubric or its perspective."""
    return proxy(metric.field, metric.proxy) if metric.levels else metric.perspective.title()


def row_title(metric: Metric) -> str:
    """Return what to call a metric under its heading."""
    return " or ".join(metric.levels) or metric.title


def scope(judge: str | None, has_verdicts: bool, where: Sequence[str]) -> str:
    """Say whose verdicts these are, and of which runs."""
    rated = f"Judge: {judge}." if has_verdicts else "No judge has rated these runs."
    return f"{rated} Only runs where {' and '.join(where)}." if where else rated
