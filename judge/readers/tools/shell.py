"""Shell scripts, out of the argument lists and wrappers that harnesses put them in."""

import re
import shlex
from functools import lru_cache

from judge.fileio import Json
from judge.records import ToolCall
from judge.records.run import Shell

_SHELLS: dict[str, Shell] = {
    "sh": "posix", "bash": "posix", "zsh": "posix", "dash": "posix",
    "powershell": "powershell", "pwsh": "powershell", "cmd": "cmd",
}  # fmt: skip
# What stands between a shell's name and its script.
_SCRIPT_FLAGS: dict[Shell, str] = {
    "posix": r"(?:--login |-l )?-l?c",
    "powershell": r"(?i:(?:-No\w+ |-ExecutionPolicy \w+ ){0,5}-c(?:ommand)?)",
    "cmd": r"(?i:(?:/[dsq] ){0,3}/c)",
}
# mini-swe-agent ends a run with this echo. Printing the patch is part of submitting; anything else is shell work.
SUBMIT_ECHO = r"echo ['\"]?(?:COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT|MINI_SWE_AGENT_FINAL_OUTPUT)['\"]?"
_SUBMIT_PART = rf"{SUBMIT_ECHO}|git (?:add|diff)[^>|]*|cat [^\s<>|]+|cd \S+|"


def shell_call(tool: str, command: Json, cwd: str | None = None, shell: Shell | None = None) -> ToolCall:
    """Build the call for a shell command, without any `bash -c` around it. One that only submits is a `submit`."""
    # A tool that is named after a shell runs that shell. On Windows, the others run PowerShell.
    usual: Shell = "powershell" if cwd and (cwd[1:2] == ":" or cwd.startswith("\\\\")) else "posix"
    script, shell = _script(command, shell_named(tool) or shell or usual)
    only_submits = re.search(SUBMIT_ECHO, script) and all(
        re.fullmatch(_SUBMIT_PART, part.strip()) for part in re.split(r"&&|;|\n", script)
    )
    return ToolCall(tool=tool, kind="submit" if only_submits else "shell", text=script, shell=shell, cwd=cwd)


def split_words(command: str) -> list[str] | None:
    """Split a command into words as a shell would, or return None if a quote is left open.

    It takes linear time, which `shlex` does not.
    """
    words: list[list[str]] = [[]]
    for single, double, escaped, space, plain, unclosed in re.findall(
        r"""('[^']*+')|("(?>(?:[^"\\]++|\\.)*)")|\\(.)|(\s+)|([^\s'"\\]+)|(.)""", command.strip(), re.DOTALL
    ):
        if unclosed:
            return None
        if space:
            words.append([])
        else:
            words[-1].append(single[1:-1] or re.sub(r'\\(["\\$`])', r"\1", double[1:-1]) or escaped or plain)
    return ["".join(word) for word in words if word]


@lru_cache(maxsize=256)
def shell_named(program: str) -> Shell | None:
    """Return the language of the shell with this name or path, or None if it is no shell."""
    return _SHELLS.get(program.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe"))


def _script(command: Json, shell: Shell) -> tuple[str, Shell]:
    """Return the script that a command hands to a shell, with that shell's language, or else the command itself."""
    if isinstance(command, list):
        words = [str(word) for word in command]
        inner = shell_named(words[0]) if words else None
        if inner and re.fullmatch(_SCRIPT_FLAGS[inner], " ".join(words[1:-1])):
            return words[-1], inner
        return shlex.join(words), shell
    script = str(command)
    program = re.match(r"""("[^"]*"|'[^']*'|\S+) """, script)
    inner = shell_named(program[1].strip("'\"")) if program else None
    if program and inner and (flags := re.match(f"{_SCRIPT_FLAGS[inner]} ", script[program.end() :])):
        quoted = split_words(script[program.end() + flags.end() :]) or []
        if len(quoted) == 1:
            return quoted[0], inner
    return script, shell
