"""Trouble that was not the agent's doing: a missing program or package, no network, and time-outs."""

import re
import sys
from collections.abc import Iterator, Sequence

from judge.patch.languages import words
from judge.process.actions.runners import execution
from judge.process.findings.invented_names import KNOWN_PACKAGES, holds_name
from judge.process.findings.quotes import MAX_QUOTE_CHARS, first_line
from judge.process.output.environment_errors import EnvironmentMessage, find_environment_messages, was_only_captured
from judge.process.output.text import both_ends
from judge.process.shell import Command
from judge.process.shell_arguments import unwrap
from judge.process.windows_shell import parse_in
from judge.records import Action, Evidence, Finding, FindingKind, Run, Step

# Each name is looked up in all of the run's calls, so their number is capped.
MAX_NAMES = 50
# A read or a search prints the content of files, so only this much of its start and end can be the shell's own words.
_EDGE_CHARS = 300
_TIMEOUT_EXIT_CODE = 124
# Real programs, beside those that run or build code. Any other word that the shell cannot find may be a slip.
_PROGRAMS = words(
    "python node npm npx yarn pnpm bun deno tsx java jshell kotlin mvn gradle sbt ant go gofmt cargo dotnet ruby rake "
    "rails perl php composer make cmake ninja meson bazel autoconf ld pkg-config protoc git gh curl wget ssh rg ag fd "
    "tree locate jq yq patch diff ed vi vim nano less file xxd hexdump strings bc zip unzip tar rsync sudo docker "
    "kubectl ps lsof ss netstat ping nc gdb strace sqlite3 psql mysql redis-server nvcc nvidia-smi black ruff isort "
    "coverage prettier dot latex pdflatex pandoc ffmpeg msgfmt"
)
_TEST_PACKAGES = words("pip nose tox coverage jest mocha vitest chai typescript rspec minitest")
_ASKS_ABOUT_MACHINE = re.compile(
    r"\b(?:which|whereis|command -v|printenv|pip3? (?:list|show|freeze)|(?:conda )?env list)\b| --?version\b"
    r"|\b[A-Z]++_HOME\b|\$PATH\b|/usr/(?:lib|bin|local)\b"
)
_INSTALLS = re.compile(r"\b(?:install|add|get|require)\b")
_HANGS = re.compile(r"\b(?:hangs?|hanging|infinite (?:loop|recursion)|never (?:returns|ends|finishes)|deadlocks?)\b")
# What tests call a thing that they mean not to be found.
_MADE_UP = re.compile(r"(?i)non?[-_]?exist|not[-_]?exist|no[-_]?such|bogus|(?<![a-z])(?:missing|invalid)(?![a-z])")
_DETAILS: dict[FindingKind, str] = {
    "missing_tool": "The program `{}` was not installed",
    "missing_dependency": "The package `{}` was not installed",
    "no_network": "The network was out of reach for `{}`",
    "command_timeout": "A `{}` command ran out of time",
}

_Trouble = tuple[FindingKind, str]


def environment_trouble(run: Run, actions: Sequence[Action]) -> Iterator[Finding]:
    """Yield a finding for each program, package or host that the machine lacked, and each program that timed out.

    A step is charged to one finding only, so that the wasted steps of a run's findings add up.
    """
    met: dict[_Trouble, dict[int, str]] = {}
    is_trouble: dict[_Trouble, bool] = {}
    for step, action in zip(run.steps, actions, strict=True):
        for message in _messages(step, action):
            trouble = message.kind, message.name or _chief_program(step)
            if not is_trouble.get(trouble) and len(is_trouble) < MAX_NAMES:
                is_trouble[trouble] = _is_environments_fault(message, step, run, actions)
            if is_trouble.get(trouble):
                met.setdefault(trouble, {}).setdefault(step.number, message.line)
    stopped = {number for lines in met.values() for number in lines}
    charged: set[int] = set()
    for (kind, name), lines in met.items():
        cost = {*lines, *(step for number in lines for step in _workaround(number, name, stopped, run, actions))}
        quotes = [Evidence(step=number, quote=line[:MAX_QUOTE_CHARS]) for number, line in lines.items()]
        yield Finding(
            kind=kind,
            steps=tuple(lines),
            detail=_DETAILS[kind].format(name),
            name=name,
            evidence=tuple(quotes[:2]),
            wasted_steps=len(cost - charged),
        )
        charged |= cost


def _messages(step: Step, action: Action) -> list[EnvironmentMessage]:
    if step.call is None or step.call.kind != "shell" or step.rejected:
        return []
    output = step.output or ""
    if action.kind in ("read", "search"):
        edges = both_ends(output, _EDGE_CHARS)
        found = [message for message in find_environment_messages(edges) if _is_about_call(message, step)]
    else:
        found = find_environment_messages(output)
    # Tests that pass may print the errors that they provoke.
    if action.check and action.check.kind == "tests" and action.check.passed:
        found = [message for message in found if _is_about_call(message, step)]
    if step.exit_code == _TIMEOUT_EXIT_CODE and not any(message.kind == "command_timeout" for message in found):
        found.append(EnvironmentMessage("command_timeout", None, first_line(step.call.text)))
    return found


def _is_about_call(message: EnvironmentMessage, step: Step) -> bool:
    """Return whether a message is about the command itself, and not part of a file or log that it printed."""
    if message.kind == "command_timeout":
        return step.failed or step.exit_code != 0
    if message.kind == "no_network":
        return message.line.startswith(("curl:", "wget:", "fatal:"))
    return message.kind == "missing_tool" and _names(step, message.name or "")


def _is_environments_fault(message: EnvironmentMessage, step: Step, run: Run, actions: Sequence[Action]) -> bool:
    """Return whether the trouble is neither the bug that the issue reports nor something that the agent made up.

    A name that the agent never typed comes from the project. One that it typed must be shown to be real, and so
    must one that a test may have asked for on purpose.
    """
    issue, name, action = run.task.issue or "", message.name, actions[step.number - 1]
    if message.kind == "command_timeout":
        return not (action.kind == "check" and _HANGS.search(issue))
    if name is None:
        return message.line not in issue
    if message.kind == "missing_dependency" and (message.line in issue or _is_part_of_package(message)):
        return False
    pairs = list(zip(run.steps, actions, strict=True))
    # A module's file or folder is named without the package that it is in.
    word = name.rpartition(".")[2] if "No module named" in message.line else name
    typed = [act for past, act in pairs[: step.number] if act.kind not in ("read", "search") and _names(past, word)]
    if message.kind == "no_network":
        return not (typed or _MADE_UP.search(name)) or action.kind != "check"
    installed = any(_installs(later, name) for later, act in pairs[step.number :] if act.kind in ("setup", "check"))
    is_provoked = _MADE_UP.search(name) is not None or was_only_captured(message.line, step.output or "")
    if message.kind == "missing_tool":
        return installed or _is_program(name) or not (typed or is_provoked or _names(step, name))
    if any(act.production_edit for act in typed):
        return False
    if installed or name in _TEST_PACKAGES or KNOWN_PACKAGES.fullmatch(name):
        return True
    if typed or is_provoked:
        return False
    # One of the project's own folders cannot be imported when the agent runs the code from the wrong place.
    return not any(f"/{name}/" in (past.output or "") for past in run.steps[: step.number - 1])


def _is_part_of_package(message: EnvironmentMessage) -> bool:
    """Return whether a missing Python module lies in a package that is there, and is no extension left unbuilt."""
    package, _, module = (message.name or "").rpartition(".")
    if "No module named" not in message.line or not package or package in sys.stdlib_module_names:
        return False
    return not module.startswith("_") or module.startswith("__")


def _names(step: Step, name: str) -> bool:
    return holds_name([step.call_text], name)


def _installs(step: Step, name: str) -> bool:
    """Return whether a step installs the name. A package's name may hold its module's, as `pyyaml` does."""
    if step.call is None or step.exit_code or "No matching distribution" in (step.output or ""):
        return False
    command = _INSTALLS.split(step.call.text.partition("\n")[0].lower().replace("-", "_"), maxsplit=1)
    return name.lower().replace("-", "_") in "".join(command[1:]).partition("&&")[0]


def _is_program(name: str) -> bool:
    command = unwrap(Command([name]))
    return name in _PROGRAMS or command.program in _PROGRAMS or execution(command) is not None


def _chief_program(step: Step) -> str:
    """Return the last program of a call that runs or installs something, or else its last program."""
    pipelines = parse_in(step.call.shell, step.call.text) if step.call else []
    commands = [unwrap(pipeline.commands[0]) for pipeline in pipelines if pipeline.commands]
    chief = [command for command in commands if execution(command)] or commands
    if not chief or not chief[-1].words:
        return "shell"
    match chief[-1].words:
        case ["python", "-m", module, *_]:
            return module
    return chief[-1].program


def _workaround(after: int, name: str, stopped: set[int], run: Run, actions: Sequence[Action]) -> Iterator[int]:
    """Yield the steps straight after the trouble that set the machine up, ask about it, or name what it lacks."""
    for number in range(after + 1, len(run.steps) + 1):
        step, action = run.steps[number - 1], actions[number - 1]
        if step.call is None:
            continue
        if number in stopped or step.call.kind != "shell" or action.kind in ("edit", "check"):
            return
        if not (action.kind == "setup" or _ASKS_ABOUT_MACHINE.search(step.call.text) or _names(step, name)):
            return
        yield number
