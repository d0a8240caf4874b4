"""A quote from one run that shows what a metric counts."""

from collections.abc import Collection, Sequence

from judge.records import Evidence, Record, Review, Run
from judge.wording import counted

_QUOTE_CHARS = 300


class Example(Record):
    """One of the runs behind a claim, with a verbatim quote if it has one."""

    run_id: str
    quote: str | None = None
    # None for the prompt. Step 0 is the issue or a patch.
    step: int | None = None
    # What the finding or the verdict says of this run.
    reason: str | None = None


def quote_finding(review: Review, kinds: Collection[str], name: str | None = None) -> Example:
    """Quote a finding of one of these kinds: one with this name if there is one, and else the costliest."""
    findings = [each for each in review.process.findings if each.kind in kinds]
    best = max(
        findings, key=lambda each: (bool(each.evidence), each.name == name, each.wasted_steps or 0), default=None
    )
    return _example(review.run_id, best.evidence, best.detail) if best else Example(run_id=review.run_id)


def quote_verdict(review: Review, rubric: str) -> Example:
    """Quote the evidence of the run's verdict on a rubric."""
    verdict = review.verdicts.get(rubric)
    if verdict is None or verdict.status != "rated":
        return Example(run_id=review.run_id)
    return _example(review.run_id, verdict.evidence, verdict.reason)


def quote_ending(run: Run) -> Example:
    """Say how a run ended, and quote the error that ended it if the log gives one."""
    reason = f"Ended by: {run.outcome.ended_by}, after {counted(len(run.steps), 'step')}."
    return Example(run_id=run.run_id, quote=run.error and run.error[:_QUOTE_CHARS], reason=reason)


def _example(run_id: str, evidence: Sequence[Evidence], reason: str) -> Example:
    if not evidence:
        return Example(run_id=run_id, reason=reason)
    return Example(run_id=run_id, quote=evidence[0].quote, step=evidence[0].step, reason=reason)
