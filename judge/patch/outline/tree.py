"""Symbols and complexity from a syntax tree."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib import import_module
from typing import NamedTuple

import tree_sitter
from tree_sitter import Node

from judge.patch.languages import Language, words
from judge.patch.outline.messages import Outline, Place

# Nodes that give their name to an anonymous function or class, and the field that holds it.
_HOLDERS = {
    "variable_declarator": "name",
    "public_field_definition": "name",
    "field_definition": "property",
    "pair": "key",
    "assignment_expression": "left",
    "type_definition": "declarator",
}
_FIXED_NAMES = {"secondary_constructor": "constructor", "export_statement": "default"}
_NEEDS_BODY = {"struct_specifier", "union_specifier", "enum_specifier", "class_specifier", "mod_item"}
_DECORATION = re.compile(r"(?<!operator)<[^<>]*>|\[[^\[\]]+\]|\bprototype\.|^(this|(module\.)?exports)\.|['\"]")
_EXPORT_MACRO = re.compile(r"\b(class |struct )[A-Z][A-Z0-9_]++ (?=(?!final)\w++ ?(:|\{|final|\r?$))", re.MULTILINE)
_CATCH_ALL = re.compile(rb"(case\s+)?(_|else)\s*(:|=>|->)")


class Definition(NamedTuple):
    names: tuple[str, ...]
    is_function: bool
    line: int


class _Visit(NamedTuple):
    node: Node
    parent: Node
    # Where the node starts, with the comments, decorators and keywords that belong to it.
    first: int
    outer: tuple[str, ...]
    in_function: bool


@cache
def _parser(grammar: str) -> tree_sitter.Parser:
    module, _, function = grammar.partition(".")
    return tree_sitter.Parser(tree_sitter.Language(getattr(import_module(module), function)()))


def parse(language: Language, text: str) -> Node:
    if language.has_macros:
        text = _EXPORT_MACRO.sub(r"\1", text)
    # The Kotlin grammar can hang without a final newline.
    return _parser(language.grammar).parse(text.encode(errors="replace") + b"\n").root_node


# A base file is asked for twice: with the patch and with the gold patch.
parse_file = lru_cache(maxsize=2)(parse)


def outline_tree(language: Language, root: Node, asked: list[int]) -> Outline | None:
    """None when a line that was asked for lies in text that the grammar could not structure."""
    places = dict.fromkeys(asked, Place())
    complexity = 0
    for visit, definition in _walk(language, root, asked):
        node = visit.node
        if node.is_error and _last_line(node) > _first_line(node):
            return None
        if definition:
            reach = visit.first, _last_line(node)
            place = Place(visit.outer + definition.names, line=definition.line, reach=reach)
            places.update(dict.fromkeys(asked[bisect_left(asked, reach[0]) : bisect_right(asked, reach[1])], place))
            complexity += definition.is_function and definition.line in places
        elif _first_line(node) in places:
            complexity += _is_branch(language, node, visit.parent)
    return Outline(places, complexity)


def first_definition(language: Language, root: Node) -> Definition | None:
    """The outermost definition on the first line, other than the `_` of a context."""
    found = (definition for _, definition in _walk(language, root, [1]) if definition)
    return next((definition for definition in found if definition.names != ("_",)), None)


def _walk(language: Language, root: Node, asked: list[int]) -> Iterator[tuple[_Visit, Definition | None]]:
    """The nodes that touch the lines, outer ones first."""
    pending = [_Visit(root, root, 1, (), False)]
    while pending:
        visit = pending.pop()
        node, _, first, outer, in_function = visit
        definition = _definition(language, visit)
        yield visit, definition
        if definition:
            outer, in_function = outer + definition.names, definition.is_function
        inherited = first if node.type in words(language.wrappers) else None
        for child, start in reversed(list(_children(language, node, inherited))):
            nearest = bisect_left(asked, start)
            if nearest < len(asked) and asked[nearest] <= _last_line(child):
                pending.append(_Visit(child, node, start, outer, in_function))


def _children(language: Language, node: Node, inherited: int | None) -> Iterator[tuple[Node, int]]:
    preludes = words(language.preludes)
    children = node.children
    # A group, such as `const a = ..., b = ...` or `type ( ... )`, belongs to none of its members.
    if inherited and any(child.type in (",", "(") for child in children):
        inherited = None
    prelude_start, previous_end = None, 0
    for child in children:
        first = _first_line(child)
        start = prelude_start if prelude_start and first <= previous_end + 1 else first
        is_prelude = child.type in preludes and (first > previous_end or prelude_start is not None)
        prelude_start, previous_end = start if is_prelude else None, _last_line(child)
        yield child, inherited or start


def _definition(language: Language, visit: _Visit) -> Definition | None:
    node = visit.node
    is_function = node.type in words(language.functions)
    if not node.is_named or not (is_function or node.type in words(language.types)):
        return None
    if is_function and visit.in_function and language.has_macros:
        return None
    if node.type in _NEEDS_BODY and not node.child_by_field_name("body"):
        return None
    name = _name_node(node, visit.parent)
    if name is None:
        fixed = _FIXED_NAMES.get(node.type) or _FIXED_NAMES.get(visit.parent.type)
        return Definition((fixed,), is_function, _first_line(node)) if fixed else None
    prefix = {"operator_declaration": "operator", "destructor_declaration": "~"}.get(node.type, "")
    return Definition(_receiver(node) + _split(prefix + _text(name)), is_function, _first_line(name))


def _name_node(node: Node, parent: Node) -> Node | None:
    fields = ("name", "declarator", "operator", *(("type",) if node.type == "impl_item" else ()))
    name = next(filter(None, map(node.child_by_field_name, fields)), None)
    if name is None and parent.type in _HOLDERS:
        name = parent.child_by_field_name(_HOLDERS[parent.type])
    while name and (name.type.endswith("_declarator") or name.type in ("generic_type", "reference_type")):
        inner = name.child_by_field_name("declarator") or name.child_by_field_name("type")
        name = inner or next(reversed(name.named_children), None)
    return name


def _receiver(node: Node) -> tuple[str, ...]:
    """The type that a Go method belongs to."""
    receiver = node.child_by_field_name("receiver")
    return tuple(re.findall(r"\w+", _text(receiver).partition("[")[0])[-1:]) if receiver else ()


def _split(name: str) -> tuple[str, ...]:
    plain = _DECORATION.sub("", _DECORATION.sub("", " ".join(name[:300].split())))
    return tuple(filter(None, plain.replace("::", ".").split("."))) or (name[:300],)


def _is_branch(language: Language, node: Node, parent: Node) -> bool:
    branches = words(language.branches)
    if node.is_named:
        return node.type in branches and not _CATCH_ALL.match(node.text or b"")
    if node.type in words(language.keywords):
        return parent.type != "enum_case"
    return f"{parent.type}>{node.type}" in branches


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def _first_line(node: Node) -> int:
    return node.start_point[0] + 1


def _last_line(node: Node) -> int:
    row, column = node.end_point
    return row + 1 if column else max(row, _first_line(node))
