"""What a rule answers, and the quotes and phrases that it answers with."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from judge.patch.diff import FileDiff, parse_diff
from judge.process.actions.edit_history import new_lines
from judge.records import Case, Evidence, Finding, Run

# In letters and digits: a shorter line could come from any run.
_TELLING = 8
_LONGEST_QUOTE = 160
_NOT_THE_CHANGE = ("#", "//", "/*", "*", '"""', "import ", "from ")


class Ruling(NamedTuple):
    """A rule's level for a run, with its reason and quotes."""

    level: str
    reason: str
    evidence: Sequence[Evidence] = ()
    # The level is inferred from overlap with the gold patch, which only stands in for a judgement.
    proxy: bool = False


class CannotTell(NamedTuple):
    """A rule's answer when the run has a level, but the facts do not establish it. The verdict is `undetermined`."""

    reason: str


class NothingToRate(NamedTuple):
    """A rule's answer when the run has no level for any judge to find. The verdict is `not_applicable`."""

    reason: str


def quote(step: int, lines: Iterable[str | None]) -> list[Evidence]:
    """Quote the first of these lines that says enough to be evidence, if any does."""
    for line in lines:
        start = (line or "").strip()[:_LONGEST_QUOTE].rstrip()
        if sum(map(str.isalnum, start)) >= _TELLING:
            return [Evidence(step=step, quote=start)]
    return []


def quote_step(run: Run, number: int) -> list[Evidence]:
    """Quote the code that the step wrote or the command that it ran, or else what it said or got back."""
    step = run.steps[number - 1]
    texts = (step.call_text, step.text, step.thinking, step.output or "")
    written = quote(number, _code_first(new_lines(step.call.edits))) if step.call else []
    if written and written[0].quote in texts[0]:
        return written
    return quote(number, (line for text in texts for line in text.split("\n")))


def _code_first(lines: list[str]) -> list[str]:
    return sorted(lines, key=lambda line: line.lstrip().startswith(_NOT_THE_CHANGE))


def quote_finding(run: Run, finding: Finding) -> list[Evidence]:
    """Quote a finding's own evidence, or else its last step."""
    own = [found for cited in finding.evidence for found in quote(cited.step, cited.quote.split("\n"))]
    return own or quote_step(run, finding.steps[-1])


def quote_changes(patch: str | None, paths: Sequence[str]) -> list[Evidence]:
    """Quote a line that the patch changes in each of these files."""
    files = {file.path: file for file in parse_diff(patch).files}
    lines = ([*files[path].texts("+"), *files[path].texts("-")] for path in paths if path in files)
    return [found for changed in lines for found in quote(0, _code_first(changed))] or quote_paths(patch, paths)


def quote_paths(patch: str | None, paths: Sequence[str]) -> list[Evidence]:
    """Quote the patch's line that names each of the first few of these files."""
    lines = (patch or "").split("\n")
    return [found for path in paths[:3] for found in quote(0, (line for line in lines if path in line))]


def production_diffs(case: Case) -> list[FileDiff]:
    """Return the patch's changes to production code."""
    production = {change.path for change in case.facts.patch.changes if change.role == "production"}
    return [file for file in parse_diff(case.run.patch).files if file.path in production]


def added_code(case: Case) -> list[str]:
    """Return the lines that the patch adds to production code."""
    return [line for file in production_diffs(case) for line in file.texts("+")]


def some(names: Sequence[object]) -> str:
    """List the first three distinct names, and say how many more there are."""
    distinct = list(dict.fromkeys(map(str, names)))
    shown = ", ".join(distinct[:3])
    return f"{shown} and {len(distinct) - 3} more" if len(distinct) > 3 else shown
