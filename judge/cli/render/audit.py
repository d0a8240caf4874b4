"""Lay out an audit for the terminal."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from string import ascii_letters

from rich.console import Group, RenderableType
from rich.text import Text

from judge.cli.render.terminal import Cell, grid, indented, notes
from judge.insight.audit import CorrectedRate, Disagreement, JudgeAudit, Kappa
from judge.insight.audit.results import PEOPLE
from judge.present import audit as words
from judge.present.marks import PROXY_NOTE, Phrase, proxy, widened
from judge.wording import coefficient, counted, quantity, shortened, span

_DISAGREEMENTS, _SHOWN_CHARS = 3, 200
# Past this width, letters head the confusion matrix in place of the levels' names.
_LEVEL_NAMES_WIDTH = 45
# With more judges than this on a rubric, they are only ranked.
_DETAILED_JUDGES = 3


def audit_text(lines: Sequence[JudgeAudit]) -> Group:
    """Lay out each judge in full, then a table of them all. The table is last because a terminal shows the end."""
    rubrics = {name: [line for line in lines if line.rubric == name] for name in dict.fromkeys(x.rubric for x in lines)}
    detailed = [line for line in lines if len(rubrics[line.rubric]) <= _DETAILED_JUDGES]
    parts: list[RenderableType] = [part for line in detailed for part in ("", _title(line), indented(*_details(line)))]
    if len(rubrics) < len(lines):
        parts += [part for judges in rubrics.values() for part in ("", _ranking(judges))]
    elif len(lines) > 1:
        parts += ["", _kappa_table("summary", [(_rubric(line), line, _asked(line)) for line in lines])]
    hints = list(words.EXPLANATIONS)
    if any(line.proxy for line in lines):
        hints.append(PROXY_NOTE)
    if len(detailed) < len(lines):
        hints.append("--judge NAME shows one judge in full.")
    return Group(*parts[1:], notes(hints))


def _details(line: JudgeAudit) -> Iterator[RenderableType]:
    yield words.coverage(line)
    if line.accuracy is None:
        yield Text(f"Every statistic is undefined: {line.undefined['kappa']}.", "yellow")
        return
    yield from ("", _coefficients(line), "", _confusion(line))
    if line.lean:
        yield from ("", *words.lean(line))
    for title, parts in (("by system", line.by_system), ("by outcome", line.by_outcome)):
        if len(parts) > 1:
            yield from ("", _kappa_table(title, [(name, part, part.n) for name, part in parts.items()]))
    yield from _corrected(line.corrected)
    if shown := line.disagreements[:_DISAGREEMENTS]:
        total = line.n - sum(row[place] for place, row in enumerate(line.confusion))
        more = ", the widest first; --json has more" if total > len(shown) else ""
        yield from ("", Text(counted(total, "disagreement") + more, "dim"))
        yield from (_disagreement(each, line) for each in shown)


def _kappa_table(title: str, rows: Sequence[tuple[str, Kappa, int]]) -> RenderableType:
    """Lay out a table of agreement. Each row is a name, its agreement, and the number of runs that were labelled."""
    cells: list[list[Cell]] = []
    for name, found, labelled in rows:
        runs = f"{found.n:,}/{labelled:,}" if labelled > found.n else f"{found.n:,}"
        accuracy, baseline = quantity(found.accuracy, "rate"), quantity(found.baseline, "rate")
        interval = Phrase(words.coefficient_range(found.kappa_ci), "faint")
        cells.append([name, runs, accuracy, baseline, coefficient(found.kappa), interval])
    reasons = dict.fromkeys(found.undefined["kappa"] for _, found, _ in rows if found.kappa is None)
    table = grid([title, "runs", "accuracy", "baseline", "kappa", "interval"], cells, "<>>>>>")
    return Group(table, *(Text(f"Undefined: {why}.", "dim") for why in reasons))


def _share(value: float | None) -> Text:
    return Text("–" if value is None else quantity(value, "rate"), "dim")


def _coefficients(line: JudgeAudit) -> RenderableType:
    header = ["", "judge" if line.ceiling else "", "interval"]
    rows: list[list[Cell]] = [
        [row.title, row.value, Phrase(row.interval, "faint")] for row in words.coefficient_rows(line, line)
    ]
    if line.ceiling:
        header += ["ceiling", f"people, on {counted(line.ceiling.n, 'run')}"]
        for cells, row in zip(rows, words.coefficient_rows(line, line.ceiling), strict=True):
            cells += [row.value, Phrase(row.interval, "faint")]
    table = grid(header, rows, "<><><"[: len(header)])
    return Group(table, *(Text(remark, "yellow") for remark in words.coefficient_remarks(line)))


def _confusion(line: JudgeAudit) -> RenderableType:
    lettered = sum(len(level) + 2 for level in line.levels) > _LEVEL_NAMES_WIDTH
    names = ascii_letters[: len(line.levels)] if lettered else line.levels
    rows: list[list[Cell]] = []
    for place, (level, counts) in enumerate(zip(line.levels, line.confusion, strict=True)):
        cells = [Text(f"{n:,}", "bold" if column == place else "" if n else "dim") for column, n in enumerate(counts)]
        rows.append([f"{names[place]}  {level}" if lettered else level, *cells])
    if not line.by_level:
        return grid(["one rater ↓  another →", *names], rows, "<" + ">" * len(names))
    for row, score in zip(rows, line.by_level, strict=True):
        row.append(_share(score.recall))
    rows.append([Text("precision", "dim"), *(_share(score.precision) for score in line.by_level)])
    corner = f"{PEOPLE if line.reference == PEOPLE else 'reference'} ↓  judge →"
    return grid([corner, *names, "recall"], rows, "<" + ">" * (len(names) + 1))


def _corrected(rates: Sequence[CorrectedRate]) -> Iterator[RenderableType]:
    for flagged, group in groupby((rate for rate in rates if rate.rate is not None), key=lambda rate: rate.flagged):
        header = [f"rate of {' or '.join(flagged)}", "judge", "corrected", "labels alone", "labelled"]
        yield from ("", grid(header, map(_corrected_row, group), "<>>>>"))
    yield notes(words.correction_notes(rates))


def _corrected_row(rate: CorrectedRate) -> list[Cell]:
    interval = widened(span(rate.interval, "rate"), rate.skipped)
    return [
        rate.system,
        quantity(rate.judge_rate, "rate"),
        Text.assemble((quantity(rate.rate, "rate"), "bold"), (f" {interval}", "dim")),
        Text.assemble(quantity(rate.labels_rate, "rate"), (f" {span(rate.labels_interval, 'rate')}", "dim")),
        f"{rate.labels:,}/{rate.runs:,}",
    ]


def _disagreement(found: Disagreement, line: JudgeAudit) -> RenderableType:
    said = Text.assemble(found.run_id, "  ", (f"{line.reference}: {found.label}; judge: {found.level}", "yellow"))
    quotes = (Text(f"step {each.step}: “{shortened(each.quote, _SHOWN_CHARS)}”", "cyan") for each in found.evidence[:2])
    return Group(said, indented(shortened(found.reason, _SHOWN_CHARS), *quotes)) if found.reason else said


def _rubric(line: JudgeAudit) -> str:
    return proxy(line.rubric, line.proxy)


def _asked(line: JudgeAudit) -> int:
    return line.n + sum(words.left_out(line).values())


def _title(line: JudgeAudit) -> Text:
    version = f"  version {line.rubric_version}" if line.rubric_version else ""
    return Text.assemble((f"{_rubric(line)}: {words.sides(line)}", "bold"), (version, "dim"))


def _ranking(judges: Sequence[JudgeAudit]) -> RenderableType:
    first, one_reference = judges[0], len({line.reference for line in judges}) == 1
    rows: list[tuple[str, Kappa, int]] = [
        (proxy(line.judge, line.proxy) + ("" if one_reference else f" against {line.reference}"), line, _asked(line))
        for line in sorted(judges, key=lambda line: (line.kappa is None, -(line.kappa or 0)))
    ]
    if first.ceiling:
        rows.insert(0, ("people (the ceiling)", first.ceiling, first.ceiling.n))
    title = f"{first.rubric}, against {first.reference}" if one_reference else first.rubric
    return Group(Text(title, "bold"), _kappa_table("judge", rows))
