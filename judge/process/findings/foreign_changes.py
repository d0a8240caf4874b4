"""Changes in the patch that no step made. `patch/authorship.py` finds them."""

from collections.abc import Iterator

from judge.process.findings.quotes import MAX_QUOTES
from judge.records import Evidence, Finding, PatchFacts, Run

# A checkout with other file modes or line endings can differ in every file.
MAX_FINDINGS = 20


def foreign_changes(run: Run, patch: PatchFacts) -> Iterator[Finding]:
    """Yield a finding for each file with such a change. Its step is the last, after which the patch was taken."""
    for change in patch.foreign[:MAX_FINDINGS]:
        yield Finding(
            kind="foreign_change",
            steps=(run.steps[-1].number,),
            detail=f"The patch holds a change to {change.path} that no step made",
            name=change.path,
            evidence=tuple(Evidence(step=0, quote=header) for header in change.hunks[:MAX_QUOTES]),
            wasted_steps=0,
        )
