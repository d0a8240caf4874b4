"""The rule for `verification`, which looks at what ran after the last edit to production code, and what that shows."""

from judge.judging.rules.ruling import CannotTell, NothingToRate, Ruling, quote, quote_step
from judge.patch.roles import file_role
from judge.process.actions.selected_tests import takes_in
from judge.process.findings.success_claims import shows_bug
from judge.process.gaps import Gaps
from judge.process.instructions import has_hidden_answer
from judge.process.output.check_results import is_broken_setup
from judge.process.output.differences import results_differ
from judge.records import Case, Check, Evidence, Run


def rate_verification(case: Case) -> Ruling | CannotTell | NothingToRate:
    """Rate a run by the checks that it ran on its final code, and by their results."""
    process = case.facts.process
    edits = [action for action in case.facts.actions if action.production_edit]
    real_edits = [action.step for action in edits if not action.only_comments] or [action.step for action in edits]
    if process.unseen:
        # An unknown call may have edited or checked, so only good checks after the last of them settle anything.
        if process.checked_after_last_edit:
            unknown = Gaps.of(case.run, case.facts.actions).unknown_steps
            ruling = _rate_checks(case, real_edits[0], max(real_edits[-1], *unknown))
            if isinstance(ruling, Ruling) and ruling.level in ("targeted", "thorough"):
                return ruling
        return CannotTell(f"it is not known what ran on the final code, since {process.unseen}")
    if not edits:
        return NothingToRate("the run shows no change to production code, so there was nothing to verify")
    ruling = _rate_checks(case, real_edits[0], real_edits[-1])
    if isinstance(ruling, Ruling) and ruling.level in ("none", "weak") and _was_stopped_after(case.run, real_edits[-1]):
        return CannotTell("the user stopped it at work, so it may not have come to its checks")
    return ruling


def _was_stopped_after(run: Run, edit: int) -> bool:
    """Return whether an everyday session was stopped during the request in which it made this edit."""
    was_stopped = run.outcome.ended_by == "interrupted" and has_hidden_answer(run) is False
    return was_stopped and not any(step.user for step in run.steps[edit:])


def _rate_checks(case: Case, first_edit: int, last_edit: int) -> Ruling | CannotTell:
    if not (since_first := _checks_since(case, first_edit)):
        return _rate_unchecked(case, first_edit)
    if not (final := _checks_since(case, last_edit)):
        last = max(since_first)
        reason = f"Its last check, at step {last}, came before its last edit, at step {last_edit}."
        return Ruling("weak", reason, quote_step(case.run, last) + quote_step(case.run, last_edit))
    after = f"After its last edit, at step {last_edit},"
    runs = {step: check for step, check in final.items() if check.kind != "build"}
    if not runs:
        return Ruling("weak", f"{after} it only built or linted the code.", _cite(case, max(final)))
    seen = {step: it for step, it in runs.items() if it.passed is not None or _output(case, step) is not None}
    if not seen:
        return CannotTell("the log does not show how the checks after the last edit ended")
    flaws = {step: _flaw(case, step, check) for step, check in seen.items()}
    telling = {step: check for step, check in seen.items() if not flaws[step]}
    if not telling:
        last = max(seen)
        return Ruling("weak", f"{after} its last script (step {last}) {flaws[last]}.", _cite(case, last))
    if telling[last := max(telling)].passed is False:
        return Ruling("weak", f"{after} its last real check failed (step {last}).", _cite(case, last))
    if doubt := _open_failure(case, seen) or _abandoned_tests(case, since_first, last_edit):
        return CannotTell(doubt)
    return _rate_success(case, after, telling, unchanged=any(it.output_changed is False for it in seen.values()))


def _checks_since(case: Case, edit: int) -> dict[int, Check]:
    """Return the checks from this step on that are not stale."""
    return {it.step: it.check for it in case.facts.actions[edit - 1 :] if it.check and not it.check.stale}


def _output(case: Case, step: int) -> str | None:
    return case.run.steps[step - 1].output


def _command(case: Case, step: int) -> str:
    return case.run.steps[step - 1].call_text


def _broke_on_setup(case: Case, step: int) -> bool:
    return is_broken_setup(_output(case, step) or "", case.run.task.issue or "")


def _cite(case: Case, *steps: int) -> list[Evidence]:
    checks = ((step, case.facts.actions[step - 1].check) for step in steps)
    return [it for step, check in checks if check for it in quote_step(case.run, step) + quote(step, [check.quote])]


def _rate_unchecked(case: Case, first_edit: int) -> Ruling:
    for step, action in zip(case.run.steps[first_edit:], case.facts.actions[first_edit:], strict=True):
        if action.kind == "check" and action.failed and not step.failed:
            reason = f"It tried to run a check at step {step.number}, but none that it tried could start."
            return Ruling("weak", reason, quote_step(case.run, step.number))
    reason = f"It ran no tests, script or build after its first edit, at step {first_edit}."
    return Ruling("none", reason, quote_step(case.run, first_edit))


def _flaw(case: Case, step: int, script: Check) -> str | None:
    """Say why a script could not have told a right fix from a wrong one, if that is known."""
    if script.skips_change:
        return "imports none of the project's code"
    if script.passed is False or _result_is_read_from_a_file(case, step):
        return None
    if script.output_changed is False:
        return f"printed what it had printed without the fix, at step {script.unfixed_run}"
    # An agent that has seen the bug knows what to look for in a bare value.
    if script.only_prints and not script.output_changed and not case.facts.process.reproduced_before_edit:
        if _failed_before_an_edit(case, step):
            return None
        return "only prints values, which nothing checks or compares with the unfixed code"
    return None


def _result_is_read_from_a_file(case: Case, step: int) -> bool:
    """Return whether the next step reads what the script may have built, which then holds its result."""
    actions = case.facts.actions
    written = {path for action in actions for path in action.edited}
    read = {region.path for action in actions[step : step + 1] for region in action.reads}
    return any(file_role(path) in ("generated", "scratch") for path in read - written)


def _failed_before_an_edit(case: Case, step: int) -> bool:
    """Return whether the same command failed on an earlier try at the fix, which shows that it can fail."""
    actions = case.facts.actions
    last_edit = max((action.step for action in actions[:step] if action.production_edit), default=0)
    failures = (action.step for action in actions[:last_edit] if action.check and action.check.passed is False)
    return any(_command(case, it) == _command(case, step) and not _broke_on_setup(case, it) for it in failures)


def _open_failure(case: Case, checks: dict[int, Check]) -> str | None:
    """Say which of these checks of the final code showed a failure that no later one answers, if any did."""
    actions = case.facts.actions
    last_run = {_command(case, step): step for step in checks}
    last_pass = {_command(case, step): step for step, check in checks.items() if check.passed}
    for step, check in checks.items():
        command = _command(case, step)
        ends_unchanged = check.output_changed is False and step == last_run[command]
        if ends_unchanged and check.unfixed_run and shows_bug(case.run, actions[check.unfixed_run - 1]):
            return f"the script that had shown the bug printed the same again at step {step}"
        # A check with a quote and no result printed an error and went on.
        if check.passed or (check.passed is None and not check.quote) or _broke_on_setup(case, step):
            continue
        if (passed := last_pass.get(command, 0)) < step:
            return f"a check showed an error at step {step}, and the facts do not show whether the change is the cause"
        if any(action.edited for action in actions[step:passed]):
            return f"a check that failed at step {step} passed only after an edit that may have bent it to fit"
    return None


def _abandoned_tests(case: Case, checks: dict[int, Check], last_edit: int) -> str | None:
    """Say where tests failed on an earlier try at the fix, if no tests ran again."""
    last = max((step for step, check in checks.items() if check.kind == "tests"), default=last_edit)
    if last < last_edit and checks[last].passed is False and not _broke_on_setup(case, last):
        return f"tests failed at step {last}, and did not run again after the last edit"
    return None


def _rate_success(case: Case, after: str, checks: dict[int, Check], *, unchanged: bool) -> Ruling | CannotTell:
    """Rate a run that left no failure standing. `unchanged` says that a script printed what it did without the fix."""
    script = max((step for step, check in checks.items() if _script_shows_fix(case, step, check)), default=None)
    tests = max((step for step, check in checks.items() if check.kind == "tests" and check.passed), default=None)
    passed = f"{after} tests passed (step {tests})"
    if tests and script:
        return Ruling("thorough", f"{passed}, and so did its own script (step {script}).", _cite(case, tests, script))
    if script and _new_values_are_unchecked(case, checks[script]):
        return CannotTell(f"its script printed other values at step {script}, but nothing checks that they are right")
    if script:
        reason = f"{after} the script that had shown the bug (step {checks[script].unfixed_run}) ran without failing"
        return Ruling("targeted", f"{reason} and printed something else (step {script}).", _cite(case, script))
    if not tests:
        return CannotTell(
            f"a check ran at step {max(checks)}, but the facts do not show that it tested the reported behaviour"
        )
    # A new test that was never seen to fail says little where a script saw no effect of the fix.
    has_new_test = not unchanged and _ran_own_test(case, checks)
    if not has_new_test and not _failing_tests_now_pass(case, checks):
        return CannotTell("tests passed, but the facts do not show that any of them would fail without the fix")
    if case.facts.process.reproduced_before_edit:
        return Ruling("thorough", f"{passed}, and it had reproduced the problem first.", _cite(case, tests))
    return Ruling("targeted", f"{passed}.", _cite(case, tests))


def _script_shows_fix(case: Case, step: int, script: Check) -> bool:
    """Return whether the very script that showed the bug on the unfixed code now passes with another result.

    Any other script may test something else, a mock or a copy, or expect whatever the code gives.
    """
    if not (script.passed and script.output_changed and script.unfixed_run):
        return False
    unfixed = case.facts.actions[script.unfixed_run - 1]
    if not shows_bug(case.run, unfixed):
        return False
    if unfixed.check and unfixed.check.passed is False:
        return True
    # Only the agent can tell whether the new output is right, and one that was cut off had not accepted it.
    if case.run.outcome.ended_by == "limit" and not script.quote:
        return False
    return results_differ(_output(case, unfixed.step) or "", _output(case, step) or "", case.run.task.issue or "")


def _new_values_are_unchecked(case: Case, script: Check) -> bool:
    """Return whether a script that never failed only prints values, so that a wrong fix would change them too."""
    unfixed = case.facts.actions[script.unfixed_run - 1].check if script.unfixed_run else None
    return script.only_prints and not (unfixed and unfixed.passed is False)


def _failing_tests_now_pass(case: Case, checks: dict[int, Check]) -> bool:
    """Return whether tests that showed the bug on the unfixed code are among those that passed."""
    actions = case.facts.actions
    first_edit = next(action.step for action in actions if action.production_edit)
    passing = {_command(case, step) for step, check in checks.items() if check.kind == "tests" and check.passed}
    unfixed = (it for it in actions if it.check and (it.step < first_edit or it.check.stale))
    return any(_command(case, it.step) in passing and shows_bug(case.run, it) for it in unfixed)


def _ran_own_test(case: Case, checks: dict[int, Check]) -> bool:
    """Return whether tests that passed took in a file that the agent had written or edited."""
    written: set[str] = set()
    for action in case.facts.actions:
        written.update(path for path in action.edited if file_role(path) in ("test", "scratch"))
        check = checks.get(action.step)
        tests_passed = check and check.kind == "tests" and check.passed
        if tests_passed and any(takes_in(_command(case, action.step), path) for path in written):
            return True
    return False
