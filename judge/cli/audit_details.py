"""One judge's audit on one rubric, in full."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from string import ascii_letters

from rich.console import Group, RenderableType
from rich.text import Text

from judge.cli.text_parts import Cell, grid, indented
from judge.insight.audit import Agreement, CorrectedRate, Disagreement, JudgeAudit, Kappa
from judge.insight.audit.results import PEOPLE
from judge.insight.wording import counted, listed, quantity, span

_DISAGREEMENTS, _SHOWN_CHARS = 3, 200
# Past this width, letters head the confusion matrix in place of the levels' names.
_LEVEL_NAMES_WIDTH = 45
_COEFFICIENTS = {
    "kappa": "Cohen's kappa",
    "weighted_kappa": "weighted kappa",
    "alpha": "Krippendorff's alpha",
    "ac1": "Gwet's AC1",
    "ac2": "Gwet's AC2",
    "fleiss_kappa": "Fleiss' kappa",
}


def details(line: JudgeAudit) -> Iterator[RenderableType]:
    counts = [f"{count:,} {why}" for why, count in left_out(line).items() if count]
    yield (
        f"{counted(line.n, 'run')} of {counted(line.tasks, 'task')}."
        + (f" Left out: {listed(counts)}." if counts else "")
        + (f" The raters split evenly on {line.ties:,}, where one was picked by lot." if line.ties else "")
    )
    if line.accuracy is None:
        yield Text(f"Every statistic is undefined: {line.undefined['kappa']}.", "yellow")
        return
    yield from ("", _coefficients(line), "", _confusion(line))
    if line.lean:
        yield from ("", line.lean.summary, *_cut(line))
    for title, parts in (("by system", line.by_system), ("by outcome", line.by_outcome)):
        if len(parts) > 1:
            yield from ("", kappa_table(title, [(name, part, part.n) for name, part in parts.items()]))
    yield from _corrected(line.corrected)
    if shown := line.disagreements[:_DISAGREEMENTS]:
        total = line.n - sum(row[place] for place, row in enumerate(line.confusion))
        more = ", the widest first; --json has more" if total > len(shown) else ""
        yield from ("", Text(counted(total, "disagreement") + more, "dim"))
        yield from (_disagreement(each, line) for each in shown)


def left_out(line: JudgeAudit) -> dict[str, int]:
    return {
        "unscored": line.unscored,
        "unscored by the reference": line.reference_unscored,
        "that the judge was not asked about": line.not_asked,
        "that the rubric does not apply to": line.not_applicable,
        "that the study does not have": line.unmatched,
        "labelled on a different log": line.stale,
    }


def kappa_table(title: str, rows: Sequence[tuple[str, Kappa, int]]) -> RenderableType:
    """Each row is a name, its agreement, and the number of runs that were labelled."""
    cells: list[list[Cell]] = [
        [
            name,
            f"{found.n:,}" + (f"/{labelled:,}" if labelled > found.n else ""),
            quantity(found.accuracy, "rate"),
            quantity(found.baseline, "rate"),
            _number(found.kappa),
            _range(found.kappa_ci),
        ]
        for name, found, labelled in rows
    ]
    whys = dict.fromkeys(found.undefined["kappa"] for _, found, _ in rows if found.kappa is None)
    table = grid([title, "runs", "accuracy", "baseline", "kappa", "interval"], cells, "<>>>>>")
    return Group(table, *(Text(f"Undefined: {why}.", "dim") for why in whys))


def _number(value: float | None) -> str:
    return "undefined" if value is None else f"{value:z.2f}".replace("-", "−")


def _range(interval: tuple[float, float] | None) -> Text:
    return Text(", ".join(map(_number, interval or ())), "dim")


def _share(value: float | None) -> Text:
    return Text("–" if value is None else quantity(value, "rate"), "dim")


def _coefficients(line: JudgeAudit) -> RenderableType:
    sides: list[Agreement] = [line, line.ceiling] if line.ceiling else [line]
    # Weights change nothing on two levels, and Fleiss' kappa is for a crowd.
    idle = {"weighted_kappa", "ac2"} if len(line.levels) <= 2 else set()
    idle |= set() if len(line.raters) > 2 else {"fleiss_kappa"}
    accuracies = ((quantity(side.accuracy, "rate"), Text(span(side.accuracy_ci, "rate"), "dim")) for side in sides)
    rows: list[list[Cell]] = [
        ["accuracy", *(cell for pair in accuracies for cell in pair)],
        ["majority baseline", *(cell for side in sides for cell in (quantity(side.baseline, "rate"), ""))],
    ]
    for name, title in _COEFFICIENTS.items():
        values = ((_number(getattr(side, name)), _range(getattr(side, f"{name}_ci"))) for side in sides)
        rows += [] if name in idle else [[title, *(cell for pair in values for cell in pair)]]
    header = ["", "judge" if line.ceiling else "", "interval"]
    header += ["ceiling", f"people, on {counted(line.ceiling.n, 'run')}"] if line.ceiling else []
    whys = dict.fromkeys(why for name, why in line.undefined.items() if name not in idle)
    remarks = [f"Undefined: {why}." for why in whys]
    if line.accuracy_bounds:
        remarks.append(f"With the unscored verdicts, accuracy lies in {span(line.accuracy_bounds, 'rate')}%.")
    return Group(grid(header, rows, "<" + "><" * len(sides)), *(Text(remark, "yellow") for remark in remarks))


def _confusion(line: JudgeAudit) -> RenderableType:
    lettered = sum(len(level) + 2 for level in line.levels) > _LEVEL_NAMES_WIDTH
    names = ascii_letters[: len(line.levels)] if lettered else line.levels
    rows: list[list[Cell]] = [
        [
            f"{names[place]}  {level}" if lettered else level,
            *(Text(f"{n:,}", "bold" if column == place else "" if n else "dim") for column, n in enumerate(counts)),
        ]
        for place, (level, counts) in enumerate(zip(line.levels, line.confusion, strict=True))
    ]
    if not line.by_level:
        return grid(["one rater ↓  another →", *names], rows, "<" + ">" * len(names))
    for row, score in zip(rows, line.by_level, strict=True):
        row.append(_share(score.recall))
    rows.append([Text("precision", "dim"), *(_share(score.precision) for score in line.by_level)])
    corner = f"{PEOPLE if line.reference == PEOPLE else 'reference'} ↓  judge →"
    return grid([corner, *names, "recall"], rows, "<" + ">" * (len(names) + 1))


def _cut(line: JudgeAudit) -> Iterator[str]:
    best = next((cut for cut in line.cuts if cut.best), None)
    current = next((cut for cut in line.cuts if cut.current), None)
    if best and best.current:
        yield f"The rubric's own cut fits best: {' or '.join(best.flagged)} (kappa {_number(best.kappa)})."
    elif best:
        usual = f", against {_number(current.kappa)} at {' or '.join(current.flagged)}" if current else ""
        yield f"Flagging {' or '.join(best.flagged)} would fit these labels best: kappa {_number(best.kappa)}{usual}."


def _corrected(rates: Sequence[CorrectedRate]) -> Iterator[RenderableType]:
    for flagged, group in groupby((rate for rate in rates if rate.rate is not None), key=lambda rate: rate.flagged):
        header = [f"rate of {' or '.join(flagged)}", "judge", "corrected", "labels alone", "labelled"]
        yield from ("", grid(header, map(_corrected_row, group), "<>>>>"))
    whys = dict.fromkeys(rate.undefined for rate in rates if rate.undefined)
    yield from [""] * bool(whys)
    for why in whys:
        systems = list(dict.fromkeys(rate.system for rate in rates if rate.undefined == why))
        whom = "" if all(rate.undefined == why for rate in rates) else f" for {listed(systems)}"
        yield Text(f"No corrected rate{whom}: {why}.", "dim")
    if skipped := {rate.system: rate.skipped for rate in rates if rate.skipped and rate.rate is not None}:
        gaps = listed([f"{count:,} of {system}" for system, count in skipped.items()])
        yield Text(f"† Widened to hold whatever the sample's unlabelled runs would get: {gaps}.", "dim")
    if outside := {rate.system: rate.not_random for rate in rates if rate.rate is not None and rate.not_random}:
        yield Text(f"Not used, being outside the random sample: {counted(sum(outside.values()), 'label')}.", "dim")


def _corrected_row(rate: CorrectedRate) -> list[Cell]:
    widened = "†" * bool(rate.skipped)
    return [
        rate.system,
        quantity(rate.judge_rate, "rate"),
        Text.assemble((quantity(rate.rate, "rate"), "bold"), (f" {span(rate.interval, 'rate')}{widened}", "dim")),
        Text.assemble(quantity(rate.labels_rate, "rate"), (f" {span(rate.labels_interval, 'rate')}", "dim")),
        f"{rate.labels:,}/{rate.runs:,}",
    ]


def _disagreement(found: Disagreement, line: JudgeAudit) -> RenderableType:
    said = Text.assemble(found.run_id, "  ", (f"{line.reference}: {found.label}; judge: {found.level}", "yellow"))
    quotes = (Text(f"step {each.step}: “{_shortened(each.quote)}”", "cyan") for each in found.evidence[:2])
    return Group(said, indented(_shortened(found.reason), *quotes)) if found.reason else said


def _shortened(text: str) -> str:
    words = " ".join(text.split())
    return words if len(words) <= _SHOWN_CHARS else words[:_SHOWN_CHARS] + "…"
