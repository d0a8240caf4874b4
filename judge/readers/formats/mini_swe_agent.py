"""mini-swe-agent: v1 (commands in text) and v2 (text, tool calls or the Responses API)."""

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
from judge.readers.formats.messages import calls_of, thinking_of
from judge.readers.tools import shell_call
from judge.readers.tools.shell import SUBMIT_ECHO
from judge.readers.transcript import ReaderTraits, Transcript
from judge.readers.usage import Tokens
from judge.records import EndedBy

_ENDINGS: dict[str, EndedBy] = {
    "Submitted": "submitted",
    "LimitsExceeded": "limit",
    "ContextWindowExceededError": "limit",
    "TimeExceeded": "timeout",
    "KeyboardInterrupt": "interrupted",
    "UserInterruption": "interrupted",
}
_FORMAT_ERROR = r"\s*(?:Please always provide EXACTLY ONE action|Format error|Tool call error|No tool calls found)"
# In interactive mode, the only messages after the first that are the user's.
_FROM_THE_USER = ("UserInterruption", "UserNewTask", "UserRejection")
_USER_SAID = ("The user added a new task:", "Interrupted by user:")
_TIMED_OUT = "The last command <command>"

TRAITS = ReaderTraits(fresh_shell=True, always_ends=True)


def recognises(data: Json) -> bool:
    """Return whether the data is a mini-swe-agent trajectory, or the bare list of its messages."""
    if isinstance(data, list):
        opening = "".join(text_of(dig(message, "content")) for message in data[:2] if has(message, "role"))
        return bool(re.search(SUBMIT_ECHO, opening)) and not any(dig(message, "tool_calls") for message in data)
    return (
        str(dig(data, "trajectory_format")).startswith("mini-swe-agent")
        or has(dig(data, "info"), "mini_version")
        or (has(data, "messages") and has(dig(data, "info"), "exit_status"))
    )


def read(data: Json) -> Transcript:
    """Read a mini-swe-agent trajectory into a transcript."""
    info = as_object(dig(data, "info"))
    log = Transcript("mini-swe-agent", task_id=name(dig(data, "instance_id")))
    log.root = string(dig(info, "config", "environment", "cwd")) or None
    log.harness_version = name(info.get("mini_version"))
    messages = objects(data) or entries(data, "messages")
    for message, following in zip(messages, [*messages[1:], {}], strict=False):
        _bill(log, message)
        if _from_model(message):
            _add_response(log, message, following)
        elif message.get("role") not in ("system", "exit"):
            _add_reply(log, message)
    log.model = log.model or string(dig(info, "config", "model", "model_name"))
    log.meter.cost = amount(dig(info, "model_stats", "instance_cost"))
    log.meter.model_calls = max(count(dig(info, "model_stats", "api_calls")) or 0, len(log.meter.calls))
    _read_ending(log, info, text_of(dig(messages, -1, "content")))
    return log


def _from_model(message: Object) -> bool:
    return message.get("role") == "assistant" or message.get("object") == "response"


def _bill(log: Transcript, message: Object) -> None:
    response = as_object(dig(message, "extra", "response"))
    log.meter.clock(dig(message, "extra", "timestamp") or message.get("timestamp") or response.get("created"))
    if response or _from_model(message):
        response = response or message
        log.model = string(response.get("model")) or log.model
        log.meter.bill(Tokens.of(response.get("usage"), log.model))


def _add_response(log: Transcript, message: Object, following: Object) -> None:
    log.end_turn()
    items = objects(message.get("output"))
    text = text_of(message.get("content") or [item.get("content") for item in items if item.get("type") == "message"])
    thinking = thinking_of(dig(message, "extra", "response", "choices", 0, "message")) or thinking_of(message)
    log.say(thinking=text_of([item.get("summary") for item in items]) if items else thinking)
    if actions := objects(dig(message, "extra", "actions")):
        log.say(text if actions[0].get("tool_call_id") else _split_blocks(text)[0])
        for action in actions:
            log.add(shell_call("bash", action.get("command"), log.root), action.get("tool_call_id"))
        return
    if calls := calls_of(message) or [
        (item.get("name"), item.get("arguments"), item.get("call_id"))
        for item in items
        if item.get("type") == "function_call"
    ]:
        log.say(text)
        # The harness runs none of the calls of a reply that it complains about.
        for tool, arguments, call_id in [] if _is_complaint(following) else calls:
            log.call(tool, arguments, call_id, log.root)
        return
    words, blocks = _split_blocks(text)
    reply = text_of(following.get("content"))
    if len(blocks) == 1 and not _is_complaint(following):
        log.say(words)
        log.add(shell_call("bash", blocks[0], log.root))
        return
    log.say(text)
    # The complaint can be reworded, but a reply runs only with exactly one block.
    if following.get("role") == "user" and not _is_complaint(following) and "<returncode>" not in reply:
        log.reject(reply)


def _split_blocks(text: str) -> tuple[str, list[str]]:
    """Split a reply into its words and its commands. As in the harness, a block ends at the first fence."""
    words, blocks, position = [], [], 0
    for opening in re.finditer(r"```(?:bash|mswea_bash_command)[ \t\r]*\n", text):
        if opening.start() >= position:
            if (end := text.find("\n```", opening.end())) < 0:
                break
            words.append(text[position : opening.start()])
            blocks.append(text[opening.end() : end].strip())
            position = end + len("\n```")
    return "".join([*words, text[position:]]), blocks


def _is_complaint(message: Object) -> bool:
    """Return whether the message is the harness's error about a badly formatted reply."""
    flagged = dig(message, "extra", "interrupt_type") == "FormatError"
    return flagged or (message.get("role") == "user" and bool(re.match(_FORMAT_ERROR, text_of(message.get("content")))))


def _add_reply(log: Transcript, message: Object) -> None:
    text, call_id = text_of(first(message, "content", "output")), first(message, "tool_call_id", "call_id")
    if _is_complaint(message):
        log.say(text_of(dig(message, "extra", "model_response")))
        log.reject(text)
    elif log.awaits(call_id):
        output, code = _observation(text)
        code = integer(dig(message, "extra", "returncode")) if code is None else code
        log.answer(output, call_id, code, failed=code == -1 or text.startswith(_TIMED_OUT))
    elif not log.drafts or dig(message, "extra", "interrupt_type") in _FROM_THE_USER or text.startswith(_USER_SAID):
        log.hear(text)
    else:
        log.end_turn()


def _observation(text: str) -> tuple[str, int | None]:
    """Return the output and the exit code in the harness's reply to a command."""
    if has(packed := as_object(text), "returncode"):
        elided = f"[{packed['elided_chars']} characters elided]" if "elided_chars" in packed else None
        parts = [packed.get("exception_info"), first(packed, "output", "output_head"), elided]
        return text_of([*parts, packed.get("output_tail")]), integer(packed["returncode"])
    if text.startswith(_TIMED_OUT):
        return text.partition("<output>\n")[2].rpartition("</output>")[0] + "[The command timed out.]", None
    before, found, rest = text.partition("<returncode>")
    if not found:
        return text, None
    code, _, body = rest.partition("</returncode>")
    body = body.strip()
    if body.startswith("<output>"):
        body = body.removeprefix("<output>").removeprefix("\n").removesuffix("</output>")
    elif "<output_head>\n" in body:
        body = body.partition("<output_head>\n")[2].removesuffix("\n</output_tail>")
        body = re.sub(r"</output_head>\s*<elided_chars>\s*(.*)\s*</elided_chars>\s*<output_tail>", r"[\1]", body)
    return text_of([re.sub("</?exception>", "", before).strip(), body]), integer(code)


def _read_ending(log: Transcript, info: Object, last_message: str) -> None:
    last_call = log.drafts[-1].call if log.drafts else None
    submit = last_call.text if last_call and re.search(SUBMIT_ECHO, last_call.text) else None
    status = string(info.get("exit_status")) or ("Submitted" if submit and not info else None)
    log.ended_by = _ENDINGS.get(status, "error") if status else None
    log.error = status
    submission = string(info.get("submission")) if info else last_message
    # After an error the submission is its message, and a bare echo submits nothing, whatever was changed.
    is_diff = bool(re.search(r"^(?:diff --git|@@ -\d)", submission or "", re.MULTILINE))
    if is_diff or (info and status == "Submitted" and not re.fullmatch(SUBMIT_ECHO, submit or "")):
        log.patch = submission
