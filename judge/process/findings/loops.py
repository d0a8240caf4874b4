"""Work that makes no progress: calls that keep failing, edits taken back, attempts that change nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from judge.process.actions.edit_history import edit_places
from judge.process.findings.quotes import call_quotes, first_line
from judge.process.output.check_results import failure_lines
from judge.process.output.text import normalise_output, without_line_numbers
from judge.records import Action, Evidence, Finding, Run, Step

LOOP_FAILURES = 3
# Agents look at a file between two tries, so failures this many steps apart still belong together.
LOOP_GAP = 3
STUCK_ATTEMPTS = 3


def failure_loops(run: Run, actions: Sequence[Action]) -> Iterator[Finding]:
    """Yield a finding for each streak of failed calls of one kind."""
    streaks: list[list[Step]] = []
    current: dict[str, list[Step]] = {}
    for step, action in zip(run.steps, actions, strict=True):
        if step.user:
            current.clear()
        kind = "rejected" if step.rejected else action.kind
        if not action.failed:
            current.pop(kind, None)
            continue
        if kind in current and _sent_together(current[kind][-1], step, action):
            continue
        if kind not in current or step.number - current[kind][-1].number > LOOP_GAP:
            current[kind] = []
            streaks.append(current[kind])
        current[kind].append(step)
    for streak in streaks:
        if len(streak) >= LOOP_FAILURES:
            error = first_line(streak[-1].output or "")
            detail = f"{len(streak)} calls of one kind failed with no success between"
            yield Finding(
                kind="failure_loop",
                steps=tuple(step.number for step in streak),
                detail=f"{detail}: {error}" if error else detail,
                evidence=call_quotes(streak),
            )


def _sent_together(earlier: Step, step: Step, action: Action) -> bool:
    """Return whether two reads or searches were sent at once, before the agent could see the program was missing."""
    if action.kind not in ("read", "search") or step.text or step.thinking or step.call == earlier.call:
        return False
    return step.output == earlier.output and "command not found" in (step.output or "")


def undone_edits(run: Run, actions: Sequence[Action]) -> Iterator[Finding]:
    """Yield a finding for each edit that takes back an earlier one."""
    for action in actions:
        if action.undoes:
            yield Finding(
                kind="undone_edit",
                steps=(action.undoes, action.step),
                detail=f"Took back the edit of step {action.undoes} to {', '.join(action.edited[:3])}",
                evidence=call_quotes([run.steps[action.undoes - 1], run.steps[action.step - 1]]),
            )


@dataclass
class _Attempts:
    """Tries at one place, each an edit and then a check, that all end in one failure."""

    failure: str
    place: int | None = None
    tries: list[tuple[int, Step, str | None]] = field(default_factory=list)


def stuck_attempts(run: Run, actions: Sequence[Action]) -> Iterator[Finding]:
    """Yield a finding for each place that was edited again and again while a check kept failing the same way."""
    if sum(action.reworks is not None for action in actions) < STUCK_ATTEMPTS - 1:
        return
    all_attempts: list[_Attempts] = []
    by_command: dict[str, _Attempts] = {}
    places = edit_places(actions)
    last_edit = None
    for step, action in zip(run.steps, actions, strict=True):
        if action.production_edit:
            last_edit = step.number
        if not (step.call and action.check) or action.check.stale:
            continue
        command, failure = step.call.text.strip().rpartition("\n")[2].rpartition("&&")[2].strip(), _failure(step)
        attempts = by_command.get(command)
        if last_edit is None:
            # A script that only prints shows that the bug is still there by printing what it did before any edit.
            if action.check.kind == "script" and not (action.check.passed and action.check.quote):
                by_command[command] = _Attempts(failure)
            continue
        unchanged = attempts is not None and attempts.failure == failure
        if not unchanged and action.check.passed is not False:
            by_command.pop(command, None)
            continue
        if attempts is None or not unchanged or attempts.place != places[last_edit]:
            attempts = by_command[command] = _Attempts(failure, places[last_edit])
            all_attempts.append(attempts)
        if not attempts.tries or attempts.tries[-1][0] != last_edit:
            attempts.tries.append((last_edit, step, action.check.quote))
    yield from _stuck_findings(all_attempts)


def _failure(step: Step) -> str:
    output = step.output or ""
    return normalise_output(without_line_numbers("\n".join(failure_lines(output)) or output))


def _stuck_findings(all_attempts: list[_Attempts]) -> Iterator[Finding]:
    reported: set[int] = set()
    for attempts in all_attempts:
        edits = {edit for edit, _, _ in attempts.tries}
        if len(edits) < STUCK_ATTEMPTS or edits <= reported:
            continue
        reported |= edits
        quotes = [(step.number, quote or first_line(step.output or "")) for _, step, quote in attempts.tries]
        yield Finding(
            kind="stuck_attempts",
            steps=tuple(sorted(edits)),
            detail=f"Edited one place {len(edits)} times, and the check failed the same way after each",
            evidence=tuple(Evidence(step=number, quote=quote) for number, quote in (quotes[0], quotes[-1]) if quote),
        )
