"""Symbols and complexity from a syntax tree."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cache

from tree_sitter import Node

from judge.patch.languages import Language, words
from judge.patch.outline.messages import Outline, Place
from judge.patch.outline.names import Definition, read_definition

_CATCH_ALL = re.compile(rb"(case\s+)?(_|else)\s*(:|=>|->)")

# A node, its parent, its first line with the comments and decorators that belong to it, and the definition around it.
_Visit = tuple[Node, Node, int, Definition | None]


def outline_tree(language: Language, root: Node, asked: list[int]) -> Outline | None:
    """Place the asked lines in their symbols. Return None if one is in text that the grammar cannot structure."""
    places = dict.fromkeys(asked, Place())
    complexity = 0
    for (node, parent, first, outer), definition in _walk(language, root, asked):
        start, last = _lines(node)
        is_opaque = node.type == language.opaque and not (outer and outer.is_function)
        if (node.is_error or is_opaque) and last > start:
            return None
        if definition:
            place = Place(definition.names, line=definition.line, reach=(first, last))
            places.update(dict.fromkeys(asked[bisect_left(asked, first) : bisect_right(asked, last)], place))
            complexity += definition.is_function and definition.has_body and definition.line in places
        elif start in places:
            complexity += _is_branch(language, node, parent)
    return Outline(places, complexity)


def first_definition(language: Language, root: Node) -> Definition | None:
    """Return the outermost definition on the first line, skipping the `_` class of `Language.contexts`."""
    found = next((it for _, it in _walk(language, root, [1]) if it and it.names != ("_",)), None)
    return found._replace(names=found.names[1:]) if found and found.names[0] == "_" else found


def _walk(language: Language, root: Node, asked: list[int]) -> Iterator[tuple[_Visit, Definition | None]]:
    """Yield the relevant nodes that overlap the lines, outer ones first, each with what it defines."""
    defining, notable = _node_types(language)
    pending: list[_Visit] = [(root, root, 1, None)]
    while pending:
        node, parent, first, outer = visit = pending.pop()
        kind = node.type
        if kind in notable:
            definition = _qualified(language, node, parent, outer) if kind in defining else None
            yield visit, definition
            outer = definition or outer
        if first == node.end_point[0] + 1:
            # Most nodes lie within one line, and their children need no measuring.
            pending += [(it, node, first, outer) for it in node.children[::-1] if it.child_count or it.type in notable]
        else:
            pending += [(it, node, start, outer) for it, start in _children(language, node, first, asked)][::-1]


@cache
def _node_types(language: Language) -> tuple[frozenset[str], frozenset[str]]:
    """Return the node types that may define a symbol, and all those that matter to an outline."""
    defining = words(language.functions) | words(language.types)
    branches = {branch.rpartition(">")[2] for branch in words(language.branches)}
    return defining, defining | branches | words(language.keywords) | {"ERROR", language.opaque}


def _qualified(language: Language, node: Node, parent: Node, outer: Definition | None) -> Definition | None:
    found = read_definition(language, node, parent)
    if not found or not outer:
        return found
    is_macro = language.has_macros and found.is_function and outer.is_function
    return None if is_macro else found._replace(names=outer.names + found.names)


def _children(language: Language, node: Node, node_first: int, asked: list[int]) -> Iterator[tuple[Node, int]]:
    """Yield the children that overlap the asked lines, each with its first line."""
    preludes, children = words(language.preludes), node.children
    # A group, such as `const a = ..., b = ...` or `type ( ... )`, belongs to none of its members.
    is_wrapper = node.type in words(language.wrappers) and not any(child.type in (",", "(") for child in children)
    # Ruby's grammar leaves the comment on a first method outside the body of its class.
    prelude_start, previous_end = (node_first, node.start_point[0]) if node.type == "body_statement" else (None, 0)
    for child in children:
        first, last = _lines(child)
        start = prelude_start if prelude_start and first <= previous_end + 1 else first
        is_prelude = child.type in preludes and (first > previous_end or prelude_start is not None)
        prelude_start, previous_end = start if is_prelude else None, last
        start = node_first if is_wrapper else start
        nearest = bisect_left(asked, start)
        if nearest == len(asked):
            return
        if asked[nearest] <= last:
            yield child, start


def _is_branch(language: Language, node: Node, parent: Node) -> bool:
    branches = words(language.branches)
    if node.is_named:
        return node.type in branches and not _CATCH_ALL.match(node.text or b"")
    if node.type in words(language.keywords):
        return parent.type != "enum_case"
    return f"{parent.type}>{node.type}" in branches


def _lines(node: Node) -> tuple[int, int]:
    first = node.start_point[0] + 1
    row, column = node.end_point
    return first, row + 1 if column else max(row, first)
