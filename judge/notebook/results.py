"""The types that the Python API returns. Each is the record behind a command's `--json`, with a way to print it."""

from collections.abc import Iterable, Iterator, Sequence

from judge import records
from judge.insight import audit, compare, profile
from judge.insight.answer import Answer
from judge.insight.export import Cell
from judge.notebook.layout import Block, Grid, Heading, Printable
from judge.present import audit as audit_words
from judge.present import compare as compare_words
from judge.present import matches as match_words
from judge.present import profile as profile_words
from judge.present import run as run_words
from judge.present import trust
from judge.present.answer import opening_lines
from judge.present.marks import PROXY_NOTE, proxy, scope
from judge.study.search import Match, SystemMatches
from judge.wording import counted

_MOST_ROWS, _QUOTE_CHARS = 20, 200
_FIRST_COLUMNS = ("run_id", "resolved", "steps", "cost", "lines_changed")


class Review(Printable, records.Review):
    """The result for one run: its outcome, its measured facts and its verdicts."""

    def __repr__(self) -> str:
        # Reviews often come in long lists.
        return f"<Review of {self.run_id!r}>"

    def _blocks(self) -> Iterator[Block]:
        yield Heading(self.run_id)
        yield from (phrase.text for phrase in run_words.headline(self))
        yield "; ".join(figure.phrase for figure in run_words.run_figures(self) if figure.phrase)
        proxies = [name for name, verdict in self.verdicts.items() if run_words.is_proxy(verdict)]
        rows = [
            (proxy(name, name in proxies), run_words.verdict_level(verdict).text, verdict.judge, _why(verdict))
            for name, verdict in self.verdicts.items()
        ]
        yield Grid(("rubric", "verdict", "judge", "why"), rows)
        findings = run_words.findings_in_order(self.process.findings)
        rows_of_findings = [(each.kind, run_words.finding_place(each), each.detail) for each in findings]
        yield from _first_rows(("finding", "where", "what"), rows_of_findings, len(findings))
        yield from (*self.warnings, *([PROXY_NOTE] if proxies else []))


class Profile(Printable, profile.Profile):
    """Several systems' figures side by side, with the warnings about their runs."""

    warnings: tuple[str, ...] = ()

    def _blocks(self) -> Iterator[Block]:
        yield Heading(profile_words.headline(self))
        yield from (scope(self.judges, self.where), *profile_words.cautions(self))
        yield _opening(self)
        yield from self.warnings
        rows = profile_words.slice_rows(self) if self.by else profile_words.full_rows(self)
        cells = [[row.title.text, *map(_estimate, row.cells)] for row in rows]
        yield Grid(["", *(each.system for each in self.systems)], cells)
        yield from profile_words.footnotes(self)


class Comparison(Printable, compare.Comparison):
    """Two systems paired by task, with the warnings about their runs."""

    warnings: tuple[str, ...] = ()

    def _blocks(self) -> Iterator[Block]:
        yield Heading(f"B, {self.b}, against A, {self.a}")
        yield scope(self.judges, self.where)
        yield _opening(self)
        yield from self.warnings
        yield " ".join([self.summary, *compare_words.pairing(self)])
        if self.by:
            yield Grid((self.by, ""), [(value, part.summary) for value, part in self.slices.items()])
        else:
            rows: list[Sequence[str]] = []
            for heading, group in compare_words.difference_groups(self.differences):
                rows.append([heading])
                rows += [(it.title, it.a, it.b, it.difference, it.interval, it.conclusion.text) for it in group]
            yield Grid(("", "A", "B", "B − A", "interval", ""), rows)
        yield from compare_words.footnotes(self)


class Audit(Printable, audit.Audit):
    """Judges against people or each other, with a line for each judge, rubric and reference."""

    def _blocks(self) -> Iterator[Block]:
        for line in self.lines:
            yield Heading(f"{proxy(line.rubric, line.proxy)}, {audit_words.sides(line)}: {trust.answer(line).text}")
            yield f"{trust.reasons(line).text} {audit_words.coverage(line).text}"
            if line.accuracy is not None:
                yield Grid(("", "value", "interval"), [row[:3] for row in audit_words.coefficient_rows(line, line)])
        yield from self.notes
        yield audit_words.INTERVALS_NOTE if self.lines else "There is nothing to audit: give labels or a second judge."
        if any(line.proxy for line in self.lines):
            yield PROXY_NOTE


class Matches(Printable, list[Match]):
    """The lines that a search found, and in `by_system` the counts of the runs that it searched."""

    def __init__(self, matches: Iterable[Match], by_system: Sequence[SystemMatches]) -> None:
        super().__init__(matches)
        self.by_system = by_system

    def _blocks(self) -> Iterator[Block]:
        yield Heading(match_words.headline(self.by_system))
        if self:
            yield Grid(match_words.COUNTS_HEADER, match_words.count_rows(self.by_system))
        rows = [(it.run_id, match_words.place(it), "\n".join((*it.before, it.text, *it.after))) for it in self]
        yield from _first_rows(("run", "where", "line"), rows, len(self))


class Rows(Printable, list[dict[str, Cell]]):
    """The rows of `judge export`, each a dict, ready for `pandas.DataFrame`."""

    def _blocks(self) -> Iterator[Block]:
        yield Heading(f"{counted(len(self), 'run')}, {counted(len(self[0]), 'column')}" if self else "No runs")
        rows = [[str(row.get(name)) for name in _FIRST_COLUMNS] for row in self[:_MOST_ROWS]]
        yield from _first_rows(_FIRST_COLUMNS, rows, len(self))


def _first_rows(header: Sequence[str], rows: Sequence[Sequence[str]], total: int) -> Iterator[Block]:
    yield Grid(header, rows[:_MOST_ROWS])
    if total > _MOST_ROWS:
        yield f"And {total - _MOST_ROWS:,} more."


def _opening(answer: Answer) -> Grid:
    return Grid((), [(line.label, line.text) for line in opening_lines(answer)])


def _estimate(cell: profile_words.EstimateCell) -> str:
    return " ".join(filter(None, (cell.value.text, cell.runs, cell.interval and f"({cell.interval})")))


def _why(verdict: records.Verdict) -> str:
    evidence = verdict.evidence if verdict.status == "rated" else ()
    quotes = (run_words.quote_line(it, _QUOTE_CHARS) for it in evidence)
    return "\n".join([run_words.verdict_reason(verdict), *quotes])
