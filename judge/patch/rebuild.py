"""Rebuild a file as it was before the patch, from what the agent viewed and the text that its edits replaced.

An excerpt counts only where it agrees with what is already known.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

from judge.patch.base_file import Base, plain
from judge.patch.languages import language_of
from judge.records import Action, Region, Run, Step, ToolCall

# `cat -n`, `nl`, `grep -n`, and the views of editing tools.
_NUMBERED = re.compile(r" *+(\d{1,7}+)(?:[\t→:-]|\| ?|(?<=^[ \d]{6}) |$)(.*)")
# A script that numbers lines itself, as in `print NR ": " $0`.
_SPACE_AFTER_NUMBER = re.compile(r'(?:NR ?"|%\d{0,2}d|\}): ')
_FILE_HEADER = re.compile(r"\[File: (\S+) \(|.{0,80}`cat -n` on (?:a snippet of )?(\S+?):?$|==> (\S+) <==")
_CUT = re.compile(
    r"\d (?:char(?:acter)?s|tokens|lines|bytes) (?:truncated|elided|omitted)|<response clipped>|\.\.\. eliding lines"
    r"|</?(?:output_head|output_tail|elided_chars)>|\[[. ]*(?:\w+ ){0,3}truncated|omitted \d+ of \d+ lines"
)
_FILE_WORD = re.compile(r"[\w./@+-]+")
_LEADING_CD = re.compile(r"\A\s*+cd \S+ *+(?:&&|;)\s*")
_QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")
_GREP = re.compile(r"\b(?:e?grep|rg)\b([^|]*)")
_CONTEXT_FLAG = re.compile(r" -(?:\w*[ABC] ?\d|-(?:after-|before-)?context)")
_ROUNDS = 3
_SHORTEST_ANCHOR = 8
_ANCHORS_TRIED = 30
# How far the agent's own edits are taken to move a line.
_FURTHEST_DRIFT = 150


class Excerpt(NamedTuple):
    """Lines that stood next to each other in a file."""

    lines: list[str]
    # The first line's number, as the output or the command gives it.
    start: int | None = None
    # False when the step showed other files too, and these lines may be theirs.
    certain: bool = True
    after_edit: bool = False
    # Where other output may adjoin the lines, only these parts of the file can be among them.
    within: tuple[Region, ...] = ()


def find_excerpts(run: Run, actions: Sequence[Action], path: str) -> list[Excerpt]:
    """Collect the parts of a file that the run's steps showed or replaced."""
    by_step = {action.step: action for action in actions}
    excerpts: list[Excerpt] = []
    name, edited = path.rpartition("/")[2], False
    for step in run.steps:
        if step.call is None or step.rejected or step.failed:
            continue
        action = by_step.get(step.number) or Action(step=step.number, kind="other")
        if step.call.edits and (edits := [edit for edit in step.call.edits if _is_file(edit.path, path, run.root)]):
            excerpts += [Excerpt(_whole_lines(edit.old), after_edit=edited) for edit in edits if edit.old]
            edited = True
        edited = edited or path in action.edited
        if name in step.call.text or name in (step.output or "") or any(it.path == path for it in action.reads):
            shown = _Output(step, step.call, action, path, run.root).excerpts()
            excerpts += [it._replace(after_edit=True) for it in shown if not it.within] if edited else shown
    return [excerpt for excerpt in excerpts if excerpt.lines]


def _is_file(logged: str, path: str, root: str | None) -> bool:
    logged, root = logged.replace("\\", "/").removeprefix("./"), root and root.replace("\\", "/")
    if root and logged.startswith(f"{root.rstrip('/')}/"):
        return logged.removeprefix(root).lstrip("/") == path
    return logged == path or (logged.endswith(f"/{path}") and ("/" in path or not root))


def _whole_lines(text: str) -> list[str]:
    """Return the complete lines of replaced text, which may begin and end in the middle of a line."""
    return text.split("\n")[0 if text[0].isspace() else 1 : -1]


class _Output:
    """One step's output, searched for excerpts of one file."""

    def __init__(self, step: Step, call: ToolCall, action: Action, path: str, root: str | None) -> None:
        self.text, self.call, self.path, self.root = step.output or "", call, path, root
        self.name = path.rpartition("/")[2]
        self.reads = action.reads
        self.regions = tuple(region for region in action.reads if region.path == path)

    def excerpts(self) -> Iterator[Excerpt]:
        pieces = _between_cuts(self.text)
        only_file = self._shows_only_this_file()
        numbered = [excerpt for piece in pieces for excerpt in self._numbered(piece, only_file)]
        yield from numbered
        is_mostly_unnumbered = sum(len(excerpt.lines) for excerpt in numbered) * 2 < sum(map(len, pieces))
        if is_mostly_unnumbered and (only_file or self.regions):
            yield from self._unnumbered(pieces, only_file)

    @cached_property
    def _adds_space(self) -> bool:
        return _SPACE_AFTER_NUMBER.search(self.call.text) is not None

    def _shows_only_this_file(self) -> bool:
        if self.call.kind != "shell":
            paths = [self.call.path] if self.call.path else [edit.path for edit in self.call.edits]
            return bool(paths) and all(_is_file(path, self.path, self.root) for path in paths)
        if len(self.regions) < len(self.reads) or not (self.regions or self.path in self.call.text):
            return False
        named = {word for word in _FILE_WORD.findall(self.call.text) if "." in word and language_of(word)}
        if self.regions:
            return len(named) <= 1
        return bool(named) and all(_is_file(word, self.path, self.root) for word in named)

    def _numbered(self, lines: list[str], only_file: bool) -> Iterator[Excerpt]:
        found: list[Excerpt] = []
        is_ours: bool | None = only_file or None
        is_named, following = self.path in self.call.text, None
        for line in lines:
            if ("[File: " in line or "`cat -n`" in line or "==> " in line) and (header := _FILE_HEADER.match(line)):
                is_ours = _is_file(header[header.lastindex or 0], self.path, self.root)
            rest = self._after_our_path(line) if self.name in line else None
            if (rest or (is_named if is_ours is None else is_ours)) and (numbered := _NUMBERED.match(rest or line)):
                number = int(numbered[1])
                if number != following:
                    found.append(Excerpt([], number, certain=bool(rest or is_ours) or self._starts_our_region(number)))
                found[-1].lines.append(numbered[2])
                following = number + 1
        return map(self._corrected, found)

    def _after_our_path(self, line: str) -> str | None:
        logged, name, rest = line.partition(self.name)
        return rest[1:] if rest[:1] in (":", "-") and _is_file(logged + name, self.path, self.root) else None

    def _starts_our_region(self, number: int) -> bool:
        return {region.path for region in self.reads if region.exact and (region.first or 1) == number} == {self.path}

    def _corrected(self, excerpt: Excerpt) -> Excerpt:
        # `sed ... | cat -n` counts from 1 wherever it starts.
        if excerpt.start == 1 and self.regions and all((it.first or 1) > 1 or not it.exact for it in self.regions):
            excerpt = excerpt._replace(start=self.regions[0].first if self.regions[0].exact else None)
        if self._adds_space and all(line[:1] in " " for line in excerpt.lines):
            excerpt = excerpt._replace(lines=[line[1:] for line in excerpt.lines])
        return excerpt

    def _unnumbered(self, pieces: list[list[str]], only_file: bool) -> Iterator[Excerpt]:
        command = _QUOTED.sub("''", _LEADING_CD.sub("", self.call.text, count=1)).strip()
        is_shell = self.call.kind == "shell"
        greps = _GREP.findall(command) if is_shell else []
        alone = only_file and len(self.regions) <= 1 and not (is_shell and re.search(r"[;\n]|&&|\|\|", command))
        exact = tuple(region for region in self.regions if region.exact)
        lengths = [region.last - (region.first or 1) + 1 for region in self.reads if region.exact and region.last]
        if exact and len(lengths) == len(self.reads) and [sum(lengths)] == list(map(len, pieces)):
            for region, end, length in zip(self.reads, accumulate(lengths), lengths, strict=True):
                if region.path == self.path:
                    yield Excerpt(pieces[0][end - length : end], region.first or 1)
        elif alone and exact:
            yield Excerpt(pieces[0], exact[0].first or 1)
            yield from map(Excerpt, pieces[1:])
        elif alone and (self.regions or greps) and all(map(_CONTEXT_FLAG.search, greps)):
            for piece in pieces:
                yield from (Excerpt(group.split("\n")) for group in "\n".join(piece).split("\n--\n"))
        elif exact:
            yield from (Excerpt(piece, within=exact) for piece in pieces)


def _between_cuts(text: str) -> list[list[str]]:
    """Split an output's lines into pieces wherever the harness left something out."""
    lines = text.removesuffix("\n").split("\n")
    lines = [line.rstrip("\r") for line in lines] if "\r" in text else lines
    hints = (hint for hint in ("truncated", "elid", "omitted", "clipped", "output_") if hint in text)
    cuts = {at for hint in hints for at, line in enumerate(lines) if hint in line and _CUT.search(line)}
    pieces = [lines[above + 1 : below] for above, below in pairwise([-1, *sorted(cuts), len(lines)])]
    # A cut falls in the middle of a line, so the line on each side of it is dropped.
    for before, after in pairwise(pieces):
        del before[-1:], after[:1]
    return pieces


def rebuild(base: Base, excerpts: list[Excerpt], first_change: float) -> list[Excerpt]:
    """Add the excerpts that can be placed, and return the others. Lines above `first_change` were never moved."""
    # The first to be placed wins a conflict, and a long view of the untouched file is the surest.
    surest_first = sorted(excerpts, key=lambda excerpt: (excerpt.after_edit, -len(excerpt.lines)))
    waiting = [excerpt for excerpt in surest_first if not _place_by_number(base, excerpt, first_change)]
    for _ in range(_ROUNDS):
        if not any(map(_can_be_aligned, waiting)):
            break
        anchors = _anchors(base)
        left = [excerpt for excerpt in waiting if not _place_by_content(base, excerpt, anchors)]
        if len(left) == len(waiting):
            break
        waiting = left
    return waiting


def _place_by_number(base: Base, excerpt: Excerpt, first_change: float) -> bool:
    if excerpt.start is None or (agreed := base.agreement(excerpt.start, excerpt.lines)) is None:
        return False
    unmoved = not excerpt.after_edit or excerpt.start + len(excerpt.lines) <= first_change
    if not (excerpt.certain and unmoved) and agreed < 3:
        return False
    _learn(base, excerpt.start, excerpt.lines)
    return True


def _learn(base: Base, start: int, lines: list[str]) -> None:
    for number, line in enumerate(lines, start):
        base.lines.setdefault(number, line)
    base.viewed.update(range(start, start + len(lines)))


def _anchors(base: Base) -> dict[str, int | None]:
    """Map the text of each known line to its number, or to None if it occurs more than once."""
    anchors: dict[str, int | None] = {}
    for number, line in base.lines.items():
        text = plain(line)
        anchors[text] = None if text in anchors else number
    return anchors


def _can_be_aligned(excerpt: Excerpt) -> bool:
    return excerpt.certain and len(excerpt.lines) > 1


def _place_by_content(base: Base, excerpt: Excerpt, anchors: dict[str, int | None]) -> bool:
    if not _can_be_aligned(excerpt):
        return False
    lines = [plain(line) for line in excerpt.lines]
    counts = Counter(lines)
    placed, tries, walked = False, 0, (0, -1)
    for index, line in enumerate(lines):
        anchor = anchors.get(line)
        if anchor is None or counts[line] > 1 or len(line.lstrip()) < _SHORTEST_ANCHOR or tries == _ANCHORS_TRIED:
            continue
        start = anchor - index
        if (start == walked[0] and index <= walked[1]) or abs(start - (excerpt.start or start)) > _FURTHEST_DRIFT:
            continue
        low, high = _limits(excerpt, start, index)
        first, agreed_above = _extend(base, lines, start, range(index, low - 1, -1))
        last, agreed_below = _extend(base, lines, start, range(index, high + 1))
        tries, walked = tries + 1, (start, last)
        # Only an edit explains why an excerpt should agree in part.
        is_enough = excerpt.after_edit or (first, last) == (low, high)
        if is_enough and low <= index <= high and agreed_above + agreed_below > 2:
            _learn(base, start + first, excerpt.lines[first : last + 1])
            placed = True
    return placed


def _limits(excerpt: Excerpt, start: int, index: int) -> tuple[int, int]:
    """Return the first and last index of the lines that can be the file's, given the one that was recognised."""
    low, high = max(0, 1 - start), len(excerpt.lines) - 1
    for region in excerpt.within:
        first, last = (region.first or 1) - start, high if region.last is None else region.last - start
        if first <= index <= last:
            return max(low, first), min(high, last)
    return (0, -1) if excerpt.within else (low, high)


def _extend(base: Base, lines: list[str], start: int, indexes: range) -> tuple[int, int]:
    """Return the last index that can be trusted in one direction, and how many known lines agreed on the way."""
    reached = confirmed = indexes.start
    agreed = 0
    for index in indexes:
        known = base.lines.get(start + index)
        if known is not None and plain(known) != lines[index]:
            # Something was inserted or removed since the last line that agreed.
            return confirmed, agreed
        reached = index
        if known and lines[index]:
            confirmed, agreed = index, agreed + 1
    return reached, agreed
