"""The pieces of one file that a run shows: what the agent viewed, and the text that its edits replaced."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from judge.patch.languages import language_of
from judge.records import Action, Region, Run, Step, ToolCall

# `cat -n`, `nl`, `grep -n`, and the views of editing tools.
_NUMBERED = re.compile(r" *(\d{1,7})(?:[\t→:-]|\| ?|(?<=^[ \d]{6}) |$)(.*)")
# A script that numbers lines itself, as in `print NR ": " $0`.
_SPACE_AFTER_NUMBER = re.compile(r'(?:NR ?"|%\d{0,2}d|\}): ')
_FILE_HEADER = re.compile(r"\[File: (\S+) \(|.{0,80}`cat -n` on (?:a snippet of )?(\S+?):?$|==> (\S+) <==")
_CUT = re.compile(
    r"\d (?:char(?:acter)?s|tokens|lines|bytes) (?:truncated|elided|omitted)|<response clipped>|\.\.\. eliding lines"
    r"|</?(?:output_head|output_tail|elided_chars)>|\[[. ]*(?:\w+ ){0,3}truncated|omitted \d+ of \d+ lines"
)
_FILE_WORD = re.compile(r"[\w./@+-]+")
_LEADING_CD = re.compile(r"\s*cd \S+ *(?:&&|;)\s*")
_QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")
_GREP = re.compile(r"\b(?:e?grep|rg)\b([^|]*)")
_CONTEXT_FLAG = re.compile(r" -(?:\w*[ABC] ?\d|-(?:after-|before-)?context)")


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
    by_step = {action.step: action for action in actions}
    excerpts: list[Excerpt] = []
    name, edited = path.rpartition("/")[2], False
    for step in run.steps:
        if step.call is None or step.rejected or step.failed:
            continue
        action = by_step.get(step.number) or Action(step=step.number, kind="other")
        edits = [edit for edit in step.call.edits if _is_file(edit.path, path, run.root)]
        excerpts += [Excerpt(_whole_lines(edit.old), after_edit=edited) for edit in edits if edit.old]
        edited = edited or bool(edits) or path in action.edited
        if name in step.call.text or name in (step.output or "") or any(it.path == path for it in action.reads):
            shown = _Output(step, step.call, action, path, run.root).excerpts()
            excerpts += [it._replace(after_edit=True) for it in shown if not it.within] if edited else shown
    return [excerpt for excerpt in excerpts if excerpt.lines]


def _is_file(logged: str, path: str, root: str | None) -> bool:
    logged = logged.removeprefix("./")
    if root and logged.startswith(f"{root.rstrip('/')}/"):
        return logged.removeprefix(root).lstrip("/") == path
    return logged == path or (logged.endswith(f"/{path}") and ("/" in path or not root))


def _whole_lines(text: str) -> list[str]:
    """Replaced text may begin and end in the middle of a line."""
    return text.split("\n")[0 if text[0].isspace() else 1 : -1]


class _Output:
    def __init__(self, step: Step, call: ToolCall, action: Action, path: str, root: str | None) -> None:
        self.text, self.call, self.path, self.root = step.output or "", call, path, root
        self.name = path.rpartition("/")[2]
        self.reads, self.adds_space = action.reads, bool(_SPACE_AFTER_NUMBER.search(call.text))
        self.regions = tuple(region for region in action.reads if region.path == path)

    def excerpts(self) -> Iterator[Excerpt]:
        pieces = _between_cuts(self.text)
        only_file = self._shows_only_this_file()
        numbered = [excerpt for piece in pieces for excerpt in self._numbered(piece, only_file)]
        yield from numbered
        is_mostly_unnumbered = sum(len(excerpt.lines) for excerpt in numbered) * 2 < sum(map(len, pieces))
        if is_mostly_unnumbered and (only_file or self.regions):
            yield from self._unnumbered(pieces, only_file)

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
        if self.adds_space and all(line[:1] in " " for line in excerpt.lines):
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
    """The lines of an output, in pieces wherever the harness left something out."""
    lines = text.removesuffix("\n").split("\n")
    lines = [line.rstrip("\r") for line in lines] if "\r" in text else lines
    signs = (sign for sign in ("truncated", "elid", "omitted", "clipped", "output_") if sign in text)
    cuts = {at for sign in signs for at, line in enumerate(lines) if sign in line and _CUT.search(line)}
    pieces = [lines[above + 1 : below] for above, below in pairwise([-1, *sorted(cuts), len(lines)])]
    # A cut falls in the middle of a line.
    return [piece[bool(index) : len(piece) - (index + 1 < len(pieces))] for index, piece in enumerate(pieces)]
