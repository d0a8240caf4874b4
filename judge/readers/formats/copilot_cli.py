"""GitHub Copilot CLI: a session's `events.jsonl`, and the output of `--output-format json`."""

from judge.fileio import Json, Object
from judge.fileio.values import as_object, count, dig, first, has, integer, name, objects, string, text_of
from judge.readers.transcript import ReaderTraits, Transcript
from judge.readers.usage import Tokens, total
from judge.records import EndedBy

_OPENINGS = ("session.start", "user.message", "assistant.turn_start", "assistant.message")
_ENDINGS: dict[str, EndedBy] = {"abort": "interrupted", "session.error": "error", "session.task_complete": "submitted"}
_WORK = ("user.message", "assistant.message", "tool.execution_start", "tool.execution_complete")
_TOKEN_KEYS = ("inputTokens", "cacheReadTokens", "outputTokens", "cacheWriteTokens")

TRAITS = ReaderTraits(attended=True, always_ends=True, ignored_patterns=(r"vscode\.metadata\.json",))


def recognises(data: Json) -> bool:
    """Return whether the rows are Copilot CLI's events."""
    return isinstance(data, list) and any(has(row, "data") and row.get("type") in _OPENINGS for row in data[:50])


def read(data: Json) -> Transcript:
    """Read Copilot CLI's events into a transcript."""
    log = Transcript("copilot-cli")
    rows = objects(data)
    started: set[str | None] = set()
    for row in rows:
        kind, event = str(row.get("type")), as_object(row.get("data"))
        subagent = row.get("agentId") or event.get("parentToolCallId")
        log.meter.clock(row.get("timestamp"))
        log.harness_version = log.harness_version or name(event.get("copilotVersion"))
        if kind in ("session.start", "session.resume"):
            log.cwd = string(dig(event, "context", "cwd")) or log.cwd
            log.root = log.root or string(dig(event, "context", "gitRoot")) or log.cwd
        if not subagent and kind in ("session.start", "session.model_change", "assistant.message"):
            log.model = string(first(event, "model", "newModel", "selectedModel")) or log.model
        if kind in _WORK:
            log.switch_to(subagent)
            _add_work(log, kind, event, started)
        elif kind == "permission.completed":
            log.meter.timeline.wait()
        elif kind in _ENDINGS and not subagent:
            log.ended_by = _ENDINGS[kind]
        elif kind in ("session.shutdown", "result"):
            log.ended_by = log.ended_by or ("error" if event.get("shutdownType") == "error" else "interrupted")
    _read_usage(log, rows)
    return log


def _add_work(log: Transcript, kind: str, event: Object, started: set[str | None]) -> None:
    if kind == "user.message":
        # A skill or another agent is named as the source of what it says in the user's place.
        if event.get("source") in (None, "user") and log.hear(text_of(event.get("content"))):
            log.set_ending(None)
    elif kind == "tool.execution_complete":
        output = text_of(dig(event, "result", "content") or dig(event, "error", "message") or event.get("error"))
        code = integer(dig(event, "shellExecution", "exitCode"))
        log.answer(output, event.get("toolCallId"), code, failed=event.get("success") is False)
    elif kind == "assistant.message":
        log.end_turn()
        log.meter.bill(Tokens(output=count(event.get("outputTokens"))), name(event.get("apiCallId")))
        log.say(text_of(event.get("content")), text_of(event.get("reasoningText")))
        requests = objects(event.get("toolRequests"))
        for request in requests:
            started.add(name(request.get("toolCallId")))
            log.call(request.get("name"), request.get("arguments"), request.get("toolCallId"))
        log.set_ending(None if requests else "submitted")
    elif name(event.get("toolCallId")) not in started and not event.get("isUserRequested"):
        log.call(event.get("toolName"), event.get("arguments"), event.get("toolCallId"))


def _read_usage(log: Transcript, rows: list[Object]) -> None:
    """Take the tokens from the record of each call, or in older versions from the totals at the end."""
    records = [dig(row, "data", "usage") for row in rows if row.get("type") == "session.usage_record"]
    if records and len(records) >= len(log.meter.calls):
        spent = (Tokens.from_keys(usage, _TOKEN_KEYS, string(dig(usage, "model"))) for usage in records)
        log.meter.calls = dict(enumerate(spent))
        return
    # Some versions start the totals again when a session is resumed, which shows in their count of calls.
    sittings: list[Object] = []
    replies = replies_since = 0
    for row in rows:
        is_reply = row.get("type") == "assistant.message"
        replies, replies_since = replies + is_reply, replies_since + is_reply
        if row.get("type") == "session.shutdown" and (by_model := as_object(dig(row, "data", "modelMetrics"))):
            is_running_total = _requests([by_model]) >= min(replies, _requests(sittings) + replies_since)
            sittings, replies_since = [by_model] if is_running_total else [*sittings, by_model], 0
    # Totals that leave out the last replies would understate the run.
    if sittings and not replies_since:
        log.meter.model_calls = _requests(sittings)
        used = [(model, dig(metrics, "usage")) for by_model in sittings for model, metrics in by_model.items()]
        log.meter.totals = [Tokens.from_keys(usage, _TOKEN_KEYS, model) for model, usage in used]


def _requests(sittings: list[Object]) -> int:
    return (
        total(count(dig(metrics, "requests", "count")) for by_model in sittings for metrics in by_model.values()) or 0
    )
