"""Paths, modules, attributes and flags that the agent used and the environment then denied."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from judge.process.outputs import output_lines, plain
from judge.records import Action, Evidence, Finding, FindingKind, Run, Step

MAX_DENIALS_A_STEP = 5
_QUOTED = r"""['"`‘]?"""
_MESSAGES: dict[FindingKind, tuple[str, ...]] = {
    "denied_path": (
        rf"^(?!rm:)[\w/]+: (?:line \d+: )?(?:cd: |can't read |cannot (?:access|open|stat) |can't open file )?{_QUOTED}([^\s:'\"’]+)['\"’]?"
        r"(?: for reading)?: (?:\[Errno 2\] )?No such file",
        r"\b(?:The path|File|Directory) (\S+) (?:does not exist|not found)",
        r"^ERROR: file (?:or directory )?not found: ([^\s:]+)",
    ),
    "denied_module": (
        r"Error: No module named '([\w.]+)'",
        r"ImportError: cannot import name '(\w+)'(?! from partially)",
        r"Cannot find module '([^']+)'|cannot load such file -- (\S+)|unresolved import `([\w:]+)`",
        r"package ([\w.]+) does not exist|no required module provides package ([^\s;]+)",
    ),
    "denied_attribute": (
        r"AttributeError: (?!'NoneType').* has no attribute '(\w+)'",
        r"got an unexpected keyword argument '(\w+)'",
        r"symbol: +method (\w+)\(|Unresolved reference:? '?(\w+)",
        r"TypeError: \S*?(\w+) is not a function|Property '(\w+)' does not exist on type",
        r"no (?:method|field|function or associated item) (?:named )?`(\w+)`|has no field or method (\w+)",
        r"no member named ['‘](\w+)|does not contain a definition for '(\w+)'",
        r"undefined method [`'](\w+[?!]?)' for (?!nil)|Call to undefined method \S+::(\w+)",
    ),
    "denied_flag": (
        r"(?i:unrecognized (?:arguments?|option)|unknown (?:option|flag|switch)|no such option|invalid option"
        rf"|unexpected argument|flag provided but not defined|unrecognized flag):? {_QUOTED}(--?[A-Za-z][\w-]*)",
    ),
}
_DENIALS = {kind: re.compile("|".join(messages)) for kind, messages in _MESSAGES.items()}
_HINT = re.compile(
    "No such f|not exist|not found|o module|annot (?:import|find|load)|nresolved|o required|has no |nexpected |symbol:"
    "|not a function|no me|no f|not contain|ndefined|nrecognized|nknown [ofs]|such option|nvalid option|not defined"
)
_TRIES_FIRST = re.compile(r"\|\||2> ?/dev/null")
_FRAME = re.compile(r'File "([^"]+)", line \d+')
_WORD = re.compile(r"[\w-]+")
_NOUNS = {"denied_path": "path", "denied_module": "module or import", "denied_attribute": "name", "denied_flag": "flag"}


class _Knowledge:
    """What the agent had been shown and had written. Texts are indexed only once a denial needs them."""

    def __init__(self, run: Run, actions: Sequence[Action]) -> None:
        self.issue = run.task.issue or ""
        self.given = set(_WORD.findall(f"{self.issue} {run.task.task_id.replace('__', ' ')} {run.root}"))
        self.written_words: set[str] = set()
        self.written_lines: set[str] = set()
        self.seen_words: set[str] = set()
        self.seen_paths: set[str] = set()
        self.own_files: set[str] = set()
        installs = [
            step.call.text
            for step, action in zip(run.steps, actions, strict=True)
            if step.call and action.kind == "setup"
        ]
        self.installed = set(_WORD.findall(" ".join(installs).lower()))
        self._pending = iter(zip(run.steps, actions, strict=True))
        self._output = ""

    def advance_to(self, number: int) -> None:
        for step, action in self._pending:
            self.seen_words.update(_WORD.findall(self._output))
            self.seen_paths.update(
                word.strip("'\",:").partition(":")[0].removeprefix("./") for word in self._output.split() if "/" in word
            )
            self._output = "" if action.failed or action.kind == "edit" else step.output or ""
            self.own_files.update(posixpath.basename(path) for path in action.edited)
            if step.call and action.kind in ("edit", "check"):
                text = "\n".join([step.call.text, *(edit.new or "" for edit in step.call.edits)])
                self.written_words.update(_WORD.findall(text))
                self.written_lines.update(line.strip() for line in text.splitlines())
            if step.number == number:
                return


def denials(run: Run, actions: Sequence[Action]) -> Iterator[Finding]:
    knowledge = _Knowledge(run, actions)
    found: dict[tuple[FindingKind, str], list[Evidence]] = {}
    for step, action in zip(run.steps, actions, strict=True):
        # What a successful read or search prints is the content of files, not the environment's answer.
        candidates = _candidates(step, ran=action.kind in ("check", "edit"))
        if candidates:
            knowledge.advance_to(step.number)
        for (kind, name), (line, before) in candidates.items():
            if step.call and _is_agents_own(kind, name, step.call.text, before, knowledge):
                found.setdefault((kind, name), []).append(Evidence(step=step.number, quote=line))
    for (kind, name), evidence in found.items():
        detail = f"Used the {_NOUNS[kind]} `{name}`, which the environment said does not exist"
        yield Finding(
            kind=kind, steps=tuple(item.step for item in evidence), detail=detail, evidence=tuple(evidence[:2])
        )


def _candidates(step: Step, *, ran: bool) -> dict[tuple[FindingKind, str], tuple[str, list[str]]]:
    """Each denied name, with the line that denies it and the lines before that."""
    found: dict[tuple[FindingKind, str], tuple[str, list[str]]] = {}
    if step.call is None or not step.output or not _HINT.search(step.output):
        return found
    kinds: tuple[FindingKind, ...] = (
        tuple(_DENIALS) if ran and step.call.kind == "shell" else ("denied_path", "denied_flag")
    )
    lines = output_lines(step.output)
    for index, line in enumerate(lines):
        for kind in kinds if _HINT.search(line) and len(found) < MAX_DENIALS_A_STEP else ():
            if match := _DENIALS[kind].search(plain(line)):
                found.setdefault((kind, match[match.lastindex or 0]), (line, lines[max(index - 3, 0) : index]))
    return found


def _is_agents_own(kind: FindingKind, name: str, command: str, before: list[str], knowledge: _Knowledge) -> bool:
    """False for the bug's own error, for a broken machine, and for what the agent had been shown or had made."""
    if kind == "denied_flag":
        return name in command and name not in knowledge.issue
    if kind == "denied_path":
        path = name.removeprefix("./")
        known = (
            path in knowledge.issue or path in knowledge.seen_paths or posixpath.basename(path) in knowledge.own_files
        )
        return name in command and not known and "*" not in name and not _TRIES_FIRST.search(command)
    words = _WORD.findall(name)
    if (
        not words
        or words[-1] not in knowledge.written_words
        or words[-1] in knowledge.given
        or _raised_elsewhere(name, before, knowledge)
    ):
        return False
    if kind == "denied_module" and len(words) == 1:
        return name not in knowledge.seen_words and name.lower() not in knowledge.installed
    return True


def _raised_elsewhere(name: str, before: list[str], knowledge: _Knowledge) -> bool:
    """A Python traceback shows the line at fault: is it one that the agent did not write?"""
    frames = [index for index, line in enumerate(before) if _FRAME.match(line)]
    if not frames or before[frames[-1]].startswith('File "<'):
        return False
    source = before[frames[-1] + 1 : frames[-1] + 2]
    return not (source and source[0] in knowledge.written_lines and name.rpartition(".")[2] in source[0])
