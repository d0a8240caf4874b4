import pytest

from judge.process.actions.selected_tests import takes_in
from judge.process.output.differences import WARNING_LINES, results_differ
from judge.records import Outcome
from tests.builders import message, shell
from tests.judging.rules.test_rules import FAILING_SCRIPT, FAILING_TESTS, READ, SCRIPT, TESTS, edit, rate
from tests.process.helpers import edit as tool_edit


def python(code, output=""):
    return shell(f"python -c '{code}'", output)


PRINTS = "from shop.cart import total; print(total([10]))"
ASSERTS = "from shop.cart import total; assert total([10]) == 12"
CRASHES = shell(f"python -c '{PRINTS}'", "Traceback (most recent call last):\nTypeError: no prices", 1)
BUILDS = python("from shop.pages import build; build()", "build succeeded")
SEES_BUG = message("That reproduces the bug.")
NEW_TEST = shell("echo 'def test_shipping(): assert total([10]) == 12' >> tests/test_cart.py")
REWRITE = shell("echo 'import shop; assert shop.total([10]) == 10' > reproduce.py")
FIXED = [FAILING_SCRIPT, edit(), SCRIPT]
WARNING = 'shop/tax.py:3: SyntaxWarning: "is" with a literal\n  if rate is 0:\n'
COPIED = "return sum(prices) + shipping"


@pytest.mark.parametrize(
    ("steps", "level"),
    [
        ([FAILING_SCRIPT, edit()], "none"),
        ([READ], None),
        ([edit("0"), TESTS, edit()], "weak"),
        ([edit(), FAILING_TESTS], "weak"),
        ([edit(), shell("python -m py_compile shop/cart.py")], "weak"),
        ([edit(), shell("pytest tests", "bash: pytest: command not found", 127)], "weak"),
        ([edit(), SCRIPT], None),
        ([FAILING_SCRIPT, edit(), SCRIPT], "targeted"),
        ([python(PRINTS, "10"), SEES_BUG, edit(), python(PRINTS, "12")], None),
        ([CRASHES, edit(), python(PRINTS, "12")], "targeted"),
        ([FAILING_SCRIPT, edit(), python(ASSERTS)], None),
        ([FAILING_SCRIPT, edit(), python("import math; assert math.fsum([5, 7]) == 12")], "weak"),
        ([python(PRINTS, "10"), edit(), python(PRINTS, "10")], "weak"),
        ([edit(), python(PRINTS, "12")], "weak"),
        ([edit("0"), CRASHES, edit(), python(PRINTS, "12")], None),
        ([BUILDS, edit(), BUILDS], "weak"),
        ([BUILDS, edit(), BUILDS, READ], "weak"),
        ([BUILDS, edit(), BUILDS, shell("cat /tmp/site/cart.html", "<b>12</b>")], None),
        ([edit(), python(ASSERTS)], None),
        (
            [
                FAILING_SCRIPT,
                tool_edit("pass", COPIED),
                python(f"import shop\ndef total(prices):\n    {COPIED}\nassert total([])"),
            ],
            None,
        ),
        ([FAILING_SCRIPT, edit(), FAILING_TESTS, SCRIPT], None),
        ([TESTS, edit(), TESTS], None),
        ([NEW_TEST, edit(), TESTS, tool_edit("# Adds up.", "# Adds up, with shipping.")], "targeted"),
        ([NEW_TEST, edit(), shell("docker exec shop check", "4 passed in 0.10s")], "targeted"),
        ([NEW_TEST, edit(), shell("mise run test:unit", "ok  shop 0.01s")], "targeted"),
        ([edit(), shell("gh run view --log", "4 passed in 0.10s")], "none"),
        ([NEW_TEST, edit(), TESTS], "targeted"),
        ([FAILING_SCRIPT, edit(), SCRIPT, TESTS], "thorough"),
        ([FAILING_TESTS, edit(), TESTS], "thorough"),
        ([edit(), shell("python reproduce.py", None, None)], None),
        ([TESTS], None),
    ],
)
def test_verification(steps, level):
    assert rate("verification", *steps).level == level


OTHER_TESTS = shell("pytest tests/test_tax.py", "2 passed in 0.10s")
NO_MODULE = "Traceback (most recent call last):\nModuleNotFoundError: No module named 'yaml'"
MOCKED = python("import shop; from unittest.mock import Mock; shop.total = Mock(); assert shop.total()")
BEFORE, AFTER = python(PRINTS, "10"), python(PRINTS, "12")
REFUND = python("import shop; assert shop.total([-5]) == 0", "Traceback (most recent call last):\nAssertionError")
DOUBTS = {
    "a wider run failed": ([*FIXED, FAILING_TESTS, OTHER_TESTS], "showed an error at step 4"),
    "another script failed": ([FAILING_SCRIPT, edit(), REFUND, SCRIPT], "showed an error at step 3"),
    "failed tests were dropped": ([FAILING_SCRIPT, edit("0"), FAILING_TESTS, edit(), SCRIPT], "did not run again"),
    "one symptom is left": ([BEFORE, SEES_BUG, *FIXED, BEFORE], "printed the same again at step 6"),
    "a test was bent": ([edit(), FAILING_TESTS, NEW_TEST, TESTS], "bent"),
    "a script was bent": ([FAILING_SCRIPT, edit(), FAILING_SCRIPT, REWRITE, SCRIPT], "bent"),
    "the script was rewritten": ([FAILING_SCRIPT, edit(), REWRITE, SCRIPT], "reported behaviour"),
    "only a mock ran": ([FAILING_SCRIPT, edit(), MOCKED], "reported behaviour"),
    "the bug was never seen": ([BEFORE, edit(), AFTER], "reported behaviour"),
    "only set-up was mended": ([shell("python reproduce.py", NO_MODULE, 1), edit(), SCRIPT], "reported behaviour"),
    "only a warning went": ([python(PRINTS, WARNING + "10"), SEES_BUG, edit(), BEFORE], "reported behaviour"),
    "only old tests ran": ([edit(), TESTS], "would fail without the fix"),
    "old tests followed a reproduction": ([FAILING_SCRIPT, edit(), TESTS], "would fail without the fix"),
    "the failing tests did not run again": ([FAILING_TESTS, edit(), OTHER_TESTS], "would fail without the fix"),
    "the new test did not run": ([NEW_TEST, edit(), OTHER_TESTS], "would fail without the fix"),
    "the new test came too late": ([edit(), TESTS, NEW_TEST], "would fail without the fix"),
}


@pytest.mark.parametrize(("steps", "reason"), DOUBTS.values(), ids=DOUBTS)
def test_a_doubtful_run_is_not_cleared(steps, reason):
    verdict = rate("verification", *steps)
    assert verdict.status == "undetermined"
    assert reason in verdict.reason


@pytest.mark.parametrize(
    ("steps", "level"),
    [
        ([*FIXED, shell("python other.py", NO_MODULE, 1), SCRIPT], "targeted"),
        ([*FIXED, FAILING_TESTS, TESTS], "thorough"),
        ([FAILING_SCRIPT, edit("0"), FAILING_TESTS, edit(), SCRIPT, TESTS], "thorough"),
    ],
)
def test_a_failure_that_was_answered_or_lay_in_the_set_up_is_no_doubt(steps, level):
    assert rate("verification", *steps).level == level


def test_new_output_counts_only_if_the_agent_was_not_cut_off():
    cut_off = Outcome(ended_by="limit")
    assert rate("verification", BEFORE, SEES_BUG, edit(), AFTER, outcome=cut_off).status == "undetermined"
    assert rate("verification", *FIXED, outcome=cut_off).level == "targeted"


@pytest.mark.parametrize("row", WARNING_LINES, ids=lambda row: row.tool)
def test_a_warning_is_a_result_only_if_the_issue_names_it(row):
    assert not results_differ(f"{row.example}\n10", "10", "Shipping is left out.")
    assert results_differ(f"{row.example}\n10", "10", f"It prints {row.example}")


@pytest.mark.parametrize(
    ("command", "path", "expected"),
    [
        ("pytest -q", "tests/test_cart.py", True),
        ("pytest tests/test_tax.py", "tests/test_cart.py", False),
        ("mvn test -Dtest=CartTest", "src/test/java/CartTest.java", True),
        ("mvn test -Dtest=TaxTest", "src/test/java/CartTest.java", False),
        ("pytest reproduce.py", "reproduce.py", True),
        ("pytest -q", "reproduce.py", False),
    ],
)
def test_which_files_a_command_takes_in(command, path, expected):
    assert takes_in(command, path) is expected
