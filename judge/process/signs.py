"""The lines by which test runners, compilers and scripts say how they did."""

import re
from enum import Enum, auto
from functools import cache, lru_cache


class Sign(Enum):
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


_SOME = r"[1-9]\d*+"
# Each is matched at the start of a line, and the first that fits names the line.
# A look ahead for a plain word, as in `(?=.*FAIL)`, spares most lines the slow scan that follows it.
_PATTERNS = {
    Sign.NOT_STARTED: (
        r"(?:\S*sh|timeout|env|sudo): .*(?:command not found|: not found|No such file or directory|Permission denied)",
        r"\S*sh: .*(?:syntax error|unexpected EOF)|zsh:\d+: (?:command not found|no such file)",
        r"\S*python[\d.]*: (?:No module named|can't open file|Error while finding module)",
        r"ModuleNotFoundError: No module named '(?:pytest|nose|tox)'",
        r"ERROR: (?:file or directory not found|file not found|not found|usage):|\S+: error: unrecognized arguments",
        r"Error: (?:Could not find or load main class|Unable to access jarfile)|(?:error|javac): file not found",
        r"(?:Error|ERROR): JAVA_HOME is|The JAVA_HOME environment variable is not|Task '\S+' not found in",
        r"\[ERROR\] .*(?:there is no POM in this directory|Could not find the selected project)",
        r"npm (?:ERR!|error) [Mm]issing script|make: \*\*\* No (?:rule to make|targets)|Could not open input file",
        r"error: (?:no such (?:sub)?command|could not find `Cargo.toml`)",
        r"go: (?:cannot find main module|go.mod file not)",
    ),
    Sign.NO_TESTS: (
        r"Ran 0 tests|=* ?no tests ran\b|=* ?\d+ deselected(?:, \d+ warnings?)? in |=* ?tests finished: 0 passed, in",
        r"No tests (?:found|executed)|(?:\[ERROR\]|>) .*No tests (?:were executed|matching pattern|found for given)",
        r"ok\s.*\[no tests to run\]|test result: ok\. 0 passed|0 examples, 0 failures$|0 passing",
    ),
    Sign.TESTS_FAILED: (
        r"FAILED(?:$| +[(\[]| \S+(?:::|\.py))|(?:FAIL|ERROR): \w+ \(",
        r"--- FAIL\b|FAIL(?:$|\s+[\w.-]+[/\s])|DO \*NOT\* COMMIT",
        r"FAILURES!|ERRORS!|Failed! |not ok \d|test result: FAILED|\[ +FAILED +\]|ERROR \S+\.py(?:$|::| - )",
        r"=+ (?:FAILURES|ERRORS) =|(?:\S+\.py )?[.sxX]*+[FE][.sxXFE]*+ +\[ *\d+%\]|evaluation failed :\(",
        rf"(?:test cases:|Summary \[).* {_SOME} failed|\[doctest\] Status: FAIL|Executed \d+ of \d+ \({_SOME} FAILED",
        rf"Test Run Failed|Test summary: .*failed: [1-9]|Tests: \d+, .*(?:Failures|Errors): [1-9]|{_SOME} fail$",
        rf"(?:=+ |Tests?(?: Suites| Files)?:? +|\d+ (?:passed|tests? completed), |\d+% tests passed, )?"
        rf"{_SOME} (?:tests )?fail(?:ed|ing)\b",
        rf"=* ?(?:\d+ \w+, )*{_SOME} errors?\b.* in \d|=* ?tests finished: .*\b{_SOME} (?:failed|exceptions)",
        r"(?:\[\w+\] )?Tests run: \d+, +Failures: (?:[1-9]|\d+, Errors: [1-9])",
        r"[#ℹ] fail [1-9]|\S+::\S+ (?:FAILED|ERROR)",
        rf"\d+ (?:examples?|runs|tests|specs?),.* {_SOME} (?:failures?|errors?)",
    ),
    Sign.BUILD_FAILED: (
        r"(?:\[\w+\] )?(?:BUILD FAIL(?:URE|ED)|COMPILATION ERROR|Failed to execute goal)|Build FAILED|FAILURE: Build",
        r"[^\s:]++(?<!_test\.go):\d+(?::\d+)?: (?:fatal )?error\b|error: (?:could not compile|aborting)|error\[E\d+\]",
        r"\S+ (?:- )?error (?:TS|CS)\d+:|make(?:\[\d+\])?: \*\*\*|npm (?:ERR!|error) |e: \S+\.kt|\S+\.go:\d+:\d+: ",
        r"ninja: build stopped|\S+: error: (?:ld returned|linker command)|\[ERROR\] \S+\.(?:java|kt):|rake aborted",
        rf"Found {_SOME} errors?(?:\.| in )|✖ \d+ problems? \([1-9]|error Command failed|Warning, treated as error",
    ),
    Sign.TESTS_PASSED: (
        rf"OK \(\d+ tests?|=* ?(?:tests finished: )?{_SOME} pass(?:ed|ing)\b|test result: ok",
        rf"Tests?:? +.*\b{_SOME} passed|ok\s+\S+\s+(?:[\d.]+s|\(cached\))|Passed! |[#ℹ] fail 0|\[ +PASSED +\]",
        rf"(?:\[\w+\] )?Tests run: {_SOME}, +Failures: 0|{_SOME} (?:examples?|runs|tests|specs?),.* 0 failures",
        r"100% tests passed|OK(?: \(.*\))?$|OK, but |(?:\S+\.py )?[sxX]*+\.[.sxX]*+ +\[100%\]|congratulations :\)",
        rf"Summary \[.* {_SOME} passed|\[doctest\] Status: SUCCESS|Executed {_SOME} of \d+ .*SUCCESS|0 fail$",
        rf"Test Run Successful|Test summary: total: {_SOME}, failed: 0|All tests passed \(\d+ assertion",
    ),
    Sign.BUILD_PASSED: (
        r"(?:\[INFO\] )?BUILD SUCCESS|[Bb]uild succeeded|Finished .*target|Success: no issues|\[100%\] Built target",
        r"No syntax errors detected|Syntax OK$|All checks passed!$|Your code has been rated at 10",
    ),
    Sign.CRASH: (
        r"Traceback \(most recent|Exception in thread|panic: |thread '.*panicked|Unhandled exception\.",
        r"(?:\S*sh: .*)?(?:Segmentation fault|Aborted|Killed)(?:$| +\(core|  )",
        r"exit status [1-9]|\S+: .*Assertion .* failed\.$",
        r"(?:PHP )?(?:Fatal|Parse) error:|Node\.js v\d|(?:Syntax|Indentation|Tab)Error: |\S+\.rb:\d+:in .*Error\)$",
    ),
    Sign.EXCEPTION: (r"(?:\w++\.)*+\w+(?:Error|Exception)(?::|$)|(?:[a-z_]++\.){2,}[A-Z][\w.]+: ",),
    Sign.SAYS_FAILED: (
        r"\W{0,3}FAIL(?:ED|URE)?\b(?!: 0)|E +(?:assert |[\w.]+(?:Error|Exception)\b)",
        r"(?=.*failed|.*FAIL).*(?:\b(?:[Tt]ests?(?: \d+)?|TESTS?) (?:failed|FAILED)\b(?!: 0)|[:.-] ?FAIL(?:ED)?$)",
        r"(?i:\W{0,3}(?:issue|bug) (?:reproduced|confirmed|still))",
    ),
    Sign.CROSS: (r"[✗❌✘]",),
    Sign.SAYS_PASSED: (
        r"[✓✅✔]|\[?(?:PASS(?:ED)?|SUCCESS|Success)\b",
        r"(?=.*passed|.*PASSED).*\b(?:[Tt]ests?|TESTS?) (?:passed|PASSED)\b",
    ),
    Sign.CAUGHT: (
        r"(?=.*rror|.*ERROR|.*ailed|.*xception|Caught )(?![^:]*\b(?i:expected|correct|should))"
        r"(?:.*(?:\b[Ff]ailed|Error|ERROR|[Ee]xception|error occurred|with error):"
        r"|Error (?!code|class|param|message|type)|Caught |\W{0,3}Failed (?:to|with) )",
    ),
}


# An agent runs the same checks again and again, so most lines have been seen before.
@lru_cache(maxsize=4096)
def sign_of(line: str) -> Sign | None:
    found = _signs().match(line)
    return Sign[found.lastgroup] if found and found.lastgroup else None


@cache
def _signs() -> re.Pattern[str]:
    return re.compile("|".join(f"(?P<{sign.name}>{'|'.join(patterns)})" for sign, patterns in _PATTERNS.items()))
