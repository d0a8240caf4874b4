"""The events of the OpenHands SDK."""

from judge.fileio import Json, Object
from judge.fileio.values import as_object, dig, first, has, integer, name, string, text_of
from judge.readers.formats.messages import thinking_of
from judge.readers.transcript import Transcript
from judge.readers.usage import Tokens
from judge.records import EndedBy

ENDINGS: dict[str, EndedBy] = {"finished": "submitted", "error": "error", "stuck": "error", "paused": "interrupted"}


def is_event(event: Json) -> bool:
    """Return whether this is an event of the SDK, as opposed to one of OpenHands v0."""
    return has(event, "kind", "source")


def add_event(log: Transcript, event: Object) -> None:
    """Add an SDK message, action or observation to the transcript. Other events are ignored."""
    kind, call_id = event["kind"], first(event, "tool_call_id", "action_id")
    if kind == "MessageEvent" and event["source"] != "agent":
        log.hear(text_of(dig(event, "llm_message", "content")))
    elif kind in ("MessageEvent", "ActionEvent"):
        _add_reply(log, event)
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
    code = integer(dig(observation, "metadata", "exit_code"))
    note = text_of(dig(observation, "metadata", "suffix")) if code == -1 else ""
    log.answer(text + note, call_id, code, failed=bool(error or observation.get("is_error")))
