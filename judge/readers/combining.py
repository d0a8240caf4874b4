"""Make one transcript of several: two logs of the same work, or the logs of one step after another."""

from collections.abc import Sequence

from judge.readers.transcript import Transcript
from judge.readers.usage import Meter


def continues(later: Transcript, earlier: Transcript) -> bool:
    """Return whether the later log begins with all that the earlier one holds."""
    start, whole = ([(step.text, step.call) for step in log.steps()] for log in (earlier, later))
    # Words that ended the earlier log may have led to a call since.
    if start and start[-1][1] is None and len(whole) >= len(start) and whole[len(start) - 1][0] == start[-1][0]:
        start.pop()
    return later.prompt == earlier.prompt and whole[: len(start)] == start


def fullest(logs: Sequence[Transcript]) -> Transcript:
    """Return the log that shows most of the same work, or the first of equals, with its gaps filled from the others."""
    best = max(logs, key=lambda log: (_shown_calls(log), bool(log.prompt), not log.incomplete, _shown_failures(log)))
    # A conversion can split one reply of the model into several, so the agent's own count is the better one.
    counts = (_model_calls(log.meter) for log in logs[1:] if _shown_calls(log) == _shown_calls(best))
    best.meter.model_calls = next(filter(None, counts), best.meter.model_calls)
    for other in logs:
        best.meter.cost = best.meter.cost or other.meter.cost
        if other.ended_by and not best.ended_by:
            best.end(other.ended_by)
        best.prompt = best.prompt or other.prompt
        best.model = best.model or other.model
        best.error = best.error or other.error
    return best


def in_sequence(logs: Sequence[Transcript]) -> Transcript:
    """Join the logs of one request after another. A log that resumed the one before already holds it."""
    separate = [logs[0]]
    for log in logs[1:]:
        if continues(log, separate[-1]):
            separate.pop()
        separate.append(log)
    joined, *rest = separate
    for log in rest:
        log.end_turn()
        if log.drafts:
            log.drafts[0].user = log.prompt or ""
        joined.drafts += log.drafts
        joined.warnings += log.warnings
        joined.incomplete |= log.incomplete
        joined.ended_by, joined.error = log.ended_by, log.error
    if rest:
        started_at, joined.meter = joined.started_at, _summed([log.meter for log in separate])
        joined.meter.clock(started_at)
    return joined


def _shown_calls(log: Transcript) -> int:
    """Count the reads, edits and commands that the log shows whole, with their content and their reply."""
    calls = (draft.call for draft in log.drafts if draft.call and draft.replies)
    work = (call for call in calls if call.kind in ("shell", "read", "search", "edit"))
    return sum(all(edit.kind != "change" for edit in call.edits) for call in work)


def _shown_failures(log: Transcript) -> int:
    return sum(bool(reply.failed or reply.exit_code) for draft in log.drafts for reply in draft.replies)


def _model_calls(meter: Meter) -> int:
    return meter.model_calls or len(meter.calls)


def _summed(meters: Sequence[Meter]) -> Meter:
    """Add up what several logs spent. A figure that one of them lacks is unknown."""
    tokens = [meter.totals or list(meter.calls.values()) for meter in meters]
    calls = [_model_calls(meter) for meter in meters]
    costs = [meter.cost or 0 for meter in meters]
    seconds = [meter.seconds or meter.timeline.seconds() for meter in meters]
    return Meter(
        totals=[used for spent in tokens for used in spent] if all(tokens) else [],
        model_calls=sum(calls) if all(calls) else None,
        cost=sum(costs) if all(costs) else None,
        seconds=sum(seconds) if all(seconds) else None,
    )
