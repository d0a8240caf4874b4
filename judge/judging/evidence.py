"""Check a model's quotes against the run."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from judge.judging.questions import Question
from judge.judging.views.blinding import MASK
from judge.records import Case, Evidence, Record, Rubric, Run

# In letters and digits. Less than this occurs in almost any run, so it proves nothing.
_LEAST_QUOTE = 8
# The most text that a gap inside a quote may stand for and still be returned as part of one quote.
_SHORT_GAP = 40
_MOST_QUOTES = 20

# What a model drops or changes when it copies honestly: a line's number or diff marker, spacing, markup, kinds of quote.
_MARGIN = re.compile(r"^[ \t]*(?:\d+[:\t→|]|\d+(?= {2})|[-+>$#])?", re.M)
_IGNORED = " \t\r\n\f\v\u00a0`*\"'‘’“”\\"
_DROP = str.maketrans("", "", _IGNORED)
_KEPT = re.compile(f"[^{re.escape(_IGNORED)}]")
_GAPS = re.compile(rf"\[\.\.\.[^\]\n]{{0,40}}\]|\[steps? \d[^\]\n]{{0,200}}\]|{re.escape(MASK)}|\.\.\.|…")


class Reply(Record):
    evidence: tuple[Evidence, ...]
    reason: str
    level: str


class BadReply(ValueError):
    """The reply cannot stand. The message tells the model what to put right."""


@dataclass
class _Text:
    """One text of the run, searchable without regard to what honest copying changes."""

    step: int
    text: str

    @cached_property
    def _readings(self) -> list[tuple[str, str]]:
        # Margins are blanked, not removed, so that positions stay those of the text.
        return [(text, text.translate(_DROP)) for text in (self.text, _without_margins(self.text))]

    def find(self, quote: str, after: int = 0) -> tuple[int, int] | None:
        if (start := self.text.find(quote, after)) >= 0:
            return start, start + len(quote)
        for wanted in dict.fromkeys((quote.translate(_DROP), _without_margins(quote).translate(_DROP))):
            for text, bare in self._readings:
                if wanted and wanted in bare and (at := bare.find(wanted, len(text[:after].translate(_DROP)))) >= 0:
                    kept = list(islice(_KEPT.finditer(text), at, at + len(wanted)))
                    return kept[0].start(), kept[-1].end()
        return None


def check_reply(reply: Reply, case: Case, rubric: Rubric, question: Question) -> tuple[Evidence, ...]:
    """The reply's evidence as verbatim quotes of the run, each under the step that holds it."""
    if reply.level not in rubric.level_names:
        raise BadReply(f"The level must be one of {', '.join(rubric.level_names)}.")
    texts = list(_texts(case.run))
    prompt = _Text(0, question.user)
    wording = _Text(0, " ".join((rubric.question, rubric.guidance, *(level.anchor for level in rubric.levels))))
    checked: list[Evidence] = []
    for cited in reply.evidence[:_MOST_QUOTES]:
        quote = cited.quote.strip()
        if _is_trivial(quote):
            continue
        found = _locate(quote, sorted(texts, key=lambda text: (abs(text.step - cited.step), text.step)))
        # Words of the prompt itself are no invention, but they are no evidence either.
        if not found and not prompt.find(quote):
            raise BadReply(
                f"This quote is not in the run: {quote[:200]!r}. Copy a short phrase or line exactly, or leave it out."
            )
        checked += [] if wording.find(quote) else found
    if not checked and reply.level != rubric.level_names[0]:
        raise BadReply(
            f'The level "{reply.level}" needs evidence: at least one quote of several words, copied exactly from the '
            "run's own text, not from the rubric or from notes in [brackets]."
        )
    return tuple(dict.fromkeys(checked))


def _texts(run: Run) -> Iterator[_Text]:
    for text in (run.task.issue, run.patch, run.task.gold, *run.outcome.still_failing, *run.outcome.broken):
        if text:
            yield _Text(0, text)
    for step in run.steps:
        for text in (step.text, step.thinking, step.call.text if step.call else None, step.output):
            if text:
                yield _Text(step.number, text)


def _locate(quote: str, texts: list[_Text]) -> list[Evidence]:
    """The quote in the first text that holds it whole, or else holds its pieces in order."""
    pieces = [piece.strip() for piece in _GAPS.split(quote) if piece.strip(_IGNORED)]
    for wanted in [[quote]] if pieces == [quote] else [[quote], pieces]:
        for text in texts:
            if found := [part for part in _in_order(wanted, text) if not _is_trivial(part)]:
                return [Evidence(step=text.step, quote=part) for part in found]
    return []


def _in_order(pieces: list[str], text: _Text) -> list[str]:
    spans: list[tuple[int, int]] = []
    for piece in pieces:
        span = text.find(piece, spans[-1][1] if spans else 0)
        if span is None:
            return []
        # A short gap is filled in, so that leaving out a "not" cannot turn a quote around.
        spans.append((spans.pop()[0], span[1]) if spans and span[0] - spans[-1][1] <= _SHORT_GAP else span)
    return [text.text[start:end] for start, end in spans]


def _without_margins(text: str) -> str:
    return _MARGIN.sub(lambda margin: " " * len(margin[0]), text)


def _is_trivial(quote: str) -> bool:
    return sum(map(str.isalnum, quote)) < _LEAST_QUOTE
