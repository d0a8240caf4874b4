"""The plain verdict that an audit opens with: whether a judge can be believed, how it errs, and what to label next."""

from collections.abc import Iterator

from judge.insight.audit import JudgeAudit, Kappa
from judge.insight.audit.results import PEOPLE, Counted, Flags, Trust
from judge.insight.audit.trust import FAIR_KAPPA, FEWEST_RUNS, GOOD_KAPPA
from judge.present import pieces
from judge.present.labels import levels
from judge.present.marks import Phrase
from judge.present.pieces import Line, Piece, joined
from judge.wording import coefficient, coefficient_range, count_text, counted, quantity

_ANSWERS = {
    "yes": Phrase("Can be believed", "good"),
    "probably": Phrase("Can probably be believed", "good"),
    "partly": Phrase("Can be believed only in part", "warn"),
    "no": Phrase("Cannot be believed", "bad"),
    "unknown": Phrase("Too early to say", "strong"),
}
RULE = (
    f"A judge can be believed if its first kappa is {GOOD_KAPPA} or more, and in part from {FAIR_KAPPA}. "
    "Kappa is 0 for agreement by chance and 1 for perfect agreement."
)


def answer(line: JudgeAudit) -> Phrase:
    """Say in a few words whether the judge can be believed. Only people's labels can show that."""
    if line.trust:
        return _ANSWERS[line.trust.answer]
    return Phrase("Raters only" if line.judge == PEOPLE else "Not checked against people", "strong")


def agreed(found: Kappa) -> str:
    """Say on how many runs two sides gave the same level: 10 of 15."""
    return f"{count_text(found.agreed)} of {found.n:,}"


def reasons(line: JudgeAudit) -> Line:
    """Say how often the judge agreed, how it errs, and how many more labels would give an answer."""
    if line.judge == PEOPLE:
        return pieces.line("", [f"The raters agreed on {agreed(line)} runs ({quantity(line.accuracy, 'rate')})."])
    parts = [*_agreement(line), *(_flags(line.flags, line.reference) if line.flags else _commonest_mistake(line))]
    if line.ties:
        parts.append(" Any fraction of a run comes from a tie among the raters.")
    if line.lean and line.lean.direction:
        parts.append(f" Its levels run {line.lean.direction}.")
    if line.trust:
        parts += [f" {sentence}" for sentence in _certainty(line, line.trust)]
    return pieces.line("", parts)


def _count(runs: float, name: Counted) -> Piece:
    return Piece(count_text(runs), counted=name)


def _agreement(line: JudgeAudit) -> Iterator[Piece | str]:
    gaps: list[list[Piece | str]] = []
    if line.undetermined:
        gaps.append(["could not tell on ", _count(line.undetermined, "undetermined")])
    if line.unscored:
        gaps.append(["failed on ", _count(line.unscored, "unscored")])
    if line.n:
        yield from (f"It agreed with {line.reference} on ", _count(line.agreed, "agreed"), " of ")
        yield from (_count(line.n, "compared"), f" runs ({quantity(line.accuracy, 'rate')})")
        yield from (", and ", *joined(gaps, " and "), " more.") if gaps else (".",)
    elif gaps:
        yield from ("It gave no labelled run a level: it ", *joined(gaps, " and "), ".")
    else:
        yield "No run has both a label and a level."


def _flags(flags: Flags, reference: str) -> Iterator[Piece | str]:
    rated = f"that {reference} rated {levels('|'.join(flags.levels))}"
    alarms, passed = _count(flags.false_alarms, "false_alarms"), _count(flags.passed, "passed")
    if not flags.flagged:
        yield from (f" There is no run {rated}; it flagged ", alarms, " of the ", passed, ".")
        return
    flagged = Piece(counted(flags.flagged, "run"), counted="flagged")
    yield from (" It flagged ", _count(flags.caught, "caught"), " of the ", flagged, f" {rated}")
    yield from (", and ", alarms, " of the other ", passed, ".") if flags.passed else (".",)


def _commonest_mistake(line: JudgeAudit) -> Iterator[Piece | str]:
    mistakes = [
        (count, label, level)
        for label, row in zip(line.levels, line.confusion, strict=True)
        for level, count in zip(line.levels, row, strict=True)
        if label != level and count > 1
    ]
    if mistakes:
        count, label, level = max(mistakes)
        runs = Piece(counted(count, "run"), cell=(label, level))
        yield from (f" Most often it says {levels(level)} where {line.reference} said {levels(label)} (", runs, ").")


def flag_basis(line: JudgeAudit, flags: Flags) -> str:
    """Say which runs a kappa on flagged or not is taken over."""
    runs = counted(round(flags.flagged + flags.passed), "run")
    return f"over all {runs}, with undetermined as not flagged" if line.undetermined else f"over {runs}"


def _both_kappas(line: JudgeAudit, flags: Flags, kappa: str) -> Iterator[str]:
    """Give the kappa that the verdict rests on, and then the one in the tables if that is another."""
    yield f"Kappa on flagged or not is {kappa}, {flag_basis(line, flags)}."
    if line.kappa is not None and coefficient(line.kappa) != coefficient(flags.kappa):
        yield f"On the levels of the {counted(line.n, 'run')} that both rated, it is {coefficient(line.kappa)}."


def _certainty(line: JudgeAudit, trust: Trust) -> Iterator[str]:
    if trust.kappa is not None:
        interval = f" ({coefficient_range(trust.kappa_ci)})" if trust.kappa_ci else ""
        kappa = f"{coefficient(trust.kappa)}{interval}"
        yield from _both_kappas(line, line.flags, kappa) if line.flags else [f"Kappa on the levels is {kappa}."]
    if trust.has_gaps and trust.answer == "partly":
        yield "It gives no level on too many runs to be relied on alone."
    if trust.labels_needed:
        # From a handful of labels, the estimate runs low.
        is_estimate = trust.kappa_ci and line.n >= FEWEST_RUNS
        yield f"Label {'about' if is_estimate else 'at least'} {trust.labels_needed:,} more runs to tell."


def review(line: JudgeAudit, *, revised: bool) -> Iterator[str]:
    """Say what raters changed after seeing the judge's verdicts, and whether the figures count it."""
    changed = f"{counted(line.revised, 'label')} given or changed after seeing the verdict"
    if revised and (line.revised or line.settled):
        yield f"These figures count {changed} and {counted(line.settled, 'settled run')}, which flatters the judge."
    else:
        if line.settled:
            yield f"Settled with the verdict in view, and counted so: {counted(line.settled, 'tie')}."
        if line.revised:
            yield f"Not counted: {changed}."
    if line.after_review:
        yield f"With every correction and settlement, it agrees on {agreed(line.after_review)}."
    if line.withdrawn:
        yield f"Withdrawn: {counted(line.withdrawn, 'label')}."
