"""Symbols and complexity of a file that is known only in stretches. Nothing is guessed across a gap."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from functools import lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

from judge.patch.languages import Language
from judge.patch.outline.masking import COMMENT, mask
from judge.patch.outline.messages import FILE_END, Outline, Place, Stretch, Version
from judge.patch.outline.names import Definition
from judge.patch.outline.nesting import Block, Fragment
from judge.patch.outline.signatures import read_signature

_MEMBER = re.compile(r"\(\s*(&?(mut )?self|cls|mcs)\b|^\s*(@\w+ )*(public|private|protected|internal|override)\b")
_USES_SELF = re.compile(r"\b(self|cls)\.")
_PYTHON_VALUE = re.compile(r"[\w.]+(: [^=]+)? \+?= |from \S+ import |[\w.]+\(")


# Most stretches are the same before and after either patch.
_fragment = lru_cache(maxsize=32)(Fragment)


class _Scope(NamedTuple):
    place: Place
    is_function: bool = False
    # False when an inner function may have begun between this one and the stretch.
    is_innermost: bool = True


def outline_fragments(language: Language, versions: list[Version]) -> list[Outline]:
    """Outline each version of a file from indentation and hunk headings, with no full syntax tree."""
    fragments = [[_fragment(language, it.text, it.start == 1) for it in version.stretches] for version in versions]
    unit = _indent_unit(language, list(dict.fromkeys(chain.from_iterable(fragments))))
    return [_outline(version, own, unit) for version, own in zip(versions, fragments, strict=True)]


def _indent_unit(language: Language, fragments: list[Fragment]) -> int:
    """Estimate the width of one level of indentation."""
    steps = Counter(
        below.indent - above.indent
        for fragment in fragments
        for above, below in pairwise(fragment.statements)
        if below.parent is above and fragment.code[below.row - 1].endswith(("{", ":"))
    )
    usual = 8 if any(fragment.has_tabs for fragment in fragments) else 2 if language.blocks == "end" else 4
    seen = {block.indent for fragment in fragments for block in fragment.statements + fragment.tails}
    return min([max(steps, key=steps.__getitem__, default=usual), *seen - {0, 1}])


def _outline(version: Version, fragments: list[Fragment], unit: int) -> Outline:
    starts = [stretch.start for stretch in version.stretches]
    layout = _Layout(dict(zip(starts, fragments, strict=True)), unit)
    placers: dict[int, _Placer] = {}
    places, complexity = {}, 0
    for line in version.asked:
        index = bisect_right(starts, line) - 1
        fragment, row = fragments[index], line - starts[index]
        if index not in placers:
            placers[index] = _Placer(fragment, version.stretches[index], layout)
        block = fragment.blocks.get(row)
        places[line] = placers[index].place(block) if block else Place(known=False, line=line)
        complexity += fragment.complexity(row)
    return Outline(places, complexity)


class _Layout:
    """What all the stretches of a file show together."""

    def __init__(self, fragments: dict[int, Fragment], unit: int) -> None:
        self.unit = unit
        self._lines_by_indent: dict[int, list[int]] = defaultdict(list)
        for start, fragment in fragments.items():
            for block in fragment.statements:
                self._lines_by_indent[block.indent].append(start + block.row)

    def reach(self, line: int, indent: int) -> tuple[int, int]:
        """Return the span around this line, up to the nearest known statements that are indented no deeper."""
        before, after = 0, FILE_END
        for lines in (lines for depth, lines in self._lines_by_indent.items() if depth <= indent):
            at = bisect_left(lines, line)
            before = max(before, lines[at - 1] + 1) if at else before
            after = min(after, lines[at] - 1) if at < len(lines) else after
        return before, after


class _Placer:
    """Finds the symbol of each block in one stretch."""

    def __init__(self, fragment: Fragment, stretch: Stretch, layout: _Layout) -> None:
        self.fragment, self.layout, self.language = fragment, layout, fragment.language
        self.start = stretch.start
        self._scopes: dict[Block, _Scope] = {}
        self._owners: dict[Block, Block] = {}
        self.headings = [mask(self.language, [text], True)[0].rstrip(COMMENT + " ") for text in stretch.headings]
        named = [(text, read_signature(self.language, [text], is_heading=True)) for text in self.headings if text]
        self.container = next((found for _, found in named if found and found.names and not found.is_function), None)
        self.function: Definition | None = None
        self.function_indent = 0
        for text, found in reversed(named):
            if found and found.is_function and not self._is_inner_function(text):
                self.function, self.function_indent = found, self._indent_of_heading(text)

    def place(self, block: Block) -> Place:
        return self._scope(block).place

    def _scope(self, block: Block) -> _Scope:
        if block not in self._scopes:
            self._scopes[block] = self._find_scope(block)
        return self._scopes[block]

    def _find_scope(self, block: Block) -> _Scope:
        outer = self._scope(block.parent) if block.parent else self._above(block)
        line = self.start + block.row
        definition = self.fragment.definition(block)
        unknown = outer if outer.is_function or not outer.place.known else _Scope(Place(known=False, line=line))
        if definition and not definition.names:
            return unknown
        if definition and not (self.language.has_macros and outer.is_function and definition.is_function):
            reach = line, self.layout.reach(line + 1, block.indent)[1]
            names = outer.place.names + definition.names if outer.is_innermost else definition.names
            qualified = outer.place.known and outer.place.qualified and outer.is_innermost
            return _Scope(Place(names, qualified=qualified, line=line, reach=reach), definition.is_function)
        if not block.is_prelude:
            return outer
        owner = self._owner(block)
        return self._scope(owner) if not owner.is_prelude or self.fragment.definition(owner) else unknown

    def _owner(self, block: Block) -> Block:
        """Return the block that a run of comments and annotations leads to, or else the last of the run."""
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
        """Return the scope of a block whose parent lies above the stretch. Only hunk headings can name it."""
        start, unit, depth = self.start, self.layout.unit, self._depth(block)
        outer = self.container.names if self.container else ()
        if depth == 0 or start == 1:
            return _Scope(Place())
        if self.function and depth > self.function_indent:
            reach = self.layout.reach(start, self.function_indent)
            place = Place(outer + self.function.names, qualified=bool(outer), reach=reach)
            return _Scope(place, is_function=True, is_innermost=depth <= self.function_indent + unit)
        if self.container and depth <= unit:
            return _Scope(Place(outer, reach=self.layout.reach(start, 0)))
        if not (self.container or self.function) and any(self._is_module_code(text, depth) for text in self.headings):
            return _Scope(Place())
        return _Scope(Place(known=False, line=start + (block.row if depth <= unit else 0)))

    def _depth(self, block: Block) -> int:
        """Return the block's indentation. In Python, lines inside brackets take that of the closing bracket."""
        tails = self.fragment.tails if self.language.blocks == "indent" else ()
        closers = (it.indent for it in tails if it.row >= block.row and ":" not in self.fragment.code[it.row])
        return min(closers, default=block.indent + block.is_tail)

    def _is_module_code(self, heading: str, depth: int) -> bool:
        if self.language.blocks == "indent" and _PYTHON_VALUE.match(heading):
            return True
        openers = ":" if self.language.blocks == "indent" else ("{", "(", "[")
        is_signature = read_signature(self.language, [heading], is_heading=True)
        return depth <= self.layout.unit and heading.endswith(openers) and not is_signature

    def _is_inner_function(self, heading: str) -> bool:
        """Return whether a Python heading names an inner function, which may have ended already.

        Such a heading has no `self`, while the code below it uses `self` or is all deeply indented.
        """
        if self.language.blocks != "indent" or _MEMBER.search(heading) or heading.endswith("("):
            return False
        tops = [block for block in self.fragment.statements if not block.parent]
        if tops and tops[-1].indent >= 3 * self.layout.unit:
            return True
        end = next((block.row for block in tops if not block.indent or self.fragment.definition(block)), None)
        return any(_USES_SELF.search(line) for line in self.fragment.code[:end])

    def _indent_of_heading(self, heading: str) -> int:
        """Estimate the indentation that git stripped from a heading. A method is as deep as those after it."""
        is_ruby = self.language.blocks == "end"
        for block in self.fragment.statements:
            is_member = not block.parent and (is_ruby or _MEMBER.search(self.fragment.code[block.row]))
            if is_member and block.indent and self.fragment.definition(block):
                return block.indent
        return self.layout.unit if self.container or _MEMBER.search(heading) else 0
