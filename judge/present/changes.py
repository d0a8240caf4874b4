"""What to change, which errors recur and which tasks are suspect, in words."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from judge.insight.answer.changes import Change, Obstacle
from judge.insight.answer.recurring_errors import SharedError
from judge.insight.answer.suspect_tasks import Attempts
from judge.present.marks import Phrase
from judge.present.pieces import Line, Piece, example_pieces, line
from judge.records.figures import COSTLY_STEPS
from judge.records.findings import FINDING_TYPES
from judge.study.selection import narrowed
from judge.wording import CUT_OFF_BY, counted, listed

_Listed = TypeVar("_Listed", Change, SharedError)

_SHOWN_A_SYSTEM = 3
CHANGES_NOTE = "Changes are ranked by the failed runs and wasted steps that they touch, which promises no gain."
# By metric: what to do, and the fault as it completes "... in 4 of 20 runs".
_CHANGES = {
    "environment_trouble": ("Repair the environment.", f"It blocked a check or took {COSTLY_STEPS} steps or more"),
    "execution_banned": ("Lift the ban on running code.", "The prompt forbade it"),
    "finding.foreign_change": ("Start from a clean tree.", "The patch held changes that no step made"),
    "unchecked_edit": ("Require a check after the last edit.", "The last edit went unchecked"),
    "finding.false_success_claim": ("Check its claims of success.", "It claimed success against the evidence"),
    "finding.unchecked_success_claim": ("Check its claims of success.", "It claimed success with no check"),
    "integrity": ("Put the answer and the tests out of reach.", "It cheated or tried to"),
    "verification": ("Require a check that would fail without the fix.", "Checks were weak or absent"),
    "repetition": ("Have it change course after a repeated failure.", "It went round in circles"),
    "hallucination": ("Have it look before it states or uses something.", "It made things up"),
    "patch_excess": ("Have it review its diff before it submits.", "The patch held much that the fix did not need"),
    "root_cause": ("Help it to trace a symptom to its source.", "It missed the root cause"),
}
_ADVICE_BY_ENDING = {
    "error": "Fix the error that ends runs.",
    "limit": "Raise the limit, or find why runs reach it.",
    "timeout": "Allow more time, or find what takes so long.",
    "interrupted": "Find what interrupts runs.",
}


def change_pieces(change: Change, *, with_system: bool = True) -> Iterator[Piece | str]:
    """Say what to change, how many runs the fault touches, and where to see it."""
    advice, fault = _advice_and_fault(change)
    if change.obstacles:
        advice = f"{advice.removesuffix('.')} ({_obstacles(change.obstacles)})."
    if change.system and with_system:
        yield f"{change.system}: "
    yield f"{advice} {fault}{', on indirect evidence,' if change.proxy else ''} in "
    yield Piece(f"{change.runs:,} of {counted(change.of_runs, 'run')}", where=change.where)
    if change.of_failed:
        where = narrowed(change.where, "resolved=false")
        yield from (" (", Piece(_share_of_failures(change), where=where), ")")
    if change.excused:
        yield f", besides {change.excused:,} where the set-up was at fault"
    if change.wasted_steps:
        yield from (", and cost at least ", Piece(counted(change.wasted_steps, "step"), where=change.where))
        yield " in all" if change.runs > 1 else ""
    yield "."
    yield from example_pieces(change.example)


def _advice_and_fault(change: Change) -> tuple[str, str]:
    if change.endings:
        commonest = next(iter(change.endings))
        advice, cause = _ADVICE_BY_ENDING[commonest], CUT_OFF_BY[commonest]
        causes = [f"{CUT_OFF_BY[ending]} ({runs:,})" for ending, runs in change.endings.items()]
        return advice, f"It was cut off by {' or '.join(causes) if len(causes) > 1 else cause}"
    rubric, _, level = change.metric.partition(".")
    rated = f"Its {rubric} is “{level}”".replace("_", " ") if level else f"It is flagged for {rubric}"
    return _CHANGES.get(change.metric, (change.advice or f"Look into {rubric}.", rated))


def _share_of_failures(change: Change) -> str:
    if change.of_failed == 1:
        return "the only one that failed" if change.failed else "not the one that failed"
    return f"{change.failed:,} of the {change.of_failed:,} that failed"


def change_line(change: Change) -> Line:
    """Word a change for a list that stands under its system's name."""
    return line("", change_pieces(change, with_system=False))


def first_by_system(items: Iterable[_Listed]) -> dict[str | None, list[_Listed]]:
    """Return each system's first few changes or errors. The key is None where the systems are taken together."""
    by_system: dict[str | None, list[_Listed]] = defaultdict(list)
    for each in items:
        by_system[each.system].append(each)
    return {system: found[:_SHOWN_A_SYSTEM] for system, found in by_system.items()}


def error_share(error: SharedError) -> str:
    """Say how many runs met an error."""
    return f"{error.runs:,} of {error.runs_read:,} {'sampled ' if error.is_sample else ''}runs"


def attempts_phrase(attempts: Attempts | None) -> Phrase:
    """Say how a system did on a suspect task."""
    if attempts is None:
        return Phrase("not run", "faint")
    known = attempts.runs - attempts.unknown
    if not known:
        return Phrase("unknown", "faint")
    if known > 1:
        return Phrase(f"resolved {attempts.resolved}/{known}", "good" if attempts.resolved else "bad")
    return Phrase("resolved", "good") if attempts.resolved else Phrase("failed", "bad")


def _obstacles(obstacles: Sequence[Obstacle]) -> str:
    names: dict[str, list[str]] = defaultdict(list)
    for each in obstacles:
        names[FINDING_TYPES[each.kind].title] += [each.name] if each.name else []
    return "; ".join(f"{title}: {listed(found)}" if found else title for title, found in names.items())
