"""Qwen Code sessions."""

from judge.fileio import Json, Object
from judge.fileio.values import as_object, count, dig, has, name, objects, string, text_of
from judge.readers.formats.gemini_cli import answer_call
from judge.readers.formats.subagents import SUBAGENT, interleave
from judge.readers.transcript import LogPart, ReaderTraits, Transcript
from judge.readers.usage import Tokens, total

TRAITS = ReaderTraits(
    fresh_shell=True,
    attended=True,
    always_ends=True,
    part_patterns=(
        LogPart(
            "/subagents/",
            r"(.*)/subagents/(?!workflows/)([^/]+)/agent-[^/]*\.jsonl(?:\.gz|\.zst)?",
            example="PROJECT/subagents/ID/agent-1.jsonl",
            log=r"\1/chats/\2",
        ),
    ),
    ignored_patterns=(r".*\.(?:runtime|worktree)\.json",),
)


def recognises(data: Json) -> bool:
    """Return whether the rows are a Qwen Code session, which has Claude Code's keys around Gemini's messages."""
    return isinstance(data, list) and any(
        has(row, "sessionId") and has(row.get("message"), "parts") for row in data[:200]
    )


def join(data: Json, parts: list[Json]) -> Json:
    """Merge the rows of subagents' files into the session."""
    return interleave(objects(data), {str(index): objects(part) for index, part in enumerate(parts)})


def read(data: Json) -> Transcript:
    """Read a Qwen Code session into a transcript."""
    log = Transcript("qwen-code")
    rows = [row for row in objects(data) if not row.get("forkedFrom")]
    for row in rows:
        log.root = log.root or string(row.get("cwd"))
        log.harness_version = log.harness_version or name(row.get("version"))
        parts = objects(dig(row, "message", "parts"))
        if row.get("type") not in ("user", "assistant", "tool_result"):
            continue
        log.switch_to(row.get(SUBAGENT))
        log.meter.clock(row.get("timestamp"))
        if row["type"] == "assistant":
            _add_reply(log, row, parts)
        elif row["type"] == "tool_result":
            _add_results(log, row, parts)
        elif _is_request(row) and log.hear(text_of(parts)):
            log.set_ending(None)
    # The session's telemetry also counts the calls of subagents whose files are missing, and of helpers.
    events = [as_object(dig(row, "systemPayload", "uiEvent")) for row in rows]
    responses = [event for event in events if str(event.get("event.name")).endswith(".api_response")]
    if len(responses) >= len(log.meter.calls):
        keys = ("input_token_count", "cached_content_token_count", "total_token_count")
        log.meter.calls = dict(enumerate(_tokens(event, keys, string(event.get("model"))) for event in responses))
    return log


def _is_request(row: Object) -> bool:
    return row.get("subtype") in (None, "mid_turn_user_message") and row.get("provenance") in (None, "real_user")


def _add_reply(log: Transcript, row: Object, parts: list[Object]) -> None:
    model = string(row.get("model")) or log.model
    # A subagent's words and its call are two rows, of which the first has the tokens.
    if usage := as_object(row.get("usageMetadata")):
        log.end_turn()
        log.meter.bill(_tokens(usage, ("promptTokenCount", "cachedContentTokenCount", "totalTokenCount"), model))
    log.model = log.model if SUBAGENT in row else model
    thoughts = [part for part in parts if part.get("thought")]
    log.say(text_of([part for part in parts if not part.get("thought")]), text_of(thoughts))
    calls = objects([part.get("functionCall") for part in parts])
    for call in calls:
        # A tool that is loaded on demand is called through another.
        inner = as_object(call.get("args")) if call.get("name") == "tool_call" else call
        log.call(inner.get("name"), inner.get("args", inner.get("arguments")), call.get("id"), string(row.get("cwd")))
    log.set_ending(None if calls else "submitted")


def _add_results(log: Transcript, row: Object, parts: list[Object]) -> None:
    status = dig(row, "toolCallResult", "status")
    for response in objects([part.get("functionResponse") for part in parts]):
        answer_call(log, response, response.get("id"), failed=status in ("error", "cancelled"))
    if status == "cancelled":
        log.set_ending("interrupted")


def _tokens(usage: Object, keys: tuple[str, str, str], model: str | None) -> Tokens:
    """Read the input, cached and total tokens. Only some providers count thinking as output, so that is the rest."""
    sent, cached, whole = (count(usage.get(key)) for key in keys)
    output = total(count(usage.get(key)) for key in ("candidatesTokenCount", "output_token_count"))
    return Tokens(sent, cached, output, model=model).with_total(whole)
