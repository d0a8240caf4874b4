"""Put a patch together from a run's edits, for a run that came without one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from judge.patch.base_file import Base
from judge.patch.languages import language_of
from judge.patch.rebuild import find_excerpts, rebuild
from judge.records import Action, FileEdit, Run

MAX_FILES = 300
# Comparing two texts takes more than linear time. Their common start and end do not count.
MAX_COMPARED_LINES = 5_000
# Text whose place in its file is unknown is numbered this far after the text before it, so that they never adjoin.
_UNKNOWN_DISTANCE = 1_000
_CONTEXT_LINES = 3
# A shorter line, such as a bracket, does not show that two texts overlap.
_SHORTEST_OVERLAP = 12


class AppliedEdit(NamedTuple):
    """An edit that took effect. Its path is relative to the repository if it lies inside."""

    step: int
    edit: FileEdit
    # The file was not there before the run.
    is_new: bool
    is_production: bool


class RebuiltPatch(NamedTuple):
    """A patch made from edits. Its text is None if the log shows no change whole."""

    text: str | None
    # Changed files that it lacks, since they lie outside the repository or the log lacks the text of an edit.
    left_out: tuple[str, ...]


class _UnknownText(Exception):
    """The log does not show what an edit took out of a file or put in."""


@dataclass(frozen=True)
class _Part:
    """Lines that stood together in a file, as they were and as they are now, and the first one's number if known."""

    before: str
    now: str
    start: int | None = None


def patch_from_edits(run: Run, actions: Sequence[Action], applied: Sequence[AppliedEdit]) -> RebuiltPatch:
    """Replay the edits on what the run showed of each file, and return the difference."""
    by_path: dict[str, list[AppliedEdit]] = {}
    outside: set[str] = set()
    for it in applied:
        path = it.edit.path
        if path.startswith(("/", "../", "~", "$")):
            if it.is_production:
                outside.add(path)
            continue
        if it.edit.kind == "delete":
            for inside in (known for known in by_path if known.startswith(f"{path}/")):
                by_path[inside].append(it._replace(edit=FileEdit(path=inside, kind="delete")))
        # Most files that are removed unseen are the output of something that ran.
        is_source = language_of(path) is not None and path in actions[it.step - 1].edited
        if it.edit.kind != "delete" or path in by_path or not it.is_new or is_source:
            by_path.setdefault(path, []).append(it)
    entries, left_out = [], [*sorted(outside), *list(by_path)[MAX_FILES:]]
    for path, edits in list(by_path.items())[:MAX_FILES]:
        try:
            entries.append(_file_entry(run, actions, path, edits))
        except _UnknownText:
            left_out.append(path)
    return RebuiltPatch("".join(entries) or None, tuple(left_out))


def _file_entry(run: Run, actions: Sequence[Action], path: str, edits: list[AppliedEdit]) -> str:
    is_new, is_removed = edits[0].is_new and edits[0].edit.kind != "delete", edits[-1].edit.kind == "delete"
    if is_new and is_removed:
        return ""
    if "*" in path or not path.isprintable():
        raise _UnknownText
    original, is_whole = ([_Part("", "", 1)], True) if is_new else _as_first_seen(run, actions, path, edits[0].step)
    # None stands for a text that the log does not show. A later edit may replace it whole.
    parts: list[_Part] | None = original
    previous = parts
    for step, edit, *_ in edits:
        by_shell = (call := run.steps[step - 1].call) is not None and call.kind == "shell"
        if edit.kind == "undo":
            parts = original if by_shell else previous
        elif edit.kind in ("write", "delete"):
            text = "" if edit.kind == "delete" else edit.new
            previous, parts = parts, [replace(original[0], now=text)] if is_whole and text is not None else None
        else:
            # The old and new text of a `sed` command are patterns.
            is_literal = not (by_shell and edit.kind == "replace")
            previous, parts = parts, _edited(parts, edit) if parts is not None and is_literal else None
    if parts is None:
        raise _UnknownText
    hunks = "".join(_hunks(parts))
    if not hunks:
        return f"diff --git a/{path} b/{path}\nnew file mode 100644\n" if is_new else ""
    mode = "new file mode 100644\n" if is_new else "deleted file mode 100644\n" if is_removed else ""
    old, new = "/dev/null" if is_new else f"a/{path}", "/dev/null" if is_removed else f"b/{path}"
    return f"diff --git a/{path} b/{path}\n{mode}--- {old}\n+++ {new}\n{hunks}"


def _as_first_seen(run: Run, actions: Sequence[Action], path: str, first_edit: int) -> tuple[list[_Part], bool]:
    """Return the parts of a file that were shown before its first edit, and whether they are all of it."""
    earlier = actions[: first_edit - 1]
    base = Base()
    excerpts = find_excerpts(run.model_copy(update={"steps": run.steps[: first_edit - 1]}), earlier, path)
    rebuild(base, excerpts, first_change=0)
    parts = []
    for _, group in groupby(enumerate(sorted(base.lines)), key=lambda pair: pair[1] - pair[0]):
        numbers = [number for _, number in group]
        text = "".join(f"{base.lines[number]}\n" for number in numbers)
        parts.append(_Part(text, text, numbers[0]))
    reads = (read for action in earlier for read in action.reads if read.path == path)
    was_read_whole = any(read.exact and (read.first or 1) == 1 and read.last is None for read in reads)
    is_one_piece = len(parts) == 1 and parts[0].start == 1 and all(it.start is not None for it in excerpts)
    return parts, was_read_whole and is_one_piece


def _edited(parts: list[_Part], edit: FileEdit) -> list[_Part] | None:
    """Return the parts after an edit, or None if the log does not show enough of it."""
    if edit.new is None or edit.kind == "change":
        return None
    if edit.old:
        return _replaced(parts, edit.old.replace("\r\n", "\n"), edit.new.replace("\r\n", "\n"))
    first, last = edit.lines or (0, -1)
    first += edit.kind == "insert"
    shift = 0
    for index, part in enumerate(parts):
        lines = _lines(part.now)
        start = (part.start or 0) + shift
        if edit.lines and part.start and start <= first and last < start + len(lines):
            lines[first - start : last - start + 1] = _lines(edit.new)
            return _with(parts, index, replace(part, now="".join(f"{line}\n" for line in lines)))
        shift += len(lines) - len(_lines(part.before))
    if edit.kind != "insert":
        return None
    if len(parts) == 1 and not parts[0].before:
        return [replace(parts[0], now="".join(f"{line}\n" for line in _lines(parts[0].now) + _lines(edit.new)))]
    return [*parts, _Part("", edit.new)]


def _replaced(parts: list[_Part], old: str, new: str) -> list[_Part]:
    for index, part in enumerate(parts):
        if old in part.now:
            return _with(parts, index, replace(part, now=part.now.replace(old, new, 1)))
    for index, part in enumerate(parts):
        if wider := _widened(part, old):
            return _with(parts, index, replace(wider, now=wider.now.replace(old, new, 1)))
    return [*parts, _Part(old, new)]


def _widened(part: _Part, old: str) -> _Part | None:
    """Return the part with the rest of a replaced text that overlaps its start or its end, if that one does."""
    above = below = ""
    if (at := _overlap(old, part.now)) is not None:
        above, below = old[:at], old[at + len(part.now) :]
    elif (at := _overlap(part.now, old)) is not None:
        below = old[len(part.now) - at :]
    else:
        return None
    start = part.start and max(1, part.start - above.count("\n"))
    return _Part(above + part.before + below, above + part.now + below, start)


def _overlap(first: str, second: str) -> int | None:
    """Return the position in `first` from which it agrees with `second` until one of them ends."""
    opening = second[: second.find("\n", _SHORTEST_OVERLAP)] if "\n" in second[_SHORTEST_OVERLAP:] else second
    at = first.rfind(opening) if len(opening.strip()) >= _SHORTEST_OVERLAP else -1
    return at if at >= 0 and second.startswith(first[at : at + len(second)]) else None


def _with(parts: list[_Part], index: int, part: _Part) -> list[_Part]:
    return [*parts[:index], part, *parts[index + 1 :]]


def _lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


def _hunks(parts: list[_Part]) -> Iterator[str]:
    end = shift = 0
    for part in parts:
        old, new = _lines(part.before), _lines(part.now)
        start = max(part.start, end) if part.start else end + _UNKNOWN_DISTANCE
        if old != new:
            yield from _compared(old, new, start, start + shift)
        end, shift = start + len(old), shift + len(new) - len(old)


def _compared(old: list[str], new: list[str], old_start: int, new_start: int) -> Iterator[str]:
    """Yield the lines of the hunks between two texts that begin at these line numbers."""
    head = max(_common_start(old, new) - _CONTEXT_LINES, 0)
    tail = max(_common_start(old[head:][::-1], new[head:][::-1]) - 2 * _CONTEXT_LINES, 0)
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    if min(len(old), len(new)) > MAX_COMPARED_LINES:
        raise _UnknownText
    for group in SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT_LINES):
        (_, old_first, _, new_first, _), (_, _, old_end, _, new_end) = group[0], group[-1]
        old_range = _range(old_start + head + old_first, old_end - old_first)
        yield f"@@ -{old_range} +{_range(new_start + head + new_first, new_end - new_first)} @@\n"
        for tag, old_from, old_to, new_from, new_to in group:
            yield from (f"{' ' if tag == 'equal' else '-'}{line}\n" for line in old[old_from:old_to])
            if tag != "equal":
                yield from (f"+{line}\n" for line in new[new_from:new_to])


def _common_start(old: list[str], new: list[str]) -> int:
    differences = (at for at, (first, second) in enumerate(zip(old, new, strict=False)) if first != second)
    return next(differences, min(len(old), len(new)))


def _range(start: int, length: int) -> str:
    """Write a hunk's range. An empty one is named by the line before it."""
    return f"{start if length else start - 1},{length}"
