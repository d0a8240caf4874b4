"""Symbols and complexity of a file that is known only in stretches. Nothing is guessed across a gap."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from judge.patch.languages import Language
from judge.patch.outline.masking import COMMENT, mask
from judge.patch.outline.messages import FILE_END, Outline, Place, Version
from judge.patch.outline.nesting import Block, Fragment
from judge.patch.outline.signatures import read_signature
from judge.patch.outline.tree import Definition

_MEMBER = re.compile(r"\(\s*(&?(mut )?self|cls|mcs)\b|^\s*(public|private|protected|internal|override)\b")
_PYTHON_VALUE = re.compile(r"[\w.]+(: [^=]+)? \+?= |from \S+ import |[\w.]+\(")


class _Scope(NamedTuple):
    place: Place
    is_function: bool = False


def outline_fragments(language: Language, version: Version) -> Outline:
    fragments = [Fragment(language, stretch) for stretch in version.stretches]
    layout = _Layout(language, fragments)
    placers: dict[int, _Placer] = {}
    starts = [fragment.start for fragment in fragments]
    places, complexity = {}, 0
    for line in version.asked:
        index = bisect_right(starts, line) - 1
        fragment = fragments[index]
        if index not in placers:
            placers[index] = _Placer(fragment, layout)
        block = fragment.blocks.get(line - fragment.start)
        places[line] = placers[index].place(block) if block else Place(known=False, line=line)
        complexity += fragment.complexity(line - fragment.start)
    return Outline(places, complexity)


class _Layout:
    """What all the stretches of a file show together."""

    def __init__(self, language: Language, fragments: list[Fragment]) -> None:
        self._lines_by_indent: dict[int, list[int]] = {}
        steps: Counter[int] = Counter()
        for fragment in fragments:
            for block in fragment.statements:
                self._lines_by_indent.setdefault(block.indent, []).append(fragment.start + block.row)
            for above, below in pairwise(fragment.statements):
                if below.parent is above and fragment.code[below.row - 1].endswith(("{", ":")):
                    steps[below.indent - above.indent] += 1
        tabbed = any(line.startswith("\t") for fragment in fragments for line in fragment.stretch.lines)
        usual = 8 if tabbed else 2 if language.blocks == "end" else 4
        # One level of indentation.
        self.unit = min([max(steps, key=steps.__getitem__, default=usual), *self._lines_by_indent.keys() - {0, 1}])

    def reach(self, line: int, indent: int) -> tuple[int, int]:
        """The lines around this one, up to the nearest known statements that are indented no deeper."""
        before, after = 0, FILE_END
        for lines in (lines for depth, lines in self._lines_by_indent.items() if depth <= indent):
            at = bisect_left(lines, line)
            before = max(before, lines[at - 1] + 1) if at else before
            after = min(after, lines[at] - 1) if at < len(lines) else after
        return before, after


class _Placer:
    def __init__(self, fragment: Fragment, layout: _Layout) -> None:
        self.fragment, self.layout, self.language = fragment, layout, fragment.language
        self._scopes: dict[Block, _Scope] = {}
        self._owners: dict[Block, Block] = {}
        self.headings = [
            mask(self.language, [text], True)[0].rstrip(COMMENT + " ") for text in fragment.stretch.headings
        ]
        named = [(text, read_signature(self.language, [text], is_heading=True)) for text in self.headings if text]
        self.container = next((found for _, found in named if found and not found.is_function), None)
        self.function: Definition | None = None
        self.function_indent = 0
        for text, found in reversed(named):
            if found and found.is_function:
                self.function, self.function_indent = found, self._indent_of_heading(text)

    def place(self, block: Block) -> Place:
        return self._scope(block).place

    def _scope(self, block: Block) -> _Scope:
        if block not in self._scopes:
            self._scopes[block] = self._find_scope(block)
        return self._scopes[block]

    def _find_scope(self, block: Block) -> _Scope:
        outer = self._scope(block.parent) if block.parent else self._above(block)
        line = self.fragment.start + block.row
        definition = self.fragment.definition(block)
        if definition and (self.language.local_functions or not (outer.is_function and definition.is_function)):
            reach = line, self.layout.reach(line + 1, block.indent)[1]
            qualified = outer.place.known and outer.place.qualified
            return _Scope(
                Place(outer.place.names + definition.names, True, qualified, line, reach), definition.is_function
            )
        if not block.is_prelude:
            return outer
        owner = self._owner(block)
        if not owner.is_prelude or self.fragment.definition(owner):
            return self._scope(owner)
        return outer if outer.is_function or not outer.place.known else _Scope(Place(known=False, line=line))

    def _owner(self, block: Block) -> Block:
        """The block that a run of comments and annotations leads to, or the last of them."""
        passed = []
        while (
            block not in self._owners and block.is_prelude and block.following and not self.fragment.definition(block)
        ):
            passed.append(block)
            block = block.following
        owner = self._owners.get(block, block)
        self._owners.update(dict.fromkeys(passed, owner))
        return owner

    def _above(self, block: Block) -> _Scope:
        """The scope of a block whose parent lies above the stretch: only hunk headings can name it."""
        start, unit, depth = self.fragment.start, self.layout.unit, block.indent + block.is_tail
        outer = self.container.names if self.container else ()
        if depth == 0 or start == 1:
            return _Scope(Place())
        if self.function and depth > self.function_indent:
            reach = self.layout.reach(start, self.function_indent)
            return _Scope(Place(outer + self.function.names, qualified=bool(outer), reach=reach), is_function=True)
        if self.container and depth <= unit:
            return _Scope(Place(outer, reach=self.layout.reach(start, 0)))
        if (
            not self.container
            and not self.function
            and any(self._is_module_code(text, depth) for text in self.headings)
        ):
            return _Scope(Place())
        return _Scope(Place(known=False, line=start + (block.row if depth <= unit else 0)))

    def _is_module_code(self, heading: str, depth: int) -> bool:
        if self.language.blocks == "indent" and _PYTHON_VALUE.match(heading):
            return True
        openers = ":" if self.language.blocks == "indent" else ("{", "(", "[")
        return depth <= self.layout.unit and heading.endswith(openers)

    def _indent_of_heading(self, heading: str) -> int:
        """A heading has lost its indentation. A method is as deep as the methods that follow it."""
        is_ruby = self.language.blocks == "end"
        for block in self.fragment.statements:
            is_member = not block.parent and (is_ruby or _MEMBER.search(self.fragment.code[block.row]))
            if is_member and block.indent and self.fragment.definition(block):
                return block.indent
        return self.layout.unit if self.container or _MEMBER.search(heading) else 0
