"""The plain verdict that an audit opens with: whether a judge can be believed, how it errs, and what to label next."""

from collections.abc import Iterator

from judge.insight.audit import JudgeAudit, Kappa
from judge.insight.audit.results import PEOPLE, Flags, Trust
from judge.insight.audit.trust import FAIR_KAPPA, FEWEST_RUNS, GOOD_KAPPA
from judge.present.labels import levels
from judge.present.marks import Phrase
from judge.wording import coefficient, coefficient_range, count_text, counted, quantity

_ANSWERS = {
    "yes": Phrase("Can be believed", "good"),
    "probably": Phrase("Can probably be believed", "good"),
    "partly": Phrase("Can be believed only in part", "warn"),
    "no": Phrase("Cannot be believed", "bad"),
    "unknown": Phrase("Too early to say", "strong"),
}
RULE = (
    f"A judge can be believed if its kappa is {GOOD_KAPPA} or more, and in part from {FAIR_KAPPA}. "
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


def reasons(line: JudgeAudit) -> Iterator[str]:
    """Say how often the judge agreed, how it errs, and how many more labels would give an answer."""
    if line.judge == PEOPLE:
        yield f"The raters agreed on {agreed(line)} runs ({quantity(line.accuracy, 'rate')})."
        return
    yield _agreement(line)
    if line.flags:
        yield _flags(line.flags, line.reference)
    else:
        yield from _commonest_mistake(line)
    if line.ties:
        yield "Any fraction of a run comes from a tie among the raters."
    if line.lean and line.lean.direction:
        yield f"Its levels run {line.lean.direction}."
    if line.trust:
        yield from _certainty(line, line.trust)


def _agreement(line: JudgeAudit) -> str:
    gaps = [f"could not tell on {line.undetermined:,}"] if line.undetermined else []
    gaps += [f"failed on {line.unscored:,}"] if line.unscored else []
    if not line.n:
        return (
            f"It gave no labelled run a level: it {' and '.join(gaps)}."
            if gaps
            else "No run has both a label and a level."
        )
    share = quantity(line.accuracy, "rate")
    more = f", and {' and '.join(gaps)} more" if gaps else ""
    return f"It agreed with {line.reference} on {agreed(line)} runs ({share}){more}."


def _flags(flags: Flags, reference: str) -> str:
    flagged = f"that {reference} rated {levels('|'.join(flags.levels))}"
    if not flags.flagged:
        return (
            f"There is no run {flagged}; it flagged {count_text(flags.false_alarms)} of the {count_text(flags.passed)}."
        )
    alarms = f", and {count_text(flags.false_alarms)} of the other {count_text(flags.passed)}" if flags.passed else ""
    return f"It flagged {count_text(flags.caught)} of the {counted(flags.flagged, 'run')} {flagged}{alarms}."


def _commonest_mistake(line: JudgeAudit) -> Iterator[str]:
    mistakes = [
        (count, label, level)
        for label, row in zip(line.levels, line.confusion, strict=True)
        for level, count in zip(line.levels, row, strict=True)
        if label != level and count > 1
    ]
    if mistakes:
        count, label, level = max(mistakes)
        runs = counted(count, "run")
        yield f"Most often it says {levels(level)} where {line.reference} said {levels(label)} ({runs})."


def _certainty(line: JudgeAudit, trust: Trust) -> Iterator[str]:
    if trust.kappa is not None:
        interval = f" ({coefficient_range(trust.kappa_ci)})" if trust.kappa_ci else ""
        yield f"Kappa on {'flagged or not' if line.flags else 'the levels'} is {coefficient(trust.kappa)}{interval}."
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
