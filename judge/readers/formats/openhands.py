"""OpenHands: a row of `output.jsonl` or a bare list of events, from v0 or from the SDK."""

from judge.fileio import Json, Object
from judge.fileio.values import as_object, dig, entries, first, has, integer, name, objects, rows_of, string, text_of
from judge.readers.formats import openhands_sdk
from judge.readers.formats.messages import thinking_of
from judge.readers.sidecars.outcomes import run_outcome
from judge.readers.sidecars.tasks import task_from_row
from judge.readers.transcript import LogPart, ReaderTraits, Transcript
from judge.readers.usage import Tokens

_NO_CALL = ("system", "recall", "null", "change_agent_state", "condensation", "condensation_request")
_TOOLS = {"run": "execute_bash", "run_ipython": "execute_ipython_cell"}
_NO_ARGUMENT = ("thought", "impl_source", "confirmation_state", "is_confirmed", "outputs")

TRAITS = ReaderTraits(
    part_patterns=(
        LogPart(
            "/event-",
            r"(.*?)(?:/events)?/event-\d+-[^/]*\.json",
            example="ID/events/event-00001-a.json",
            log=r"\1/base_state",
        ),
    ),
)


def recognises(data: Json) -> bool:
    """Return whether the data is an OpenHands run: an output row, an SDK state or a list of events."""
    if has(data, "instance_id", "test_result", "history", "error") or has(data, "agent", "max_iterations", "id"):
        # The evaluation writes its verdicts as rows of the same shape, without their runs.
        is_verdict = has(data.get("test_result"), "report") and not (data.get("history") or data.get("instruction"))
        return not (is_verdict or has(dig(data, "history", 0), "role"))
    opening = dig(_events(data), 0)
    is_v0 = isinstance(first(opening, "action", "observation"), str) and (
        has(opening, "source") or has(opening, "args") or isinstance(data, dict)
    )
    return is_v0 or openhands_sdk.is_event(opening)


def join(data: Json, parts: list[Json]) -> Json:
    """Merge a log with its event files. The SDK saves `base_state.json` and a file for each event."""
    return [*data, *parts] if isinstance(data, list) else data | {"history": parts}


def read(data: Json) -> Transcript:
    """Read an OpenHands run into a transcript."""
    log = Transcript("openhands")
    events = _events(data) or entries(data, "history")
    for event in openhands_sdk.with_acp_calls_merged(events):
        log.meter.clock(event.get("timestamp"))
        log.harness_version = log.harness_version or name(dig(event, "args", "openhands_version"))
        if openhands_sdk.is_event(event):
            openhands_sdk.add_event(log, event)
        elif "observation" in event:
            _add_observation(log, event)
        elif event.get("action") not in _NO_CALL:
            _add_action(log, event)
    # An event's metrics are running totals.
    running = [event["llm_metrics"] for event in events if event.get("llm_metrics")][-1:]
    by_service = as_object(first(dig(data, "stats"), "usage_to_metrics", "service_to_metrics"))
    _read_metrics(log, objects([dig(data, "metrics")]) or objects([*by_service.values()]) or objects(running))
    if isinstance(data, dict):
        _read_row(log, data)
    return log


def _events(data: Json) -> list[Object]:
    history = data if isinstance(data, list) else dig(data, "history")
    # Early versions log pairs of an action and its observation.
    return [event for item in history for event in rows_of(item)] if type(history) is list else []


def _add_action(log: Transcript, event: Object) -> None:
    action, arguments = str(event.get("action")), as_object(event.get("args")) or event
    if action == "message" and (event.get("source") == "user" or not (event.get("source") or log.prompt)):
        log.hear(text_of(arguments.get("content")))
        return
    log.end_turn()
    response = as_object(dig(event, "tool_call_metadata", "model_response"))
    if name(response.get("id")) not in log.meter.calls:
        log.say(thinking=thinking_of(dig(response, "choices", 0, "message")))
    log.model = string(response.get("model")) or log.model
    log.meter.bill(Tokens.of(response.get("usage"), log.model), name(response.get("id")))
    if action != "think":
        log.say(text_of(arguments.get("content" if action == "message" else "thought")))
    if action != "message":
        kept = {key: value for key, value in arguments.items() if action == "think" or key not in _NO_ARGUMENT}
        log.call(_TOOLS.get(action, action), kept, event.get("id"))


def _add_observation(log: Transcript, event: Object) -> None:
    extras, content = as_object(event.get("extras")) or event, text_of(event.get("content"))
    is_error = event["observation"] == "error"
    if log.awaits(event.get("cause")) and event["observation"] not in ("null", "agent_state_changed"):
        metadata = as_object(extras.get("metadata")) or extras
        log.cwd = string(metadata.get("working_dir")) or log.cwd
        code = integer(metadata.get("exit_code"))
        note = text_of(metadata.get("suffix")) if code == -1 else ""
        log.answer(content + note, event.get("cause"), code, failed=is_error)
    elif is_error:
        log.end_turn()
        log.reject(content)


def _read_metrics(log: Transcript, services: list[Object]) -> None:
    """Take usage from the harness's metrics, which include calls that led to no event, such as the condenser's."""
    usages = [usage for metrics in services for usage in objects(metrics.get("token_usages"))]
    if usages:
        log.meter.calls = {}
    for usage in usages:
        log.meter.bill(Tokens.of(usage, string(usage.get("model"))))
    for metrics in services:
        log.meter.charge(metrics.get("accumulated_cost"))
        if not usages:
            log.meter.totals.append(Tokens.of(metrics.get("accumulated_token_usage")))
    listed = (len(first(metrics, "response_latencies", "costs") or ()) for metrics in services)
    log.meter.model_calls = max(sum(listed), len(log.meter.calls))


def _read_row(log: Transcript, row: Object) -> None:
    issue, result = as_object(row.get("issue")), as_object(row.get("test_result"))
    log.task = task_from_row(as_object(row.get("instance")) or {"org": issue.get("owner"), **issue})
    log.task_id = name(row.get("instance_id")) or log.task.task_id or None
    log.prompt = text_of([issue.get("title"), issue.get("body")]) or log.prompt or string(row.get("instruction"))
    log.patch = string(first(row | result, "git_patch"))
    log.outcome = run_outcome(row)
    settings = first(row.get("metadata"), "llm_config", "llm") or dig(row, "agent", "llm")
    log.model = log.model or string(dig(settings, "model"))
    log.root = string(dig(row, "workspace", "working_dir"))
    if error := text_of(row.get("error")):
        log.ended_by, log.error = openhands_sdk.ending_of(error), error
    elif status := first(row, "execution_status", "agent_status"):
        # The events say which kind of error it was.
        log.ended_by = (status == "error" and log.ended_by) or openhands_sdk.ENDINGS.get(str(status))
        if status == "running":
            log.lacks_ending()
