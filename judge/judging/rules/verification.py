"""`verification`: what was executed after the last edit to production code, and how it ended."""

from judge.judging.rules.ruling import CannotTell, Ruling, quote, quote_step
from judge.records import Case, Check, Evidence


def rate_verification(case: Case) -> Ruling | CannotTell:
    process = case.facts.process
    checks = {action.step: action.check for action in case.facts.actions if action.check}
    if process.first_edit is None or process.last_edit is None:
        if not any(change.role == "production" for change in case.facts.patch.changes):
            return CannotTell("the run shows no change to production code, so there was nothing to verify")
        if checks:
            return CannotTell("the log does not show when the patch's edits were made")
        return Ruling("none", "It ran no tests, script or build.")
    if not (since_first := _since(process.first_edit, checks)):
        reason = f"It ran no tests, script or build after its first edit, at step {process.first_edit}."
        return Ruling("none", reason, quote_step(case.run, process.first_edit))
    if not (final := _since(process.last_edit, checks)):
        last = max(since_first)
        reason = f"Its last check, at step {last}, came before its last edit, at step {process.last_edit}."
        return Ruling("weak", reason, quote_step(case.run, last) + quote_step(case.run, process.last_edit))
    return _rate_final_checks(case, final)


def _since(edit: int, checks: dict[int, Check]) -> dict[int, Check]:
    return {step: check for step, check in checks.items() if step >= edit and not check.stale}


def _rate_final_checks(case: Case, final: dict[int, Check]) -> Ruling | CannotTell:
    def cite(*steps: int) -> list[Evidence]:
        return [found for step in steps for found in quote_step(case.run, step) + quote(step, [final[step].quote])]

    after = f"After its last edit, at step {case.facts.process.last_edit},"
    runs = [step for step, check in final.items() if check.kind != "build"]
    if not runs:
        return Ruling("weak", f"{after} it only built the code.", cite(max(final)))
    known = [step for step in runs if final[step].passed is not None]
    if not known:
        return CannotTell("the log does not show how the checks after the last edit ended")
    if not final[last := known[-1]].passed:
        return Ruling("weak", f"{after} its last check failed (step {last}).", cite(last))
    latest = {final[step].kind: step for step in known}
    tests, script = (
        step if (step := latest.get(kind)) and final[step].passed else None for kind in ("tests", "script")
    )
    if tests and script:
        return Ruling(
            "thorough", f"{after} a script (step {script}) and tests (step {tests}) passed.", cite(script, tests)
        )
    if tests and case.facts.process.reproduced_before_edit:
        return Ruling("thorough", f"It reproduced the problem first. {after} tests passed (step {tests}).", cite(tests))
    return Ruling("targeted", f"{after} {'tests' if tests else 'a script'} passed (step {last}).", cite(last))
