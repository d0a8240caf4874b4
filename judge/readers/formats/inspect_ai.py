"""One sample of an Inspect AI `.eval` log, with the log's header under `eval`."""

from collections.abc import Callable
from functools import partial

from judge.fileio import Json, Object
from judge.fileio.values import (
    amount,
    as_object,
    dig,
    entries,
    has,
    integer,
    map_strings,
    name,
    objects,
    string,
    text_of,
    truth,
)
from judge.readers.formats.chat import add_messages
from judge.readers.formats.inspect_events import add_events, calls_in, solver_events
from judge.readers.formats.messages import calls_of
from judge.readers.sidecars.outcomes import run_outcome
from judge.readers.sidecars.tasks import task_from_row
from judge.readers.transcript import ReaderTraits, Transcript
from judge.readers.usage import Tokens
from judge.records import Outcome

TRAITS = ReaderTraits(fresh_shell=True)


def recognises(data: Json) -> bool:
    """Return whether the data is an Inspect sample."""
    return has(data, "id", "epoch", "input")


def read(data: Json) -> Transcript:
    """Read an Inspect sample, with its scores, into a transcript."""
    header = as_object(data.get("eval"))
    log = Transcript("inspect", name(data["id"]), name(data["epoch"]), model=string(header.get("model")))
    log.task = task_from_row(as_object(data.get("metadata")) | {"benchmark": header.get("task")})
    log.prompt = string(data["input"])
    expand = partial(_attachment, as_object(data.get("attachments")))
    log.harness_version = name(dig(header, "packages", "inspect_ai"))
    events = solver_events(objects(data.get("events")))
    _add_steps(log, data, events, expand)
    _read_usage(log, data, events)
    _read_scores(log, objects([*as_object(data.get("scores")).values()]))
    if limit := dig(data, "limit", "type"):
        log.ended_by = "timeout" if limit in ("time", "working") else "interrupted" if limit == "operator" else "limit"
    elif data.get("error"):
        log.ended_by, log.error = "error", string(dig(data, "error", "message"))
    return log


def _add_steps(log: Transcript, sample: Object, events: list[Object], expand: Callable[[str], Json]) -> None:
    """Add the steps from the events, or from the messages if those hold calls that the events lack."""
    messages = map_strings(entries(sample, "messages"), expand)
    if (in_events := calls_in(events)) and in_events >= sum(len(calls_of(message)) for message in messages):
        sent = [
            *objects(dig(sample, "events_data", "messages")),
            *(m for event in events for m in objects(event.get("input"))),
        ]
        results = {name(message.get("tool_call_id")): message for message in sent if message.get("role") == "tool"}
        # A model's event repeats the whole conversation, which is not needed again.
        slim = [
            {key: value for key, value in event.items() if key not in ("input", "call", "tools")} for event in events
        ]
        add_events(log, map_strings(slim, expand), messages, map_strings([*results.values()], expand))
        return
    add_messages(log, messages)
    # A solver that keeps its own conversation leaves only what it did in the sandbox.
    if not any(draft.call for draft in log.drafts):
        for event in events:
            if event.get("event") == "sandbox":
                _add_sandbox_event(log, map_strings(event, expand))


def _read_usage(log: Transcript, sample: Object, events: list[Object]) -> None:
    """Count the solver's model calls. The sample's totals include the scorer's, so they are only a last resort."""
    calls = [event for event in events if event.get("event") == "model" and not event.get("error")]
    usages = [(dig(event, "output", "usage"), event.get("model")) for event in calls if event.get("cache") != "read"]
    if not any(dig(event, "output", "usage") for event in objects(sample.get("events"))):
        totals = as_object(sample.get("model_usage"))
        log.meter.totals = [_tokens(as_object(usage), model) for model, usage in totals.items()]
        costs = [dig(usage, "total_cost") for usage in totals.values()]
    else:
        log.meter.calls = {
            index: _tokens(as_object(usage), string(model)) for index, (usage, model) in enumerate(usages)
        }
        costs = [dig(usage, "total_cost") for usage, _ in usages]
    for cost in costs:
        log.meter.charge(cost)
    log.meter.model_calls, log.meter.seconds = len(calls), amount(sample.get("total_time"))
    for event in events:
        log.meter.clock(event.get("timestamp"))


def _attachment(attachments: Object, text: str) -> Json:
    """Return the content that an `attachment://` reference stands for. Other text is returned unchanged."""
    return attachments.get(text.removeprefix("attachment://"), text) if text.startswith("attachment://") else text


def _add_sandbox_event(log: Transcript, event: Object) -> None:
    if event.get("action") == "exec":
        log.call("bash", {"cmd": event.get("cmd"), "cwd": dig(event, "options", "cwd")})
    else:
        # Inspect logs only the start of a long file, which is not the content that was written.
        content = text_of(event.get("input"))
        is_whole = content and not content.endswith(" additional lines)")
        log.call(event.get("action"), {"path": event.get("file"), "content": content if is_whole else None})
    log.answer(text_of(event.get("output")), exit_code=integer(event.get("result")))


def _tokens(usage: Object, model: str | None) -> Tokens:
    keys = ("input_tokens", "input_tokens_cache_read", "output_tokens", "input_tokens_cache_write")
    tokens = Tokens.from_keys(usage, keys, model)
    sent, cached, output = tokens.input or 0, tokens.cached or 0, tokens.output or 0
    # Older versions count the cache inside the input for some providers, which the total shows.
    return tokens if usage.get("total_tokens") == sent + output and cached <= sent else tokens.with_cache_added()


def _read_scores(log: Transcript, scores: list[Object]) -> None:
    said = {{"C": True, "I": False}.get(str(score.get("value")), truth(score.get("value"))) for score in scores}
    resolved = said.pop() if len(said) == 1 else None
    log.outcome = Outcome(resolved=resolved)
    for score in scores:
        if (patch := string(dig(score, "metadata", "model_patch"))) is not None:
            log.patch = patch
            log.outcome = run_outcome({"resolved": resolved, "tests_status": _tests(text_of(score.get("explanation")))})


def _tests(explanation: str) -> Object:
    """Read the passed and failed tests of each group from the SWE-bench scorer's explanation."""
    kept, _, target = explanation.removeprefix("PASS_TO_PASS:").partition("FAIL_TO_PASS:")
    return {
        group: {
            "success": [test for test, status in tests.items() if status in ("PASSED", "XFAIL")],
            "failure": [test for test, status in tests.items() if status not in ("PASSED", "XFAIL")],
        }
        for group, tests in (("PASS_TO_PASS", as_object(kept)), ("FAIL_TO_PASS", as_object(target)))
        if tests
    }
