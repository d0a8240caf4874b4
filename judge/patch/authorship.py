"""Who made each change of a patch: the agent, its environment, or something that the log does not show.

A harness that submits with `git add -A` also sweeps in whatever its own set-up had changed.
"""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple

from judge.patch.diff import Diff, FileDiff, Hunk
from judge.records import Action, FileRole, ForeignChange, Run, ToolCall

# A line of `git status`, short or long, or the header of a `git diff`.
_SHOWN_AS_CHANGED = re.compile(
    r"^(?:[ MADR?][ MD?] |\t(?:(?:modified|new file|deleted): ++)?|diff --git a/)(\S++)", re.MULTILINE
)
_ASKS_GIT = re.compile(r"\bgit (?:--no-pager )?(?:status|diff)\b")
# Programs that rewrite these files without being given their names.
_MANAGERS = {
    "package.json": ("npm", "npx", "yarn", "pnpm", "bun"),
    "pyproject.toml": ("poetry", "uv", "pdm"),
    "Pipfile": ("pipenv",),
    "Cargo.toml": ("cargo",),
    "go.mod": ("go",),
    "Gemfile": ("bundle",),
    "composer.json": ("composer",),
    "pom.xml": ("versions:set",),
}
_WORD = re.compile(r"[\w:-]+")


class Authorship(NamedTuple):
    """A patch, split by who made its changes."""

    # All that is not known to be the environment's.
    own: list[FileDiff]
    foreign: tuple[ForeignChange, ...] = ()
    # Production files among `own` that no step changed, so that the log must have missed an edit.
    unexplained: tuple[str, ...] = ()


def split_by_author(run: Run, actions: Sequence[Action], diff: Diff, roles: dict[str, FileRole]) -> Authorship:
    """Separate the changes that no step made from the agent's own. In doubt, a change is the agent's."""
    if not actions or run.patch_rebuilt:
        return Authorship(list(diff.files))
    work = _Work(run, actions)
    own, foreign, unexplained = [], [], []
    for file in diff.files:
        role = roles[file.path]
        if work.changed(file):
            hunks = work.foreign_hunks(file) if role == "config" else []
            own.append(replace(file, hunks=tuple(hunk for hunk in file.hunks if hunk not in hunks)) if hunks else file)
            if hunks:
                foreign.append(_foreign_change(file, hunks))
        elif work.is_foreign(file, role):
            foreign.append(_foreign_change(file, file.hunks))
        else:
            own.append(file)
            if role == "production" and not _changes_only_mode(file):
                unexplained.append(file.path)
    return Authorship(own, tuple(foreign), tuple(unexplained))


def _foreign_change(file: FileDiff, hunks: Sequence[Hunk]) -> ForeignChange:
    return ForeignChange(path=file.path, hunks=tuple(hunk.header for hunk in hunks))


def _changes_only_mode(file: FileDiff) -> bool:
    return file.change == "changed" and not file.hunks and not file.binary


class _Work:
    """What a run's steps did to files, or could have done."""

    def __init__(self, run: Run, actions: Sequence[Action]) -> None:
        self._calls = [(step, step.call, action) for step, action in zip(run.steps, actions, strict=True) if step.call]
        self._places = {place for action in actions for place in (*action.edited, *action.touched)}
        self._patterns = [place for place in self._places if "*" in place or "?" in place]
        self._is_all_seen = not run.incomplete and all(call.kind != "unknown" for _, call, _ in self._calls)

    def changed(self, file: FileDiff) -> bool:
        """Return whether a step changed the file, a folder that holds it, or a pattern that it matches."""
        for path in {file.path, file.base_path}:
            parts = path.split("/")
            enclosing = {".", *("/".join(parts[:size]) for size in range(1, len(parts) + 1))}
            if enclosing & self._places or any(fnmatchcase(path, pattern) for pattern in self._patterns):
                return True
        return False

    def is_foreign(self, file: FileDiff, role: FileRole) -> bool:
        """Return whether a file that no step edited is known to be the environment's work."""
        if file.path in self._changed_at_start:
            return True
        if not self._is_all_seen or self._could_write(file.path, self._commands):
            return False
        if _changes_only_mode(file):
            return "chmod" not in self._commands
        # What the agent runs may leave new files and rebuild generated ones, but it rarely rewrites settings unasked.
        return role == "config" and file.change == "changed"

    def foreign_hunks(self, file: FileDiff) -> list[Hunk]:
        """Return the hunks of an edited file that none of its edits made, if the log holds the text of them all."""
        calls = [call for _, call, action in self._calls if file.path in action.edited]
        edits = [edit for call in calls for edit in call.edits]
        if not self._is_all_seen or not calls or any(edit.kind != "replace" or not edit.old for edit in edits):
            return []
        if self._could_write(file.path, "\n".join(call.text for call in self._acting_calls if call.kind == "shell")):
            return []
        lines = {line.strip() for edit in edits for line in f"{edit.old}\n{edit.new or ''}".split("\n")} - {""}
        foreign = [hunk for hunk in file.hunks if not _could_be_made_of(hunk, lines)]
        return foreign if len(foreign) < len(file.hunks) else []

    @staticmethod
    def _could_write(path: str, commands: str) -> bool:
        name = posixpath.basename(path)
        return name in commands or (name in _MANAGERS and not set(_WORD.findall(commands)).isdisjoint(_MANAGERS[name]))

    @cached_property
    def _acting_calls(self) -> list[ToolCall]:
        return [call for _, call, action in self._calls if action.kind not in ("read", "search")]

    @cached_property
    def _commands(self) -> str:
        return "\n".join(call.text for call in self._acting_calls if call.kind in ("shell", "edit"))

    @cached_property
    def _changed_at_start(self) -> set[str]:
        """The files that git showed as changed before the agent had done more than look."""
        paths: set[str] = set()
        for step, call, action in self._calls:
            asks_git = call.kind == "shell" and _ASKS_GIT.search(call.text)
            only_looks = (
                action.kind in ("read", "search") or call.kind == "note" or (asks_git and action.kind == "other")
            )
            if action.edited or action.touched or not only_looks:
                break
            if asks_git and action.kind == "other":
                paths.update(_SHOWN_AS_CHANGED.findall(step.output or ""))
        return paths


def _could_be_made_of(hunk: Hunk, edited_lines: set[str]) -> bool:
    """Return whether a hunk changes any of these lines. An edit may hold only part of a line."""
    changed = "\n".join(line.text for line in hunk.lines if line.sign != " ")
    return not changed.strip() or any(line in changed for line in edited_lines)
