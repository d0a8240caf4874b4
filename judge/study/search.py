"""Search the stored runs for a pattern, line by line. The command line, the service and Python share this search.

Patterns are run by RE2, which takes linear time, so none can stall a server.
"""

import time
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import re2

from judge.errors import JudgeError
from judge.records import Record
from judge.study.database import Study
from judge.study.judges import ChosenJudge
from judge.study.prefilter import Prefilter
from judge.study.reviews import get_verdicts
from judge.study.run_text import PARTS, Part, RunText, texts_of, verdict_texts
from judge.study.runs import DamagedRun, get_json, get_run
from judge.study.selection import EVERY_RUN, Selection

# A prompt is the same for every system, and often quotes the very error that is looked for.
DEFAULT_PARTS = tuple(part for part in PARTS if part != "prompt")
MOST_CONTEXT = 100
_LONGEST_PATTERN = 1000
# RE2's time for each character grows with the size of the compiled pattern.
_LARGEST_PROGRAM = 5000
# A longer line is cut to this many characters, around the match.
_LINE_CHARS = 500
_STRETCH_BYTES = 16_000


@dataclass(frozen=True)
class Query:
    """What to look for. The pattern is a regular expression in RE2's syntax, unless `literal` is set."""

    pattern: str
    literal: bool = False
    ignore_case: bool = False
    # Which of PARTS to look in. None of them means DEFAULT_PARTS.
    parts: Collection[str] = ()
    # How many lines to give before and after each match.
    context: int = 0


class Match(Record):
    """A line that matches, with its place in the run."""

    run_id: str
    system: str
    # 0 for the prompt and the patch. None for a verdict's reason.
    step: int | None
    part: Part
    # Whose verdict holds the line.
    rubric: str | None = None
    # Counted from 1, within this part of this step.
    line: int
    # The line. A very long one is cut around the match, with … at each cut.
    text: str
    # `text[start:end]` is the line's first match.
    start: int
    end: int
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()


class SystemMatches(Record):
    """How many of a system's runs were searched, how many of them match, and in how many lines."""

    system: str
    runs: int
    matching_runs: int
    lines: int


class Search:
    """One search. Iterate over it once for the matches, in order of run id; its counts grow meanwhile.

    Raises JudgeError for a bad pattern or filter. It gives up after `seconds`, which a server should always set, and
    skips the runs whose ids sort before `start`.
    """

    def __init__(
        self,
        study: Study,
        judge: ChosenJudge,
        query: Query,
        selection: Selection = EVERY_RUN,
        *,
        seconds: float | None = None,
        start: str = "",
    ) -> None:
        self._study, self._judge, self._query, self._start = study, judge, query, start
        self._pattern, self._parts = _compiled(query), _parts(query)
        if not 0 <= query.context <= MOST_CONTEXT:
            raise JudgeError(f"give between 0 and {MOST_CONTEXT} lines of context")
        self._prefilter = Prefilter(query.pattern, literal=query.literal)
        self._selected = selection.condition(judge)
        self._deadline = None if seconds is None else time.monotonic() + seconds
        self._runs: Counter[str] = Counter()
        self._matching_runs: Counter[str] = Counter()
        self._lines: Counter[str] = Counter()
        # Why each run that could not be read was not searched.
        self.damaged: list[str] = []
        # If time ran out: the first run that was not searched to its end, which a later search can `start` from.
        self.stopped_at: str | None = None

    @property
    def by_system(self) -> list[SystemMatches]:
        """The counts of the runs searched so far, in order of system."""
        return [
            SystemMatches(system=name, runs=runs, matching_runs=self._matching_runs[name], lines=self._lines[name])
            for name, runs in sorted(self._runs.items())
        ]

    def __iter__(self) -> Iterator[Match]:
        for matches in self.by_run():
            yield from matches

    def by_run(self) -> Iterator[list[Match]]:
        """Yield the matches of each run that has any, as soon as that run has been searched."""
        for run_id, system, index, verdicts in self._rows():
            try:
                self._check_time()
                texts = self._texts(run_id, index, verdicts)
                matches = [match for text in texts for match in self._matches(run_id, system, text)]
            except DamagedRun as error:
                self.damaged.append(str(error))
                continue
            except TimeoutError:
                self.stopped_at = run_id
                return
            self._runs[system] += 1
            self._matching_runs[system] += bool(matches)
            self._lines[system] += len(matches)
            if matches:
                yield matches

    def _rows(self) -> Iterator[tuple[str, str, bytes | None, bytes | None]]:
        """Return each selected run's id, system and index, and the JSON of all its verdicts if they are searched."""
        return self._study.db.execute(
            "SELECT runs.run_id, system, bits, CASE WHEN ? THEN"
            " (SELECT CAST(group_concat(body) AS BLOB) FROM verdicts v WHERE v.run_id = runs.run_id) END"
            f" FROM runs LEFT JOIN search_index USING (run_id) WHERE runs.run_id >= ? AND {self._selected.sql}"
            " ORDER BY runs.run_id",
            ("verdict" in self._parts, self._start, *self._selected.parameters),
        )

    def _texts(self, run_id: str, index: bytes | None, verdicts: bytes | None) -> list[RunText]:
        """Return the run's texts in the parts that are searched, or fewer if the others cannot match."""
        study, prefilter = self._study, self._prefilter
        texts: list[RunText] = []
        # An outdated run has no index. It is redacted as it is read, so its stored JSON does not tell what it holds.
        if self._parts != {"verdict"} and (
            not index or (prefilter.passes_index(index) and prefilter.passes_json(get_json(study, run_id)))
        ):
            texts += texts_of(get_run(study, run_id))
        if verdicts and (not index or prefilter.passes_json(verdicts)):
            texts += verdict_texts(get_verdicts(study, run_id, self._judge))
        return [each for each in texts if each.text and each.part in self._parts]

    def _matches(self, run_id: str, system: str, within: RunText) -> Iterator[Match]:
        # RE2 works on bytes, and would encode a text anew for each match.
        data = (within.text or "").encode().replace(b"\r\n", b"\n").removesuffix(b"\n")
        lines: list[bytes] = []
        position = index = 0
        while found := self._next_match(data, position):
            lines = lines or data.split(b"\n")
            index += data.count(b"\n", position, found.start())
            line_start = data.rfind(b"\n", 0, found.start()) + 1
            start, end = (len(data[line_start:at].decode(errors="ignore")) for at in found.span())
            text, start, end = _around(lines[index].decode(), start, end)
            context = self._query.context
            yield Match(
                run_id=run_id,
                system=system,
                step=within.step,
                part=within.part,
                rubric=within.rubric,
                line=index + 1,
                text=text,
                start=start,
                end=end,
                before=tuple(map(_shortened, lines[max(index - context, 0) : index])),
                after=tuple(map(_shortened, lines[index + 1 : index + 1 + context])),
            )
            position = line_start + len(lines[index]) + 1
            index += 1

    def _next_match(self, data: bytes, position: int) -> Any:
        """Return RE2's first match from this start of a line on. The clock is read between stretches of lines."""
        while position <= len(data):
            self._check_time()
            line_end = data.find(b"\n", position + _STRETCH_BYTES)
            end = len(data) if line_end < 0 else line_end
            if found := self._pattern.search(data, position, end):
                return found
            position = end + 1
        return None

    def _check_time(self) -> None:
        if self._deadline is not None and time.monotonic() >= self._deadline:
            raise TimeoutError


def _compiled(query: Query) -> Any:
    if not query.pattern or "\n" in query.pattern or len(query.pattern) > _LONGEST_PATTERN:
        raise JudgeError(f"a pattern must be one line, of 1 to {_LONGEST_PATTERN:,} characters")
    options = re2.Options()
    options.case_sensitive = not query.ignore_case
    options.never_nl = options.never_capture = True
    options.log_errors = False
    try:
        pattern = query.pattern.encode()
        compiled = re2.compile(b"(?m)" + (re2.escape(pattern) if query.literal else pattern), options)
    except UnicodeEncodeError:
        raise JudgeError("the pattern is not UTF-8 text") from None
    except re2.error as error:
        cause = error.args[0].decode(errors="replace").replace("(?m)", "", 1)
        raise JudgeError(
            f"the pattern is not a regular expression in RE2's syntax, which has no look-around or back-references "
            f"({cause}). To find it as it stands, search for it as literal text (-F)"
        ) from None
    if compiled.programsize > _LARGEST_PROGRAM:
        raise JudgeError("the pattern is too complex: use smaller counts of repetitions")
    return compiled


def _parts(query: Query) -> set[str]:
    """Return the parts to search. A name may be in the plural."""
    names: dict[str, str] = {spelling: part for part in PARTS for spelling in (part, f"{part}s", f"{part}es")}
    if unknown := [name for name in query.parts if name not in names]:
        raise JudgeError(f"a run has no part called {unknown[0]}; its parts are {', '.join(PARTS)}")
    return {names[name] for name in query.parts or DEFAULT_PARTS}


def _around(line: str, start: int, end: int) -> tuple[str, int, int]:
    """Cut a long line to the stretch around a match. Returns it with the match's new start and end."""
    if len(line) <= _LINE_CHARS:
        return line, start, end
    first = min(max(start - _LINE_CHARS // 4, 0), len(line) - _LINE_CHARS)
    last = first + _LINE_CHARS
    opening, closing = "…" if first else "", "…" if last < len(line) else ""
    shift = len(opening) - first
    return opening + line[first:last] + closing, start + shift, min(end, last) + shift


def _shortened(line: bytes) -> str:
    return _around(line.decode(), 0, 0)[0]
