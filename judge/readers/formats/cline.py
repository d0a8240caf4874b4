"""Cline and Roo Code: a task's `api_conversation_history.json`, and a session of Cline's CLI."""

import re
from collections import deque

from judge.fileio import Json, Object
from judge.fileio.values import as_object, count, decoded, dig, entries, first, has, name, objects, string, text_of
from judge.readers.formats.messages import calls_of, thinking_of
from judge.readers.formats.subagents import SUBAGENT, interleave
from judge.readers.timeline import Timeline
from judge.readers.tools import family_of
from judge.readers.tools.results import result_text
from judge.readers.tools.text_calls import xml_calls
from judge.readers.transcript import LogPart, ReaderTraits, Session, Transcript
from judge.readers.usage import Tokens
from judge.readers.user_messages import tagged, without_blocks
from judge.records import FileEdit

_RESULT = r"\[(\w+)(?: (?:[^\n]|\n(?!\[))*?)?\] Result:\n?"
# How a result starts that holds the user's words. An approval with a note is followed by the call's real result.
_FROM_USER = r"\s*(?:\[?The user |<(?:answer|feedback|user_message)>)"
_APPROVAL = "The user approved this operation"
_USER_TAGS = ("task", "user_message", "feedback", "answer")
# The arguments under which one call names several commands, files or searches.
_BATCHES = ("commands", "files", "queries")

TRAITS = ReaderTraits(
    attended=True,
    file_patterns=(r"api_conversation_history\.json",),
    ignored_patterns=(r"(?:task_metadata|context_history|history_item|taskhistory)\.json", r".*\.compaction\.json"),
    part_patterns=(
        LogPart(
            "/ui_messages.json",
            r"(.*)/ui_messages\.json(?:\.gz|\.zst)?",
            example="ID/ui_messages.json",
            log=r"\1/api_conversation_history",
        ),
        LogPart(
            "_",
            r"(.*/(\d{13}_[\w-]{5}))/\2\.json",
            example="sessions/1798717265605_2spkk/1798717265605_2spkk.json",
            log=r"\1/\2.messages",
        ),
    ),
)


def recognises(data: Json) -> bool:
    """Return whether the data is a task's messages, which open with the task in a tag, or a session of the CLI."""
    if has(data, "version", "sessionId", "updated_at", "messages"):
        return True
    opening = dig(data, 0, "content")
    is_tagged = dig(data, 0, "role") == "user" and text_of(opening).lstrip().startswith(("<task>", "<user_message>"))
    is_stamped = is_tagged and any(has(message, "ts") or has(message, "modelInfo") for message in data[:3])
    return is_stamped or (is_tagged and "<environment_details>" in text_of(opening))


def session(data: Json, path: str) -> Session | None:
    """Return the id of a session of the CLI, and that of its parent if it is a subagent's."""
    session_id = name(dig(data, "sessionId"))
    return Session(session_id, name(dig(data, "origin", "parentThreadId"))) if session_id else None


def join(data: Json, parts: list[Json]) -> Json:
    """Merge a task with its `ui_messages.json`, or a session with its manifest and its subagents' messages."""
    if isinstance(data, list):
        return {"messages": data, "shown": [row for part in parts for row in objects(part)]}
    subagents = {str(index): entries(part, "messages") for index, part in enumerate(parts)}
    manifest = next((part for part in parts if has(part, "session_id")), None)
    messages = interleave(entries(data, "messages"), subagents, lambda message: message.get("ts"))
    return data | {"messages": messages, "cwd": dig(manifest, "cwd")}


def read(data: Json) -> Transcript:
    """Read a task or session into a transcript."""
    log = Transcript("cline", root=string(dig(data, "cwd")), harness_version=name(dig(data, "origin", "version")))
    messages = objects(data) or entries(data, "messages")
    unanswered: deque[tuple[str, list[str]]] = deque()
    for number, message in enumerate(messages):
        log.switch_to(message.get(SUBAGENT))
        log.meter.clock(message.get("ts"))
        if message.get("role") == "assistant":
            # Roo Code keeps its summaries of the context among the model's messages.
            if not message.get("isSummary"):
                unanswered = _add_reply(log, message, number)
        elif message.get("role") == "user" and not (message.get("isSummary") or message.get("isTruncationMarker")):
            _add_user(log, message, unanswered)
    _read_shown(log, objects(dig(data, "shown")))
    return log


def _add_reply(log: Transcript, message: Object, number: int) -> deque[tuple[str, list[str]]]:
    """Add a message of the model, and return each call's tool with the ids of the steps that it became."""
    log.end_turn()
    model = string(first(message.get("modelInfo"), "modelId", "id")) or log.model
    log.model = log.model if SUBAGENT in message else model
    _bill(log, as_object(message.get("metrics")), model)
    words, calls = text_of(message.get("content")), calls_of(message)
    thinking = tagged(words, "thinking") or thinking_of(message)
    words = without_blocks(words, "thinking")
    if not calls:
        words, written = xml_calls(words)
        calls = [(tool, arguments, None) for tool, arguments in written]
    log.say(words, thinking)
    made: deque[tuple[str, list[str]]] = deque()
    for index, (tool, arguments, call_id) in enumerate(calls):
        singles = _single_calls(str(tool), as_object(arguments))
        made.append((str(tool), [f"{call_id or f'{number}.{index}'}#{part}" for part in range(len(singles))]))
        for single, single_id in zip(singles, made[-1][1], strict=True):
            log.call(*single, single_id, log.root)
    is_answer = not calls or family_of(str(calls[-1][0])) in ("submit", "question")
    was_interrupted = "[Response interrupted by" in words
    log.set_ending("interrupted" if was_interrupted else "submitted" if is_answer else None)
    return made


def _single_calls(tool: str, arguments: Object) -> list[tuple[str, Object]]:
    """Split a call that names several commands or files into one for each."""
    if tool == "use_mcp_tool":
        return [
            (
                f"mcp__{arguments.get('server_name')}__{arguments.get('tool_name')}",
                as_object(arguments.get("arguments")),
            )
        ]
    for key in _BATCHES:
        if isinstance(items := decoded(arguments.get(key)), list) and items:
            return [(tool, item if has(item, "path") else {key: [item]}) for item in items]
    return [(tool, arguments)]


def _add_user(log: Transcript, message: Object, unanswered: deque[tuple[str, list[str]]]) -> None:
    """Add the results and the user's words in a message. A result is a block, or the text after a heading."""
    texts = []
    for block in objects(message.get("content")) or [{"text": text_of(message.get("content"))}]:
        if block.get("type") != "tool_result":
            texts.append(text_of(block))
            continue
        own = [call for call in unanswered if call[1][0] == f"{block.get('tool_use_id')}#0"]
        ids = own[0][1] if own else [f"{block.get('tool_use_id')}#0"]
        _answer(log, ids, block.get("content"), bool(block.get("is_error")))
    text = "\n".join(texts)
    if folder := re.search(r"(?m)^# Current Work\w+ Directory \((.+)\) Files", text):
        log.root = log.root or folder[1]
    # Roo Code names the model only here.
    if model := re.search(r"(?m)^<model>(.+)</model>$", tagged(text, "environment_details") or ""):
        log.model = model[1]
    before, *results = re.split(f"(?m)^{_RESULT}", without_blocks(text, "environment_details"))
    for tool, result in zip(results[::2], results[1::2], strict=True):
        # The heading of `use_subagents` has only the end of that name.
        call = next((call for call in unanswered if call[0].endswith(tool) and log.awaits(call[1][0])), None)
        if result.lstrip().startswith(_APPROVAL):
            log.hear(_users_words(result))
        elif call:
            _answer(log, call[1], result.strip("\n"), failed=False)
    # A refusal to run the call comes with no heading.
    if unanswered and before.startswith(("Skipping tool", "The user denied")):
        _answer(log, unanswered[-1][1], before, failed=True)
    elif before.strip() and log.hear(_users_words(before) or ("" if results else before)):
        log.set_ending(None)


def _users_words(text: str) -> str:
    return next(filter(None, (tagged(text, tag) for tag in _USER_TAGS)), "")


def _answer(log: Transcript, ids: list[str], result: Json, failed: bool) -> None:
    """Answer the steps that one call became, and hear what the user said in reply to it."""
    for call_id, text in zip(ids, _shares(result, len(ids)), strict=True):
        heading = re.match(_RESULT, text)
        # The result does not say which of the blocks were applied.
        if "unable to apply all diff parts" in text.lower() and (draft := log.pending(call_id)) and draft.call:
            changes = tuple(FileEdit(path=edit.path, kind="change") for edit in draft.call.edits[:1])
            draft.call = draft.call.model_copy(update={"edits": changes})
        log.answer(text[heading.end() if heading else 0 :], call_id, failed=failed)
    text = result_text(result)
    is_reply = re.match(f"(?:{_RESULT})?{_FROM_USER}", text)
    if log.hear((is_reply and _users_words(text)) or text_of(as_object(text).get("feedback"))):
        log.set_ending(None)


def _shares(result: Json, calls: int) -> list[str]:
    """Split the result of a call that named several commands or files, or else give each of them all of it."""
    text = result_text(result)
    if isinstance(result, list) and len(result) == calls > 1:
        return [result_text([item]) for item in result]
    files = re.split(r"(?m)^(?=<file><path>)", text)[1:]
    return files if len(files) == calls else [text] * calls


def _bill(log: Transcript, metrics: Object, model: str | None) -> None:
    if "tokens" in metrics:
        tokens = Tokens.from_keys(metrics["tokens"], ("prompt", "cached", "completion"), model).with_cache_added()
    else:
        tokens = Tokens.from_keys(
            metrics, ("inputTokens", "cacheReadTokens", "outputTokens", "cacheWriteTokens"), model
        )
    log.meter.bill(tokens)
    log.meter.charge(metrics.get("cost"))


def _read_shown(log: Transcript, shown: list[Object]) -> None:
    """Take the usage and the times from what the interface showed, in most versions their only record."""
    requests = [as_object(row.get("text")) for row in shown if row.get("say") == "api_req_started"]
    if any(count(request.get("tokensIn")) for request in requests):
        log.meter.calls, log.meter.cost = {}, None
        for request in requests:
            tokens = Tokens.from_keys(request, ("tokensIn", "cacheReads", "tokensOut", "cacheWrites"), log.model)
            # Roo Code names the protocol, and later counts the cache in the input.
            is_whole = "apiProtocol" in request and (tokens.input or 0) >= (tokens.cached or 0) + (
                tokens.cache_writes or 0
            )
            log.meter.bill(tokens if is_whole else tokens.with_cache_added())
            log.meter.charge(request.get("cost"))
    if shown:
        log.meter.timeline = Timeline()
    for row in shown:
        log.meter.clock(row.get("ts"))
        if row.get("say") == "user_feedback" or str(row.get("ask")).startswith("resume"):
            log.meter.timeline.wait()
        log.meter.timeline.work()
