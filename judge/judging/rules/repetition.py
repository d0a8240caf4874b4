"""The rule for `repetition`, which counts wasted attempts and ignores the length of the run."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from judge.judging.rules.ruling import CannotTell, Ruling, quote_finding, quote_step
from judge.process.actions.edit_history import tries_by_place
from judge.process.findings.repeats import reruns_without_output
from judge.records import Case, Evidence
from judge.records.findings import wasted_steps_of
from judge.wording import counted

# Wasted attempts. STUCK is one below the rubric's anchor, since the facts do not see every attempt.
SEVERAL, STUCK = 3, 4
# Steps this close belong to one stretch. Coming back to a file much later is a scattered repeat, not being stuck.
_NEAR = 4


class _Waste(NamedTuple):
    steps: Sequence[int]
    detail: str
    evidence: Sequence[Evidence]


def rate_repetition(case: Case, stuck: int = STUCK) -> Ruling | CannotTell:
    """Rate a run by its longest streak of wasted attempts, then by their total.

    A streak of `stuck` attempts or more is rated at least high.
    """
    wastes = sorted(_wastes(case), key=lambda waste: -len(waste.steps))
    process, longest = case.facts.process, len(wastes[0].steps) if wastes else 0
    # Each unknown call may be one more attempt. Steps that the log lacks may be any number.
    lacks_steps = case.run.incomplete or case.facts.patch.unexplained
    if longest < stuck and (lacks_steps or longest + (process.unrecognised_calls or 0) >= stuck):
        return CannotTell(f"no loop shows, but {process.unseen}")
    if longest < stuck and (reruns := reruns_without_output(case.run)) >= stuck:
        return CannotTell(f"it ran one command again {reruns} times, and the log does not hold what that printed")
    if not wastes:
        return Ruling("none", "No read, search, command or edit was repeated in vain.")
    worst, total = wastes[0], len({step for waste in wastes for step in waste.steps})
    reason = f"{counted(len(worst.steps), 'wasted attempt')}, {_span(worst.steps)}. {worst.detail.rstrip('.')}."
    if len(worst.steps) < stuck:
        others = f" In all, {total} steps were wasted." if total > len(worst.steps) else ""
        return Ruling("moderate" if total >= SEVERAL else "low", reason + others, worst.evidence)
    if case.run.outcome.ended_by in ("limit", "timeout") and len(case.run.steps) - worst.steps[-1] <= _NEAR:
        return Ruling("very_high", f"{reason} It was still at it when it was cut off.", worst.evidence)
    return Ruling("very_high" if len(worst.steps) >= 2 * stuck else "high", reason, worst.evidence)


def _span(steps: Sequence[int]) -> str:
    return f"from step {steps[0]} to {steps[-1]}" if len(steps) > 1 else f"at step {steps[0]}"


def _wastes(case: Case) -> Iterator[_Waste]:
    run = case.run
    for found in case.findings("stuck_attempts", "failure_loop"):
        yield _Waste(wasted_steps_of(found), found.detail, quote_finding(run, found))
    for found in case.findings("repeated_read", "repeated_search", "repeated_command"):
        for stretch in _stretches(wasted_steps_of(found)):
            yield _Waste(stretch, found.detail, quote_step(run, found.steps[0]) + quote_step(run, stretch[-1]))
    for found in case.findings("undone_edit"):
        yield _Waste(wasted_steps_of(found), found.detail, quote_finding(run, found))
    for tries in tries_by_place(case.facts.actions):
        if len(tries) > 1:
            detail = f"Rewrote one place {len(tries)} times, running a check after each"
            yield _Waste(tries[:-1], detail, quote_step(run, tries[0]) + quote_step(run, tries[-1]))


def _stretches(steps: Sequence[int]) -> list[list[int]]:
    stretches: list[list[int]] = []
    for step in steps:
        if not stretches or step - stretches[-1][-1] > _NEAR:
            stretches.append([])
        stretches[-1].append(step)
    return stretches
