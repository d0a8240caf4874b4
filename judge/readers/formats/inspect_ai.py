"""One sample of an Inspect AI `.eval` log, with the log's header under `eval`."""

from collections.abc import Iterator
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
    events = list(_solver_events(objects(data.get("events"))))
    add_messages(log, map_strings(entries(data, "messages"), expand))
    # A solver that keeps its own conversation leaves only what it did in the sandbox.
    if not any(draft.call for draft in log.drafts):
        for event in events:
            if event.get("event") == "sandbox":
                _add_sandbox_event(log, map_strings(event, expand))
    log.meter.model_calls = sum(event.get("event") == "model" and not event.get("error") for event in events)
    log.meter.seconds = amount(data.get("total_time"))
    for event in events:
        log.meter.clock(event.get("timestamp"))
    for model, usage in as_object(data.get("model_usage")).items():
        log.meter.totals.append(_tokens(as_object(usage), model))
        log.meter.charge(dig(usage, "total_cost"))
    _read_scores(log, objects([*as_object(data.get("scores")).values()]))
    if limit := dig(data, "limit", "type"):
        log.ended_by = "timeout" if limit in ("time", "working") else "interrupted" if limit == "operator" else "limit"
    elif data.get("error"):
        log.ended_by = "error"
    return log


def _solver_events(events: list[Object]) -> Iterator[Object]:
    """Yield the solver's events, leaving out the set-up and the scoring, which also use the sandbox."""
    is_set_up = False
    for event in events:
        if event.get("event") in ("span_begin", "step"):
            if event.get("type") in ("scorer", "scorers"):
                return
            is_set_up = event.get("type") == "init"
        if not is_set_up:
            yield event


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


def _tokens(usage: Object, model: str) -> Tokens:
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
