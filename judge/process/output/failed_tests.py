"""The names of the tests that a test runner reports as failed."""

import re

from judge.process.output.text import Pattern, any_of, output_lines, plain

# Each is matched at the start of a line, and its group is the test's name.
FAILED_TEST_LINES = (
    Pattern("pytest", r"(?:FAILED|ERROR) (\S+::[^\s\[]+)", "FAILED tests/test_cart.py::test_total - assert 1 == 2"),
    Pattern("pytest -v", r"([^\s:]++::[^\s\[]++)\S*+ (?:FAILED|ERROR)\b", "tests/test_cart.py::test_total FAILED [ 50%]"),
    Pattern("unittest", r"(?:FAIL|ERROR): (\w++ \((?!unittest\.loader)[\w.]++\))", "FAIL: test_total (cart.tests.CartTests)"),
    Pattern("sympy", r"_*+ ?(\S+\.py:test_\w++)(?: _*+)?$", "____ shop/tests/test_cart.py:test_total ____"),
    Pattern("go test", r"--- FAIL: (\S++)", "--- FAIL: Test_total (0.00s)"),
    Pattern("cargo", r"test (\S++) \.\.\. FAILED", "test cart::test_total ... FAILED"),
    Pattern("maven", r"(?:\[ERROR\] )?([\w.$()]++) ++(?:-- )?Time elapsed.*<<< (?:FAILURE|ERROR)", "[ERROR] shop.CartTest.test_total  Time elapsed: 0.1 s  <<< FAILURE!"),
    Pattern("gradle", r"([\w.]++ > .+) FAILED$", "CartTest > test_total() FAILED"),
    Pattern("jest", r"● (.+ › .+)", "● Cart › test_total"),
    Pattern("vitest", r"FAIL ++(\S++ > .+)", "FAIL  cart.test.ts > test_total"),
    Pattern("rspec", r"rspec \S++ # (.+)", "rspec ./spec/cart_spec.rb:4 # Cart test_total"),
    Pattern("minitest", r"([\w:]++#test_\w++)(?: \[|:$)", "CartTest#test_total [test/cart_test.rb:4]:"),
    Pattern("phpunit", r"\d++\) ([\w\\]++::\w++)", "1) Shop\\CartTest::test_total"),
    Pattern("dotnet", r"Failed ([\w.]++) \[", "Failed Shop.CartTests.test_total [3 ms]"),
    Pattern("googletest", r"\[  FAILED  \] (\w++\.\w++)", "[  FAILED  ] Cart.test_total (0 ms)"),
)  # fmt: skip
_FAILED_TEST = any_of(FAILED_TEST_LINES)
_NOT_THE_NAME = re.compile(r" \([\w.]++\)$|\([\w.]*+\)$")


def failed_tests(output: str) -> dict[str, str]:
    """Return the line that reports each failed test, by the test's full name."""
    matches = ((_FAILED_TEST.match(plain(line)), line) for line in output_lines(output))
    return {match[match.lastindex or 0]: line for match, line in matches if match}


def short_test_name(name: str) -> str:
    """Return a test's name without its file, class or suite, as its source code would give it."""
    return re.split(r" [›>] |[:.#]", _NOT_THE_NAME.sub("", name))[-1]
