"""Shell scripts, out of the argument lists and wrappers that harnesses put them in."""

import re
import shlex

from judge.fileio import Json
from judge.records import ToolCall

_SHELL = r"(?:\S*/)?(?:ba|z|da)?sh(?: --login| -l)? -l?c"
# mini-swe-agent ends a run with this echo. Printing the patch is part of submitting; anything else is shell work.
SUBMIT_ECHO = r"echo ['\"]?(?:COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT|MINI_SWE_AGENT_FINAL_OUTPUT)['\"]?"
_SUBMIT_PART = rf"{SUBMIT_ECHO}|git (?:add|diff)[^>|]*|cat [^\s<>|]+|cd \S+|"


def shell_call(tool: str, command: Json, cwd: str | None = None) -> ToolCall:
    """Build the call for a shell command, without any `bash -c` around it. One that only submits is a `submit`."""
    script = _script(command)
    only_submits = re.search(SUBMIT_ECHO, script) and all(
        re.fullmatch(_SUBMIT_PART, part.strip()) for part in re.split(r"&&|;|\n", script)
    )
    return ToolCall(tool=tool, kind="submit" if only_submits else "shell", text=script, cwd=cwd)


def split_words(command: str) -> list[str] | None:
    """Split a command into words as a shell would, or return None if a quote is left open.

    It takes linear time, which `shlex` does not.
    """
    words: list[list[str]] = [[]]
    for single, double, escaped, space, plain, unclosed in re.findall(
        r"""('[^']*+')|("(?:[^"\\]++|\\.)*+")|\\(.)|(\s+)|([^\s'"\\]+)|(.)""", command.strip(), re.DOTALL
    ):
        if unclosed:
            return None
        if space:
            words.append([])
        else:
            words[-1].append(single[1:-1] or re.sub(r'\\(["\\$`])', r"\1", double[1:-1]) or escaped or plain)
    return ["".join(word) for word in words if word]


def _script(command: Json) -> str:
    words = [str(word) for word in command] if isinstance(command, list) else None
    script = shlex.join(words) if words is not None else str(command)
    if wrapper := re.match(rf"{_SHELL} ", script):
        inner = split_words(script[wrapper.end() :])
        if inner and len(inner) == 1:
            return inner[0]
    return script
