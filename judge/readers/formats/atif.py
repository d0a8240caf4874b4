"""The Agent Trajectory Interchange Format, which Harbor writes for every agent."""

import re

from judge.fileio import Json, Object
from judge.fileio.values import (
    amount,
    as_object,
    count,
    dig,
    entries,
    first,
    has,
    integer,
    name,
    objects,
    string,
    text_of,
)
from judge.readers.formats.codex_script import add_script, script_in
from judge.readers.formats.subagents import SUBAGENT, interleave
from judge.readers.tools.text_calls import tagged_calls
from judge.readers.transcript import NO_SUBAGENT, LogPart, ReaderTraits, Transcript
from judge.readers.usage import Tokens

# What Harbor's converters add to the model's words and to a tool's output.
_ADDED_WORDS = r"Executed \S+ \S*"
_ADDED_OUTPUT = (
    r"\n+\[(?:(?:stdout|stderr)\]\n|metadata\] \{|exit_code\] |error\] tool reported failure)"
    r'|\n\{"(?:detailedContent|code)": '
)
_FAILURE_MARK = "[error] tool reported failure"
# The key that marks the step of a helper of the harness.
_HELPER = "$helper"

TRAITS = ReaderTraits(
    part_patterns=(
        LogPart(".cont-", r"(.*)\.cont-\d+\.json(?:\.gz|\.zst)?", example="trajectory.cont-1.json"),
        LogPart(
            ".su",
            r"(.*trajectory)\.(?:summarization|subagent)[^/]*\.json(?:\.gz|\.zst)?",
            example="trajectory.subagent-1.json",
        ),
    ),
)


def recognises(data: Json) -> bool:
    """Return whether the data declares an ATIF schema version."""
    return str(dig(data, "schema_version")).startswith("ATIF-")


def join(data: Json, parts: list[Json]) -> Json:
    """Merge a trajectory with its other files: continuations add their steps, and the rest are subagents.

    The totals of the last continuation cover the whole run.
    """
    parts = [part for part in parts if recognises(part)]
    later = sorted(filter(_continuation, parts), key=_continuation)
    subagents = [*objects(data.get("subagent_trajectories")), *(part for part in parts if not _continuation(part))]
    steps = [step for part in (data, *later) for step in entries(part, "steps")]
    last = later[-1] if later else data
    ending = {key: last.get(key) for key in ("final_metrics", "continued_trajectory_ref")}
    return data | ending | {"steps": steps, "subagent_trajectories": subagents}


def read(data: Json) -> Transcript:
    """Read an ATIF trajectory, with its subagents, into a transcript."""
    log = Transcript("atif", model=string(dig(data, "agent", "model_name")))
    log.root = string(dig(data, "agent", "extra", "cwds", 0) or dig(data, "agent", "extra", "cwd"))
    version = name(dig(data, "agent", "version"))
    log.harness_version = None if version == "unknown" else version
    for step in _steps(log, data, objects(data.get("subagent_trajectories"))):
        _add_step(log, step, str(dig(data, "agent", "name")))
    # Converters split one reply into several steps, of which one has the tokens.
    log.meter.calls = {key: used for key, used in log.meter.calls.items() if used.input} or log.meter.calls
    totals = as_object(data.get("final_metrics"))
    tokens = Tokens.from_keys(totals, ("total_prompt_tokens", "total_cached_tokens", "total_completion_tokens"))
    if (tokens.input or 0) > sum(used.input or 0 for used in log.meter.calls.values()):
        log.meter.totals = [tokens]
    log.meter.cost = max(amount(totals.get("total_cost_usd")) or 0, log.meter.cost or 0)
    if data.get("continued_trajectory_ref"):
        log.incomplete = True
        log.warnings.append(f"The run goes on in {data['continued_trajectory_ref']}, which was not found.")
    return log


def _continuation(part: Json) -> int:
    return count(dig(part, "agent", "extra", "continuation_index")) or 0


def _steps(log: Transcript, data: Object, subagents: list[Object]) -> list[Object]:
    """Return the steps of a trajectory and of its subagents. Each subagent is taken from the list when it is placed."""
    steps = []
    for step in entries(data, "steps"):
        if step.get("is_copied_context"):
            continue
        steps.append(step)
        for result in objects(dig(step, "observation", "results")):
            for reference in objects(result.get("subagent_trajectory_ref")):
                steps += _referred_steps(log, reference, subagents, is_delegated=step.get("source") == "agent")
    # Some converters embed a subagent without saying which call started it.
    unplaced = {}
    while subagents and data.get("subagent_trajectories"):
        subagent = subagents.pop()
        unplaced[f"unplaced {id(subagent)}"] = _steps(log, subagent, objects(subagent.get("subagent_trajectories")))
    return interleave(steps, unplaced)


def _referred_steps(log: Transcript, reference: Object, subagents: list[Object], is_delegated: bool) -> list[Object]:
    key = "trajectory_id" if reference.get("trajectory_id") else "session_id"
    index = next((index for index, other in enumerate(subagents) if other.get(key) == reference.get(key)), None)
    if index is None:
        log.warnings.append(NO_SUBAGENT)
        return []
    subagent = subagents.pop(index)
    steps = _steps(log, subagent, objects(subagent.get("subagent_trajectories")) or subagents)
    # The harness's own helpers, which summarise the context, cost tokens but are not the agent's work.
    return [{SUBAGENT: str(reference.get(key)), _HELPER: not is_delegated} | step for step in steps]


def _add_step(log: Transcript, step: Object, agent: str) -> None:
    log.meter.clock(step.get("timestamp"))
    if step.get("source") == "agent":
        _bill(log, step)
    if step.get(_HELPER):
        return
    log.switch_to(_subagent_of(step))
    if step.get("source") == "user" and text_of(step.get("message")):
        log.hear(text_of(step.get("message")))
    elif step.get("source") == "agent":
        _add_reply(log, step, agent)


def _subagent_of(step: Object) -> Json:
    """Return whose step this is. Some converters put a subagent's steps among its parent's."""
    extra = as_object(step.get("extra"))
    named = first(extra, "agent_id", "agentId", "parentToolCallId")
    return step.get(SUBAGENT) or (named or "subagent" if extra.get("is_sidechain") else extra.get("parentToolCallId"))


def _bill(log: Transcript, step: Object) -> None:
    metrics = as_object(step.get("metrics"))
    sent, cached, output = (count(metrics.get(f"{kind}_tokens")) for kind in ("prompt", "cached", "completion"))
    written = count(dig(metrics, "extra", "cache_creation_input_tokens"))
    hour_writes = count(dig(metrics, "extra", "cache_creation", "ephemeral_1h_input_tokens"))
    if step.get("llm_call_count") != 0:
        log.meter.bill(Tokens(sent, cached, output, written, string(step.get("model_name")), hour_writes))
    log.meter.charge(metrics.get("cost_usd"))


def _add_reply(log: Transcript, step: Object, agent: str) -> None:
    message, calls = text_of(step.get("message")), objects(step.get("tool_calls"))
    if not calls:
        message, calls = _written_calls(message)
    calls = _typed_together(calls)
    thinking = text_of(step.get("reasoning_content"))
    is_added = re.fullmatch(_ADDED_WORDS, message)
    log.say("" if is_added else message, "" if is_added and log.has_thought(thinking) else thinking)
    results = objects(dig(step, "observation", "results"))
    by_id = {str(result["source_call_id"]): result for result in results if result.get("source_call_id")}
    unnamed = (result for result in results if not result.get("source_call_id"))
    cwd = string(dig(step, "extra", "cwd"))
    for call in calls:
        tool, arguments = call.get("function_name"), call.get("arguments")
        result = by_id.get(str(call.get("tool_call_id"))) or next(unnamed, None)
        if (script := script_in(tool, arguments)) is not None:
            add_script(log, script, result and text_of(result.get("content")), cwd)
            continue
        log.call(tool, arguments, cwd=cwd)
        if result:
            _answer(log, as_object(step.get("extra")) | as_object(result.get("extra")), result, agent)


def _answer(log: Transcript, extra: Object, result: Object, agent: str) -> None:
    """Record a result. The format has no field for a failure or an exit code, so each converter has its own way."""
    whole = text_of(result.get("content"))
    content = re.split(_ADDED_OUTPUT, whole, maxsplit=1)[0]
    flag = first(extra, "tool_result_is_error", "is_error")
    stated = re.search(r"\n\[exit_code\] (\d{1,9})$", whole, re.MULTILINE)
    code = integer(stated[1] if stated else dig(extra, "shellExecution", "exitCode"))
    failed = bool(flag or extra.get("error")) or extra.get("success") is False or whole.endswith(_FAILURE_MARK)
    # These two converters keep only a response's `output`, which every success has and no failure does.
    failed |= agent in ("gemini-cli", "qwen-code") and not whole
    log.answer(content, exit_code=0 if code is None and flag is False else code, failed=failed)


def _written_calls(message: str) -> tuple[str, list[Object]]:
    """Split a message into its words and the calls written in it, as tags or as Terminus's JSON reply."""
    if has(reply := as_object(message), "commands"):
        calls = [("bash_command", command) for command in objects(reply["commands"])]
        if reply.get("task_complete"):
            calls.append(("mark_task_complete", {}))
        words = text_of([reply.get("analysis"), reply.get("plan")])
    else:
        words, calls = tagged_calls(message)
    return words, [{"function_name": tool, "arguments": arguments} for tool, arguments in calls]


def _typed_together(calls: list[Object]) -> list[Object]:
    """Merge keystroke calls into one script, since Terminus types several commands and reads the screen once."""
    typed = [call for call in calls if has(call.get("arguments"), "keystrokes")]
    if not typed:
        return calls
    script = "".join(text_of(call["arguments"]["keystrokes"]) for call in typed).strip()
    others = [call for call in calls if not has(call.get("arguments"), "keystrokes")]
    return [typed[0] | {"arguments": {"keystrokes": script}}, *others]
