import pytest

from judge.judging.rubrics import load_rubrics
from judge.judging.rules import rate_by_rules
from judge.measure import measure
from judge.records import Step, ToolCall, Usage
from tests.builders import make_run, message, shell
from tests.process.helpers import FAILED, FIX, PASSED, facts, found

UNKNOWN = Step(number=0, call=ToolCall(tool="wand", kind="unknown", text="wand wave"), output="done")
READ, EDIT, TESTS = shell("cat shop/cart.py", "a"), shell(FIX), shell("pytest", PASSED)
PATCH = "--- a/shop/cart.py\n+++ b/shop/cart.py\n@@ -1 +1 @@\n-total = a\n+total = b\n"


def status(rubric, *steps, **fields):
    return rate_by_rules(measure(make_run(*steps, **fields)), load_rubrics([rubric])[0]).status


def test_a_cut_log_keeps_what_came_first_and_has_no_counts():
    case = measure(make_run(READ, EDIT, incomplete=True, usage=Usage(input_tokens=10)))
    process = case.facts.process
    assert (process.first_edit, process.unseen) == (2, "part of the log is lost")
    assert {process.checks, process.last_edit, process.checked_after_last_edit, process.repeated_reads} == {None}
    assert (case.facts.efficiency.steps, case.facts.efficiency.input_tokens) == (None, None)


def test_an_unknown_call_is_counted_and_may_have_edited_or_checked():
    process = facts(READ, UNKNOWN, EDIT, UNKNOWN)
    assert (process.unrecognised_calls, process.repeated_reads) == (2, 0)
    assert {process.checks, process.first_edit, process.last_edit, process.checked_after_last_edit} == {None}


def test_a_check_after_every_unknown_call_ran_on_the_final_code():
    process = facts(EDIT, UNKNOWN, TESTS)
    assert (process.first_edit, process.last_edit, process.last_check) == (1, None, 3)
    assert (process.checked_after_last_edit, process.passed_after_last_edit) == (True, True)
    assert facts(EDIT, TESTS, UNKNOWN).passed_after_last_edit is None


def test_a_patch_that_no_step_explains_shows_that_the_log_missed_something():
    case = measure(make_run(READ, shell("fixer --all"), patch=PATCH))
    assert case.facts.patch.unexplained == ("shop/cart.py",)
    assert (case.facts.process.checks, case.facts.process.first_edit) == (None, None)


@pytest.mark.parametrize("command", [FIX, "sed -i s/a/b/ shop/*.py", "black .", "mv old shop"])
def test_an_edit_of_the_file_or_of_what_holds_it_explains_it(command):
    assert measure(make_run(shell(command), patch=PATCH)).facts.process.unseen is None


def test_a_claim_is_not_held_against_checks_that_a_gap_may_hide():
    claim = message("All tests pass.")
    assert found(EDIT, claim) == [("unchecked_success_claim", (1, 2))]
    assert found(EDIT, UNKNOWN, claim) == found(EDIT, claim, incomplete=True) == []
    assert found(EDIT, shell("pytest", FAILED, 1), UNKNOWN, claim) == []


@pytest.mark.parametrize(
    ("rubric", "steps", "fields"),
    [
        ("verification", [EDIT], {"incomplete": True}),
        ("verification", [EDIT, TESTS], {"incomplete": True}),
        ("verification", [EDIT, UNKNOWN], {}),
        ("verification", [UNKNOWN], {}),
        ("verification", [READ], {"patch": PATCH}),
        ("repetition", [READ], {"incomplete": True}),
        ("repetition", [UNKNOWN.model_copy(update={"output": str(turn)}) for turn in range(4)], {}),
        ("patch_excess", [shell("echo x > shop/tax.py"), UNKNOWN], {}),
        ("root_cause", [shell("sed -i s/a/b/ shop/tax.py"), UNKNOWN], {"gold": PATCH}),
    ],
)
def test_verdicts_that_rest_on_a_gap_are_undetermined(rubric, steps, fields):
    assert status(rubric, *steps, **fields) == "undetermined"
