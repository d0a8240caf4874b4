"""Whether a check started, and whether it passed. Output outranks the exit code, which `| tail` or `; echo` hides."""

import re
from typing import Literal

from judge.process.outputs import find_line, output_lines, plain
from judge.records import Check

CheckKind = Literal["tests", "script", "build"]


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


_NOT_STARTED = _any_of(
    r"^(?:\S*sh|timeout|env|sudo): .*(?:command not found|: not found|No such file or directory|Permission denied)",
    r"^\S*python[\d.]*: (?:No module named|can't open file|Error while finding module)",
    r"^\S*sh: .*(?:syntax error|unexpected EOF)|^zsh:\d+: (?:command not found|no such file)",
    r"^ModuleNotFoundError: No module named '(?:pytest|nose|tox)'",
    r"^ERROR: (?:file or directory not found|file not found|not found|usage):|^\S+: error: unrecognized arguments",
    r"^Error: Could not find or load main class|^(?:error|javac): file not found|^Error: Unable to access jarfile",
    r"^npm (?:ERR!|error) [Mm]issing script|^make: \*\*\* No (?:rule to make|targets)|^error: no such (?:sub)?command",
    r"there is no POM in this directory|Could not find the selected project|^Task '\S+' not found in",
    r"JAVA_HOME is (?:not set|set to an invalid)|^error: could not find `Cargo.toml`|^Could not open input file",
)
_NO_TESTS = _any_of(
    r"^Ran 0 tests|\bno tests ran\b|^No tests found|No tests (?:were executed|matching pattern|found for given|executed)",
    r"^=* ?\d+ deselected(?:, \d+ warnings?)? in |tests finished: 0 passed, in|\[no tests to run\]",
)
_TESTS_FAILED = _any_of(
    r"^FAILED\b|^(?:FAIL|ERROR): \w+ \(|^(?:--- )?FAIL\b|^DO \*NOT\* COMMIT|^FAILURES!|^ERRORS!|^Failed!|^not ok \d",
    r"^(?:=+ |Tests?(?: Suites| Files)?:? +|test result: .*|tests finished: .*|\d+ (?:passed|tests?\b).*)?\b[1-9]\d* (?:failed|failing)\b",
    r"^=* ?(?:\d+ \w+, )*[1-9]\d* errors?\b.* in \d|tests finished: .*[1-9]\d* exceptions|^ERROR \S+\.py",
    r"Tests run: \d+, +Failures: (?:[1-9]|\d+, Errors: [1-9])|^\d+ (?:examples?|runs|tests|specs?),.* [1-9]\d* (?:failures?|errors?)",
    r"^test result: FAILED|^[#ℹ] fail [1-9]|^\[ +FAILED +\]|tests passed, [1-9]\d* tests failed|^\S+::\S+ (?:FAILED|ERROR)",
)
_BUILD_FAILED = _any_of(
    r"\bBUILD FAIL(?:URE|ED)|COMPILATION ERROR|^Build FAILED|^\[ERROR\] Failed to execute goal|^FAILURE: Build failed",
    r"^\S+:\d+(?::\d+)?: (?:fatal )?error\b|^error(?:\[E\d+\])?: (?:could not compile|aborting)|^error\[E\d+\]",
    r"\berror (?:TS|CS)\d+:|^make(?:\[\d+\])?: \*\*\*|^npm (?:ERR!|error) |^e: \S+\.kt|^\S+\.go:\d+:\d+: ",
)
_TESTS_PASSED = _any_of(
    r"^OK(?: \(.*\))?$|^=* ?[1-9]\d* passed\b|tests finished: [1-9]\d* passed|^test result: ok\. [1-9]",
    r"^Tests?:? +.*\b[1-9]\d* passed|^[1-9]\d* passing\b|^ok\s+\S+\s+(?:[\d.]+s|\(cached\))|^PASS\b|^Passed!|^[#ℹ] fail 0",
    r"Tests run: [1-9]\d*, +Failures: 0|^[1-9]\d* (?:examples?|runs|tests|specs?),.* 0 failures|^\[ +PASSED +\]|^100% tests passed",
)
_BUILD_PASSED = _any_of(
    r"\bBUILD SUCCESS|^Build succeeded|^Finished .*(?:target|profile)|^build succeeded|^Success: no issues"
)
_CRASH = _any_of(
    r"^Traceback \(most recent|^Exception in thread|^panic: |^thread '.*' panicked|^Segmentation fault|^(?:PHP )?(?:Fatal|Parse) error:|^Node\.js v\d",
    r"^(?:Syntax|Indentation|Tab)Error: ",
)
_EXCEPTION = _any_of(r"^(?:E +)?(?:[\w.]+\.)?\w*(?:Error|Exception)\b(?::|$)|^Exception in thread")
_BROKEN_SETUP = _any_of(
    r"\b(?:ModuleNotFoundError|ImportError|SyntaxError|IndentationError|NameError|ImproperlyConfigured|AppRegistryNotReady)\b",
    r"no such table|explicit app_label|Cannot find module|cannot load such file|NoClassDefFoundError|COMPILATION ERROR",
    r"\.java:\d+: error|Compilation failed|could not compile|Could not resolve|Non-resolvable|FAILURE: Build failed with an exception",
)
_SAYS_FAILED = _any_of(
    r"^(?:[✗❌✘×]|\[?FAIL(?:ED|URE)?\b)|\b(?:[Tt]ests?(?: \d+)?|TESTS?) (?:failed|FAILED)\b(?!: 0)|(?:: |- |\.\.\. ?)(?:FAIL|FAILED)$",
    r"^(?:Issue|Bug|ISSUE|BUG) (?:reproduced|confirmed|REPRODUCED|CONFIRMED|still)",
)
_SAYS_PASSED = _any_of(r"^(?:[✓✅✔]|\[?(?:PASS(?:ED)?|SUCCESS|Success)\b)|\b(?:[Tt]ests?|TESTS?) (?:passed|PASSED)\b")


def read_check(kind: CheckKind, output: str | None, exit_code: int | None) -> Check | None:
    """None when it could not start. `exit_code` is the check's own, or None."""
    output = output or ""
    for pattern in (_TESTS_FAILED, _BUILD_FAILED):
        if line := find_line(pattern, output, last=True):
            return (
                None
                if find_line(_NOT_STARTED, output) and pattern is _BUILD_FAILED
                else Check(kind=kind, passed=False, quote=line)
            )
    line = find_line(_TESTS_PASSED, output, last=True)
    if line and not (line == "OK" and find_line(_NO_TESTS, output)):
        return Check(kind=kind, passed=not exit_code, quote=line)
    if find_line(_NOT_STARTED, output) or find_line(_NO_TESTS, output) or exit_code in (126, 127):
        return None
    crash = find_line(_CRASH, output, last=True)
    if crash or exit_code:
        return Check(kind=kind, passed=False, quote=find_line(_EXCEPTION, output, last=True) or crash)
    if line := find_line(_SAYS_FAILED, output, last=True):
        return Check(kind=kind, passed=False, quote=line)
    line = find_line(_BUILD_PASSED, output, last=True) or find_line(_SAYS_PASSED, output, last=True)
    return Check(kind=kind, passed=True if line or exit_code == 0 else None, quote=line)


def failure_lines(output: str) -> list[str]:
    """The lines that say what failed and how."""
    patterns = (_TESTS_FAILED, _BUILD_FAILED, _EXCEPTION, _SAYS_FAILED)
    return [line for line in map(plain, output_lines(output)) if any(pattern.search(line) for pattern in patterns)]


def is_broken_setup(output: str, issue: str) -> bool:
    """The check failed before it reached the code under test, in a way that the issue does not describe."""
    line = find_line(_BROKEN_SETUP, output, last=True)
    match = _BROKEN_SETUP.search(plain(line)) if line else None
    return match is not None and match[0] not in issue
