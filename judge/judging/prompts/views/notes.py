"""Findings as notes to the judge, so that a view never shows less than the findings that bear on it."""

from collections.abc import Collection

from judge.judging.prompts.fitting import ALWAYS, Passage, clip
from judge.judging.prompts.markers import joined, marked
from judge.records import Case, Finding, FindingKind

_MOST_STEPS = 12
_MOST_QUOTES = 3


def finding_notes(case: Case, kinds: Collection[FindingKind]) -> list[Passage]:
    """Return a passage for each finding of these kinds. Its quotes are added if there is room."""
    return [Passage.of(ALWAYS, _note(it), note_with_quotes(it)) for it in case.findings(*kinds)]


def note_with_quotes(finding: Finding) -> str:
    """Word a finding, followed by the quotes that it rests on."""
    quotes = (marked(f"from step {it.step}", clip(it.quote, 300, 0.5)) for it in finding.evidence[:_MOST_QUOTES])
    return joined(_note(finding), *quotes)


def _note(finding: Finding) -> str:
    numbers = list(map(str, finding.steps))
    if len(numbers) > _MOST_STEPS:
        numbers[_MOST_STEPS - 2 : -1] = ["..."]
    heading = f"note on step{'s' if len(numbers) > 1 else ''} {', '.join(numbers)}" if numbers else "note"
    return marked(heading, clip(" ".join(finding.detail.split()), 300))
