"""Claude Code: session files, and the output of `--output-format stream-json`."""

from judge.fileio import Json, Object
from judge.fileio.values import amount, as_object, dig, first, name, objects, string, text_of
from judge.readers.formats.messages import add_results, calls_of, thinking_of
from judge.readers.transcript import LogPart, ReaderTraits, Transcript
from judge.readers.usage import Tokens
from judge.records import EndedBy

_STOPS: dict[Json, EndedBy] = {"end_turn": "submitted", "max_tokens": "limit"}
_NOT_THE_USER = ("<command-", "<local-command-", "<system-reminder>")

TRAITS = ReaderTraits(
    attended=True,
    part_patterns=(
        LogPart(
            "/subagents/", r"(.*)/subagents/(?:.*/)?agent-[^/]*\.jsonl(?:\.gz)?", example="ID/subagents/agent-1.jsonl"
        ),
    ),
    ignored_patterns=(r"agent-[0-9a-f]{7,}\.(?:jsonl|meta\.json)",),
)


def recognises(data: Json) -> bool:
    """Return whether the rows are a Claude Code session or its streamed output."""
    return isinstance(data, list) and any(
        first(row, "sessionId", "session_id")
        and (
            row.get("subtype") == "init"
            or (row.get("type") in ("user", "assistant") and isinstance(row.get("message"), dict))
        )
        for row in data[:200]
    )


def join(data: Json, parts: list[Json]) -> Json:
    """Merge the rows of subagents' files into the session, in order of time."""
    rows = objects(data)
    if any(map(_is_subagent, rows)) or not any(row.get("sessionId") for row in rows):
        return rows
    delegated = [row for part in parts for row in objects(part) or objects([part]) if _is_subagent(row)]
    return sorted(rows + delegated, key=lambda row: str(row.get("timestamp") or ""))


def read(data: Json) -> Transcript:
    """Read a Claude Code session into a transcript."""
    log = Transcript("claude-code")
    # A resumed or forked session repeats rows.
    rows = {name(row.get("uuid")) or index: row for index, row in enumerate(objects(data))}
    for row in rows.values():
        log.root = log.root or string(row.get("cwd"))
        log.harness_version = log.harness_version or name(first(row, "version", "claude_code_version"))
        if row.get("type") == "result":
            _read_result(log, row)
        elif row.get("type") in ("user", "assistant"):
            log.meter.clock(row.get("timestamp"))
            add_message = _add_user if row["type"] == "user" else _add_assistant
            add_message(log, row, as_object(row.get("message")))
    _check_subagents(log, list(rows.values()))
    return log


def _add_assistant(log: Transcript, row: Object, message: Object) -> None:
    model = string(message.get("model"))
    # Claude Code writes errors and notices as if the model had said them.
    if model == "<synthetic>":
        log.ended_by = "error" if row.get("isApiErrorMessage") or row.get("error") else log.ended_by
        return
    if name(message.get("id")) not in log.meter.calls:
        log.end_turn()
    log.meter.bill(Tokens.of(message.get("usage"), model), name(message.get("id")))
    log.say(text_of(message.get("content")), thinking_of(message))
    for call in calls_of(message):
        log.call(*call, cwd=string(row.get("cwd")))
    if not _is_subagent(row):
        log.model, log.ended_by = model or log.model, _STOPS.get(message.get("stop_reason"))


def _add_user(log: Transcript, row: Object, message: Object) -> None:
    text = text_of(message.get("content"))
    if add_results(log, message, success_code=0):
        return
    if text.startswith("[Request interrupted"):
        log.ended_by = "interrupted"
    elif not (row.get("isMeta") or row.get("isCompactSummary") or text.startswith(_NOT_THE_USER)):
        log.hear(text)


def _read_result(log: Transcript, row: Object) -> None:
    is_limit = str(row.get("subtype")).startswith("error_max")
    log.ended_by = "limit" if is_limit else "error" if row.get("is_error") else "submitted"
    log.meter.cost = amount(first(row, "total_cost_usd", "cost_usd"))
    log.meter.seconds = (log.meter.seconds or 0) + (amount(row.get("duration_ms")) or 0) / 1000
    keys = ("inputTokens", "cacheReadInputTokens", "outputTokens", "cacheCreationInputTokens")
    by_model = as_object(row.get("modelUsage"))
    totals = [Tokens.from_keys(usage, keys, model).with_cache_added() for model, usage in by_model.items()]
    log.meter.totals = totals or [Tokens.of(row.get("usage"))]


def _is_subagent(row: Object) -> bool:
    return bool(row.get("isSidechain") or row.get("parent_tool_use_id"))


def _check_subagents(log: Transcript, rows: list[Object]) -> None:
    delegated = any(dig(row, "toolUseResult", "agentId") for row in rows)
    if delegated and not any(map(_is_subagent, rows)):
        log.warnings.append("A subagent's log is missing, so its steps, model calls and tokens are not counted.")
