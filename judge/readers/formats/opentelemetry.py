"""Spans that follow OpenTelemetry's conventions for generative AI, as OTLP JSON or JSON Lines of it."""

import re
from collections import defaultdict
from collections.abc import Iterator

from judge.errors import JudgeError
from judge.fileio import Json, Object
from judge.fileio.values import (
    as_object,
    count,
    decoded,
    dig,
    first,
    has,
    integer,
    name,
    objects,
    rows_of,
    string,
    text_of,
)
from judge.readers.tools.results import result_text
from judge.readers.transcript import ReaderTraits, Transcript
from judge.readers.usage import Tokens
from judge.records import ToolCall

_MODEL_CALLS = ("chat", "generate_content", "text_completion")
_CONVERSATION = ("gen_ai.conversation.id", "session.id")
# The key that names a run which shares its file with others. One that has a file to itself is named after that.
_RUN_NAME = "$name"

TRAITS = ReaderTraits(whole_file=True)


def recognises(data: Json) -> bool:
    """Return whether the data is a request to export spans, or a list of them."""
    return has(data, "resourceSpans") or has(dig(data, 0), "resourceSpans")


def split(data: Json) -> list[Json]:
    """Return a log for each conversation, or for each trace that names none. Traces of other work are left out."""
    traces: dict[str, list[tuple[Object, Object]]] = defaultdict(list)
    for span, resource in _spans(data):
        traces[str(span.get("traceId"))].append((span, resource))
    runs: dict[str, list[Object]] = defaultdict(list)
    for trace_id, members in traces.items():
        spans = _flattened(members)
        if any(map(_is_work, spans)):
            runs[_conversation(spans) or trace_id] += [
                {"resource": resource, "scopeSpans": [{"spans": [span]}]} for span, resource in members
            ]
    return [{"resourceSpans": members, _RUN_NAME: re.sub(r"[^\w.-]", "", key)} for key, members in runs.items()]


def read(data: Json) -> Transcript:
    """Read the spans of one conversation into a transcript."""
    spans = _flattened(list(_spans(data)))
    work = list(filter(_is_work, spans))
    if not work:
        raise JudgeError("none of its spans is a model call or a tool call with `gen_ai` attributes")
    log = Transcript("opentelemetry", harness_version=name(work[0].get("service.version")))
    log.task_id = name(dig(data, _RUN_NAME))
    by_id = {span["id"]: span for span in spans}
    delegations = {_enclosing_tool(span, by_id) for span in work}
    # Where both a framework and its client trace a call, the inner span stands for it.
    wrappers = {span["parent"] for span in work if not _is_tool(span)}
    heard: list[str] = []
    unnamed: dict[str, list[Json]] = defaultdict(list)
    for span in work:
        log.switch_to(_enclosing_tool(span, by_id))
        log.meter.clock(span["start"])
        if _is_tool(span):
            _add_tool(log, span, unnamed, is_delegation=span["id"] in delegations)
        elif span["id"] not in wrappers:
            _add_inputs(log, span, heard if _enclosing_tool(span, by_id) is None else [])
            _add_outputs(log, span, unnamed)
        log.meter.clock(span["end"])
        log.meter.timeline.work()
    if not log.drafts and not log.prompt:
        raise JudgeError("its spans hold no messages or tool calls. Turn on the capture of content where they are made")
    return log


def _spans(data: Json) -> Iterator[tuple[Object, Object]]:
    for request in rows_of(data):
        for group in objects(request.get("resourceSpans")):
            for scope in objects(group.get("scopeSpans")):
                for span in objects(scope.get("spans")):
                    yield span, as_object(group.get("resource"))


def _flattened(spans: list[tuple[Object, Object]]) -> list[Object]:
    """Return each span once, in order of time, as its attributes and those of its resource and events."""
    unique = {}
    for span, resource in spans:
        owners = [resource, *objects(span.get("events")), span]
        flat = {key: value for owner in owners for key, value in _pairs(owner.get("attributes")).items()}
        start, end = (_seconds(span.get(f"{edge}TimeUnixNano")) for edge in ("start", "end"))
        unique[str(span.get("spanId"))] = flat | {
            "id": str(span.get("spanId")),
            "parent": str(span.get("parentSpanId")),
            "name": span.get("name"),
            "start": start,
            "end": end,
            "failed": dig(span, "status", "code") in (2, "STATUS_CODE_ERROR") or "error.type" in flat,
            "error": dig(span, "status", "message") or flat.get("exception.message"),
        }
    return sorted(unique.values(), key=lambda span: span["start"])


def _seconds(nanoseconds: Json) -> float:
    return int(str(nanoseconds)) / 1e9 if re.fullmatch(r"[0-9]{1,20}", str(nanoseconds)) else 0


def _pairs(attributes: Json) -> Object:
    return {str(pair.get("key")): _value(as_object(pair.get("value"))) for pair in objects(attributes)}


def _value(typed: Object) -> Json:
    if "arrayValue" in typed:
        return [_value(item) for item in objects(dig(typed, "arrayValue", "values"))]
    if "kvlistValue" in typed:
        return _pairs(dig(typed, "kvlistValue", "values"))
    return integer(typed["intValue"]) if "intValue" in typed else next(iter(typed.values()), None)


def _conversation(spans: list[Object]) -> str | None:
    return next(filter(None, (name(first(span, *_CONVERSATION)) for span in spans)), None)


def _is_tool(span: Object) -> bool:
    return span.get("gen_ai.operation.name") == "execute_tool" or "gen_ai.tool.name" in span


def _is_work(span: Object) -> bool:
    operation = first(span, "gen_ai.operation.name", "llm.request.type")
    return _is_tool(span) or operation in _MODEL_CALLS or (operation is None and "gen_ai.request.model" in span)


def _enclosing_tool(span: Object, by_id: dict[str, Object]) -> str | None:
    """Return the id of the tool call that the span lies within, which makes it a subagent's."""
    # Parents can form a loop in a damaged file.
    for _ in range(100):
        if span["parent"] not in by_id:
            return None
        span = by_id[span["parent"]]
        if _is_tool(span):
            return str(span["id"])
    return None


def _messages(span: Object, key: str, indexed: str) -> list[Object]:
    """Return a span's input or output messages, from the current attribute or from the older numbered ones."""
    if key in span:
        return objects(decoded(span[key]))
    messages: list[Object] = []
    while any(f"{indexed}.{len(messages)}.{field}" in span for field in ("role", "content")):
        prefix = f"{indexed}.{len(messages)}"
        role, content = span.get(f"{prefix}.role"), decoded(span.get(f"{prefix}.content"))
        parts: list[Object] = [{"type": "text", "content": text_of(content)}]
        if role == "tool":
            result = span.get(f"{prefix}.content")
            parts = [{"type": "tool_call_response", "id": span.get(f"{prefix}.tool_call_id"), "response": result}]
        while f"{(call := f'{prefix}.tool_calls.{len(parts) - 1}')}.name" in span:
            parts.append(
                {field: span.get(f"{call}.{field}") for field in ("id", "name", "arguments")} | {"type": "tool_call"}
            )
        messages.append({"role": role, "parts": parts})
    return messages


def _words(message: Object, kind: str = "text") -> str:
    return text_of([part.get("content") for part in objects(message.get("parts")) if part.get("type") == kind])


def _add_inputs(log: Transcript, span: Object, heard: list[str]) -> None:
    """Add what came to the model since it last spoke. Each call repeats the conversation before that."""
    messages = _messages(span, "gen_ai.input.messages", "gen_ai.prompt")
    spoke = max((index for index, message in enumerate(messages) if message.get("role") == "assistant"), default=-1)
    requests = []
    for message in messages[spoke + 1 :]:
        for part in objects(message.get("parts")):
            if part.get("type") == "tool_call_response" and log.awaits(part.get("id")):
                log.answer(result_text(first(part, "response", "result")), part.get("id"))
        if message.get("role") == "user" and _words(message):
            requests.append(_words(message))
    # A call that is tried again has the same input.
    if requests != heard:
        for request in requests:
            log.hear(request)
    heard[:] = requests if span["failed"] else []


def _add_outputs(log: Transcript, span: Object, unnamed: dict[str, list[Json]]) -> None:
    model = string(first(span, "gen_ai.response.model", "gen_ai.request.model"))
    log.model = log.model or model
    if span["failed"]:
        log.set_ending("error")
        return
    log.end_turn()
    sent, cached, output, written = (
        count(first(span, *(f"gen_ai.usage.{key}" for key in keys)))
        for keys in (
            ("input_tokens", "prompt_tokens"),
            ("cache_read.input_tokens", "cache_read_input_tokens"),
            ("output_tokens", "completion_tokens"),
            ("cache_creation.input_tokens", "cache_write.input_tokens", "cache_creation_input_tokens"),
        )
    )
    log.meter.bill(Tokens(sent, cached, output, written, model))
    for message in _messages(span, "gen_ai.output.messages", "gen_ai.completion")[:1]:
        log.say(_words(message), _words(message, "reasoning"))
        calls = [part for part in objects(message.get("parts")) if part.get("type") == "tool_call"]
        for index, call in enumerate(calls):
            call_id = call.get("id") or f"{span['id']}#{index}"
            log.call(call.get("name"), call.get("arguments"), call_id)
            unnamed[str(call.get("name"))].append(call_id)
        log.set_ending(None if calls else "submitted")


def _add_tool(log: Transcript, span: Object, unnamed: dict[str, list[Json]], is_delegation: bool) -> None:
    """Answer the call that a tool's span carried out, and add that call if the model's span did not show it."""
    tool = string(span.get("gen_ai.tool.name")) or str(span["name"]).removeprefix("execute_tool ")
    unnamed[tool] = [call_id for call_id in unnamed[tool] if log.awaits(call_id)]
    call_id = span.get("gen_ai.tool.call.id")
    if not log.awaits(call_id):
        call_id = next(iter(unnamed[tool]), span["id"])
    if not log.awaits(call_id):
        if (arguments := first(span, "gen_ai.tool.call.arguments", "tool_arguments")) is None:
            # Without its arguments, a call of any tool may have done anything.
            log.add(ToolCall(tool=tool, kind="unknown", text=tool), call_id)
        else:
            log.call(tool, arguments, call_id)
    if is_delegation and (draft := log.pending(call_id)):
        draft.reclassify("other")
    result = first(span, "gen_ai.tool.call.result", "tool_response")
    if result is not None or span["failed"]:
        log.answer(result_text(span["error"] if result is None else result), call_id, failed=span["failed"])
