"""Changes in the patch that no step made. `patch/authorship.py` finds them."""

from collections.abc import Iterator

from judge.patch.diff import Hunk, parse_diff
from judge.process.findings.quotes import MAX_QUOTE_CHARS, MAX_QUOTES
from judge.records import Evidence, Finding, PatchFacts, Run

# A checkout with other file modes or line endings can differ in every file.
MAX_FINDINGS = 20


def foreign_changes(run: Run, patch: PatchFacts) -> Iterator[Finding]:
    """Yield a finding for each file with such a change. Its step is the last, after which the patch was taken."""
    files = {file.path: file for file in parse_diff(run.patch).files} if patch.foreign else {}
    for change in patch.foreign[:MAX_FINDINGS]:
        hunks = [hunk for hunk in files[change.path].hunks if hunk.header in change.hunks]
        yield Finding(
            kind="foreign_change",
            steps=(run.steps[-1].number,),
            detail=f"The patch holds a change to {change.path} that no step made",
            name=change.path,
            evidence=tuple(Evidence(step=0, quote=_telling_line(hunk)) for hunk in hunks[:MAX_QUOTES]),
            wasted_steps=0,
        )


def _telling_line(hunk: Hunk) -> str:
    """Return the first line that a hunk adds, or else one that it removes, or else its header."""
    changed = (line.text.strip() for sign in "+-" for line in hunk.lines if line.sign == sign)
    return next(filter(None, changed), hunk.header)[:MAX_QUOTE_CHARS]
