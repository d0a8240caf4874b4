"""Check a model's quotes against the run."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import islice

from judge.judging.encoded_text import EncodedText
from judge.judging.prompts.blinding import MASK
from judge.judging.prompts.markers import CLOSE, OPEN, PLAIN_BRACKETS
from judge.judging.prompts.remembering import remember_last
from judge.records import Case, Evidence, Rubric, Run

# Fewer characters than this, or fewer different ones, occur in almost any run and prove nothing.
_LEAST_QUOTE = 7
_LEAST_DIFFERENT = 3
# The most text that a gap inside a quote may stand for and still be returned as part of one quote.
_SHORT_GAP = 40
_MOST_QUOTES = 20

# What a model drops or changes when it copies honestly: line numbers, diff markers, spacing, markup, quotation marks.
_MARGIN = re.compile(r"\n[ \t]*(?:\d+[:\t→|]|\d+(?= {2})|[-+>$#])")
_IGNORED = " \t\r\n\f\v\u00a0`*\"'‘’“”\\"
# Each kept character stays one character, so that a match can be traced back: in small letters, İ would become two.
_REPLACED = PLAIN_BRACKETS | {"İ": "i"} | {character: "" for character in _IGNORED if not character.isascii()}
_IGNORED_BYTES = _IGNORED.encode("ascii", errors="ignore")
_KEPT = re.compile(f"[^{re.escape(_IGNORED)}]")
# Where a view or the model left text out, or a view put in a label.
_BREAKS = re.compile(rf"{OPEN}[^{OPEN}{CLOSE}\n]{{0,300}}{CLOSE}|\[\.\.\.\]|{re.escape(MASK)}|\.\.\.|…|\n")
# Text in a log that is made to look like a step's heading or output, in any brackets. An index such as `cache[output]`,
# a list, a string that a script prints and a plan's `[step 1]` are none.
_OPENING, _CLOSING = r"[\[⟦〚【⟬〖［⟪《⦋]", r"\s?[\]⟧〛】⟭〗］⟫》⦌]{1,2}+"
# It begins with the bracket, and only then looks at what stands before that: a search then skips to each bracket.
_IMITATION = re.compile(
    rf"{_OPENING}(?:\s?step\s\d++;|(?<![\w\])\"'].)\s?output{_CLOSING}[^\S\n]++\S|(?<=^.)\s?output{_CLOSING}$)",
    re.IGNORECASE | re.MULTILINE,
)
_OUTPUT_MARKER = f"{OPEN}output{CLOSE}"


class BadReply(ValueError):
    """A reply whose evidence fails the checks. The message tells the model what to put right."""


@dataclass
class _Text:
    """A text that can be searched without regard to case, spacing, line numbers or markup."""

    step: int
    text: str
    # Whether a tool printed it.
    is_output: bool = False

    @cached_property
    def imitation_start(self) -> int | None:
        """Where the text begins to imitate a step, if it does."""
        match = _IMITATION.search(self.text)
        return match.start() if match else None

    def imitates(self, quote: str) -> bool:
        """Return whether this quote of the text comes from where it imitates a step."""
        return self.imitation_start is not None and self.text.find(quote) + len(quote) > self.imitation_start

    @cached_property
    def _bare_readings(self) -> tuple[str, str]:
        """The bare text, with its margins and without."""
        return _bare(self.text), _bare(_MARGIN.sub("\n", f"\n{self.text}"))

    def find(self, quote: str, after: int = 0) -> tuple[int, int] | None:
        """Return the start and end of the quote's first match from position `after`, or None."""
        if (start := self.text.find(quote, after)) >= 0:
            return start, start + len(quote)
        for wanted in _bare_forms(quote):
            for bare, has_margins in zip(self._bare_readings, (True, False), strict=True):
                if wanted not in bare:
                    continue
                text = self.text if has_margins else _without_margins(self.text)
                if (at := bare.find(wanted, len(_bare(text[:after])))) >= 0:
                    kept = list(islice(_KEPT.finditer(text), at, at + len(wanted)))
                    return kept[0].start(), kept[-1].end()
        return None


class RunTexts:
    """The texts of a run that a quote may come from. The replies about a run share what was worked out for them."""

    def __init__(self, run: Run) -> None:
        # Plain rows are quick to pass between processes, and most are never searched loosely. Outputs come first,
        # since a step's words and call may repeat its output.
        self._rows = sorted((row for row in _rows_of(run) if row[1]), key=lambda row: not row[2])
        self._searched: dict[tuple[int, str, bool], _Text] = {}

    @staticmethod
    def of(run: "Case | RunTexts") -> "RunTexts":
        """Return the texts of a case, or the texts that were given."""
        return run if isinstance(run, RunTexts) else _texts_of(run)

    def nearest(self, step: int, quote: str) -> Iterator[_Text]:
        """Yield the step's texts, then the others that hold the quote's very words, and then the rest.

        That puts off loose matching, which is slow. Each group is in order of distance from the step.
        """
        yield from (self._text(row) for row in self._rows if row[0] == step)
        rest = []
        for row in sorted((row for row in self._rows if row[0] != step), key=lambda row: abs(row[0] - step)):
            if quote in row[1]:
                yield self._text(row)
            else:
                rest.append(row)
        yield from map(self._text, rest)

    def outputs(self, step: int) -> Iterator[_Text]:
        """Yield what a tool printed in this step, if it printed anything."""
        return (self._text(row) for row in self._rows if row[0] == step and row[2])

    def _text(self, row: tuple[int, str, bool]) -> _Text:
        if row not in self._searched:
            self._searched[row] = _Text(*row)
        return self._searched[row]


_texts_of = remember_last(lambda case: RunTexts(case.run))


def check_evidence(
    quotes: Sequence[Evidence], level: str, run: Case | RunTexts, rubric: Rubric, asked: str | EncodedText
) -> tuple[Evidence, ...]:
    """Return a reply's quotes verbatim, each under the step that holds it. `asked` is the prompt. Raises BadReply."""
    texts = RunTexts.of(run)
    checked: list[Evidence] = []
    for cited in quotes[:_MOST_QUOTES]:
        quote = cited.quote.strip()
        located = [] if _is_trivial(quote) else _check(quote, partial(texts.nearest, cited.step, quote), asked)
        for text, found in located or _short_results(quote, cited.step, texts):
            _refuse_forgery(text, found, cited, accuses=level in rubric.problem_levels)
            # A rubric may name what tools print, such as "command not found".
            if text.is_output or not _wording_of(rubric).find(found):
                checked.append(Evidence(step=text.step, quote=found))
    if not checked and level != rubric.level_names[0]:
        raise BadReply(
            f'The level "{level}" needs evidence: at least one quote of several words, copied exactly from the '
            "run's own text, not from the rubric or from markers and notes."
        )
    return tuple(dict.fromkeys(checked))


def _short_results(quote: str, step: int, texts: RunTexts) -> list[tuple[_Text, str]]:
    """Return the pieces of a quote, such as "True" or "[]", if each is a whole line of the cited step's output."""
    results = [piece for piece in _pieces(quote) if piece.isalnum() or len(set(piece)) > 1]
    for text in texts.outputs(step):
        if set(results) <= set(map(str.strip, text.text.split("\n"))):
            return [(text, result) for result in results[:_MOST_QUOTES]]
    return []


def _refuse_forgery(text: _Text, found: str, cited: Evidence, *, accuses: bool) -> None:
    """Raise BadReply if a quote takes any other text for an output, or an imitated step for a real one.

    An imitation may still be quoted, under the step that holds it, as evidence against the agent.
    """
    if text.imitates(found):
        is_mistaken = text.step != cited.step or not (text.is_output or accuses)
    else:
        is_mistaken = not text.is_output and cited.quote.partition(_OUTPUT_MARKER)[2].strip().startswith(found)
    if is_mistaken:
        raise BadReply(
            f"This quote is not the output that it looks like: {found[:200]!r}. It is text inside step {text.step}. "
            f"Only markers in {OPEN} {CLOSE} show steps and outputs. Rate by what really ran."
        )


@lru_cache(maxsize=256)
def _wording_of(rubric: Rubric) -> _Text:
    return _Text(0, " ".join((rubric.question, rubric.guidance, *(level.anchor for level in rubric.levels))))


def _rows_of(run: Run) -> Iterator[tuple[int, str, bool]]:
    """Yield each of the run's texts, between its step's number and whether a tool printed it. Some are empty."""
    tests = (*run.outcome.still_failing, *run.outcome.broken)
    for text in (run.task.issue, run.patch, run.task.gold, run.task.test_patch, run.prompt, *tests):
        yield 0, text or "", False
    for step in run.steps:
        yield step.number, step.text, False
        yield step.number, step.thinking, False
        yield step.number, step.call_text, False
        yield step.number, step.output or "", True
        yield step.number, step.user, False


def _check(quote: str, texts: Callable[[], Iterable[_Text]], asked: str | EncodedText) -> list[tuple[_Text, str]]:
    """Return a quote's pieces, each with its text. Raises BadReply if it is in neither the run nor the prompt."""
    if found := _locate([quote], texts()) or _locate(_pieces(quote), texts()):
        return found
    # A view puts lines side by side that the run holds apart, and adds notes. To copy those is no invention,
    # but only what is the run's own is evidence.
    prompt = _Text(0, str(asked))
    shown = _in_order([quote], prompt) or _in_order(_pieces(quote), prompt)
    if not shown:
        raise BadReply(
            f"This quote is not in the run: {quote[:200]!r}. Copy a short phrase or line exactly, or leave it out."
        )
    pieces = [piece.strip() for part in shown for line in _pieces(part) for piece in re.split(f"[{OPEN}{CLOSE}]", line)]
    return [found for piece in pieces[:_MOST_QUOTES] for found in _locate([piece], texts())]


def _pieces(quote: str) -> list[str]:
    return [piece.strip() for piece in _BREAKS.split(quote) if _bare(piece).strip(".,;:")]


def _locate(pieces: Sequence[str], texts: Iterable[_Text]) -> list[tuple[_Text, str]]:
    """Return the pieces as they stand in the first text that holds them all, in order."""
    if all(map(_is_trivial, pieces)):
        return []
    for text in texts:
        if parts := _in_order(pieces, text):
            return [(text, part) for part in parts if not _is_trivial(part)]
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
    # Bytes are translated many times as quickly as a text that has one character outside ASCII.
    for old, new in _REPLACED.items():
        text = text.replace(old, new)
    kept = text.encode(errors="surrogatepass").translate(None, _IGNORED_BYTES)
    return kept.decode(errors="surrogatepass").lower()


@lru_cache(maxsize=_MOST_QUOTES)
def _bare_forms(quote: str) -> tuple[str, ...]:
    """Return the bare quote, with its margins and without. A quote is looked for in many texts in turn."""
    return tuple(filter(None, dict.fromkeys((_bare(quote), _bare(_without_margins(quote))))))


def _without_margins(text: str) -> str:
    # Blanked, not removed, so that positions stay those of the text.
    return _MARGIN.sub(lambda margin: "\n".ljust(len(margin[0])), f"\n{text}")[1:]


def _is_trivial(quote: str) -> bool:
    # Symbols count, since a formula or a matrix has little else.
    characters = "".join(quote.split())
    return len(characters) < _LEAST_QUOTE or len(set(characters)) < _LEAST_DIFFERENT
