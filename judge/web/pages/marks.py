"""Text cut into pieces around the quotes in it, so that a quote can be highlighted and jumped to."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from judge.records import Evidence

# In characters: the most of one text that a page holds, and how much is kept around a quote beyond that.
_MOST_SHOWN, _AROUND = 20_000, 500
_PREVIEW = 140


class Piece(NamedTuple):
    """A stretch of a text: plain, quoted, or left out."""

    text: str = ""
    # Set on a quote.
    anchor: str | None = None
    # The number of characters that are left out here.
    omitted: int = 0


@dataclass(frozen=True)
class Text:
    """A text in pieces, with its size and a one-line preview."""

    pieces: list[Piece]
    chars: int
    lines: int
    preview: str

    @property
    def quoted(self) -> bool:
        return any(piece.anchor for piece in self.pieces)


class Marks:
    """Gives each quote the anchor of the first place that holds it. Quotes that overlap share one."""

    def __init__(self, evidence: Iterable[Evidence], *, whole: bool = False) -> None:
        self.whole = whole
        self._wanted: dict[int, set[str]] = defaultdict(set)
        for cited in evidence:
            self._wanted[cited.step].add(cited.quote)
        self._anchors: dict[tuple[int, str], str] = {}
        self._places: dict[str, str] = {}

    def anchor(self, cited: Evidence) -> str:
        """Return the anchor at which the quote is highlighted, or else that of its step."""
        return self._anchors.get((cited.step, cited.quote), f"step-{cited.step}" if cited.step else "patch")

    def place(self, cited: Evidence) -> str:
        """Name the step or text that the quote is from."""
        return f"Step {cited.step}" if cited.step else self._places.get(self.anchor(cited), "Patch")

    def claim(self, place: int | str, text: str) -> list[tuple[int, int, str]]:
        """Place the quotes that this text is the first to hold, and return the start, end and anchor of each span.

        A place is a step's number, or the name of one of the texts that evidence cites as step 0.
        """
        step = place if isinstance(place, int) else 0
        spans: list[tuple[int, int, str]] = []
        for start, quote in sorted((text.find(quote), quote) for quote in self._wanted[step] if quote in text):
            end, anchor = start + len(quote), f"quote-{len(self._anchors) + 1}"
            if spans and start < spans[-1][1]:
                start, earlier_end, anchor = spans.pop()
                end = max(end, earlier_end)
            spans.append((start, end, anchor))
            self._anchors[step, quote] = anchor
            self._places[anchor] = str(place)
            self._wanted[step].remove(quote)
        return spans

    def text(self, place: int | str, text: str | None) -> Text | None:
        """Cut a text into pieces around its quotes, shortening it if it is long. Returns None for a blank text."""
        if not text or text.isspace():
            return None
        is_cut = not self.whole and len(text) > _MOST_SHOWN
        pieces, at = [], 0
        for start, end, anchor in self.claim(place, text):
            pieces += [*_between(text, at, start, is_cut), Piece(text[start:end], anchor)]
            at = end
        pieces += _between(text, at, len(text), is_cut)
        stripped = text.strip()
        return Text(pieces, len(text), stripped.count("\n") + 1, stripped[:_PREVIEW].partition("\n")[0])


def _between(text: str, start: int, end: int, is_cut: bool) -> list[Piece]:
    head = _MOST_SHOWN // 2 if start == 0 else _AROUND
    tail = _MOST_SHOWN // 2 if end == len(text) else _AROUND
    if not is_cut or end - start <= head + tail:
        return [Piece(text[start:end])]
    return [Piece(text[start : start + head]), Piece(omitted=end - start - head - tail), Piece(text[end - tail : end])]
