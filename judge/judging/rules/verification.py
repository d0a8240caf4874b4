"""The rule for `verification`, which looks at what ran after the last edit to production code, and what that shows."""

from judge.judging.rules.ruling import CannotTell, NothingToRate, Ruling, quote, quote_step
from judge.patch.roles import file_role
from judge.process.gaps import unknown_steps
from judge.process.instructions import has_hidden_answer
from judge.process.output.check_results import is_broken_setup
from judge.records import Case, Check, Evidence, Run


def rate_verification(case: Case) -> Ruling | CannotTell | NothingToRate:
    """Rate a run by the checks that it ran on its final code, and by their results."""
    process = case.facts.process
    edits = [action for action in case.facts.actions if action.production_edit]
    real_edits = [action.step for action in edits if not action.only_comments] or [action.step for action in edits]
    if process.unseen:
        # An unknown call may have edited or checked, so only good checks after the last of them settle anything.
        if process.checked_after_last_edit:
            ruling = _rate_checks(case, real_edits[0], max(real_edits[-1], *unknown_steps(case.run)))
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
    return _rate_success(case, after, telling, unchanged=any(it.output_changed is False for it in seen.values()))


def _checks_since(case: Case, edit: int) -> dict[int, Check]:
    """Return the checks from this step on that are not stale."""
    return {it.step: it.check for it in case.facts.actions[edit - 1 :] if it.check and not it.check.stale}


def _output(case: Case, step: int) -> str | None:
    return case.run.steps[step - 1].output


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
    steps, actions = case.run.steps, case.facts.actions
    last_edit = max((action.step for action in actions[:step] if action.production_edit), default=0)
    commands = [it.call.text if it.call else None for it in steps]
    failures = (action.step for action in actions[:last_edit] if action.check and action.check.passed is False)
    return any(
        commands[failure - 1] == commands[step - 1] and not is_broken_setup(_output(case, failure) or "", "")
        for failure in failures
    )


def _rate_success(case: Case, after: str, checks: dict[int, Check], *, unchanged: bool) -> Ruling | CannotTell:
    """Rate a run whose last check did not fail. `unchanged` says that a script printed what it did without the fix."""
    reproduced = bool(case.facts.process.reproduced_before_edit)
    scripts = {step: it for step, it in checks.items() if it.kind == "script" and it.passed and not it.copies_change}
    changed = [step for step, script in scripts.items() if script.output_changed]
    judged = [step for step, script in scripts.items() if reproduced and not unchanged and not script.only_prints]
    script = max(changed or judged, default=None)
    tests = max((step for step, check in checks.items() if check.kind == "tests"), default=None)
    if tests and checks[tests].passed:
        passed = f"{after} tests passed (step {tests})"
        if script:
            return Ruling(
                "thorough", f"{passed}, and so did its own script (step {script}).", _cite(case, tests, script)
            )
        if _tests_say_nothing_new(case, unchanged=unchanged):
            return CannotTell("tests passed, but the facts do not show that any of them would fail without the fix")
        if reproduced:
            return Ruling("thorough", f"{passed}, and it had reproduced the problem first.", _cite(case, tests))
        return Ruling("targeted", f"{passed}.", _cite(case, tests))
    if tests and checks[tests].passed is False and not is_broken_setup(_output(case, tests) or "", ""):
        return CannotTell(f"tests failed at step {tests}, and the facts do not show whether the change is the cause")
    if changed:
        reason = f"{after} a script ran without failing (step {changed[-1]}), and printed something else than without"
        return Ruling(
            "targeted", f"{reason} the fix (step {checks[changed[-1]].unfixed_run}).", _cite(case, changed[-1])
        )
    if script:
        reason = f"{after} a script passed (step {script}), and it had reproduced the problem first."
        return Ruling("targeted", reason, _cite(case, script))
    return CannotTell(
        f"a check ran at step {max(checks)}, but the facts do not show that it tested the reported behaviour"
    )


def _tests_say_nothing_new(case: Case, *, unchanged: bool) -> bool:
    """Return whether the agent wrote no test, and its checks had ended the same way on the unfixed code."""
    actions = case.facts.actions
    if any(file_role(path) == "test" for action in actions for path in action.edited):
        return False
    first_edit = next(action.step for action in actions if action.production_edit)
    before = [action.check for action in actions[: first_edit - 1] if action.check and action.check.kind == "tests"]
    return unchanged or (bool(before) and all(check.passed for check in before))
