"""Cursor: the transcripts in `agent-transcripts/`, and the output of its CLI's `--output-format stream-json`."""

from judge.fileio import Json, Object
from judge.fileio.values import amount, as_object, dig, has, name, objects, string, text_of
from judge.readers.formats.messages import add_results, calls_of, thinking_of
from judge.readers.formats.subagents import SUBAGENT
from judge.readers.tools import to_call
from judge.readers.tools.results import result_text
from judge.readers.transcript import LogPart, ReaderTraits, Transcript
from judge.readers.usage import Tokens
from judge.readers.user_messages import typed_by_user
from judge.records import EndedBy, ToolCall

_ENDINGS: dict[str, EndedBy] = {"success": "submitted", "aborted": "interrupted"}

TRAITS = ReaderTraits(
    attended=True,
    always_ends=True,
    part_patterns=(
        LogPart(
            "/agent-transcripts/",
            r"(.*/agent-transcripts/([^/]+))/subagents/[^/]*\.jsonl(?:\.gz|\.zst)?",
            example="PROJECT/agent-transcripts/ID/subagents/1.jsonl",
            log=r"\1/\2",
        ),
    ),
)


def recognises(data: Json) -> bool:
    """Return whether the rows are a Cursor transcript or stream. The stream opens much as Claude Code's does."""
    opening = dig(data, 0)
    # A turn that failed at once leaves only its end.
    if dig(opening, "type") == "turn_ended":
        return True
    if has(opening, "role", "message") and "type" not in opening:
        return has(opening["message"], "content")
    is_stream = has(opening, "apiKeySource", "session_id") and "tools" not in opening
    return is_stream or (
        isinstance(data, list) and any(has(row, "tool_call", "call_id", "subtype") for row in data[:200])
    )


def join(data: Json, parts: list[Json]) -> Json:
    """Put each subagent's rows after the call that gave it its request. Transcripts have no times to go by."""
    waiting = {typed_by_user(text_of(dig(part, 0, "message", "content"))).strip(): part for part in parts}
    rows = []
    for row in objects(data):
        rows.append(row)
        for _, arguments, _ in calls_of(as_object(row.get("message"))):
            request = text_of(dig(arguments, "prompt")).strip()
            rows += [own | {SUBAGENT: str(len(rows))} for own in objects(waiting.pop(request, None))]
    return rows


def read(data: Json) -> Transcript:
    """Read a Cursor transcript or stream into a transcript."""
    log = Transcript("cursor")
    rows = objects(data)
    is_stream = not any("role" in row for row in rows)
    # A call is logged when it starts, and with its whole arguments and its result when it ends.
    completed = {
        name(row.get("call_id")): row for row in rows if has(row, "tool_call") and row.get("subtype") == "completed"
    }
    started: set[str | None] = set()
    thinking: list[str] = []
    for row in _without_partial_words(rows):
        kind, message = row.get("role") or row.get("type"), as_object(row.get("message"))
        log.switch_to(row.get(SUBAGENT))
        log.meter.clock(row.get("timestamp_ms"))
        if kind == "thinking":
            thinking.append(text_of(row.get("text")))
            continue
        log.say(thinking="".join(thinking))
        thinking = []
        if kind == "system":
            log.root, log.model = log.root or string(row.get("cwd")), string(row.get("model")) or log.model
        elif kind == "assistant":
            _add_reply(log, message, is_stream)
        elif kind == "tool_call" and (call_id := name(row.get("call_id"))) not in started:
            started.add(call_id)
            _add_streamed_call(log, as_object(completed.get(call_id, row).get("tool_call")))
        elif kind == "turn_ended":
            was_stopped = str(row.get("error")).startswith("User aborted")
            log.set_ending("interrupted" if was_stopped else _ENDINGS.get(str(row.get("status")), "error"))
        elif kind == "result":
            _read_result(log, row)
        elif kind in ("user", "tool") and not add_results(log, message) and log.hear(text_of(message.get("content"))):
            log.set_ending(None)
    return log


def _without_partial_words(rows: list[Object]) -> list[Object]:
    """Drop the pieces that `--stream-partial-output` writes before it writes the whole message."""
    kept: list[Object] = []
    pieces: list[str] = []
    for row in rows:
        text = text_of(dig(row, "message", "content")) if row.get("type") == "assistant" else None
        if text and pieces and len(text) >= len(pieces) and text.startswith(pieces[0]) and text == "".join(pieces):
            del kept[-len(pieces) :]
            pieces = []
        elif text is None:
            pieces = []
        else:
            pieces.append(text)
        kept.append(row)
    return kept


def _add_reply(log: Transcript, message: Object, is_stream: bool) -> None:
    calls = calls_of(message)
    if not is_stream:
        log.end_turn()
        log.meter.bill(Tokens())
        log.set_ending(None if calls else "submitted")
    # A transcript holds this word in place of the model's reasoning.
    log.say(text_of(message.get("content")).removesuffix("[REDACTED]"), thinking_of(message))
    for call in calls:
        log.call(*call)


def _add_streamed_call(log: Transcript, wrapper: Object) -> None:
    tool = next((key for key, value in wrapper.items() if isinstance(value, dict)), "unknown")
    body = as_object(wrapper.get(tool))
    if tool == "function":
        tool, body = str(body.get("name")), body | {"args": body.get("arguments")}
    elif tool == "mcpToolCall":
        tool, body = f"{dig(body, 'args', 'toolName')}ToolCall", body | {"args": dig(body, "args", "args")}
    if edit := _whole_edit(tool, as_object(dig(body, "result", "success")), dig(body, "args", "path")):
        log.add(edit)
    else:
        log.call(tool, body.get("args"), cwd=log.root)
    if "result" in body:
        log.answer(result_text(body["result"]))
    log.set_ending(None)


def _whole_edit(tool: str, result: Object, path: Json) -> ToolCall | None:
    """Return an edit as its result shows it, since its arguments hold only the new text."""
    before, after = (string(result.get(f"{when}FullFileContent")) for when in ("before", "after"))
    if after is None:
        return None
    arguments = {"path": path} | ({"old_string": before, "new_string": after} if before else {"content": after})
    shown = f"{tool} path={path}\n{result.get('diffString') or after}"
    return to_call(tool, arguments).model_copy(update={"text": shown})


def _read_result(log: Transcript, row: Object) -> None:
    log.ended_by = "error" if row.get("is_error") else "submitted"
    log.meter.seconds = (log.meter.seconds or 0) + (amount(row.get("duration_ms")) or 0) / 1000
    keys = ("inputTokens", "cacheReadTokens", "outputTokens", "cacheWriteTokens")
    log.meter.totals.append(Tokens.from_keys(row.get("usage"), keys).with_cache_added())
