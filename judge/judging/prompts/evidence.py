"""Check a model's quotes against the run."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from judge.judging.prompts.blinding import MASK
from judge.records import Case, Evidence, Rubric, Run

# In letters and digits. Less than this occurs in almost any run, so it proves nothing.
_LEAST_QUOTE = 7
# The most text that a gap inside a quote may stand for and still be returned as part of one quote.
_SHORT_GAP = 40
_MOST_QUOTES = 20

# What a model drops or changes when it copies honestly: line numbers, diff markers, spacing, markup, quotation marks.
_MARGIN = re.compile(r"^[ \t]*(?:\d+[:\t→|]|\d+(?= {2})|[-+>$#])", re.M)
_IGNORED = " \t\r\n\f\v\u00a0`*\"'‘’“”\\"
_DROP = str.maketrans("", "", _IGNORED)
_KEPT = re.compile(f"[^{re.escape(_IGNORED)}]")
# Where a view or the model left text out, or a view put in a label.
_BREAKS = re.compile(rf"\[(?:\.\.\.|step \d|output|says|call)[^\]\n]{{0,300}}\]|{re.escape(MASK)}|\.\.\.|…|\n")


class BadReply(ValueError):
    """A reply whose evidence fails the checks. The message tells the model what to put right."""


@dataclass
class _Text:
    """A text that can be searched without regard to case, spacing, line numbers or markup."""

    step: int
    text: str

    @cached_property
    def _readings(self) -> list[tuple[str, str]]:
        return [(text, _bare(text)) for text in dict.fromkeys((self.text, _without_margins(self.text)))]

    def find(self, quote: str, after: int = 0) -> tuple[int, int] | None:
        """Return the start and end of the quote's first match from position `after`, or None."""
        if (start := self.text.find(quote, after)) >= 0:
            return start, start + len(quote)
        for wanted in dict.fromkeys((_bare(quote), _bare(_without_margins(quote)))):
            for text, bare in self._readings:
                if wanted and wanted in bare and (at := bare.find(wanted, len(_bare(text[:after])))) >= 0:
                    kept = list(islice(_KEPT.finditer(text), at, at + len(wanted)))
                    return kept[0].start(), kept[-1].end()
        return None


def check_evidence(
    quotes: Sequence[Evidence], level: str, case: Case, rubric: Rubric, asked: str
) -> tuple[Evidence, ...]:
    """Return a reply's quotes verbatim, each under the step that holds it. `asked` is the prompt. Raises BadReply."""
    texts = list(_texts(case.run))
    prompt = _Text(0, asked)
    wording = _Text(0, " ".join((rubric.question, rubric.guidance, *(level.anchor for level in rubric.levels))))
    checked: list[Evidence] = []
    for cited in quotes[:_MOST_QUOTES]:
        quote = cited.quote.strip()
        if not _is_trivial(quote):
            # Outside the cited step, a text that holds the very words comes first: loose matching is slow.
            nearest = sorted(texts, key=lambda text: _distance(text, cited.step, quote))
            checked += [found for found in _check(quote, nearest, prompt) if not wording.find(found.quote)]
    if not checked and level != rubric.level_names[0]:
        raise BadReply(
            f'The level "{level}" needs evidence: at least one quote of several words, copied exactly from the '
            "run's own text, not from the rubric or from notes in [brackets]."
        )
    return tuple(dict.fromkeys(checked))


def _distance(text: _Text, step: int, quote: str) -> tuple[bool, int]:
    return text.step != step and quote not in text.text, abs(text.step - step)


def _texts(run: Run) -> Iterator[_Text]:
    for text in (run.task.issue, run.patch, run.task.gold, *run.outcome.still_failing, *run.outcome.broken):
        if text:
            yield _Text(0, text)
    for step in run.steps:
        for text in (step.text, step.thinking, step.call.text if step.call else None, step.output):
            if text:
                yield _Text(step.number, text)


def _check(quote: str, texts: Sequence[_Text], prompt: _Text) -> list[Evidence]:
    """Return the evidence that one quote gives. Raises BadReply if it is in neither the run nor the prompt."""
    if found := _locate([quote], texts) or _locate(_pieces(quote), texts):
        return found
    # A view puts lines side by side that the run holds apart, and adds notes. To copy those is no invention,
    # but only what is the run's own is evidence.
    shown = _in_order([quote], prompt) or _in_order(_pieces(quote), prompt)
    if not shown:
        raise BadReply(
            f"This quote is not in the run: {quote[:200]!r}. Copy a short phrase or line exactly, or leave it out."
        )
    pieces = [piece.strip() for part in shown for line in _pieces(part) for piece in re.split(r"[][]", line)]
    return [found for piece in pieces[:_MOST_QUOTES] for found in _locate([piece], texts)]


def _pieces(quote: str) -> list[str]:
    return [piece.strip() for piece in _BREAKS.split(quote) if any(map(str.isalnum, piece))]


def _locate(pieces: Sequence[str], texts: Sequence[_Text]) -> list[Evidence]:
    """Return the pieces as evidence from the first text that holds them all, in order."""
    if all(map(_is_trivial, pieces)):
        return []
    for text in texts:
        if parts := _in_order(pieces, text):
            return [Evidence(step=text.step, quote=part) for part in parts if not _is_trivial(part)]
    return []


def _in_order(pieces: Sequence[str], text: _Text) -> list[str]:
    """Return the text's own wording of these pieces, or nothing unless it holds them all in order."""
    spans: list[tuple[int, int]] = []
    for piece in pieces:
        span = text.find(piece, spans[-1][1] if spans else 0)
        if span is None:
            return []
        # A short gap is filled in, so that leaving out a "not" cannot turn a quote around.
        spans.append((spans.pop()[0], span[1]) if spans and span[0] - spans[-1][1] <= _SHORT_GAP else span)
    return [text.text[start:end] for start, end in spans]


def _bare(text: str) -> str:
    # Each kept character stays one character, so that a match can be traced back: İ alone would become two.
    return text.translate(_DROP).replace("İ", "i").lower()


def _without_margins(text: str) -> str:
    # Blanked, not removed, so that positions stay those of the text.
    return _MARGIN.sub(lambda margin: " " * len(margin[0]), text)


def _is_trivial(quote: str) -> bool:
    return sum(map(str.isalnum, quote)) < _LEAST_QUOTE
