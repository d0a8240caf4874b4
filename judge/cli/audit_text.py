"""An audit, for the terminal."""

from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from judge.cli.text_parts import PROXY_NOTE, Cell, grid, indented, notes
from judge.insight.audit import Agreement, CorrectedRate, Disagreement, JudgeAudit, Kappa
from judge.insight.audit.results import PEOPLE
from judge.insight.wording import counted, listed, p_text, quantity, span

# With more judges than this on a rubric, they are only ranked.
_DETAILED_JUDGES = 3
_DISAGREEMENTS, _QUOTE_CHARS = 3, 200
_COEFFICIENTS = {
    "kappa": "Cohen's kappa",
    "weighted_kappa": "weighted kappa",
    "alpha": "Krippendorff's alpha",
    "ac1": "Gwet's AC1",
    "ac2": "Gwet's AC2",
}


def audit_text(lines: Sequence[JudgeAudit]) -> Group:
    parts: list[RenderableType] = []
    hints = ["Intervals are 95%, clustered by task. The baseline always gives the reference's commonest level."]
    for rubric in dict.fromkeys(line.rubric for line in lines):
        judges = [line for line in lines if line.rubric == rubric]
        if len(judges) > 1:
            parts += ["", Text(f"{rubric}: {len(judges)} judges", "bold"), indented(*_ranking(judges))]
        if len(judges) > _DETAILED_JUDGES:
            hints.append("--judge NAME shows one judge in full.")
        else:
            parts += [part for line in judges for part in ("", _title(line), indented(*_details(line)))]
    return Group(*parts[1:], notes([*hints, *(PROXY_NOTE for line in lines if line.proxy)]))


def _number(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.2f}".replace("-", "−")


def _range(interval: tuple[float, float] | None) -> Text:
    return Text(" to ".join(map(_number, interval or ())), "dim")


def _title(line: JudgeAudit) -> Text:
    who = "people against each other" if line.judge == PEOPLE else f"{line.judge} against {line.reference}"
    version = f"  version {line.rubric_version}" if line.rubric_version else ""
    return Text.assemble((f"{line.rubric}{'*' * line.proxy}: {who}", "bold"), (version, "dim"))


def _kappas(title: str, rows: Sequence[tuple[str, Kappa]], *extra: tuple[str, Sequence[str]]) -> RenderableType:
    cells: list[list[Cell]] = [
        [
            name,
            f"{found.n:,}",
            *(column[place] for _, column in extra),
            quantity(found.accuracy, "rate"),
            quantity(found.baseline, "rate"),
            _number(found.kappa),
            _range(found.kappa_ci),
        ]
        for place, (name, found) in enumerate(rows)
    ]
    header = [title, "n", *(name for name, _ in extra), "accuracy", "baseline", "kappa", ""]
    return grid(header, cells, "<" + ">" * (len(header) - 2) + "<")


def _ranking(judges: Sequence[JudgeAudit]) -> Iterator[RenderableType]:
    ranked = sorted(judges, key=lambda line: (line.kappa is None, -(line.kappa or 0)))
    several = len({line.reference for line in judges}) > 1
    rows: list[tuple[str, Kappa]] = [
        (f"{line.judge} against {line.reference}" if several else line.judge, line) for line in ranked
    ]
    missing = [f"{sum(_left_out(line).values()):,}" for line in ranked]
    if ceiling := judges[0].ceiling:
        rows, missing = [("people with each other", ceiling), *rows], ["", *missing]
    yield _kappas("judge" if several else f"against {judges[0].reference}", rows, ("left out", missing))


def _left_out(line: JudgeAudit) -> dict[str, int]:
    return {
        "unscored": line.unscored,
        "unscored by the reference": line.reference_unscored,
        "that the judge was not asked about": line.not_asked,
        "that the rubric does not apply to": line.not_applicable,
        "that the study does not have": line.unmatched,
        "labelled on a different log": line.stale,
    }


def _details(line: JudgeAudit) -> Iterator[RenderableType]:
    counts = [f"{count:,} {why}" for why, count in _left_out(line).items() if count]
    yield (
        f"{counted(line.n, 'run')} of {counted(line.tasks, 'task')}."
        + (f" Left out: {listed(counts)}." if counts else "")
        + (f" The raters split evenly on {line.ties:,}, where one was picked by lot." if line.ties else "")
    )
    if not line.n:
        yield Text(f"Every statistic is undefined: {line.undefined['kappa']}.", "yellow")
        return
    yield from ("", _coefficients(line), "", _confusion(line))
    yield from _advice(line)
    for title, parts in (("by system", line.by_system), ("by outcome", line.by_outcome)):
        if len(parts) > 1:
            yield from ("", _kappas(title, list(parts.items())))
    yield from _corrected(line.corrected)
    if line.disagreements:
        total = line.n - sum(row[place] for place, row in enumerate(line.confusion))
        shown = line.disagreements[:_DISAGREEMENTS]
        yield from (
            "",
            Text(f"{len(shown)} of {counted(total, 'disagreement')}, the widest first; --json has more", "dim"),
        )
        yield from (_disagreement(each, line) for each in shown)


def _coefficients(line: JudgeAudit) -> RenderableType:
    sides: list[Agreement] = [line, line.ceiling] if line.ceiling else [line]
    baseline = f"baseline {quantity(line.baseline, 'rate')}"
    if line.accuracy_bounds:
        baseline += f"; {span(line.accuracy_bounds, 'rate')}% with the unscored"
    accuracies = ((quantity(side.accuracy, "rate"), Text(span(side.accuracy_ci, "rate"), "dim")) for side in sides)
    rows: list[list[Cell]] = [[f"accuracy ({baseline})", *(cell for pair in accuracies for cell in pair)]]
    names = _COEFFICIENTS | ({"fleiss_kappa": "Fleiss' kappa"} if len(line.raters) > 2 else {})
    for name, title in names.items():
        values = ((_number(getattr(side, name)), _range(getattr(side, f"{name}_ci"))) for side in sides)
        # On two levels, weights change nothing.
        if len(line.levels) > 2 or name not in ("weighted_kappa", "ac2"):
            rows.append([title, *(cell for pair in values for cell in pair)])
    header = ["", "judge", "", "people", f"ceiling, n={line.ceiling.n:,}"] if line.ceiling else ["", "", ""]
    reasons = dict.fromkeys(why for name, why in line.undefined.items() if len(line.levels) > 2 or "order" not in why)
    undefined = (Text(f"Undefined where {why}.", "yellow") for why in reasons)
    return Group(grid(header, rows, "<" + "><" * len(sides)), *undefined)


def _confusion(line: JudgeAudit) -> RenderableType:
    """Columns are numbered where the levels' names would not fit above them."""
    numbered = sum(len(level) + 2 for level in line.levels) > 45
    names = [str(place) if numbered else level for place, level in enumerate(line.levels, 1)]
    rows: list[list[Cell]] = [
        [
            f"{names[place]} {level}" if numbered else level,
            *(Text(f"{n:,}", "bold" if column == place else "" if n else "dim") for column, n in enumerate(counts)),
        ]
        for place, (level, counts) in enumerate(zip(line.levels, line.confusion, strict=True))
    ]
    if not line.by_level:
        return grid(["one rater ↓  another →", *names], rows, "<" + ">" * len(names))
    for row, score in zip(rows, line.by_level, strict=True):
        row.append(_share(score.recall))
    rows.append([Text("precision", "dim"), *(_share(score.precision) for score in line.by_level)])
    corner = f"{'people' if line.reference == PEOPLE else 'reference'} ↓  judge →"
    return grid([corner, *names, "recall"], rows, "<" + ">" * (len(names) + 1))


def _share(value: float | None) -> Text:
    return Text("–" if value is None else quantity(value, "rate"), "dim")


def _advice(line: JudgeAudit) -> Iterator[RenderableType]:
    if lean := line.lean:
        verdict = f"The judge runs {lean.direction}" if lean.direction else "No lean is shown"
        yield ""
        yield (
            f"{verdict}: its level is later on the scale than the reference's in {counted(lean.higher, 'run')} and "
            f"earlier in {lean.lower:,} ({p_text(lean.p_value)})."
        )
    best, current = (next((cut for cut in line.cuts if getattr(cut, mark)), None) for mark in ("best", "current"))
    if best and best.current:
        yield f"The rubric's cut fits best: {' or '.join(best.flagged)} (kappa {_number(best.kappa)})."
    elif best:
        usual = f", against {_number(current.kappa)} at {' or '.join(current.flagged)}" if current else ""
        yield f"Flagging {' or '.join(best.flagged)} would fit these labels best: kappa {_number(best.kappa)}{usual}."


def _corrected(rates: Sequence[CorrectedRate]) -> Iterator[RenderableType]:
    rows: list[list[Cell]] = [
        [
            rate.system,
            quantity(rate.judge_rate, "rate"),
            Text.assemble((quantity(rate.rate, "rate"), "bold"), (f" {span(rate.interval, 'rate')}", "dim")),
            Text.assemble(quantity(rate.labels_rate, "rate"), (f" {span(rate.labels_interval, 'rate')}", "dim")),
            f"{rate.labels:,}/{rate.runs:,}" + (f", {rate.skipped:,} skipped" if rate.skipped else ""),
        ]
        for rate in rates
        if rate.rate is not None
    ]
    if rates:
        yield ""
    if rows:
        yield grid([" or ".join(rates[0].flagged), "judge", "corrected", "labels alone", "labels"], rows, "<><<<")
    for why in dict.fromkeys(rate.undefined for rate in rates if rate.undefined):
        systems = [rate.system for rate in rates if rate.undefined == why]
        whom = "" if len(systems) == len(rates) else f" for {listed(systems)}"
        yield Text(f"No corrected rate{whom}: {why}.", "dim")


def _disagreement(found: Disagreement, line: JudgeAudit) -> RenderableType:
    said = Text.assemble(found.run_id, "  ", (f"{line.reference}: {found.label}; judge: {found.level}", "yellow"))
    quotes = (Text(f"step {each.step}: “{_shortened(each.quote)}”", "cyan") for each in found.evidence[:2])
    return Group(said, indented(found.reason, *quotes)) if found.reason else said


def _shortened(quote: str) -> str:
    words = " ".join(quote.split())
    return words if len(words) <= _QUOTE_CHARS else words[:_QUOTE_CHARS] + "…"
