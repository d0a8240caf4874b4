"""Spend a budget of characters on the passages that matter most, and say what was left out."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from judge.judging.prompts.markers import CLOSE, GAP, OPEN, marker
from judge.wording import counted

# The priorities of passages. A view may add or take a fraction to rank passages of one priority.
ALWAYS = 10.0  # What the rubric turns on: a finding, the last edit, the opening of the issue.
HIGH = 9.0  # Direct evidence.
MEDIUM = 7.5  # Evidence that may change a level.
LOW = 5.0  # Context that helps in reading the evidence.
LEAST = 3.0  # Shown only if there is room to spare.
# How far each longer form of a passage ranks below the one before it.
_LONGER_FORM = 2.0
_NOTE_CHARS = len(marker("... 999 passages left out")) + 1


class Passage(NamedTuple):
    """One piece of a view, in several forms from shortest to longest."""

    priority: float
    forms: tuple[str, ...]

    @classmethod
    def of(cls, priority: float, *texts: str) -> "Passage":
        """Make a passage of these forms. The first has this priority, and each longer one a lower."""
        return cls(priority, texts)


def fit(passages: Sequence[Passage], budget: int) -> str:
    """Join the passages within a budget of characters, giving space to the forms of highest priority first."""
    whole = "\n".join(passage.forms[-1] for passage in passages)
    if len(whole) <= budget:
        return whole
    shown: list[str | None] = [None] * len(passages)
    offers = [
        (passage.priority - rank * _LONGER_FORM, index, text)
        for index, passage in enumerate(passages)
        for rank, text in enumerate(passage.forms)
    ]
    spent = _NOTE_CHARS
    # Among equals, stepping by the golden ratio spreads what is shown over the whole run instead of its start.
    for _, index, text in sorted(offers, key=lambda offer: (-offer[0], offer[1] * 0.618 % 1)):
        current = shown[index]
        if current is None:
            # Showing a passage splits, shortens or closes the gap that it was in, and each gap costs a note.
            gaps = sum(0 <= near < len(shown) and shown[near] is None for near in (index - 1, index + 1)) - 1
            cost = len(text) + 1 + gaps * _NOTE_CHARS
        else:
            cost = len(text) - len(current)
        if spent + cost <= budget and len(text) > len(current or ""):
            shown[index], spent = text, spent + cost
    if not any(shown):
        return clip(max(offers, key=lambda offer: offer[0])[2], budget)
    return clip("\n".join(_with_gaps(shown)), budget)


def _with_gaps(shown: Sequence[str | None]) -> Iterator[str]:
    for missing, group in groupby(shown, key=lambda text: text is None):
        texts = list(group)
        if missing:
            yield marker(f"... {counted(len(texts), 'passage')} left out")
        else:
            yield from filter(None, texts)


def clip(text: str, limit: int, tail: float = 0.0) -> str:
    """Cut the text between words to at most `limit` characters. The share `tail` of them comes from its end."""
    if len(text) <= limit:
        return text
    kept = limit - len(GAP) - 2
    if kept <= 0:
        return GAP[: max(limit, 0)]
    start, end = text[: kept - int(kept * tail)], text[len(text) - int(kept * tail) :]
    start, end = _whole_words(start), _whole_words(end[::-1])[::-1]
    # Half a marker would put the run's own text inside our brackets.
    if start.rfind(OPEN) > start.rfind(CLOSE):
        start = start.rpartition(OPEN)[0]
    if CLOSE in end.partition(OPEN)[0]:
        end = end.partition(CLOSE)[2]
    return f"{start}{GAP}{end}"


def _whole_words(text: str) -> str:
    """Cut the text after a line end or space near its end."""
    for separator, slack in (("\n", len(text) // 4), (" ", 30)):
        if (cut := text.rfind(separator, max(len(text) - slack, 1))) > 0:
            return text[: cut + 1]
    return text and f"{text} "
