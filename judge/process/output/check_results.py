"""Whether a check started, and whether it passed. Output outranks the exit code, which `| tail` or `; echo` hides."""

import re
from typing import Literal, NamedTuple

from judge.process.output.result_lines import FAILURES, LineMeaning, meaning_of
from judge.process.output.text import output_lines, plain
from judge.records import Check

CheckKind = Literal["tests", "script", "build"]

_SUMMARY_LINES = 10
_SHELL_COULD_NOT_RUN = (126, 127)
# A test runner that cannot load the settings that it was given dies before it loads any test.
_NO_SETTINGS = re.compile(r"settings are not configured|_find_and_load_unlocked\s+ModuleNotFoundError")
# Python prints these tracebacks as it starts or ends, and goes on.
_IGNORED_ERROR = re.compile(
    r"^Error processing line \d+ of .*\n(?:.*\n){1,30}?Remainder of file ignored"
    r"|^Exception ignored .*\nTraceback .*\n(?>(?: .*\n)*).*",
    re.MULTILINE,
)
_BROKEN_SETUP = re.compile(
    r"\b(?:ModuleNotFoundError|ImportError|SyntaxError|IndentationError|NameError|ImproperlyConfigured"
    r"|AppRegistryNotReady|no such table|explicit app_label|Cannot find module|cannot load such file"
    r"|NoClassDefFoundError|COMPILATION ERROR|Compilation failed|could not compile|Could not resolve|Non-resolvable"
    r"|java:\d+: error)"
)


class _Line(NamedTuple):
    from_end: int
    text: str


def read_check(kind: CheckKind, output: str, exit_code: int | None, issue: str) -> Check | None:
    """Read a check's result from its output, or return None if it could not start.

    `exit_code` is the check's own, or None if that is unknown.
    """
    lines = output_lines(without_ignored_errors(output))
    last = {
        meaning: _Line(len(lines) - at, line)
        for at, line in enumerate(lines, 1)
        if (meaning := meaning_of(plain(line)))
    }
    # A bare `OK` is unittest's word only after a count of tests.
    summary = last.get(LineMeaning.TESTS_PASSED)
    if summary and plain(summary.text) == "OK" and not re.search("Ran [1-9]", output):
        del last[LineMeaning.TESTS_PASSED]
    if not _started(kind, last, output, exit_code):
        return None
    passed, line = _result(last, exit_code)
    if passed is None and line and _is_reported(line.text, issue):
        passed = False
    return Check(kind=kind, passed=passed, quote=line and line.text)


def without_ignored_errors(output: str) -> str:
    """Remove the tracebacks that Python prints and then goes on."""
    return _IGNORED_ERROR.sub("", output) if " ignored" in output else output


def reports_tests(output: str) -> bool:
    """Return whether an output ends with a test runner's summary."""
    lines = (line for line in map(plain, output_lines(output)[-_SUMMARY_LINES:]) if re.search(r"\d", line))
    return any(meaning_of(line) in (LineMeaning.TESTS_PASSED, LineMeaning.TESTS_FAILED) for line in lines)


def closing_words(output: str) -> str:
    """Return the result line of the last of several checks that share an output. Unittest's takes two lines."""
    lines = output_lines(output)
    return "\n".join(lines[-2:] if lines and lines[-1].startswith("OK") else lines[-1:])


def _is_reported(line: str, issue: str) -> bool:
    """Return whether the error that a script caught is the one that the issue reports."""
    message = plain(line).partition(": ")[2].rpartition("Error: ")[2]
    return " " in message and any(f"{end}: {message}" in issue for end in ("Error", "Exception"))


def _started(kind: CheckKind, last: dict[LineMeaning, _Line], output: str, exit_code: int | None) -> bool:
    if LineMeaning.TESTS_FAILED in last or LineMeaning.TESTS_PASSED in last:
        return True
    refused = LineMeaning.NOT_STARTED in last and LineMeaning.CRASH not in last and not _compiler_complained(last)
    no_pytest = LineMeaning.NOT_STARTED in last and last[LineMeaning.NOT_STARTED].text.startswith("ModuleNotFoundError")
    if refused or no_pytest or LineMeaning.NO_TESTS in last or exit_code in _SHELL_COULD_NOT_RUN:
        return False
    return kind != "tests" or not _NO_SETTINGS.search(output)


def _compiler_complained(last: dict[LineMeaning, _Line]) -> bool:
    """Return whether a compiler reported an error, not just a build tool.

    A program that is missing because it did not compile is a failed check, not one that could not start.
    """
    failure = last.get(LineMeaning.BUILD_FAILED)
    return failure is not None and not re.match(r"npm|make|\[\w+\] BUILD|BUILD", plain(failure.text))


def _result(last: dict[LineMeaning, _Line], exit_code: int | None) -> tuple[bool | None, _Line | None]:
    if failed := last.get(LineMeaning.TESTS_FAILED) or last.get(LineMeaning.BUILD_FAILED):
        return False, failed
    passed, exception = last.get(LineMeaning.TESTS_PASSED), last.get(LineMeaning.EXCEPTION)
    # Passing tests may log errors as they go, so after a summary only what follows it counts.
    meanings = {meaning: line for meaning, line in last.items() if not passed or line.from_end < passed.from_end}
    cut_traceback = exception and exception.from_end == 0 and exit_code is None
    crash, cross = meanings.get(LineMeaning.CRASH), meanings.get(LineMeaning.CROSS)
    says_failed, says_passed = meanings.get(LineMeaning.SAYS_FAILED), meanings.get(LineMeaning.SAYS_PASSED)
    if exit_code or cut_traceback or crash:
        return False, meanings.get(LineMeaning.EXCEPTION) or crash or says_failed
    if says_failed or (cross and not says_passed):
        return False, says_failed or cross
    if passed := passed or last.get(LineMeaning.BUILD_PASSED):
        return True, passed
    # A script that catches an error and prints it exits with 0 whether or not the error was the hoped-for result.
    if doubt := cross or meanings.get(LineMeaning.EXCEPTION) or meanings.get(LineMeaning.CAUGHT):
        return None, doubt
    return (True, says_passed) if says_passed or exit_code == 0 else (None, None)


def failure_lines(output: str) -> list[str]:
    """Return the lines that say what failed and how."""
    return [line for line in map(plain, output_lines(output)) if meaning_of(line) in FAILURES]


def is_broken_setup(output: str, issue: str) -> bool:
    """Return whether a check failed before the code under test, in a way that the issue does not describe."""
    causes = _BROKEN_SETUP.findall("\n".join(output_lines(output)))
    return bool(causes) and causes[-1] not in issue
