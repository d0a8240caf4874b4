"""The errors that a run met, in words that are the same in every run, so that trouble which no rule names groups."""

import re
from collections.abc import Iterator, Sequence

from judge.process.findings.quotes import MAX_QUOTE_CHARS
from judge.process.output.error_lines import is_error_line
from judge.process.output.result_lines import LineMeaning, meaning_of
from judge.process.output.text import normalise_output, output_lines, plain
from judge.records import Action, Finding, RecurringError, Run, Step

MAX_ERRORS = 20
_SAID_IN_OUTPUT = ("missing_tool", "missing_dependency", "no_network")
# A command says why it stopped at the end of its output.
_LAST_CHARS = 1_500
_MAX_TEXT_CHARS = 120
# These say that the code under test is wrong, which is the agent's work and no trouble.
_TEST_RESULTS = (LineMeaning.TESTS_FAILED, LineMeaning.SAYS_FAILED, LineMeaning.CROSS, LineMeaning.CAUGHT)
_NOT_THE_CAUSE = re.compile(
    r"(?:E +)?(?:[\w.]*Assertion|assert |FAIL)|E {2,}+(?![\w.]+(?:Error|Exception))|Traceback |File \"|ERROR:$"
)
_WHO_SAYS_IT = re.compile(r"^(?:E +|\S*sh: (?:-c: |eval: )?(?:line )?(?:\d+: )?|\S*python[\d.]*: )|</?\w*error>")
_PATH = re.compile(
    r"(?<![\w.@~/\\<-])(?:[A-Za-z]:)?[\w.@~-]*+(?>(?:[/\\][\w.@~-]*+)+)|(?<![\w.-])[\w-]++\.(?:py|java|[jt]s|go|rs|rb)\b"
)
_FIRST_CLAUSE = re.compile(r"[,.] ")
_NUMBER = re.compile(r"\b(?:[0-9a-f]{7,64}|\d++(?>(?:\.\d++)*))\b")


def recurring_errors(run: Run, actions: Sequence[Action], findings: Sequence[Finding]) -> tuple[RecurringError, ...]:
    """Return the error that stopped each failed step, grouped by its normalised text, the most frequent first."""
    lines: dict[str, dict[int, str]] = {}
    stopped = ((step.number, _error_line(step, action)) for step, action in zip(run.steps, actions, strict=True))
    for number, line in (*stopped, *_lines_of_findings(run, findings)):
        if line and (text := normalise_error(line)):
            lines.setdefault(text, {}).setdefault(number, line)
    errors = [
        RecurringError(text=text, steps=tuple(sorted(met)), quote=met[min(met)][:MAX_QUOTE_CHARS])
        for text, met in lines.items()
    ]
    return tuple(sorted(errors, key=lambda error: -len(error.steps))[:MAX_ERRORS])


def normalise_error(line: str) -> str:
    """Remove from an error what differs between runs and tasks: paths, numbers, hashes and the shell's own prefix."""
    text = _PATH.sub("PATH", _WHO_SAYS_IT.sub("", normalise_output(line)))
    return _NUMBER.sub("#", text)[:_MAX_TEXT_CHARS].rstrip()


def _lines_of_findings(run: Run, findings: Sequence[Finding]) -> Iterator[tuple[int, str]]:
    """Yield each step that met trouble with the environment, and its line, whatever the step's exit status.

    A pipe or a later command hides the status of the command that failed.
    """
    for finding in findings:
        if finding.kind in _SAID_IN_OUTPUT:
            for line in dict.fromkeys(each.quote for each in finding.evidence):
                yield from ((number, line) for number in finding.steps if line in (run.steps[number - 1].output or ""))


def _error_line(step: Step, action: Action) -> str | None:
    output = step.output or ""
    if step.call is None or not output:
        return None
    if step.failed and step.call.kind != "shell":
        # An editor's refusal goes on to quote the code, which differs every time.
        return _FIRST_CLAUSE.split(_opening(output), maxsplit=1)[0]
    failed_check = action.check is not None and action.check.passed is False
    # A search that finds nothing exits with 1, and what a read prints is not its own error.
    if not (action.failed or failed_check or (step.exit_code and action.kind not in ("read", "search"))):
        return None
    for line in reversed(output_lines(output[-_LAST_CHARS:])):
        text = plain(line)
        if is_error_line(text) and meaning_of(text) not in _TEST_RESULTS and not _NOT_THE_CAUSE.match(text):
            return line
    # A program whose errors no table knows says first what is wrong, and may go on to print its usage.
    return None if failed_check else _opening(output)


def _opening(output: str) -> str:
    """Return the first line that says more than that there is an error."""
    lines = output_lines(output[:_LAST_CHARS])
    return next((line[:MAX_QUOTE_CHARS] for line in lines if " " in line and not _NOT_THE_CAUSE.match(line)), "")
