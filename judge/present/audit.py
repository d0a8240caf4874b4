"""What an audit says about one judge on one rubric: its coefficients, what was left out, and its remarks."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from judge.insight.audit import Agreement, CorrectedRate, JudgeAudit, Kappa
from judge.insight.audit.results import PEOPLE, RaterAgreement
from judge.insight.audit.trust import FEWEST_RUNS
from judge.present.labels import levels
from judge.present.marks import WIDENED_NOTE
from judge.present.trust import agreed
from judge.wording import at_least, coefficient, coefficient_range, counted, listed, quantity, share, span

# Each coefficient's title, and what it tells.
_COEFFICIENTS = {
    "kappa": ("Cohen's kappa", "Agreement beyond chance: 0 is what guessing would give, and 1 is perfect."),
    "weighted_kappa": ("weighted kappa", "Kappa with a near miss counted as a smaller error than a wide one."),
    "alpha": ("Krippendorff's alpha", "Like kappa, but lower if the sides favour different levels. 0.8 is reliable."),
    "ac1": ("Gwet's AC1", "Stays high when one level dominates, even if the judge misses the rare ones."),
    "ac2": ("Gwet's AC2", "AC1 with a near miss counted as a smaller error than a wide one."),
    "fleiss_kappa": ("Fleiss' kappa", "Kappa for three raters or more."),
}
INTERVALS_NOTE = "Intervals are 95%, clustered by task. The baseline always gives the reference's commonest level."


class CoefficientRow(NamedTuple):
    """One measure of agreement, in words."""

    title: str
    value: str
    interval: str
    meaning: str


class SliceRow(NamedTuple):
    """The agreement with one rater, or on one part of the runs, in words."""

    name: str
    agreed: str
    accuracy: str
    kappa: str
    interval: str
    remark: str


def sides(line: JudgeAudit) -> str:
    """Say who is measured against whom."""
    return "people against each other" if line.judge == PEOPLE else f"{line.judge} against {line.reference}"


def coverage(line: JudgeAudit) -> str:
    """Say how many runs the audit rests on, and which were left out."""
    sentences = [f"{counted(line.n, 'run')} of {counted(line.tasks, 'task')}."]
    if counts := [f"{count:,} {why}" for why, count in left_out(line).items() if count]:
        sentences.append(f"Left out: {listed(counts)}.")
    if line.ties:
        sentences.append(
            f"The raters tie on {counted(line.ties, 'run')}. A tie counts equally each way until it is settled."
        )
    if joined := [levels(level) for level in line.levels if "|" in level]:
        sentences.append(f"Counted as one level, as in the labels: {'; '.join(joined)}.")
    return " ".join(sentences)


def left_out(line: JudgeAudit) -> dict[str, int]:
    """Count the labelled runs that are not in the figures, by cause."""
    return {
        "unscored": line.unscored,
        "undetermined": line.undetermined,
        "unscored by the reference": line.reference_unscored,
        "undetermined by the reference": line.reference_undetermined,
        "with too coarse a label": line.too_coarse,
        "that the judge was not asked about": line.not_asked,
        "that the rubric does not apply to": line.not_applicable,
        "that the study does not have": line.unmatched,
        "labelled on a different log": line.stale,
    }


def coefficient_rows(line: JudgeAudit, found: Agreement) -> list[CoefficientRow]:
    """List the measures that suit the audit's scale. `found` is the audit itself, or its raters' own agreement."""
    accuracy, baseline = quantity(found.accuracy, "rate"), quantity(found.baseline, "rate")
    rows = [
        CoefficientRow("accuracy", accuracy, span(found.accuracy_ci, "rate"), "The share of runs with the same level."),
        CoefficientRow("majority baseline", baseline, "", "The accuracy of always giving the commonest label."),
    ]
    for name in _useful_coefficients(line):
        (title, meaning), interval = _COEFFICIENTS[name], getattr(found, f"{name}_ci")
        rows.append(CoefficientRow(title, coefficient(getattr(found, name)), coefficient_range(interval), meaning))
    return rows


def slices(line: JudgeAudit) -> dict[str, list[SliceRow]]:
    """Return, under a title each, the judge's agreement with each rater and on each system and outcome."""
    raters = [_slice(name, found) for name, found in line.by_rater.items()]
    if line.ceiling:
        raters.append(_slice("raters with each other", line.ceiling)._replace(remark="a yardstick for the judge"))
    tables = {"by rater": raters} if raters else {}
    for title, parts in (("by system", line.by_system), ("by outcome", line.by_outcome)):
        if len(parts) > 1:
            tables[title] = [_slice(name, found) for name, found in parts.items()]
    return tables


def _slice(name: str, found: Kappa) -> SliceRow:
    remarks = []
    if isinstance(found, RaterAgreement) and found.flagged is not None:
        remarks.append(f"flagged {found.flagged:,} of {found.labels:,}")
    if found.undetermined:
        remarks.append(f"{found.undetermined:,} undetermined")
    interval = coefficient_range(found.kappa_ci)
    return SliceRow(name, agreed(found), share(found.accuracy), coefficient(found.kappa), interval, "; ".join(remarks))


def judge_rate(rate: CorrectedRate) -> str:
    """Format a system's rate by the judge alone, as a profile gives it."""
    return "unknown" if rate.judge_rate is None else at_least(quantity(rate.judge_rate, "rate"), rate.undetermined)


def disagreements(line: JudgeAudit, shown: int) -> str:
    """Head a list of the first of an audit's disagreements."""
    total = counted(line.disagreed, "disagreement")
    ties = f", and {counted(len(line.other_ties), 'tie')} where the judge gave no level" if line.other_ties else ""
    return (f"The widest {shown:,} of {total}" if shown < line.disagreed else total) + ties


def coefficient_remarks(line: JudgeAudit, *, every_coefficient: bool = True) -> Iterator[str]:
    """Say why a shown coefficient is undefined, and how far the runs without a level could move the accuracy."""
    shown = {"accuracy", *(_useful_coefficients(line) if every_coefficient else ["kappa"])}
    whys = (why for name, why in line.undefined.items() if name.removesuffix("_ci") in shown)
    yield from dict.fromkeys(f"Undefined: {why}." for why in whys)
    if line.accuracy_bounds:
        yield f"Counting the runs that the judge gave no level, accuracy lies in {span(line.accuracy_bounds, 'rate')}%."


def lean(line: JudgeAudit) -> Iterator[str]:
    """Say which way the judge errs, and which levels would best be flagged."""
    if line.lean is None:
        return
    yield line.lean.summary
    best = next((cut for cut in line.cuts if cut.best), None)
    current = next((cut for cut in line.cuts if cut.current), None)
    # Some cut always fits a handful of labels.
    if best is None or line.n < FEWEST_RUNS:
        return
    flagged, kappa = levels("|".join(best.flagged)), coefficient(best.kappa)
    if best.current:
        yield f"The rubric's own cut fits best: {flagged} (kappa {kappa})."
    else:
        usual = f", against {coefficient(current.kappa)} at {levels('|'.join(current.flagged))}" if current else ""
        yield f"Flagging {flagged} would fit these labels best: kappa {kappa}{usual}."


def correction_notes(rates: Sequence[CorrectedRate]) -> Iterator[str]:
    """Say why a system has no corrected rate, and which labels were missing or not used."""
    reasons = []
    for why in dict.fromkeys(rate.undefined for rate in rates if rate.undefined):
        systems = list(dict.fromkeys(rate.system for rate in rates if rate.undefined == why))
        whom = "" if all(rate.undefined == why for rate in rates) else f" for {listed(systems)}"
        reasons.append(f"No corrected rate{whom}: {why}.")
    # The order takes the systems in turn, so a count for some of them alone would fall short.
    if needed := {rate.system: rate.labels_needed for rate in rates if rate.labels_needed}:
        reasons.append(f"Label {counted(sum(needed.values()), 'more run')} in the random order.")
    if reasons:
        yield " ".join(reasons)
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
