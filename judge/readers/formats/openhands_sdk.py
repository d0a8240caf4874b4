"""The events of the OpenHands SDK."""

import re

from judge.fileio import Json, Object
from judge.fileio.values import as_object, dig, first, has, integer, name, string, text_of
from judge.readers.formats.acp import add_acp_call
from judge.readers.formats.messages import thinking_of
from judge.readers.transcript import Transcript
from judge.readers.usage import Tokens
from judge.records import EndedBy

ENDINGS: dict[str, EndedBy] = {"finished": "submitted", "error": "error", "stuck": "error", "paused": "interrupted"}
_ERRORS: tuple[tuple[str, EndedBy], ...] = (
    ("maximum|max_?iterations|budget|context", "limit"),
    ("time.?out|timed out", "timeout"),
)


def is_event(event: Json) -> bool:
    """Return whether this is an event of the SDK, as opposed to one of OpenHands v0."""
    return has(event, "kind", "source")


def ending_of(error: str) -> EndedBy:
    """Return how a run ended that stopped with this error."""
    return next((ended for pattern, ended in _ERRORS if re.search(pattern, error.lower())), "error")


def with_acp_calls_merged(events: list[Object]) -> list[Object]:
    """Return the events with each ACP call once, where it started. It is logged again whenever its status changes."""
    merged: dict[object, Object] = {}
    for index, event in enumerate(events):
        key = (name(event.get("tool_call_id")) if event.get("kind") == "ACPToolCallEvent" else None) or index
        merged[key] = merged[key] | {k: v for k, v in event.items() if v is not None} if key in merged else event
    return list(merged.values())


def add_event(log: Transcript, event: Object) -> None:
    """Add an SDK message, action or observation to the transcript. Other events are ignored."""
    kind, call_id = event["kind"], first(event, "tool_call_id", "action_id")
    if kind == "MessageEvent" and event["source"] == "user":
        log.hear(text_of(dig(event, "llm_message", "content")))
    elif kind in ("MessageEvent", "ActionEvent") and event["source"] == "agent":
        log.ended_by = None
        _add_reply(log, event)
    elif kind == "ACPToolCallEvent":
        add_acp_call(log, event)
    elif kind == "ConversationErrorEvent":
        log.error = text_of([event.get("code"), event.get("detail")])
        log.ended_by = ending_of(log.error)
    elif kind == "ObservationEvent":
        _add_observation(log, as_object(event.get("observation")), call_id)
    elif kind in ("AgentErrorEvent", "UserRejectObservation"):
        log.answer(text_of(first(event, "error", "rejection_reason")), call_id, failed=True)


def _add_reply(log: Transcript, event: Object) -> None:
    message = as_object(event.get("llm_message"))
    log.end_turn()
    log.meter.bill(Tokens(), name(event.get("llm_response_id")))
    log.say(text_of(message.get("content") or event.get("thought")), thinking_of(message or event))
    if event.get("action"):
        log.call(event.get("tool_name"), event["action"], first(event, "tool_call_id", "id"))
    elif not message:
        # A call with arguments that do not validate is logged without an action.
        log.reject(None)


def _add_observation(log: Transcript, observation: Object, call_id: Json) -> None:
    error = observation.get("error")
    text = text_of(first(observation, "output", "content", "message")) or (error if isinstance(error, str) else "")
    log.cwd = string(dig(observation, "metadata", "working_dir")) or log.cwd
    code = integer(observation.get("exit_code"))
    code = integer(dig(observation, "metadata", "exit_code")) if code is None else code
    note = text_of(dig(observation, "metadata", "suffix")) if code == -1 else ""
    log.answer(text + note, call_id, code, failed=bool(error or observation.get("is_error")))
