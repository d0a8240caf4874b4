"""Paths, modules, attributes and flags that the agent used and the environment said do not exist."""

import posixpath
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from judge.patch.roles import file_role
from judge.process.actions.edit_history import new_lines
from judge.process.actions.paths import posix_path
from judge.process.output.error_lines import PYTHON_FRAME
from judge.process.output.missing_names import MissingName, find_missing_names
from judge.process.output.text import both_ends
from judge.records import Action, Evidence, Finding, FindingKind, Run, Step

# Each name is looked up in all that came before it, so their number is capped.
MAX_NAMES = 100
EDGE_CHARS = 600
_TRIES_FIRST = re.compile(r"\|\||2> ?/dev/null")
# These are real: where one is missing, the machine lacks a package or a pytest plug-in.
KNOWN_PACKAGES = re.compile(
    r"numpy|pandas|scipy|matplotlib|sklearn|torch|requests|yaml|toml|pytest|mock|hypothesis|setuptools|pkg_resources"
    r"|six|pytz|dateutil|jinja2|lxml|bs4|PIL|psycopg2?|MySQLdb|sqlalchemy|django|flask|docutils|sphinx|IPython|psutil"
)
_PLUGIN_FLAGS = re.compile(r"--(?:timeout|cov(?:-\w+)?|numprocesses|reruns)|-n")
_NOUNS = {"denied_path": "path", "denied_module": "import", "denied_attribute": "name", "denied_flag": "flag"}


@dataclass
class _Past:
    """What the agent had been given, had been shown and had written before an error."""

    run: Run
    installs: str
    # The names of the files that it writes at any time: looking for one first is no guess.
    made: set[str]
    seen: list[str] = field(default_factory=list)
    written: list[str] = field(default_factory=list)
    own_names: set[str] = field(default_factory=set)

    def was_given(self, name: str) -> bool:
        task = self.run.task
        return holds_name([task.issue or "", task.task_id.replace("_", " ").replace("-", " ")], name)

    def note_call(self, step: Step, action: Action) -> None:
        self.own_names.update(posixpath.basename(path) for path in action.edited)
        if step.call and step.call.kind == "shell" and action.kind in ("edit", "check"):
            self.written.append(step.call.text)
        for edit in step.call.edits if step.call else ():
            self.written.append("\n".join(new_lines([edit])))


def holds_name(texts: list[str], name: str, before: str = r"(?<!\w)", after: str = r"(?!\w)") -> bool:
    """Return whether any of the texts holds the name, between these patterns or else as a whole word."""
    return any(name in text and re.search(before + re.escape(name) + after, text, re.MULTILINE) for text in texts)


def invented_names(run: Run, actions: Sequence[Action]) -> Iterator[Finding]:
    """Yield a finding for each name that the agent made up and the environment reported as missing."""
    pairs = list(zip(run.steps, actions, strict=True))
    installs = " ".join(step.call.text for step, action in pairs if step.call and action.kind == "setup")
    past = _Past(run, installs, {posixpath.basename(path) for action in actions for path in action.edited})
    found: dict[tuple[FindingKind, str], list[Evidence]] = {}
    looked_up = 0
    for step, action in pairs:
        if step.call is None:
            continue
        past.note_call(step, action)
        for missing in _missing_names(step, action):
            key = missing.kind, missing.name
            looked_up += key not in found
            if key in found or (looked_up <= MAX_NAMES and _is_agents_own(missing, step.call.text, past)):
                found.setdefault(key, []).append(Evidence(step=step.number, quote=missing.line))
        past.seen.append("" if action.failed or action.kind == "edit" else step.output or "")
    for (kind, name), evidence in found.items():
        detail = f"Used the {_NOUNS[kind]} `{name}`, which the environment said does not exist"
        steps = tuple(item.step for item in evidence)
        yield Finding(kind=kind, steps=steps, detail=detail, name=name, evidence=tuple(evidence[:2]))


def _missing_names(step: Step, action: Action) -> list[MissingName]:
    """Return the names that a step's output reports as missing.

    A read or a search prints the content of files, so only the start and end of its output are searched.
    """
    output = step.output or ""
    if step.call and step.call.kind == "shell" and action.kind in ("check", "edit"):
        return find_missing_names(output, ran_code=True)
    edges = both_ends(output, EDGE_CHARS)
    # A search that found something was given several places in case one of them is there.
    found_elsewhere = action.kind == "search" and not action.failed and "\n" in output.strip()
    names = find_missing_names(edges, ran_code=False)
    return [missing for missing in names if not (found_elsewhere and missing.kind == "denied_path")]


def _is_agents_own(missing: MissingName, command: str, past: _Past) -> bool:
    """Return whether the agent made the name up.

    It did not if the error is the bug's own, the machine lacks a package, or the agent had seen or created the name.
    """
    name = missing.name
    if missing.kind == "denied_path":
        # Python names a missing script by its whole path, and PowerShell any file.
        is_expanded = "can't open file" in missing.line or "Cannot find path" in missing.line
        named = (posixpath.basename(posix_path(name)) if is_expanded else name) in command
        return named and not _TRIES_FIRST.search(command) and _is_guessed_path(name, past)
    if past.was_given(name):
        return False
    if missing.kind == "denied_flag":
        return f"-{name.lstrip('-')}" in command and not ("pytest" in command and _PLUGIN_FLAGS.fullmatch(name))
    if _raised_elsewhere(missing, past):
        return False
    if missing.kind == "denied_attribute":
        return holds_name(past.written, name, before=r"[.:>]") or holds_name(past.written, name, after="[=(]")
    if "No module named" not in missing.line or "." in name:
        return holds_name(past.written, name)
    if name in sys.stdlib_module_names or KNOWN_PACKAGES.fullmatch(name) or _TRIES_FIRST.search(command):
        return False
    known = holds_name([*past.seen, past.installs], name) or f"{name}.py" in past.own_names
    if known or holds_name(past.written, name, after="/"):
        return False
    return holds_name(past.written, name, before=r"\b(?:import|from) ")


def _is_guessed_path(name: str, past: _Past) -> bool:
    """Return whether a missing path was a guess.

    A real path tried from the wrong folder is not, nor is one outside the repository or one for generated output.
    """
    path = (
        posix_path(name)
        .removeprefix(f"{posix_path(past.run.root)}/" if past.run.root else "")
        .removeprefix("./")
        .rstrip("/")
    )
    if "*" in path or (past.run.root and path.startswith(("/", "~"))) or posixpath.basename(path) in past.made:
        return False
    if file_role(path, new="/" in path) in ("scratch", "generated"):
        return False
    return not past.was_given(path) and not any(holds_name(past.seen, form) for form in {path, path.replace("/", "\\")})


def _raised_elsewhere(missing: MissingName, past: _Past) -> bool:
    """Return whether a Python traceback blames a line that the agent did not write."""
    source = file = None
    for previous, line in zip(("", *missing.before), (*missing.before, ""), strict=True):
        if line.startswith("> "):
            source = line[1:].strip()
        elif (frame := PYTHON_FRAME.match(previous)) and not frame[1].startswith("<"):
            source, file = line, posixpath.basename(frame[1])
    if source is None:
        return False
    if file and file not in past.own_names:
        return True
    # An edit may hold only part of the line, so the use itself is looked for: `cart.total`, not all around it.
    use = re.search(rf"(?:\b\w+\.)?{re.escape(missing.name.rpartition('.')[2])}\b", source)
    return use is None or not any(use[0] in text for text in past.written)
