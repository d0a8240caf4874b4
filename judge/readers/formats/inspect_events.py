"""The steps and model calls in the events of an Inspect sample, which hold more than its messages."""

from collections import defaultdict
from collections.abc import Iterator

from judge.fileio import Json, Object
from judge.fileio.values import as_object, dig, integer, name, objects, text_of
from judge.readers.formats.messages import calls_of, thinking_of
from judge.readers.tools import shell_call
from judge.readers.transcript import Draft, Transcript

# The keys under which an event holds the id of the tool call that it happened within, and that of its subagent.
_WITHIN, _AGENT = "$within", "$agent"


def solver_events(events: list[Object]) -> list[Object]:
    """Return the solver's events, leaving out the set-up and the scoring, which also use the model and the sandbox."""
    kept = []
    is_set_up = False
    for event in _with_owners(events):
        if event.get("event") in ("span_begin", "step"):
            if event.get("type") in ("scorer", "scorers") and not event.get(_WITHIN):
                break
            is_set_up = event.get("type") == "init"
        if not is_set_up:
            kept.append(event)
    return kept


def calls_in(events: list[Object]) -> int:
    """Count the tool calls that the models asked for."""
    return sum(len(calls_of(_reply(event))) for event in events if event.get("event") == "model")


def add_events(log: Transcript, events: list[Object], messages: list[Object], inputs: list[Object]) -> None:
    """Add the steps of the agent and its subagents. `inputs` are all the messages that any model was sent."""
    requests = _requests(messages)
    results = {name(message.get("tool_call_id")): message for message in (*inputs, *messages)}
    executed = {name(event.get("id")) for event in events if event.get("event") == "tool"}
    inside: dict[Json, list[Object]] = defaultdict(list)
    for event in events:
        inside[event.get(_WITHIN)].append(event)
    asked: dict[str | None, Draft] = {}
    for event in events:
        # A tool may call a model for its own ends, which is no step of an agent.
        if event.get("event") not in ("model", "tool") or event.get(_WITHIN) != event.get(_AGENT):
            continue
        log.switch_to(event.get(_AGENT))
        if event["event"] == "tool":
            call_id = name(event.get("id"))
            draft = asked.get(call_id) or log.call(event.get("function"), event.get("arguments"), call_id)
            _answer(log, draft, event, inside[call_id])
        elif message := _reply(event):
            for request in requests.pop(_key(message), ()):
                log.hear(request)
            log.end_turn()
            log.say(text_of(message.get("content")), thinking_of(message))
            for tool, arguments, call_id in calls_of(message):
                asked[name(call_id)] = log.call(tool, arguments, call_id)
                # An agent behind a bridge runs its own tools, so only the next request shows their results.
                if name(call_id) not in executed and (result := results.get(name(call_id))):
                    failure = text_of(dig(result, "error", "message"))
                    log.answer(text_of(result.get("content")) or failure, call_id, failed=bool(failure))


def _with_owners(events: list[Object], within: str | None = None) -> Iterator[Object]:
    """Yield the events, each marked with the tool call and the subagent that it happened within."""
    owners: dict[str | None, tuple[str | None, str | None]] = {}
    tool_span = None
    for event in events:
        owner = owners.get(name(event.get("parent_id") if event.get("event") == "span_begin" else event.get("span_id")))
        call, agent = owner or (within, within)
        if event.get("event") == "span_begin":
            owners[name(event.get("id"))] = call, call if event.get("type") == "agent" else agent
            tool_span = name(event.get("id")) if event.get("type") == "tool" else tool_span
        elif event.get("event") == "tool" and tool_span:
            # A tool's event follows the start of its span, and some versions log it as part of that span.
            owners[tool_span] = name(event.get("id")), agent
            tool_span = None
        yield event | {_WITHIN: call, _AGENT: agent}
        # Before there were spans, a tool's event held the events within it.
        if event.get("event") == "tool":
            yield from _with_owners(objects(event.get("events")), name(event.get("id")))


def _reply(event: Object) -> Object:
    return {} if event.get("error") else as_object(dig(event, "output", "choices", 0, "message"))


def _key(message: Object) -> str:
    """Return what tells a message of the model from the others. Early versions gave messages no id."""
    return str(message.get("id") or dig(message, "tool_calls", 0, "id") or text_of(message.get("content")))


def _requests(messages: list[Object]) -> dict[str, list[str]]:
    """Return the user's messages, by the message of the model that follows them."""
    requests, waiting = {}, []
    for message in messages:
        if (
            message.get("role") == "user"
            and not message.get("tool_call_id")
            and not dig(message, "metadata", "summary")
        ):
            waiting.append(text_of(message.get("content")))
        elif message.get("role") == "assistant" and waiting:
            requests[_key(message)], waiting = waiting, []
    return requests


def _answer(log: Transcript, draft: Draft, event: Object, inside: list[Object]) -> None:
    """Record a tool's result, with what the events within it show: a subagent, or the command that it ran."""
    # Tools such as the editor talk to Inspect's own program in the sandbox, whose exit code says nothing of them.
    commands = [
        inner
        for inner in inside
        if inner.get("action") == "exec" and "inspect" not in text_of(inner.get("cmd")).partition(" ")[0]
    ]
    if draft.call and draft.call.kind == "unknown":
        if any(inner.get(_AGENT) == name(event.get("id")) and inner.get("event") == "model" for inner in inside):
            draft.reclassify("other")
        elif len(commands) == 1 and len([inner for inner in inside if inner.get("event") == "sandbox"]) == 1:
            draft.call = shell_call(draft.call.tool, commands[0].get("cmd"))
    code = integer(commands[0].get("result")) if len(commands) == 1 else None
    failure = text_of(dig(event, "error", "message"))
    failed = bool(event.get("error") or event.get("failed"))
    log.answer(text_of(event.get("result")) or failure, event.get("id"), code, failed)
