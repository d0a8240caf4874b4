"""What an audit says about one judge on one rubric: its coefficients, what was left out, and its remarks."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from judge.insight.audit import Agreement, CorrectedRate, JudgeAudit, Kappa
from judge.insight.audit.results import PEOPLE, Counted, RaterAgreement
from judge.insight.audit.trust import FEWEST_RUNS
from judge.present import pieces
from judge.present.labels import levels
from judge.present.marks import WIDENED_NOTE
from judge.present.pieces import Line, Piece, cut_at
from judge.present.trust import agreed, flag_basis
from judge.wording import at_least, coefficient, coefficient_range, count_text, counted, listed, quantity, share, span

# Each coefficient's title, and what it tells.
_COEFFICIENTS = {
    "kappa": ("Cohen's kappa", "Agreement beyond chance: 0 is what guessing would give, and 1 is perfect."),
    "weighted_kappa": ("weighted kappa", "Kappa with a near miss counted as a smaller error than a wide one."),
    "alpha": ("Krippendorff's alpha", "Like kappa, but lower if the sides favour different levels. 0.8 is reliable."),
    "ac1": ("Gwet's AC1", "Stays high when one level dominates, even if the judge misses the rare ones."),
    "ac2": ("Gwet's AC2", "AC1 with a near miss counted as a smaller error than a wide one."),
    "fleiss_kappa": ("Fleiss' kappa", "Kappa for three raters or more."),
}
# What a list says of the runs behind each count. It completes "the runs ...".
COUNTED_RUNS: dict[Counted, str] = {
    "compared": "that have both a label and a level",
    "agreed": "on which they agree",
    "ties": "on which the raters tie",
    "higher": "that the judge put later on the scale",
    "lower": "that the judge put earlier on the scale",
    "flagged": "with a flagged label",
    "caught": "that both flag",
    "passed": "with a label that is not flagged",
    "false_alarms": "that only the judge flags",
    "undetermined": "on which the judge could not tell",
    "unscored": "on which the judge failed",
    "not_asked": "that the judge was not asked about",
    "not_applicable": "that the rubric does not apply to",
    "too_coarse": "with too coarse a label",
    "reference_unscored": "on which the reference failed",
    "reference_undetermined": "on which the reference could not tell",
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


def coverage(line: JudgeAudit) -> Line:
    """Say how many runs the audit rests on, and which were left out."""
    parts: list[Piece | str] = [
        "Levels are compared on ",
        Piece(counted(line.n, "run"), counted="compared"),
        f" of {counted(line.tasks, 'task')}.",
    ]
    if counts := [Piece(f"{count:,} {why}", counted=name) for count, why, name in left_out(line) if count]:
        parts += cut_at(f" Left out: {listed([each.text for each in counts])}.", *counts)
    if line.ties:
        ties = Piece(counted(line.ties, "run"), counted="ties")
        parts += [" The raters tie on ", ties, ". A tie counts equally each way until it is settled."]
    if joined := [levels(level) for level in line.levels if "|" in level]:
        parts.append(f" Counted as one level, as in the labels: {'; '.join(joined)}.")
    return pieces.line("", parts)


def left_out(line: JudgeAudit) -> list[tuple[int, str, Counted | None]]:
    """Count the labelled runs that are not in the figures, each count with its cause and the name of its list."""
    return [
        (line.unscored, "unscored", "unscored"),
        (line.undetermined, "undetermined", "undetermined"),
        (line.reference_unscored, "unscored by the reference", "reference_unscored"),
        (line.reference_undetermined, "undetermined by the reference", "reference_undetermined"),
        (line.too_coarse, "with too coarse a label", "too_coarse"),
        (line.not_asked, "that the judge was not asked about", "not_asked"),
        (line.not_applicable, "that the rubric does not apply to", "not_applicable"),
        (line.unmatched, "that the study does not have", None),
        (line.stale, "labelled on a different log", None),
    ]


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


def lean(line: JudgeAudit) -> Iterator[Line]:
    """Say which way the judge errs, and which levels would best be flagged."""
    if line.lean is None:
        return
    higher = Piece(counted(line.lean.higher, "run"), counted="higher")
    yield pieces.line("", cut_at(line.lean.summary, higher, Piece(count_text(line.lean.lower), counted="lower")))
    yield from (pieces.line("", [sentence]) for sentence in _best_cut(line))


def _best_cut(line: JudgeAudit) -> Iterator[str]:
    best = next((cut for cut in line.cuts if cut.best), None)
    current = next((cut for cut in line.cuts if cut.current), None)
    # Some cut always fits a handful of labels.
    if best is None or line.n < FEWEST_RUNS:
        return
    flagged, kappa = levels("|".join(best.flagged)), coefficient(best.kappa)
    basis = f" That is on flagged or not, {flag_basis(line, line.flags)}." if line.flags else ""
    if best.current:
        yield f"The rubric's own cut fits best: {flagged} (kappa {kappa}).{basis}"
    else:
        usual = f", against {coefficient(current.kappa)} at {levels('|'.join(current.flagged))}" if current else ""
        yield f"Flagging {flagged} would fit these labels best: kappa {kappa}{usual}.{basis}"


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
