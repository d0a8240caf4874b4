"""Spend a budget of characters on the passages that matter most, and say what was left out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

GAP = "[...]"
# A form of this worth or more is evidence that a rubric with `split` would rather ask twice than lose.
ESSENTIAL = 8.0
_NOTE_CHARS = len("[... 999 passages left out]\n")


@dataclass(frozen=True)
class Passage:
    """One piece of a view, in several forms from shortest to longest. Each has a worth of about 0 to 10."""

    forms: tuple[tuple[float, str], ...]

    @classmethod
    def of(cls, *forms: tuple[float, str]) -> "Passage":
        """Make a passage from (worth, text) pairs, shortest first."""
        return cls(forms)


def fit(passages: Sequence[Passage], budget: int) -> str:
    """Join the passages within a budget of characters, giving space to the forms of highest worth first."""
    whole = "\n".join(passage.forms[-1][1] for passage in passages)
    if len(whole) <= budget:
        return whole
    shown: list[str | None] = [None] * len(passages)
    offers = [(worth, index, text) for index, passage in enumerate(passages) for worth, text in passage.forms]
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
            yield f"[... {len(texts)} {'passages' if len(texts) > 1 else 'passage'} left out]"
        else:
            yield from filter(None, texts)


def divide(passages: Sequence[Passage], budget: int) -> list[list[Passage]]:
    """Split the passages into the fewest consecutive groups in which every essential form fits the budget."""
    groups: list[list[Passage]] = [[]]
    spent = _NOTE_CHARS
    for passage in passages:
        cost = max((len(text) + 1 + _NOTE_CHARS for worth, text in passage.forms if worth >= ESSENTIAL), default=0)
        if cost and spent + cost > budget and spent > _NOTE_CHARS:
            groups.append([])
            spent = _NOTE_CHARS
        groups[-1].append(passage)
        spent += cost
    return groups


def clip(text: str, limit: int, tail: float = 0.0) -> str:
    """Cut the text between words to at most `limit` characters. The share `tail` of them comes from its end."""
    if len(text) <= limit:
        return text
    kept = limit - len(GAP) - 2
    if kept <= 0:
        return GAP[: max(limit, 0)]
    start, end = text[: kept - int(kept * tail)], text[len(text) - int(kept * tail) :]
    return f"{_whole_words(start)}{GAP}{_whole_words(end[::-1])[::-1]}"


def _whole_words(text: str) -> str:
    """Cut the text after a line end or space near its end."""
    for separator, slack in (("\n", len(text) // 4), (" ", 30)):
        if (cut := text.rfind(separator, max(len(text) - slack, 1))) > 0:
            return text[: cut + 1]
    return text and f"{text} "
