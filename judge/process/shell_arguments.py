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
    "wsl": "-d -u --cd",
    "nice": "-n",
    "stdbuf": "-i -o -e",
    "xvfb-run": "-s -n",
    "xargs": "-n -I -P -L -d -s",
    "npx": "-p --package",
    "uvx": "--from --with",
    "conda run": "-n -p --name --prefix --cwd",
    "mamba run": "-n -p --name --prefix",
    "micromamba run": "-n -p --name --prefix",
    "uv run": "-p --python --with --extra --group --project",
    **dict.fromkeys(("nohup", "exec", "command", "bunx", "valgrind"), ""),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "hatch run", "bundle exec", "composer exec"), ""),
    **dict.fromkeys(("npm exec", "pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx"), ""),
}
_ASSIGNMENT = re.compile(r"\w+=")
_DURATION = re.compile(r"[\d.]+[smh]?")
_VERSIONED = re.compile(r"(python|pypy|pip|pytest|gcc|g\+\+|clang|clang\+\+|php|ruby)-?[\d.]*")
# Other batch files are a project's own scripts, whose suffix tells their language.
_WINDOWS_PROGRAM = re.compile(
    r"(.+)\.exe|(npm|npx|yarn|pnpm|mvnw?|gradlew?|tsc|jest|vitest)\.(?:cmd|bat)", re.IGNORECASE
)
_ALIASES = {
    **dict.fromkeys(("pypy", "py", "$PYTHON"), "python"),
    **dict.fromkeys(("zsh", "sh", "dash"), "bash"),
    **dict.fromkeys(("egrep", "fgrep"), "grep"),
    "py.test": "pytest",
    "pwsh": "powershell",
    "nodejs": "node",
    "mvnw": "mvn",
    "gradlew": "gradle",
    "gsed": "sed",
    "gawk": "awk",
}
MAX_WRAPPERS = 8


@dataclass
class Arguments:
    """A command's options, each with its values, and its operands."""

    options: dict[str, list[str]] = field(default_factory=dict)
    operands: list[str] = field(default_factory=list)

    def has(self, *names: str) -> bool:
        """Return whether any of these options was given."""
        return not self.options.keys().isdisjoint(names)

    def values(self, *names: str) -> list[str]:
        """Return all the values given to these options."""
        return [value for name in names for value in self.options.get(name, ())]


def split_arguments(words: Sequence[str], valued: Collection[str] = ()) -> Arguments:
    """Read words as getopt does. `valued` names the options that take a value."""
    found = Arguments()
    rest = iter(words)
    for word in rest:
        if word[:1] != "-" or word == "-":
            found.operands.append(word)
        elif word == "--":
            found.operands += rest
        elif word.startswith("--"):
            name, equals, value = word.partition("=")
            found.options.setdefault(name, []).append(next(rest, "") if name in valued and not equals else value)
        else:
            for index, letter in enumerate(word[1:], 2):
                values = found.options.setdefault(f"-{letter}", [])
                if f"-{letter}" in valued:
                    values.append(word[index:] or next(rest, ""))
                    break
    return found


def unwrap(command: Command) -> Command:
    """Return the command that `timeout 60 env A=1 python3.11 ...` really runs, under its program's usual name."""
    words = command.words
    for _ in range(MAX_WRAPPERS):
        if not words:
            break
        program = words[0].rpartition("/")[2]
        if windows := _WINDOWS_PROGRAM.fullmatch(program.rpartition("\\")[2]):
            program = (windows[1] or windows[2]).lower()
            words = [words[0][: -len(windows[0])].replace("\\", "/") + program, *words[1:]]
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
