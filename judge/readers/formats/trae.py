"""Trae Agent's `trajectory.json`."""

import re

from judge.fileio import Json, Object
from judge.fileio.values import amount, as_object, dig, entries, has, objects, string, text_of
from judge.readers.transcript import ReaderTraits, Transcript
from judge.readers.usage import Tokens

TRAITS = ReaderTraits(always_ends=True)


def recognises(data: Json) -> bool:
    """Return whether the data is a Trae Agent trajectory."""
    return has(data, "task", "llm_interactions") or has(data, "task", "agent_steps")


def read(data: Json) -> Transcript:
    """Read a Trae Agent trajectory into a transcript."""
    log = Transcript("trae", model=string(data.get("model")))
    steps = entries(data, "agent_steps")
    log.meter.clock(data.get("start_time"))
    log.hear(text_of(data["task"]))
    opening = [message.get("content") for message in objects(dig(steps, 0, "llm_messages"))]
    root = re.search(r"\[Project root path\]:\s*(/\S+)", text_of(opening))
    log.root = root[1] if root else None
    for step in steps:
        _add_step(log, step)
    # Each reply is in both lists, and only the interactions have its cached tokens.
    replies = [dig(call, "response") for call in objects(data.get("llm_interactions"))]
    for reply in objects(replies or [step.get("llm_response") for step in steps]):
        log.meter.bill(_tokens(as_object(reply.get("usage")), data.get("provider"), log.model))
    log.meter.seconds = amount(data.get("execution_time"))
    # `success` says that the agent finished, not that it solved the task.
    if data.get("success"):
        log.ended_by = "submitted"
    elif data.get("end_time"):
        log.ended_by = "limit" if len(steps) == data.get("max_steps") else "error"
        log.error = string(dig(steps, -1, "error"))
    return log


def _add_step(log: Transcript, step: Object) -> None:
    log.say(text_of(dig(step, "llm_response", "content")))
    for call in objects(step.get("tool_calls") or dig(step, "llm_response", "tool_calls")):
        log.call(call.get("name"), call.get("arguments"), call.get("call_id"))
    for result in objects(step.get("tool_results")):
        output = text_of([result.get("result"), result.get("error")])
        # For a command, success is an exit code of 0; the code of a failure is not logged.
        log.answer(output, result.get("call_id"), 0 if result.get("success") else None, not result.get("success"))
    log.end_turn()


def _tokens(usage: Object, provider: Json, model: str | None) -> Tokens:
    """Read a reply's tokens. Trae uses Anthropic's key names, but the counts keep each provider's meaning."""
    if provider in ("anthropic", "bedrock"):
        return Tokens.of(usage, model)
    return Tokens.from_keys(usage, ("input_tokens", "cache_read_input_tokens", "output_tokens"), model)
