"""The lines by which test runners, compilers and scripts say how they did."""

import re
from enum import Enum, auto
from functools import cache, lru_cache

from judge.process.output.text import Pattern


class LineMeaning(Enum):
    """What one line of output says about the check that printed it."""

    NOT_STARTED = auto()
    NO_TESTS = auto()
    TESTS_FAILED = auto()
    BUILD_FAILED = auto()
    TESTS_PASSED = auto()
    BUILD_PASSED = auto()
    CRASH = auto()
    EXCEPTION = auto()
    SAYS_FAILED = auto()
    CROSS = auto()
    SAYS_PASSED = auto()
    CAUGHT = auto()


FAILURES = (
    LineMeaning.TESTS_FAILED,
    LineMeaning.BUILD_FAILED,
    LineMeaning.EXCEPTION,
    LineMeaning.SAYS_FAILED,
    LineMeaning.CROSS,
    LineMeaning.CAUGHT,
)
# Each is matched at the start of a line, and the first that fits gives the line its meaning, so the order matters.
# A look ahead for a plain word, as in `(?=.*FAIL)`, spares most lines the slow scan that follows it.
RESULT_LINES: dict[LineMeaning, tuple[Pattern, ...]] = {
    LineMeaning.NOT_STARTED: (
        Pattern("shell", r"(?:\S*sh|timeout|env|sudo): .*(?:command not found|: not found|No such file or directory|Permission denied)", "bash: mvn: command not found"),
        Pattern("shell", r"\S*sh: .*(?:syntax error|unexpected EOF)", "bash: -c: line 1: syntax error near `)'"),
        Pattern("zsh", r"zsh:\d+: (?:command not found|no such file)", "zsh:1: no such file: ./run"),
        Pattern("powershell", r"\S++ ?: The term '[^']++' is not recognized", "mvn : The term 'mvn' is not recognized as the name of a cmdlet"),
        Pattern("cmd", r"'[^']++' is not recognized as an internal", "'mvn' is not recognized as an internal or external command,"),
        Pattern("windows", r"Python was not found; run without", "Python was not found; run without arguments to install"),
        Pattern("python", r"(?:[A-Z]:.*|\S*)python[\d.]*(?:\.exe)?: (?:No module named|can't open file|Error while finding module)", "python3: No module named nose"),
        Pattern("python", r"ModuleNotFoundError: No module named '(?:pytest|nose|tox)'", "ModuleNotFoundError: No module named 'tox'"),
        Pattern("pytest", r"ERROR: (?:file or directory not found|file not found|not found|usage):", "ERROR: file not found: test_cart.py"),
        Pattern("argparse", r"\S+: error: unrecognized arguments", "shop: error: unrecognized arguments: -z"),
        Pattern("java", r"Error: (?:Could not find or load main class|Unable to access jarfile)", "Error: Unable to access jarfile shop.jar"),
        Pattern("javac", r"(?:error|javac): file not found", "error: file not found: Cart.java"),
        Pattern("gradle", r"(?:Error|ERROR): JAVA_HOME is", "ERROR: JAVA_HOME is not set"),
        Pattern("maven", r"The JAVA_HOME environment variable is not", "The JAVA_HOME environment variable is not set"),
        Pattern("gradle", r"Task '\S+' not found in", "Task 'tset' not found in root project"),
        Pattern("maven", r"\[ERROR\] .*(?:there is no POM in this directory|Could not find the selected project)", "[ERROR] Could not find the selected project"),
        Pattern("npm", r"npm (?:ERR!|error) [Mm]issing script", "npm error Missing script: test"),
        Pattern("make", r"make: \*\*\* No (?:rule to make|targets)", "make: *** No rule to make target 'test'"),
        Pattern("php", r"Could not open input file", "Could not open input file: run.php"),
        Pattern("cargo", r"error: (?:no such (?:sub)?command|could not find `Cargo.toml`)", "error: no such command: `tset`"),
        Pattern("go", r"go: (?:cannot find main module|go.mod file not)", "go: cannot find main module"),
    ),
    LineMeaning.NO_TESTS: (
        Pattern("unittest", r"Ran 0 tests", "Ran 0 tests in 0.000s"),
        Pattern("pytest", r"=* ?no tests ran\b", "no tests ran in 0.01s"),
        Pattern("pytest", r"=* ?\d+ deselected(?:, \d+ warnings?)? in ", "4 deselected in 0.02s"),
        Pattern("sympy", r"=* ?tests finished: 0 passed, in", "tests finished: 0 passed, in 0.00 seconds"),
        Pattern("jest, phpunit", r"No tests (?:found|executed)", "No tests found"),
        Pattern("maven, gradle", r"(?:\[ERROR\]|>) .*No tests (?:were executed|matching pattern|found for given)", "> No tests found for given includes"),
        Pattern("go test", r"ok\s.*\[no tests to run\]", "ok  shop 0.01s [no tests to run]"),
        Pattern("cargo", r"test result: ok\. 0 passed", "test result: ok. 0 passed; 0 failed"),
        Pattern("rspec", r"0 examples, 0 failures$", "0 examples, 0 failures"),
        Pattern("mocha", r"0 passing", "0 passing (1ms)"),
    ),
    LineMeaning.TESTS_FAILED: (
        Pattern("unittest, pytest", r"FAILED(?:$| +[(\[]| \S+(?:::|\.py))", "FAILED (failures=1)"),
        Pattern("unittest", r"(?:FAIL|ERROR): \w+ \(", "FAIL: test_total (tests.CartTest)"),
        Pattern("go test", r"--- FAIL\b", "--- FAIL: TestTotal (0.00s)"),
        Pattern("go test, jest", r"FAIL(?:$|\s+[\w.-]+[/\s])", "FAIL src/cart.test.js"),
        Pattern("sympy", r"DO \*NOT\* COMMIT", "DO *NOT* COMMIT!"),
        Pattern("phpunit", r"FAILURES!", "FAILURES!"),
        Pattern("phpunit", r"ERRORS!", "ERRORS!"),
        Pattern("dotnet", r"Failed! ", "Failed! - Failed: 1, Passed: 2"),
        Pattern("tap", r"not ok \d", "not ok 2 total"),
        Pattern("cargo", r"test result: FAILED", "test result: FAILED. 1 passed; 1 failed"),
        Pattern("googletest", r"\[ +FAILED +\]", "[  FAILED  ] Cart.Total"),
        Pattern("pytest", r"ERROR \S+\.py(?:$|::| - )", "ERROR tests/test_cart.py"),
        Pattern("pytest", r"=+ (?:FAILURES|ERRORS) =", "=== FAILURES ==="),
        Pattern("pytest", r"(?:\S+\.py )?[.sxX]*+[FE][.sxXFE]*+ +\[ *\d+%\]", "..F.  [100%]"),
        Pattern("tox", r"evaluation failed :\(", "evaluation failed :( (2.1 seconds)"),
        Pattern("catch2, nextest", r"(?:test cases:|Summary \[).* [1-9]\d*+ failed", "test cases: 3 | 1 failed"),
        Pattern("doctest", r"\[doctest\] Status: FAIL", "[doctest] Status: FAILURE!"),
        Pattern("karma", r"Executed \d+ of \d+ \([1-9]\d*+ FAILED", "Executed 3 of 3 (1 FAILED)"),
        Pattern("dotnet", r"Test Run Failed", "Test Run Failed."),
        Pattern("dotnet", r"Test summary: .*failed: [1-9]", "Test summary: total: 3, failed: 1"),
        Pattern("phpunit", r"Tests: \d+, .*(?:Failures|Errors): [1-9]", "Tests: 3, Assertions: 4, Errors: 1."),
        Pattern("bun", r"[1-9]\d*+ fail$", "2 fail"),
        Pattern("many", r"(?:=+ |Tests?(?: Suites| Files)?:? +|\d+ (?:passed|tests? completed), |\d+% tests passed, )?[1-9]\d*+ (?:tests )?fail(?:ed|ing)\b", "1 failed, 2 passed in 0.1s"),
        Pattern("pytest", r"=* ?(?:\d+ \w+, )*[1-9]\d*+ errors?\b.* in \d", "2 passed, 1 error in 0.1s"),
        Pattern("sympy", r"=* ?tests finished: .*\b[1-9]\d*+ (?:failed|exceptions)", "tests finished: 2 passed, 1 exceptions"),
        Pattern("junit", r"(?:\[\w+\] )?Tests run: \d+, +Failures: (?:[1-9]|\d+, Errors: [1-9])", "Tests run: 3, Failures: 1"),
        Pattern("node --test", r"[#ℹ] fail [1-9]", "# fail 1"),
        Pattern("pytest", r"(?>\S+?::)\S++ (?:FAILED|ERROR)", "test_cart.py::test_total FAILED"),
        Pattern("rspec, minitest", r"\d+ (?:examples?|runs|tests|specs?),.* [1-9]\d*+ (?:failures?|errors?)", "3 examples, 1 failure"),
    ),
    LineMeaning.BUILD_FAILED: (
        Pattern("maven", r"(?:\[\w+\] )?(?:BUILD FAIL(?:URE|ED)|COMPILATION ERROR|Failed to execute goal)", "[INFO] BUILD FAILURE"),
        Pattern("dotnet", r"Build FAILED", "Build FAILED."),
        Pattern("gradle", r"FAILURE: Build", "FAILURE: Build failed with an exception."),
        Pattern("gcc, javac", r"(?:[A-Za-z]:)?[^\s:]++(?<!_test\.go):\d+(?::\d+)?: (?:fatal )?error\b", "cart.c:3:5: error: expected ';'"),
        Pattern("cargo", r"error: (?:could not compile|aborting)", "error: could not compile `shop`"),
        Pattern("rustc", r"error\[E\d+\]", "error[E0308]: mismatched types"),
        Pattern("tsc, csc", r"\S+ (?:- )?error (?:TS|CS)\d+:", "cart.ts(3,5): error TS2322: bad type"),
        Pattern("make", r"make(?:\[\d+\])?: \*\*\*", "make: *** [all] Error 1"),
        Pattern("npm", r"npm (?:ERR!|error) ", "npm error code 1"),
        Pattern("kotlinc", r"e: \S+\.kt", "e: src/Cart.kt:3:5 Type mismatch"),
        Pattern("go", r"\S+\.go:\d+:\d+: ", "./cart.go:3:5: undefined: total"),
        Pattern("ninja", r"ninja: build stopped", "ninja: build stopped: subcommand failed."),
        Pattern("linker", r"\S+: error: (?:ld returned|linker command)", "collect2: error: ld returned 1 exit status"),
        Pattern("maven", r"\[ERROR\] \S+\.(?:java|kt):", "[ERROR] src/Cart.java:[3,5] ';' expected"),
        Pattern("rake", r"rake aborted", "rake aborted!"),
        Pattern("mypy, tsc", r"Found [1-9]\d*+ errors?(?:\.| in )", "Found 2 errors in 1 file"),
        Pattern("eslint", r"✖ \d+ problems? \([1-9]", "✖ 2 problems (2 errors, 0 warnings)"),
        Pattern("yarn", r"error Command failed", "error Command failed with exit code 1."),
        Pattern("sphinx", r"Warning, treated as error", "Warning, treated as error:"),
    ),
    LineMeaning.TESTS_PASSED: (
        Pattern("junit, phpunit", r"OK \(\d+ tests?", "OK (3 tests)"),
        Pattern("many", r"=* ?(?:tests finished: )?[1-9]\d*+ pass(?:ed|ing)\b", "3 passed in 0.1s"),
        Pattern("cargo", r"test result: ok", "test result: ok. 3 passed; 0 failed"),
        Pattern("jest, vitest", r"Tests?:? ++.*\b[1-9]\d*+ passed", "Tests: 3 passed, 3 total"),
        Pattern("go test", r"ok\s+\S+\s+(?:[\d.]+s|\(cached\))", "ok  shop 0.01s"),
        Pattern("dotnet", r"Passed! ", "Passed! - Failed: 0, Passed: 3"),
        Pattern("node --test", r"[#ℹ] fail 0", "# fail 0"),
        Pattern("googletest", r"\[ +PASSED +\]", "[  PASSED  ] 3 tests."),
        Pattern("junit", r"(?:\[\w+\] )?Tests run: [1-9]\d*+, +Failures: 0", "Tests run: 3, Failures: 0, Errors: 0"),
        Pattern("rspec, minitest", r"[1-9]\d*+ (?:examples?|runs|tests|specs?),.* 0 failures", "3 examples, 0 failures"),
        Pattern("ctest", r"100% tests passed", "100% tests passed, 0 tests failed out of 3"),
        Pattern("unittest", r"OK(?: \(.*\))?$", "OK (skipped=1)"),
        Pattern("phpunit", r"OK, but ", "OK, but some tests were skipped!"),
        Pattern("pytest", r"(?:\S+\.py )?[sxX]*+\.[.sxX]*+ +\[100%\]", "..s.  [100%]"),
        Pattern("tox", r"congratulations :\)", "congratulations :) (2.1 seconds)"),
        Pattern("nextest", r"Summary \[.* [1-9]\d*+ passed", "Summary [0.1s] 3 tests run: 3 passed"),
        Pattern("doctest", r"\[doctest\] Status: SUCCESS", "[doctest] Status: SUCCESS!"),
        Pattern("karma", r"Executed [1-9]\d*+ of \d+ .*SUCCESS", "Executed 3 of 3 SUCCESS"),
        Pattern("bun", r"0 fail$", "0 fail"),
        Pattern("dotnet", r"Test Run Successful", "Test Run Successful."),
        Pattern("dotnet", r"Test summary: total: [1-9]\d*+, failed: 0", "Test summary: total: 3, failed: 0"),
        Pattern("catch2", r"All tests passed \(\d+ assertion", "All tests passed (4 assertions in 3 cases)"),
    ),
    LineMeaning.BUILD_PASSED: (
        Pattern("maven, gradle", r"(?:\[INFO\] )?BUILD SUCCESS", "BUILD SUCCESSFUL in 2s"),
        Pattern("dotnet, sphinx", r"[Bb]uild succeeded", "Build succeeded."),
        Pattern("cargo", r"Finished .*target", "Finished `dev` profile target(s) in 0.2s"),
        Pattern("mypy", r"Success: no issues", "Success: no issues found in 3 source files"),
        Pattern("cmake", r"\[100%\] Built target", "[100%] Built target shop"),
        Pattern("php -l", r"No syntax errors detected", "No syntax errors detected in cart.php"),
        Pattern("ruby -c", r"Syntax OK$", "Syntax OK"),
        Pattern("ruff", r"All checks passed!$", "All checks passed!"),
        Pattern("pylint", r"Your code has been rated at 10", "Your code has been rated at 10.00/10"),
    ),
    LineMeaning.CRASH: (
        Pattern("python", r"Traceback \(most recent", "Traceback (most recent call last):"),
        Pattern("java", r"Exception in thread", "Exception in thread main"),
        Pattern("go", r"panic: ", "panic: index out of range"),
        Pattern("rust", r"thread '.*panicked", "thread 'main' panicked at src/main.rs:3:5"),
        Pattern("dotnet", r"Unhandled exception\.", "Unhandled exception. System.Exception"),
        Pattern("shell", r"(?:\S*sh: .*)?(?:Segmentation fault|Aborted|Killed)(?:$| +\(core|  )", "Segmentation fault"),
        Pattern("go run", r"exit status [1-9]", "exit status 2"),
        Pattern("c", r"\S+: .*Assertion .* failed\.$", "shop: cart.c:3: main: Assertion `n' failed."),
        Pattern("php", r"(?:PHP )?(?:Fatal|Parse) error:", "PHP Fatal error: out of memory"),
        Pattern("node", r"Node\.js v\d", "Node.js v20.1.0"),
        Pattern("python", r"(?:Syntax|Indentation|Tab)Error: ", "SyntaxError: invalid syntax"),
        Pattern("ruby", r"\S+\.rb:\d+:in .*Error\)$", "cart.rb:3:in `total': bad (ArgumentError)"),
    ),
    LineMeaning.EXCEPTION: (
        Pattern("many", r"(?>(?:\w++\.)*)\w+(?:Error|Exception)(?::|$)", "ValueError: bad price"),
        Pattern("python, java", r"(?:[a-z_]++\.){2,}[A-Z][\w.]+: ", "shop.errors.NoStock: sold out"),
    ),
    LineMeaning.SAYS_FAILED: (
        Pattern("a script", r"\W{0,3}FAIL(?:ED|URE)?\b(?!: 0)", "FAILED: the total is 3"),
        Pattern("pytest", r"E +(?:assert |[\w.]+(?:Error|Exception)\b)", "E   assert 3 == 4"),
        Pattern("a script", r"(?=.*failed|.*FAIL).*(?:\b(?:[Tt]ests?(?: \d+)?|TESTS?) (?:failed|FAILED)\b(?!: 0)|[:.-] ?FAIL(?:ED)?$)", "The test failed"),
        Pattern("a script", r"(?i:\W{0,3}(?:issue|bug) (?:reproduced|confirmed|still))", "Bug reproduced"),
    ),
    LineMeaning.CROSS: (Pattern("a script", r"[✗❌✘]", "✗ wrong total"),),
    LineMeaning.SAYS_PASSED: (
        Pattern("a script", r"[✓✅✔]", "✓ right total"),
        Pattern("a script", r"\[?(?:PASS(?:ED)?|SUCCESS|Success)\b", "PASS"),
        Pattern("a script", r"(?=.*passed|.*PASSED).*\b(?:[Tt]ests?|TESTS?) (?:passed|PASSED)\b", "All tests passed"),
    ),
    LineMeaning.CAUGHT: (
        Pattern(
            "a script",
            r"(?=.*rror|.*ERROR|.*ailed|.*xception|Caught )(?![^:]*\b(?i:expected|correct|should))"
            r"(?:.*(?:\b[Ff]ailed|Error|ERROR|[Ee]xception|error occurred|with error):"
            r"|Error (?!code|class|param|message|type)|Caught |\W{0,3}Failed (?:to|with) )",
            "Caught ValueError",
        ),
    ),
}  # fmt: skip


# An agent runs the same checks again and again, so most lines have been seen before.
@lru_cache(maxsize=1024)
def meaning_of(line: str) -> LineMeaning | None:
    """Return what the line says about a check, or None if it says nothing."""
    found = _all_patterns().match(line)
    return LineMeaning[found.lastgroup] if found and found.lastgroup else None


@cache
def _all_patterns() -> re.Pattern[str]:
    groups = (f"(?P<{meaning.name}>{'|'.join(row.regex for row in rows)})" for meaning, rows in RESULT_LINES.items())
    return re.compile("|".join(groups))
