"""Text cut into pieces around the quotes in it, so that a quote can be highlighted and jumped to."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from judge.records import Evidence

# In characters: the most of one text that a page holds, and how much is kept around a quote beyond that.
MOST_SHOWN, _AROUND = 20_000, 500
_PREVIEW = 200


class Piece(NamedTuple):
    """A stretch of a text: plain, quoted, or left out."""

    text: str = ""
    # Set on a quote.
    anchor: str | None = None
    # Set where a long text is cut. The whole text has the same anchor, so that a reader can go on from there.
    cut: str | None = None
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

    def __init__(self, evidence: Iterable[Evidence], *, whole: bool = False, most_chars: int = MOST_SHOWN) -> None:
        self.whole = whole
        self._most_chars = most_chars
        self._wanted: dict[int, set[str]] = defaultdict(set)
        for cited in evidence:
            self._wanted[cited.step].add(cited.quote)
        self._anchors: dict[tuple[int, str], str] = {}
        self._places: dict[str, str] = {}
        self._cuts = count(1)

    def anchor(self, cited: Evidence) -> str:
        """Return the anchor at which the quote is highlighted, or else that of its step."""
        return self._anchors.get((cited.step, cited.quote), f"step-{cited.step}" if cited.step else "patch")

    def place(self, cited: Evidence) -> str:
        """Name the step or text that the quote is from."""
        return f"Step {cited.step}" if cited.step else self._places.get(self.anchor(cited), "Patch")

    def unplaced(self, step: int) -> set[str]:
        """Return the quotes of a step that no text has claimed yet."""
        return set(self._wanted[step])

    def new_cut(self) -> str:
        """Return the anchor for the next place at which something long is cut."""
        return f"cut-{next(self._cuts)}"

    def claim(self, place: int | str, text: str, leave: Collection[str] = ()) -> list[tuple[int, int, str]]:
        """Place the quotes that this text is the first to hold, and return the start, end and anchor of each span.

        A place is a step's number, or the name of one of the texts that evidence cites as step 0. The quotes in
        `leave` belong to a later text.
        """
        step = place if isinstance(place, int) else 0
        held = [quote for quote in self._wanted[step] if quote in text and quote not in leave]
        spans: list[tuple[int, int, str]] = []
        for start, quote in sorted((text.find(quote), quote) for quote in held):
            end, anchor = start + len(quote), f"quote-{len(self._anchors) + 1}"
            if spans and start < spans[-1][1]:
                start, earlier_end, anchor = spans.pop()
                end = max(end, earlier_end)
            spans.append((start, end, anchor))
            self._anchors[step, quote] = anchor
            self._places[anchor] = str(place)
            self._wanted[step].remove(quote)
        return spans

    def text(
        self, place: int | str, text: str | None, leave: Collection[str] = (), preview: str | None = None
    ) -> Text | None:
        """Cut a text into pieces around its quotes, shortening it if it is long. Returns None for a blank text.

        The preview is the text's first line, unless another is given.
        """
        if not text or text.isspace():
            return None
        pieces, at = [], 0
        for start, end, anchor in self.claim(place, text, leave):
            pieces += [*self._between(text, at, start), Piece(text[start:end], anchor)]
            at = end
        pieces += self._between(text, at, len(text))
        stripped = text.strip()
        return Text(pieces, len(text), stripped.count("\n") + 1, (preview or stripped)[:_PREVIEW].partition("\n")[0])

    def _between(self, text: str, start: int, end: int) -> list[Piece]:
        head = self._most_chars // 2 if start == 0 else _AROUND
        tail = self._most_chars // 2 if end == len(text) else _AROUND
        if len(text) <= self._most_chars or end - start <= head + tail:
            return [Piece(text[start:end])]
        middle = text[start + head : end - tail]
        cut = Piece(middle, cut=self.new_cut()) if self.whole else Piece(cut=self.new_cut(), omitted=len(middle))
        return [Piece(text[start : start + head]), cut, Piece(text[end - tail : end])]
