"""The project's tests that fail both with and without the agent's change."""

import re
from collections.abc import Iterator, Sequence

from judge.process.findings.quotes import MAX_QUOTE_CHARS
from judge.process.output.failed_tests import failed_tests, short_test_name
from judge.records import Action, Evidence, Finding, Run, Step
from judge.wording import counted

_RESTORES = re.compile(r"\bgit (?:stash|checkout|restore|reset --hard)\b|^rm ")


def preexisting_failures(run: Run, actions: Sequence[Action]) -> Iterator[Finding]:
    """Yield one finding for the tests that failed on the original code and still failed on the agent's.

    A test that the task is about, or that the agent wrote, is meant to fail at first and does not count.
    """
    without: dict[str, Evidence] = {}
    with_change: dict[str, Evidence] = {}
    changed: set[str] = set()
    has_edited = False
    # The runs of the tests for which the agent took its change back.
    comparisons = set()
    for step, action in zip(run.steps, actions, strict=True):
        if action.production_edit:
            has_edited = True
            changed = changed - {*action.edited} if _takes_back(step, action) else changed | {*action.edited}
        if not (action.check and action.check.kind == "tests" and action.check.passed is False):
            continue
        # With no hidden tests, the tests that fail at the start may be the task itself.
        if not has_edited and not run.task.test_patch:
            continue
        is_original = not changed or (action.check.stale and not action.production_edit)
        failures = without if is_original else with_change
        for test, line in failed_tests(step.output or "").items():
            failures.setdefault(test, Evidence(step=step.number, quote=line[:MAX_QUOTE_CHARS]))
        if is_original and has_edited:
            comparisons.add(step.number)
    tests = [test for test in without if test in with_change]
    meant_to_fail = _task_and_own_tests(run, actions) if tests else ""
    if tests := [test for test in tests if short_test_name(test) not in meant_to_fail]:
        steps = {failures[test].step for failures in (without, with_change) for test in tests}
        yield Finding(
            kind="preexisting_failure",
            steps=tuple(sorted(steps)),
            detail=f"{counted(len(tests), 'test')} failed both with and without the change, such as `{tests[0]}`",
            name=tests[0],
            evidence=(without[tests[0]], with_change[tests[0]]),
            wasted_steps=_cost(steps & comparisons, run, actions),
        )


def _task_and_own_tests(run: Run, actions: Sequence[Action]) -> str:
    """Return the texts that name the tests which the task is about, and those that the agent wrote."""
    written = (step.call.text for step, action in zip(run.steps, actions, strict=True) if step.call and action.edited)
    return "\n".join([run.task.issue or "", run.task.test_patch or "", *run.outcome.still_failing, *written])


def _takes_back(step: Step, action: Action) -> bool:
    if step.call is None:
        return False
    undone = action.undoes is not None or any(edit.kind == "undo" for edit in step.call.edits)
    return undone or (step.call.kind == "shell" and _RESTORES.search(step.call.text.partition("\n")[0]) is not None)


def _cost(comparisons: set[int], run: Run, actions: Sequence[Action]) -> int:
    """Count these runs of the tests, and the steps beside them that take the change back or bring it back."""
    beside = {number + offset for number in comparisons for offset in (-1, 1)}
    pairs = ((step, action) for step, action in zip(run.steps, actions, strict=True) if step.number in beside)
    return len(comparisons | {step.number for step, action in pairs if _takes_back(step, action)})
