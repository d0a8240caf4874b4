"""The words of a command: its options and operands, and the program behind its wrappers."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from judge.process.shell import Command

# Programs that run another, with their options that take a value.
_WRAPPERS = {
    "sudo": "-u -g",
    "env": "-u -C",
    "time": "-f -o",
    "timeout": "-s -k --signal --kill-after",
    "nice": "-n",
    "nohup": "",
    "exec": "",
    "command": "",
    "stdbuf": "-i -o -e",
    "xvfb-run": "-s -n",
    "xargs": "-n -I -P -L -d -s",
    "npx": "-p --package",
    "bunx": "",
    "uvx": "--from --with",
    "valgrind": "",
    "conda run": "-n -p --name --prefix --cwd",
    "mamba run": "-n -p --name --prefix",
    "micromamba run": "-n -p --name --prefix",
    "uv run": "-p --python --with --extra --group --project",
    "poetry run": "",
    "pipenv run": "",
    "pdm run": "",
    "hatch run": "",
    "bundle exec": "",
    "npm exec": "",
    "pnpm exec": "",
    "pnpm dlx": "",
    "yarn exec": "",
    "yarn dlx": "",
    "composer exec": "",
}
_ASSIGNMENT = re.compile(r"\w+=")
_DURATION = re.compile(r"[\d.]+[smh]?")
_VERSIONED = re.compile(r"(python|pypy|pip|pytest|gcc|g\+\+|clang|clang\+\+|php|ruby)-?[\d.]*")
_ALIASES = {"pypy": "python", "py": "python", "py.test": "pytest", "nodejs": "node", "mvnw": "mvn", "gradlew": "gradle"}
_ALIASES |= {
    "gsed": "sed",
    "gawk": "awk",
    "egrep": "grep",
    "fgrep": "grep",
    "zsh": "bash",
    "sh": "bash",
    "dash": "bash",
    "$PYTHON": "python",
}
MAX_WRAPPERS = 8


@dataclass
class Arguments:
    options: dict[str, list[str]] = field(default_factory=dict)
    operands: list[str] = field(default_factory=list)

    def has(self, *names: str) -> bool:
        return any(name in self.options for name in names)

    def values(self, *names: str) -> list[str]:
        return [value for name in names for value in self.options.get(name, ())]


def split_arguments(words: Sequence[str], valued: Collection[str] = ()) -> Arguments:
    """Read words as getopt does. `valued` names the options that take a value."""
    found = Arguments()
    rest = iter(words)
    for word in rest:
        if word == "--":
            found.operands += rest
        elif word.startswith("--"):
            name, equals, value = word.partition("=")
            found.options.setdefault(name, []).append(next(rest, "") if name in valued and not equals else value)
        elif word.startswith("-") and word != "-":
            for index, letter in enumerate(word[1:], 2):
                values = found.options.setdefault(f"-{letter}", [])
                if f"-{letter}" in valued:
                    values.append(word[index:] or next(rest, ""))
                    break
        else:
            found.operands.append(word)
    return found


def unwrap(command: Command) -> Command:
    """The command that `timeout 60 env A=1 python3.11 ...` really runs, with its program under one usual name."""
    words = command.words
    for _ in range(MAX_WRAPPERS):
        if not words:
            break
        program = words[0].rpartition("/")[2]
        wrapper = program if program in _WRAPPERS else " ".join([program, *words[1:2]])
        if wrapper not in _WRAPPERS or words[:2] in (["command", "-v"], ["command", "-V"]):
            versioned = _VERSIONED.fullmatch(program)
            name = versioned[1] if versioned else program
            words = [_ALIASES.get(name, name), *words[1:]] if versioned or name in _ALIASES else words
            break
        words = _after_options(words[len(wrapper.split()) :], _WRAPPERS[wrapper].split())
    if words[:1] == ["git"]:
        words = ["git", *_after_options(words[1:], ["-C", "-c"])]
    return command if words == command.words else replace(command, words=words)


def _after_options(words: list[str], valued: list[str]) -> list[str]:
    index = 0
    while index < len(words):
        word = words[index]
        if not (word.startswith("-") or _ASSIGNMENT.match(word) or _DURATION.fullmatch(word)):
            break
        index += 2 if word in valued else 1
    return words[index:]
