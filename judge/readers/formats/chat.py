"""Lists of chat messages, bare or as a dataset row, with calls as objects or written in the text."""

import re
from collections import deque

from judge.fileio import Json, Object
from judge.fileio.values import amount, as_object, decoded, dig, first, name, objects, string, text_of, truth
from judge.readers.formats.chat_export import add_exported, is_exported
from judge.readers.formats.messages import add_item, add_results, calls_of, thinking_of
from judge.readers.formats.swe_agent import ending
from judge.readers.path_names import without_row_number
from judge.readers.sidecars.tasks import task_from_row
from judge.readers.tools import command_call
from judge.readers.tools.text_calls import fenced_command, tagged_calls
from judge.readers.transcript import Transcript
from judge.readers.usage import Tokens
from judge.records import Outcome

MESSAGE_KEYS = ("messages", "trajectory", "conversations", "conversation", "history")
_ROLES = {"ai": "assistant", "gpt": "assistant", "model": "assistant", "human": "user", "observation": "tool"}
_FORMAT_ERROR = r"Your output was not formatted correctly|Please always provide EXACTLY ONE action"


def recognises(data: Json) -> bool:
    """Return whether the data is a list of chat messages, or a row that holds one."""
    return bool(_messages(data))


def read(data: Json) -> Transcript:
    """Read chat messages into a transcript, with the task, patch and outcome if they come in a dataset row."""
    log = Transcript("chat")
    messages = _messages(data)
    if is_exported(data, messages):
        add_exported(log, data, messages)
    else:
        add_messages(log, messages)
    if isinstance(data, dict):
        _read_row(log, data)
    return log


def add_messages(log: Transcript, messages: list[Object]) -> None:
    """Add chat messages to the transcript, pairing each call with its reply. Demonstrations are left out."""
    messages = [message for message in messages if not message.get("is_demo")]
    in_text = not any(calls_of(message) or message.get("type") == "function_call" for message in messages)
    # A code block is a command only where the harness says so; elsewhere it is an illustration.
    opening = "".join(_text(message) for message in messages[:3] if _role(message) != "assistant")
    fenced = in_text and bool(re.search(r"bash-\$|bash code block|```bash", opening))
    is_replying = False
    unanswered: deque[Json] = deque()
    for message, following in zip(messages, [*messages[1:], {}], strict=False):
        role = _role(message)
        log.meter.clock(message.get("timestamp"))
        from_model = role == "assistant" or (not role and not str(message.get("type")).endswith("_output"))
        if from_model and not (is_replying and message.get("type")):
            log.end_turn()
            log.meter.bill(Tokens.of(message.get("usage"), string(message.get("model"))))
        is_replying = from_model
        if not role:
            add_item(log, message)
        elif role == "assistant" and in_text:
            unanswered = _add_written(log, message, _text(following), fenced)
        elif role == "assistant":
            log.say(_text(message), thinking_of(message))
            unanswered = _add_calls(log, calls_of(message))
        elif role in ("user", "tool", "function") and not add_results(log, message):
            _add_reply(log, message, unanswered, in_text)


def _messages(data: Json) -> list[Object]:
    for candidate in [data] if isinstance(data, list) else [decoded(dig(data, key)) for key in MESSAGE_KEYS]:
        opening = dig(candidate, 0)
        if _role(opening) in ("system", "developer", "user", "assistant"):
            return objects(candidate)
    return []


def _role(message: Json) -> str:
    role = string(first(message, "role", "from")) or ""
    return _ROLES.get(role, role)


def _text(message: Object) -> str:
    return text_of(first(message, "content", "text", "value", "system_prompt"))


def _add_calls(log: Transcript, calls: list[tuple[Json, Json, Json]]) -> deque[Json]:
    """Add the calls and return their ids in order, for matching replies that name no call."""
    ids = deque(call_id or f"#{index}" for index, (_, _, call_id) in enumerate(calls))
    for (tool, arguments, _), call_id in zip(calls, ids, strict=True):
        log.call(tool, arguments, call_id)
    return ids


def _add_written(log: Transcript, message: Object, reply: str, fenced: bool) -> deque[Json]:
    """Add a message whose calls are written in its text, and return their ids."""
    text = _text(message)
    if re.match(_FORMAT_ERROR, reply):
        log.say(text, thinking_of(message))
        log.reject(reply)
        return deque()
    words, calls = tagged_calls(text)
    words, command = fenced_command(text) if fenced and not calls else (words, None)
    log.say(words, thinking_of(message))
    if command:
        log.add(command_call(command), "#0")
        return deque(["#0"])
    return _add_calls(log, [(tool, arguments, None) for tool, arguments in calls])


def _add_reply(log: Transcript, message: Object, unanswered: deque[Json], in_text: bool) -> None:
    if _role(message) != "user" or (in_text and unanswered):
        call_id = message.get("tool_call_id") or dig(message, "tool_call_ids", 0)
        call_id = unanswered.popleft() if unanswered and not log.awaits(call_id) else call_id
        failure = text_of(dig(message, "error", "message"))
        log.answer(_text(message) or failure, call_id, failed=bool(failure or message.get("is_error")))
    elif "--- DEMONSTRATION ---" not in _text(message):
        log.hear(_text(message))


def _read_row(log: Transcript, row: Object) -> None:
    result = as_object(row.get("test_result"))
    log.task_id = without_row_number(name(first(row, "instance_id", "task_id", "id")) or "") or None
    log.attempt = name(row.get("attempt"))
    # In a row with a run, `patch` is the agent's own.
    log.task = task_from_row(row | {"patch": None})
    log.model = string(first(row, "model", "model_name", "model_name_or_path"))
    log.ended_by = ending(row.get("exit_status"))
    resolved = first(row, "resolved", "target")
    log.outcome = Outcome(resolved=truth(dig(result, "report", "resolved") if resolved is None else resolved))
    log.meter.cost = amount(first(row, "cost_usd", "cost"))
    log.meter.totals.append(Tokens.of(row.get("usage")))
    log.patch = string(first(result | row, "git_patch", "model_patch", "generated_patch", "output_patch"))
    if log.patch is None and (patch := string(row.get("patch"))) is not None:
        if _fits(patch, log):
            log.patch = patch
        else:
            log.warnings.append("The row's `patch` does not match the files that the run touched, and was left out.")


def _fits(patch: str, log: Transcript) -> bool:
    """Return whether the patch could be this run's. Some published datasets have patches in the wrong rows."""
    calls = [draft.call for draft in log.drafts if draft.call]
    if not patch.strip():
        return not any(call.edits for call in calls)
    typed = "\n".join(call.text for call in calls)
    return any(path.strip() in typed for path in re.findall(r"^\+\+\+ b/(.+)", patch, re.MULTILINE)[:200])
