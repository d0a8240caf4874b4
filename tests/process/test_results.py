import pytest

from judge.process import normalise_output
from tests.process.helpers import action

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
