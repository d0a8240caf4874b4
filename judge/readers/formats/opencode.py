"""OpenCode: the output of `opencode export` and of `opencode run --format json`, and its older store of files."""

from collections import defaultdict

from judge.fileio import Json, Object
from judge.fileio.values import as_object, count, dig, entries, has, integer, name, objects, string, text_of
from judge.readers.formats.subagents import SUBAGENT, interleave
from judge.readers.transcript import ReaderTraits, Session, Transcript
from judge.readers.usage import Tokens, total
from judge.records import EndedBy

_EVENTS = ("step_start", "step_finish", "tool_use", "text", "reasoning")
_FINISHES: dict[str, EndedBy] = {"stop": "submitted", "length": "limit", "error": "error", "content-filter": "error"}

TRAITS = ReaderTraits(fresh_shell=True, attended=True, always_ends=True, whole_file=True)


def recognises(data: Json) -> bool:
    """Return whether the data is an exported session, a stream of events, or a file of the older store."""
    is_export = str(dig(data, "info", "id")).startswith("ses_") and has(data["info"], "time")
    is_stream = isinstance(data, list) and any(
        has(row, "sessionID", "part") and row.get("type") in _EVENTS for row in data[:20]
    )
    return is_export or is_stream or _is_stored(data)


def session(data: Json, path: str = "") -> Session | None:
    """Return the session and its parent. In the older store, each message and each part is a file of its session."""
    info = as_object(dig(data, "info") or data)
    return Session(str(info["id"]), string(info.get("sessionID") or info.get("parentID"))) if "id" in info else None


def join(data: Json, parts: list[Json]) -> Json:
    """Merge the messages of subagents' sessions, and those that the older store keeps in files, into the session."""
    documents = objects([data, *parts])
    by_session: dict[str, list[Object]] = defaultdict(list)
    for export in documents:
        by_session[str(dig(export, "info", "id"))] += entries(export, "messages")
    # The ids of messages and parts sort by time.
    stored = sorted(filter(_is_stored, documents), key=lambda document: str(document["id"]))
    parts_of = defaultdict(list)
    for part in stored:
        parts_of[name(part.get("messageID"))].append(part)
    for message in stored:
        if "role" in message:
            by_session[str(message.get("sessionID"))].append({"info": message, "parts": parts_of[message["id"]]})
    info = as_object(dig(data, "info") or data)
    own = by_session.pop(str(info.get("id")), [])
    return {
        "info": info,
        "messages": interleave(own, by_session, lambda message: dig(message, "info", "time", "created")),
    }


def read(data: Json) -> Transcript:
    """Read an OpenCode session into a transcript."""
    info = as_object(dig(data, "info") or data)
    log = Transcript("opencode", root=string(info.get("directory")), harness_version=name(info.get("version")))
    for message in _streamed_messages(objects(data)) if isinstance(data, list) else entries(data, "messages"):
        about, parts = as_object(message.get("info")), objects(message.get("parts"))
        created = dig(about, "time", "created")
        # A fork starts with its parent's messages, under their own times.
        if 0 < (count(created) or 0) < (count(dig(info, "time", "created")) or 0):
            continue
        log.switch_to(message.get(SUBAGENT))
        log.meter.clock(created)
        if about.get("role") == "assistant":
            _add_reply(log, about, parts, is_main=SUBAGENT not in message)
        elif log.hear(text_of([part for part in parts if part.get("type") == "text" and not part.get("synthetic")])):
            log.set_ending(None)
    return log


def _is_stored(data: Json) -> bool:
    kind = str(dig(data, "id"))[:4]
    return (kind == "ses_" and has(data, "time", "version")) or (kind in ("msg_", "prt_") and has(data, "sessionID"))


def _streamed_messages(events: list[Object]) -> list[Object]:
    """Group a stream's parts into the messages that they belong to. The stream holds only the model's."""
    messages: dict[str | None, Object] = {}
    for event in events:
        part = as_object(event.get("part"))
        about = {"role": "assistant", "time": {"created": event.get("timestamp")}}
        message = messages.setdefault(name(part.get("messageID")), {"info": about, "parts": []})
        message["parts"].append(part)
        if event.get("type") == "step_finish":
            message["info"]["finish"] = part.get("reason")
        message["info"]["error"] = event.get("error")
        message["info"]["time"]["completed"] = event.get("timestamp")
    return list(messages.values())


def _add_reply(log: Transcript, about: Object, parts: list[Object], is_main: bool) -> None:
    model = string(about.get("modelID"))
    log.model = (model if is_main else None) or log.model
    # Early versions hold several model calls in one message.
    finishes = [part for part in parts if part.get("type") == "step-finish"]
    for call in finishes or ([about] if parts else []):
        log.meter.bill(_tokens(as_object(call.get("tokens")), model))
        log.meter.charge(call.get("cost"))
    # A summary of the context costs tokens, but is no step.
    if about.get("summary") is True:
        return
    log.end_turn()
    for part in parts:
        if part.get("type") == "tool":
            _add_call(log, part, string(dig(about, "path", "cwd")) or log.root)
        elif part.get("type") in ("text", "reasoning"):
            text = text_of(part.get("text"))
            log.say(*((text, "") if part["type"] == "text" else ("", text)))
    log.meter.clock(dig(about, "time", "completed"))
    log.meter.timeline.work()
    log.set_ending(_ending(about, parts))


def _ending(about: Object, parts: list[Object]) -> EndedBy | None:
    if about.get("error"):
        return "interrupted" if dig(about, "error", "name") == "MessageAbortedError" else "error"
    if about.get("finish") in _FINISHES:
        return _FINISHES[about["finish"]]
    calls = [part for part in parts if part.get("type") == "tool"]
    if "rejected permission" in str(dig(calls, -1, "state", "error")):
        return "interrupted"
    last = next((part.get("type") for part in reversed(parts) if part.get("type") in ("tool", "text")), None)
    return "submitted" if dig(about, "time", "completed") and last != "tool" else None


def _add_call(log: Transcript, part: Object, cwd: str | None) -> None:
    state = as_object(part.get("state"))
    log.meter.clock(dig(state, "time", "start"))
    log.call(part.get("tool"), state.get("input"), cwd=cwd)
    log.meter.clock(dig(state, "time", "end"))
    if state.get("status") in ("completed", "error"):
        output = text_of(state.get("output") or state.get("error"))
        log.answer(output, exit_code=integer(dig(state, "metadata", "exit")), failed=state["status"] == "error")


def _tokens(tokens: Object, model: str | None) -> Tokens:
    """Read a call's tokens. Only later versions count reasoning apart from the output, which the total shows."""
    read, written = (count(dig(tokens, "cache", key)) for key in ("read", "write"))
    used = Tokens(count(tokens.get("input")), read, count(tokens.get("output")), written, model).with_cache_added()
    with_reasoning = total([used.output, count(tokens.get("reasoning"))])
    return used._replace(output=with_reasoning) if tokens.get("total") == total([used.input, with_reasoning]) else used
