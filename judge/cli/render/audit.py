"""Lay out an audit for the terminal."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from string import ascii_letters

from rich.console import Group, RenderableType
from rich.text import Text

from judge.cli.render.terminal import Cell, grid, indented, notes, styled
from judge.insight.audit import Audit, CorrectedRate, Disagreement, JudgeAudit, Kappa
from judge.insight.audit.results import PEOPLE
from judge.present import audit as words
from judge.present import labels, trust
from judge.present.marks import PROXY_NOTE, Phrase, proxy, widened
from judge.present.run import quote_line
from judge.wording import coefficient, coefficient_range, count_text, counted, quantity, share, shortened, span

_DISAGREEMENTS, _SHOWN_CHARS = 3, 200
# Past this width, letters head the confusion matrix in place of the levels' names.
_LEVEL_NAMES_WIDTH = 45
# With more judges than this on a rubric, they are only ranked.
_DETAILED_JUDGES = 3
# Accuracy, its baseline and kappa.
_MAIN_COEFFICIENTS = 3


def audit_text(found: Audit, *, every_coefficient: bool = False) -> Group:
    """Lay out the verdict on each rubric's judges, and then the figures behind each."""
    rubrics: dict[str, list[JudgeAudit]] = {}
    for line in found.lines:
        rubrics.setdefault(line.rubric, []).append(line)
    crowded = [judges for judges in rubrics.values() if len(judges) > _DETAILED_JUDGES]
    detailed = [line for line in found.lines if len(rubrics[line.rubric]) <= _DETAILED_JUDGES]
    best = [_ranked(judges)[0] for judges in crowded]
    parts: list[RenderableType] = [part for line in (*detailed, *best) for part in ("", _verdict(line))]
    for line in detailed:
        parts += ["", _title(line), indented(*_details(line, found.revised, every_coefficient))]
    parts += [part for judges in rubrics.values() if len(judges) > 1 for part in ("", _ranking(judges))]
    return Group(*parts[1:], notes(_hints(found.lines, bool(crowded), every_coefficient)))


def _hints(lines: Sequence[JudgeAudit], is_crowded: bool, every_coefficient: bool) -> Iterator[str]:
    yield from (trust.RULE, words.INTERVALS_NOTE)
    if any(line.proxy for line in lines):
        yield PROXY_NOTE
    if any(rate.labels_needed for line in lines for rate in line.corrected):
        yield "`judge audit --sample N FILE` draws runs in the random order, as does the Label page of `judge serve`."
    if any(line.after_review for line in lines):
        yield "--revised counts the corrections and settlements in every figure."
    if is_crowded:
        yield "The verdict is on the best of the judges. --judge NAME shows one in full."
    elif not every_coefficient:
        yield "--coefficients shows and explains weighted kappa, alpha and the others."


def _verdict(line: JudgeAudit) -> RenderableType:
    title = styled(Phrase(f"{_rubric(line)}, {words.sides(line)}: ", "strong"), trust.answer(line))
    return Group(title, indented(trust.reasons(line).text))


def _details(line: JudgeAudit, revised: bool, every_coefficient: bool) -> Iterator[RenderableType]:
    yield " ".join((words.coverage(line).text, *trust.review(line, revised=revised)))
    if line.accuracy is None:
        yield Text(f"Every statistic is undefined: {line.undefined['kappa']}.", "yellow")
    else:
        yield from ("", _coefficients(line, every_coefficient), "", _confusion(line))
        if line.lean:
            yield from ("", *(each.text for each in words.lean(line)))
        for title, rows in words.slices(line).items():
            yield from ("", _slices(title, rows))
    yield from _corrected(line.corrected)
    if shown := line.disagreements[:_DISAGREEMENTS]:
        more = "; --json has more" if line.disagreed > len(shown) else ""
        yield from ("", Text(words.disagreements(line, len(shown)) + more, "dim"))
        yield from (_disagreement(each, line) for each in shown)


def _slices(title: str, rows: Sequence[words.SliceRow]) -> RenderableType:
    cells: list[list[Cell]] = [
        [row.name, row.agreed, row.accuracy, row.kappa, Phrase(row.interval, "faint"), Phrase(row.remark, "faint")]
        for row in rows
    ]
    return grid([title, "agreed on", "", "kappa", "interval", ""], cells, "<>>>>w")


def _kappa_table(title: str, rows: Sequence[tuple[str, Kappa, int]]) -> RenderableType:
    """Lay out a table of agreement. Each row is a name, its agreement, and the number of runs that were labelled."""
    cells: list[list[Cell]] = []
    for name, found, labelled in rows:
        runs = f"{found.n:,}/{labelled:,}" if labelled > found.n else f"{found.n:,}"
        accuracy, baseline = quantity(found.accuracy, "rate"), quantity(found.baseline, "rate")
        interval = Phrase(coefficient_range(found.kappa_ci), "faint")
        cells.append([name, runs, accuracy, baseline, coefficient(found.kappa), interval])
    reasons = dict.fromkeys(found.undefined["kappa"] for _, found, _ in rows if found.kappa is None)
    table = grid([title, "runs", "accuracy", "baseline", "kappa", "interval"], cells, "<>>>>>")
    return Group(table, *(Text(f"Undefined: {why}.", "dim") for why in reasons))


def _coefficients(line: JudgeAudit, every_coefficient: bool) -> RenderableType:
    shown = words.coefficient_rows(line, line)[: None if every_coefficient else _MAIN_COEFFICIENTS]
    header, align = ["", "judge" if line.ceiling else "", "interval"], "<><"
    rows: list[list[Cell]] = [[row.title, row.value, Phrase(row.interval, "faint")] for row in shown]
    if line.ceiling:
        header, align = [*header, "ceiling", f"people, on {counted(line.ceiling.n, 'run')}"], f"{align}><"
        for cells, row in zip(rows, words.coefficient_rows(line, line.ceiling), strict=False):
            cells += [row.value, Phrase(row.interval, "faint")]
    meanings = [Text(f"{row.title}: {row.meaning}", "dim") for row in shown if every_coefficient]
    remarks = words.coefficient_remarks(line, every_coefficient=every_coefficient)
    return Group(grid(header, rows, align), *(Text(remark, "yellow") for remark in remarks), *meanings)


def _confusion(line: JudgeAudit) -> RenderableType:
    lettered = sum(len(level) + 2 for level in line.levels) > _LEVEL_NAMES_WIDTH
    names = list(ascii_letters[: len(line.levels)] if lettered else line.levels)
    rows: list[list[Cell]] = []
    for place, (level, counts) in enumerate(zip(line.levels, line.confusion, strict=True)):
        styles = ["bold" if column == place else "" if count else "dim" for column, count in enumerate(counts)]
        cells = [Text(count_text(count), style) for count, style in zip(counts, styles, strict=True)]
        rows.append([f"{names[place]}  {level}" if lettered else level, *cells])
    if not line.by_level:
        return grid(["one rater ↓  another →", *names], rows, "<" + ">" * len(names))
    names += ["undetermined", "recall"] if line.undetermined else ["recall"]
    for row, score in zip(rows, line.by_level, strict=True):
        if line.undetermined:
            row.append(Phrase(count_text(score.undetermined), "faint"))
        row.append(Phrase(share(score.recall), "faint"))
    precisions = [Phrase(share(score.precision), "faint") for score in line.by_level]
    rows.append([Phrase("precision", "faint"), *precisions])
    corner = f"{PEOPLE if line.reference == PEOPLE else 'reference'} ↓  judge →"
    return grid([corner, *names], rows, "<" + ">" * len(names))


def _corrected(rates: Sequence[CorrectedRate]) -> Iterator[RenderableType]:
    for flagged, group in groupby((rate for rate in rates if rate.rate is not None), key=lambda rate: rate.flagged):
        header = [f"rate of {' or '.join(flagged)}", "judge", "corrected", "labels alone", "labelled"]
        yield from ("", grid(header, map(_corrected_row, group), "<>>>>"))
    yield notes(words.correction_notes(rates))


def _corrected_row(rate: CorrectedRate) -> list[Cell]:
    interval = widened(span(rate.interval, "rate"), rate.skipped)
    return [
        rate.system,
        words.judge_rate(rate),
        Text.assemble((quantity(rate.rate, "rate"), "bold"), (f" {interval}", "dim")),
        Text.assemble(quantity(rate.labels_rate, "rate"), (f" {span(rate.labels_interval, 'rate')}", "dim")),
        f"{rate.labels:,}/{rate.runs:,}",
    ]


def _disagreement(found: Disagreement, line: JudgeAudit) -> RenderableType:
    sides = [f"{label.rater}: {labels.history(label)}" for label in found.labels] or [
        f"{line.reference}: {found.label}"
    ]
    said = Text.assemble(found.run_id, "  ", ("; ".join([*sides, f"judge: {labels.levels(found.level)}"]), "yellow"))
    remarks = [f"{label.rater}'s note: {shortened(label.note, _SHOWN_CHARS)}" for label in found.labels if label.note]
    remarks += [shortened(found.reason, _SHOWN_CHARS)] if found.reason else []
    quotes = (Text(quote_line(each, _SHOWN_CHARS), "cyan") for each in found.evidence[:2])
    return Group(said, indented(*remarks, *quotes)) if remarks else said


def _rubric(line: JudgeAudit) -> str:
    return proxy(line.rubric, line.proxy)


def _asked(line: JudgeAudit) -> int:
    return line.n + sum(count for count, *_ in words.left_out(line))


def _title(line: JudgeAudit) -> Text:
    version = f"  version {line.rubric_version}" if line.rubric_version else ""
    return Text.assemble((f"{_rubric(line)}: {words.sides(line)}", "bold"), (version, "dim"))


def _ranked(judges: Sequence[JudgeAudit]) -> list[JudgeAudit]:
    return sorted(judges, key=lambda line: (line.kappa is None, -(line.kappa or 0)))


def _ranking(judges: Sequence[JudgeAudit]) -> RenderableType:
    first, one_reference = judges[0], len({line.reference for line in judges}) == 1
    rows: list[tuple[str, Kappa, int]] = [
        (proxy(line.judge, line.proxy) + ("" if one_reference else f" against {line.reference}"), line, _asked(line))
        for line in _ranked(judges)
    ]
    if first.ceiling:
        rows.insert(0, ("people (the ceiling)", first.ceiling, first.ceiling.n))
    title = f"{first.rubric}, against {first.reference}" if one_reference else first.rubric
    heading = Text.assemble((title, "bold"), ("  on the levels of the runs that each rated", "dim"))
    return Group(heading, _kappa_table("judge", rows))
