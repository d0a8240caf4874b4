"""How an edit relates to earlier ones: whether it takes one back, or goes over the same lines again."""

import re
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from judge.records import Action, FileEdit

EDITS_REMEMBERED = 20
NEARBY_LINES = 3
# Shorter lines, such as `else:` or `return None`, occur all over a file.
DISTINCTIVE_CHARS = 20
_DEBUG_OUTPUT = re.compile(r"\b(?:print\w*!?|dbg!|console\.log|Print\w*|WriteLine|var_dump)\(")
_COMMENT = re.compile(r"\s*+(?:(?:#|\*|>>>)(?: |$)|//|/\*|\*/|(?:\"\"\")?[A-Z][a-z]*+,?(?>(?: [^\s=(){};]++){3,})$)")


@dataclass(frozen=True)
class _Entry:
    step: int
    edit: FileEdit
    old: tuple[str, ...]
    new: tuple[str, ...]

    @property
    def changed_lines(self) -> set[str]:
        return set(self.old) ^ set(self.new)

    @property
    def is_debugging(self) -> bool:
        lines = self.changed_lines
        return any("DEBUG:" in line for line in lines) or (bool(lines) and all(map(_DEBUG_OUTPUT.search, lines)))


class EditHistory:
    """The latest edits to each file."""

    def __init__(self) -> None:
        self._entries: dict[str, deque[_Entry]] = defaultdict(lambda: deque(maxlen=EDITS_REMEMBERED))

    def add(self, step: int, edits: list[FileEdit]) -> tuple[int | None, int | None]:
        """Record a step's edits. Return the latest earlier step that they undo, and the latest that they rework."""
        undone: list[int] = []
        reworked: list[int] = []
        for edit in edits:
            entry = _Entry(step, edit, _lines(edit.old), _lines(edit.new))
            earlier = [past for past in self._entries[edit.path] if past.step != step]
            undone += _undone(entry, earlier)
            reworked += [past.step for past in earlier if _same_place(past, entry)]
            self._entries[edit.path].append(entry)
        return max(undone, default=None), max(reworked, default=None)


def edit_places(actions: Sequence[Action]) -> dict[int, int]:
    """Return the place of each production edit, by its step.

    Edits that rework or undo one another share a place, which is named by the step of the first of them.
    """
    places: dict[int, int] = {}
    for action in actions:
        if action.production_edit:
            places[action.step] = places.get(action.reworks or action.undoes or 0, action.step)
    return places


def tries_by_place(actions: Sequence[Action]) -> list[list[int]]:
    """Group the edits that were each followed by a check by the lines that they rewrote.

    The agent itself rejected all but the last of a group. This sees what exit codes cannot: scripts that only print,
    and a failure that is worded differently each time.
    """
    places = edit_places(actions)
    tries: dict[int, list[int]] = {}
    unchecked = None
    for action in actions:
        if action.production_edit:
            unchecked = action.step
        if action.check and not action.check.stale and unchecked:
            tries.setdefault(places[unchecked], []).append(unchecked)
            unchecked = None
    return list(tries.values())


def new_lines(edits: Sequence[FileEdit]) -> list[str]:
    """Return the lines that these edits write, less those that they also take out."""
    old = {line for edit in edits for line in (edit.old or "").splitlines()}
    return [line for edit in edits for line in (edit.new or "").splitlines() if line not in old]


def changes_only_comments(edit: FileEdit) -> bool:
    """Return whether an edit is known to change no more than comments, documentation and blank lines."""
    old, new = ([line for line in _lines(text) if not is_comment(line)] for text in (edit.old, edit.new))
    return edit.kind == "replace" and bool(edit.old) and edit.new is not None and old == new


def is_comment(line: str) -> bool:
    """Return whether a line of source code is a comment, or a sentence or example of its documentation."""
    return _COMMENT.match(line) is not None


def _lines(text: str | None) -> tuple[str, ...]:
    return tuple(line.rstrip() for line in (text or "").splitlines() if line.strip())


def _undone(entry: _Entry, earlier: list[_Entry]) -> list[int]:
    """Return the steps whose edits this one takes back. Removing debugging output does not count."""
    if entry.edit.kind == "undo":
        standing = takewhile(lambda past: past.edit.kind != "undo", reversed(earlier))
        return [past.step for past in standing if not past.is_debugging]
    if entry.edit.kind == "write":
        restored = entry.new and any(past.edit.kind == "write" and past.new == entry.new for past in earlier[:-1])
        return [earlier[-1].step] if restored and earlier[-1].new != entry.new else []
    if entry.edit.old is None or entry.old == entry.new or entry.is_debugging:
        return []
    return [past.step for past in earlier if (past.old, past.new) == (entry.new, entry.old)]


def _same_place(past: _Entry, entry: _Entry) -> bool:
    if entry.edit.kind == "undo" or past.edit.kind == entry.edit.kind == "write":
        return True
    if past.edit.lines and entry.edit.lines:
        last = max(past.edit.lines[1], past.edit.lines[0] + len(past.new) - 1)
        return entry.edit.lines[0] <= last + NEARBY_LINES and past.edit.lines[0] <= entry.edit.lines[1] + NEARBY_LINES
    if entry.old and entry.old in (past.new, past.old):
        return True
    shared = {*past.old, *past.new} & {*entry.old, *entry.new}
    return any(len(line.strip()) >= DISTINCTIVE_CHARS for line in shared)
