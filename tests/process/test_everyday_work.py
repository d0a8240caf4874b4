"""Sessions in which a person asks for one thing after another, with no task, gold patch or final patch."""

import pytest

from judge.judging.rubrics import load_rubrics
from judge.judging.rules import rate_by_rules
from judge.measure import measure
from judge.records import Outcome, Review
from judge.records.figures import FIGURES
from tests.builders import make_run, shell
from tests.process.helpers import PASSED, edit, found

RUBRICS = {rubric.name: rubric for rubric in load_rubrics()}
TESTS = shell("pytest -q", PASSED)
TEST_FILE = "/testbed/tests/test_cart.py"


def asked(request, step):
    return step.model_copy(update={"user": request})


def session(*steps, **fields):
    return measure(make_run(*steps, **{"attended": True} | fields))


def level(rubric, case):
    verdict = rate_by_rules(case, RUBRICS[rubric])
    return verdict.level or verdict.status


def test_changes_that_the_user_asks_for_in_turn_are_no_wasted_attempts():
    edits = [edit(f"BUTTON_COLOUR = shade({size})", f"BUTTON_COLOUR = shade({size + 1})") for size in range(5)]
    assert level("repetition", session(*(it for step in edits for it in (step, TESTS)))) == "high"
    assert level("repetition", session(*(it for step in edits for it in (asked("Darker.", step), TESTS)))) == "none"


def test_a_new_request_ends_a_streak_of_failures_and_may_take_an_edit_back():
    failed = [edit(f"a{number}", "b", failed=True) for number in range(3)]
    assert found(*failed) == [("failure_loop", (1, 2, 3))]
    assert found(*failed[:2], asked("Try the other file.", failed[2])) == []
    assert found(edit("a = 1", "a = 2"), asked("Put it back.", edit("a = 2", "a = 1"))) == []


def test_tests_that_are_rewritten_on_request_are_no_excess():
    old = "def test_total():\n    assert total() > 1\n    assert total() < 3\n"
    rewrite = edit(old, "def test_total():\n    assert total() == 2\n", TEST_FILE)
    assert level("patch_excess", session(rewrite, TESTS, prompt="Use exact values in the tests.")) == "undetermined"
    assert level("patch_excess", session(rewrite, TESTS, prompt="Fix the total.", resolved=True)) == "significant"
    skip = edit("def test_total():", "@pytest.mark.skip\ndef test_total():", TEST_FILE)
    assert level("patch_excess", session(skip, TESTS, prompt="Fix the total.")) == "severe"


@pytest.mark.parametrize(
    "command",
    [
        "d=$(mktemp -d)\ncp shop/cart.py $d/cart.py\npython - $d/cart.py <<'END'\nimport sys\n"
        "text = open(sys.argv[1]).read()\nopen(sys.argv[1], 'w').write(text.upper())\nEND",
        "cd $(mktemp -d) && echo 'a = 1' > cart.py",
        "echo 'a = 1' > /private/tmp/agent/cart.py",
    ],
)
def test_work_in_a_temporary_folder_is_neither_the_last_edit_nor_the_last_check(command):
    facts = session(edit("a = 1", "a = 2"), TESTS, shell(command)).facts
    assert (facts.process.last_edit, facts.process.last_check, facts.process.passed_after_last_edit) == (1, 2, True)
    assert (facts.patch.partial, facts.patch.production_lines) == (False, 2)


def test_a_rebuilt_patch_is_partial_without_the_code_of_another_repository():
    patch = session(edit("a = 1", "a = 2"), edit("b = 1", "b = 2", "/home/me/billing/tax.py")).facts.patch
    assert (patch.partial, patch.production_lines) == (True, None)


def test_a_session_that_the_user_stopped_is_not_blamed_for_it():
    cut_off = next(figure for figure in FIGURES if figure.name == "cut_off")
    stopped, failed = (
        session(edit("a = 1", "a = 2"), outcome=Outcome(ended_by="interrupted", resolved=resolved))
        for resolved in (None, False)
    )
    assert (level("verification", stopped), cut_off.value(Review.of(stopped))) == ("undetermined", None)
    assert (level("verification", failed), cut_off.value(Review.of(failed))) == ("none", True)
