import pytest

from judge.process.output.text import normalise_output
from tests.builders import shell
from tests.process.helpers import FAILED, FIX, PASSED, action, facts

FAILURES = [
    "=== 1 failed, 7 passed in 0.31s ===",
    "\x1b[31m2 errors in 0.31s\x1b[0m",
    "FAILED (failures=1)",
    "=== tests finished: 4 passed, 1 exceptions, in 0.2 seconds ===",
    "[ERROR] Tests run: 9, Failures: 0, Errors: 2, Skipped: 0",
    "[INFO] BUILD FAILURE",
    "3 tests completed, 1 failed",
    "Tests:       1 failed, 3 passed, 4 total",
    "2 failing",
    "--- FAIL: TestTotal (0.00s)",
    "test result: FAILED. 3 passed; 1 failed; 0 ignored",
    "error[E0308]: mismatched types",
    "cart.c:4:9: error: expected ';'",
    "50% tests passed, 1 tests failed out of 2",
    "Failed!  - Failed: 1, Passed: 3",
    "4 examples, 1 failure",
    "4 runs, 9 assertions, 0 failures, 1 errors, 0 skips",
    "FAILURES!",
    "tests/test_cart.py ..F.     [ 80%]",
    "E       assert 1 == 2",
    "test cases: 3 | 2 passed | 1 failed",
    "Summary [ 0.1s] 4 tests run: 3 passed, 1 failed",
    "Tests: 4, Assertions: 9, Failures: 1.",
    "Test Run Failed.",
    "collect2: error: ld returned 1 exit status",
    "Aborted (core dumped)",
    "Found 2 errors in 1 file.",
    "rake aborted!",
]
PASSES = [
    "=== 7 passed, 1 xfailed in 0.31s ===",
    "OK (skipped=2)",
    "=== tests finished: 4 passed, 1 expected to fail, in 0.2 seconds ===",
    "[INFO] Tests run: 9, Failures: 0, Errors: 0, Skipped: 0",
    "BUILD SUCCESSFUL in 3s",
    "Tests:       4 passed, 4 total",
    "4 passing (12ms)",
    "ok  \texample.test/shop\t0.01s",
    "test result: ok. 4 passed; 0 failed; 0 ignored",
    "100% tests passed, 0 tests failed out of 2",
    "Passed!  - Failed: 0, Passed: 4",
    "4 examples, 0 failures",
    "OK (4 tests, 9 assertions)",
    "....     [100%]",
    "Summary [ 0.1s] 4 tests run: 4 passed, 0 skipped",
    "Test summary: total: 4, failed: 0, succeeded: 4",
    "[100%] Built target cart",
]


@pytest.mark.parametrize(("line", "passed"), [(line, False) for line in FAILURES] + [(line, True) for line in PASSES])
def test_the_output_tells_the_result_behind_a_pipe(line, passed):
    check = action("make test 2>&1 | tail -3", f"starting\n{line}\n", 0).check
    assert (check.passed, check.quote) == (passed, line)


@pytest.mark.parametrize(
    ("command", "exit_code", "passed"),
    [
        ("python repro.py", 0, True),
        ("python repro.py", 1, False),
        ("python repro.py", None, None),
        ("python repro.py | tail", 0, None),
        ("python repro.py; echo done", 0, None),
        ("python repro.py || true", 0, None),
        ("python repro.py && echo done", 0, True),
        ("python repro.py && grep a b", 1, None),
    ],
)
def test_an_exit_code_counts_only_when_it_is_the_checks_own(command, exit_code, passed):
    assert action(command, "total is 3", exit_code).check.passed is passed


@pytest.mark.parametrize("exit_code", [0, None])
@pytest.mark.parametrize(
    ("output", "passed"),
    [
        ("total is 3", True),
        ("Caught expected KeyError: 'a'", True),
        ("Error processing line 1 of a.pth:\n  Traceback (most recent call last):\nRemainder of file ignored\n3", True),
        ("3\nException ignored in: <function f>\nTraceback (most recent call last):\n  File\nKeyError: 'a'", True),
        ("Error: no price", None),
        ("Failed to add up: expected 3", None),
        ("KeyError: 'a'", None),
        ("Error: cart is empty", False),
    ],
)
def test_a_script_gets_one_result_whether_or_not_exit_codes_are_logged(output, passed, exit_code):
    ran = shell("python -c 'import shop; shop.pay()'", output, exit_code)
    assert facts(shell(FIX), ran, issue="I get ValueError: cart is empty").passed_after_last_edit is passed


@pytest.mark.parametrize(
    ("code", "rest", "output"), [("exit(pay())", "", "3"), ("pay()", "| head", "3"), ("pay()", "", "3\n[truncated]")]
)
def test_silence_proves_nothing_where_a_failure_could_hide(code, rest, output):
    assert action(f"python -c '{code}' {rest}", output, None).check.passed is None


@pytest.mark.parametrize("noise", ["FAILED to connect, retrying", "cart_test.go:3: error: no price"])
def test_what_passing_tests_log_is_no_failure(noise):
    assert action("make test | tail", f"{noise}\n{PASSED}").check.passed is True


@pytest.mark.parametrize(("after", "passed"), [(PASSED, True), (FAILED, False)])
def test_of_a_run_without_the_fix_and_one_with_it_the_second_counts(after, passed):
    both = shell("git stash; pytest | tail; git stash pop; pytest | tail", f"{FAILED}\n{after}")
    assert facts(shell(FIX), both).passed_after_last_edit is passed


def test_a_traceback_fails_a_script_with_no_exit_code():
    check = action("python repro.py", "Traceback (most recent call last):\n  ...\nKeyError: 'a'", None).check
    assert (check.passed, check.quote) == (False, "KeyError: 'a'")


@pytest.mark.parametrize(
    "output",
    [
        "bash: line 1: pytest: command not found",
        "/usr/bin/python3: No module named pytest",
        "ERROR: file or directory not found: tests/a.py",
        "Ran 0 tests in 0.000s\n\nOK",
        "=== no tests ran in 0.01s ===",
    ],
)
def test_a_check_that_never_started_verifies_nothing(output):
    tried = action("python -m pytest tests/a.py | tail", output)
    assert (tried.phase, tried.check, tried.failed) == ("verify", None, True)


def test_normalising_drops_timings_and_addresses_but_not_results():
    assert normalise_output("<Cart at 0x7f3a11> 1 failed in 0.12s") == normalise_output(
        "<Cart at 0x55d0c2> 1 failed in 3.4s"
    )
    assert normalise_output("1 failed in 0.12s") != normalise_output("2 failed in 0.12s")
