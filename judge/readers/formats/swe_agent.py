"""SWE-agent `.traj` files, 0.x and 1.x."""

import re
from itertools import accumulate

from judge.fileio import Json, Object
from judge.fileio.values import amount, as_object, count, dig, entries, has, name, objects, string, text_of
from judge.readers.formats.messages import thinking_of
from judge.readers.tools import command_call
from judge.readers.transcript import ReaderTraits, Transcript
from judge.readers.usage import MOST_CHARS_A_TOKEN, Tokens, too_few_tokens
from judge.records import EndedBy, Task

# The reason for an automatic submission, as in "submitted (exit_cost)", counts before the submission.
_ENDINGS: tuple[tuple[str, EndedBy], ...] = (
    ("exit_cost|exit_context|limit|max_iter", "limit"),
    ("timeout|execution_time", "timeout"),
    ("exit_command|exit_forfeit|early_exit|skipped|interrupt", "interrupted"),
    ("exit_|error", "error"),
    ("submitted", "submitted"),
)

TRAITS = ReaderTraits(file_patterns=(r".*\.traj(?:\.json)?",))


def recognises(data: Json) -> bool:
    """Return whether the data is a SWE-agent trajectory."""
    step = dig(data, "trajectory", 0)
    return has(step, "action", "observation") or (has(data, "trajectory", "history", "info") and step is None)


def read(data: Json) -> Transcript:
    """Read a SWE-agent trajectory into a transcript."""
    info, config = as_object(data.get("info")), as_object(data.get("replay_config"))
    log = Transcript("swe-agent", patch=string(info.get("submission")), ended_by=ending(info.get("exit_status")))
    log.error = string(info.get("exit_status"))
    log.model = string(dig(config, "agent", "model", "name"))
    log.harness_version = name(info.get("swe_agent_version"))
    if issue := string(dig(config, "problem_statement", "text")):
        log.task = Task(task_id="", issue=issue)
    # Without an id of its own a problem gets six characters of a hash, and the file's name says more.
    if not re.fullmatch("[0-9a-f]{6}", task_id := name(dig(config, "problem_statement", "id")) or ""):
        log.task_id = task_id or None
    history = [message for message in objects(data.get("history")) if not message.get("is_demo")]
    log.hear(next((text_of(message.get("content")) for message in history if message.get("role") == "user"), ""))
    steps = entries(data, "trajectory")
    for step in steps:
        _add_step(log, step, is_last=step is steps[-1])
    if steps and not info.get("exit_status"):
        log.lacks_ending()
    _read_stats(log, as_object(info.get("model_stats")), steps)
    return log


def ending(status: Json) -> EndedBy | None:
    """Translate an exit status into how the run ended, or None if the status is unknown."""
    return next((ended for pattern, ended in _ENDINGS if re.search(pattern, str(status).lower())), None)


def _add_step(log: Transcript, step: Object, is_last: bool) -> None:
    action, thought = text_of(step.get("action")).strip(), text_of(step.get("thought"))
    folder = string(as_object(step.get("state")).get("working_dir"))
    log.root = log.root or folder
    # The harness writes a last step of its own when it stops a run.
    if re.fullmatch(r"exit_\w+", action) or (is_last and not action and (not thought or thought.startswith("Exit"))):
        return
    log.say(thought or ("" if action else text_of(step.get("response"))), thinking_of(step))
    if not action:
        if complaint := string(step.get("observation")):
            log.reject(complaint)
        log.end_turn()
        return
    # 0.x logs the state before a step and 1.x the state after it.
    log.add(command_call(action, folder if isinstance(step.get("state"), str) else log.cwd))
    log.cwd = folder
    if "observation" in step:
        log.answer(text_of(step["observation"]))


def _read_stats(log: Transcript, stats: Object, steps: list[Object]) -> None:
    log.meter.cost, log.meter.model_calls = amount(stats.get("instance_cost")), count(stats.get("api_calls"))
    sent, received = count(stats.get("tokens_sent")), count(stats.get("tokens_received"))
    written = [len(text_of(step.get("thought"))) + len(text_of(step.get("action"))) for step in steps]
    read_at_least = sum(accumulate(written[:-1], initial=len(log.prompt or "")))
    if sent and sent * MOST_CHARS_A_TOKEN < read_at_least:
        log.warnings.append(too_few_tokens("input", sent))
        sent = None
    if received and received * MOST_CHARS_A_TOKEN < sum(written):
        log.warnings.append(too_few_tokens("output", received))
        received = None
    log.meter.totals.append(Tokens(input=sent, output=received))
