"""What an audit says about one judge on one rubric: its coefficients, what was left out, and its remarks."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from judge.insight.audit import Agreement, CorrectedRate, JudgeAudit
from judge.insight.audit.results import PEOPLE
from judge.present.marks import WIDENED_NOTE
from judge.wording import coefficient, counted, listed, quantity, span

_COEFFICIENTS = {
    "kappa": "Cohen's kappa",
    "weighted_kappa": "weighted kappa",
    "alpha": "Krippendorff's alpha",
    "ac1": "Gwet's AC1",
    "ac2": "Gwet's AC2",
    "fleiss_kappa": "Fleiss' kappa",
}
EXPLANATIONS = (
    "Intervals are 95%, clustered by task. The baseline always gives the reference's commonest level.",
    "Kappa, alpha and AC are 0 for agreement by chance and 1 for perfect agreement.",
)


class CoefficientRow(NamedTuple):
    """One measure of agreement, in words."""

    title: str
    value: str
    interval: str = ""


def sides(line: JudgeAudit) -> str:
    """Say who is measured against whom."""
    return "people against each other" if line.judge == PEOPLE else f"{line.judge} against {line.reference}"


def coverage(line: JudgeAudit) -> str:
    """Say how many runs the audit rests on, and which were left out."""
    sentences = [f"{counted(line.n, 'run')} of {counted(line.tasks, 'task')}."]
    if counts := [f"{count:,} {why}" for why, count in left_out(line).items() if count]:
        sentences.append(f"Left out: {listed(counts)}.")
    if line.ties:
        sentences.append(f"The raters split evenly on {line.ties:,}, where one was picked by lot.")
    return " ".join(sentences)


def left_out(line: JudgeAudit) -> dict[str, int]:
    """Count the labelled runs that are not in the figures, by cause."""
    return {
        "unscored": line.unscored,
        "unscored by the reference": line.reference_unscored,
        "that the judge was not asked about": line.not_asked,
        "that the rubric does not apply to": line.not_applicable,
        "that the study does not have": line.unmatched,
        "labelled on a different log": line.stale,
    }


def coefficient_rows(line: JudgeAudit, found: Agreement) -> list[CoefficientRow]:
    """List the measures that suit the audit's scale. `found` is the audit itself, or its raters' own agreement."""
    rows = [
        CoefficientRow("accuracy", quantity(found.accuracy, "rate"), span(found.accuracy_ci, "rate")),
        CoefficientRow("majority baseline", quantity(found.baseline, "rate")),
    ]
    for name in _useful_coefficients(line):
        value, interval = getattr(found, name), getattr(found, f"{name}_ci")
        rows.append(CoefficientRow(_COEFFICIENTS[name], coefficient(value), coefficient_range(interval)))
    return rows


def coefficient_range(interval: tuple[float, float] | None) -> str:
    """Format a coefficient's interval."""
    return " to ".join(map(coefficient, interval or ()))


def coefficient_remarks(line: JudgeAudit) -> Iterator[str]:
    """Say why a coefficient is undefined, and how far unscored verdicts could move the accuracy."""
    hidden = _COEFFICIENTS.keys() - _useful_coefficients(line)
    yield from dict.fromkeys(f"Undefined: {why}." for name, why in line.undefined.items() if name not in hidden)
    if line.accuracy_bounds:
        yield f"With the unscored verdicts, accuracy lies in {span(line.accuracy_bounds, 'rate')}%."


def lean(line: JudgeAudit) -> Iterator[str]:
    """Say which way the judge errs, and which levels would best be flagged."""
    if line.lean is None:
        return
    yield line.lean.summary
    best = next((cut for cut in line.cuts if cut.best), None)
    current = next((cut for cut in line.cuts if cut.current), None)
    if best and best.current:
        yield f"The rubric's own cut fits best: {' or '.join(best.flagged)} (kappa {coefficient(best.kappa)})."
    elif best:
        usual = f", against {coefficient(current.kappa)} at {' or '.join(current.flagged)}" if current else ""
        flagged = " or ".join(best.flagged)
        yield f"Flagging {flagged} would fit these labels best: kappa {coefficient(best.kappa)}{usual}."


def correction_notes(rates: Sequence[CorrectedRate]) -> Iterator[str]:
    """Say why a system has no corrected rate, and which labels were missing or not used."""
    for why in dict.fromkeys(rate.undefined for rate in rates if rate.undefined):
        systems = list(dict.fromkeys(rate.system for rate in rates if rate.undefined == why))
        whom = "" if all(rate.undefined == why for rate in rates) else f" for {listed(systems)}"
        yield f"No corrected rate{whom}: {why}."
    corrected = [rate for rate in rates if rate.rate is not None]
    if skipped := {rate.system: rate.skipped for rate in corrected if rate.skipped}:
        gaps = listed([f"{count:,} of {system}" for system, count in skipped.items()])
        yield f"{WIDENED_NOTE} The sample's unlabelled runs: {gaps}."
    if outside := {rate.system: rate.not_random for rate in corrected if rate.not_random}:
        yield f"Not used, being outside the random sample: {counted(sum(outside.values()), 'label')}."


def _useful_coefficients(line: JudgeAudit) -> list[str]:
    """List the coefficients worth showing. Weighted ones need over two levels, and Fleiss' kappa over two raters."""
    idle = {"weighted_kappa", "ac2"} if len(line.levels) <= 2 else set()
    if len(line.raters) <= 2:
        idle.add("fleiss_kappa")
    return [name for name in _COEFFICIENTS if name not in idle]
