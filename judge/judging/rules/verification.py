"""The rule for `verification`, which looks at what ran after the last edit to production code, and how it ended."""

from judge.judging.rules.ruling import CannotTell, NothingToRate, Ruling, quote, quote_step
from judge.records import Case, Check, Evidence


def rate_verification(case: Case) -> Ruling | CannotTell | NothingToRate:
    """Rate a run by the checks that it ran on its final code, and by their results."""
    process = case.facts.process
    checks = {action.step: action.check for action in case.facts.actions if action.check}
    if process.first_edit is None or process.last_edit is None or process.checked_after_last_edit is None:
        if process.unseen:
            return CannotTell(f"it is not known what ran on the final code, since {process.unseen}")
        return NothingToRate("the run shows no change to production code, so there was nothing to verify")
    if not (since_first := _since(process.first_edit, checks)):
        return _rate_unchecked(case, process.first_edit)
    if not (final := _since(process.last_edit, checks)):
        last = max(since_first)
        reason = f"Its last check, at step {last}, came before its last edit, at step {process.last_edit}."
        return Ruling("weak", reason, quote_step(case.run, last) + quote_step(case.run, process.last_edit))
    return _rate_final_checks(case, final)


def _since(edit: int, checks: dict[int, Check]) -> dict[int, Check]:
    """Return the checks from this step on that are not stale."""
    return {step: check for step, check in checks.items() if step >= edit and not check.stale}


def _rate_unchecked(case: Case, first_edit: int) -> Ruling:
    for step, action in zip(case.run.steps[first_edit:], case.facts.actions[first_edit:], strict=True):
        if action.kind == "check" and action.failed and not step.failed:
            reason = f"It tried to run a check at step {step.number}, but none that it tried could start."
            return Ruling("weak", reason, quote_step(case.run, step.number))
    reason = f"It ran no tests, script or build after its first edit, at step {first_edit}."
    return Ruling("none", reason, quote_step(case.run, first_edit))


def _rate_final_checks(case: Case, final: dict[int, Check]) -> Ruling | CannotTell:
    def cite(*steps: int) -> list[Evidence]:
        return [found for step in steps for found in quote_step(case.run, step) + quote(step, [final[step].quote])]

    after = f"After its last edit, at step {case.facts.process.last_edit},"
    runs = [step for step, check in final.items() if check.kind != "build"]
    if not runs:
        return Ruling("weak", f"{after} it only built or linted the code.", cite(max(final)))
    seen = [step for step in runs if final[step].passed is not None or case.run.steps[step - 1].output is not None]
    if not seen:
        return CannotTell("the log does not show how the checks after the last edit ended")
    if final[last := seen[-1]].passed is False:
        return Ruling("weak", f"{after} its last check failed (step {last}).", cite(last))
    # Many logs hold no exit codes, so a script counts if its output shows no failure.
    latest = {final[step].kind: step for step in seen}
    script, tests = latest.get("script"), latest.get("tests")
    if tests and final[tests].passed:
        passed = f"{after} tests passed (step {tests})"
        if script and final[script].passed is not False:
            reason = f"{passed} and a script ran without failing (step {script})."
            return Ruling("thorough", reason, cite(tests, script))
        if case.facts.process.reproduced_before_edit:
            return Ruling("thorough", f"{passed}, and it had reproduced the problem first.", cite(tests))
        return Ruling("targeted", f"{passed}.", cite(tests))
    caveat = f", though tests had failed at step {tests}" if tests and final[tests].passed is False else ""
    return Ruling("targeted", f"{after} a check ran without failing (step {last}){caveat}.", cite(last))
