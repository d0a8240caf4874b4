"""The tool calls in a script of Codex's code mode, found from its syntax. Nothing in the script is run."""

import json
import re
import time
from collections import ChainMap
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

from judge.fileio import Json

# A value that depends on what a tool returns, or on code that is not followed here.
UNKNOWN = object()
# How many nodes are visited and how many characters are built, in all, before a script is given up.
_MOST_NODES, _MOST_CHARACTERS = 50_000, 5_000_000
_MOST_SECONDS, _CHUNK = 1, 4096
_FUNCTIONS = ("arrow_function", "function_expression", "function_declaration")
_BRANCHES = (
    "if_statement", "ternary_expression", "while_statement", "do_statement", "for_statement", "switch_statement",
    "catch_clause",
)  # fmt: skip
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}

_Scope = ChainMap[str, Json]


class NestedCall(NamedTuple):
    """A call of `tools.NAME(...)`. Parts of its argument may be `UNKNOWN`."""

    tool: str
    argument: Json
    # It stands under a condition or in a loop of unknown length, so it may have run any number of times.
    is_conditional: bool = False


class _Function(NamedTuple):
    node: Node
    scope: _Scope


class _TooComplexError(Exception):
    pass


def nested_calls(script: str) -> list[NestedCall] | None:
    """Return the script's tool calls in order, or None if it cannot be followed."""
    tracer = _Tracer()
    try:
        root = _parse(script.encode(errors="replace"))
        if root.has_error:
            return None
        tracer.value(root, ChainMap())
    except (_TooComplexError, RecursionError, ValueError):
        return None
    return tracer.calls


def _parse(source: bytes) -> Node:
    """Parse a script, or raise ValueError if that takes long, as only recovery from many syntax errors does."""
    deadline = time.thread_time() + _MOST_SECONDS
    tree = Parser(_language()).parse(
        lambda offset, _: source[offset : offset + _CHUNK],
        progress_callback=lambda _, has_error: has_error or time.thread_time() > deadline,
    )
    return tree.root_node


@cache
def _language() -> Language:
    return Language(tree_sitter_javascript.language())


def _source(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def _children(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"] if node else []


def _ends_early(statement: Node) -> bool:
    """Return whether a statement keeps the code after it from running."""
    return statement.type in ("return_statement", "throw_statement") or statement.text in (b"exit();", b"exit()")


def _variable(name: str, scope: _Scope) -> Json:
    # The tools are picked or passed on in a way that hides which is called.
    if name == "tools" and name not in scope:
        raise _TooComplexError
    return scope.get(name, UNKNOWN)


def _unescaped(escape: str) -> str:
    if code := re.fullmatch(r"\\[ux]\{?([0-9a-fA-F]+)\}?", escape):
        return chr(int(code[1], 16))
    return _ESCAPES.get(escape[1:], escape[1:])


class _Tracer:
    """Follows constants, literals and loops over literal lists to the calls that they reach."""

    def __init__(self) -> None:
        self.calls: list[NestedCall] = []
        self._nodes = self._characters = 0
        self._is_conditional = False
        # The script may have stopped itself by now.
        self._may_have_ended = False

    def value(self, node: Node | None, scope: _Scope) -> Json:
        """Return what an expression stands for, and record the tool calls in it."""
        self._nodes += 1
        if self._nodes > _MOST_NODES:
            raise _TooComplexError
        return UNKNOWN if node is None else self._expression(node, scope)

    def _expression(self, node: Node, scope: _Scope) -> Json:
        match node.type:
            case "string" | "template_string":
                return self._text(node, scope)
            case "number" | "true" | "false" | "null" if re.fullmatch(r"[1-9]\d{0,17}|0|[a-z]+", _source(node)):
                return json.loads(_source(node))
            case "identifier" | "shorthand_property_identifier":
                return _variable(_source(node), scope)
            case "array":
                items = [self.value(child, scope) for child in _children(node)]
                return UNKNOWN if any(child.type == "spread_element" for child in _children(node)) else items
            case "object":
                return dict(self._entries(node, scope))
            case "await_expression" | "parenthesized_expression":
                return self.value(_children(node)[-1], scope)
            case "member_expression" | "subscript_expression":
                return self._member(node, scope)
            case "binary_expression":
                return self._binary(node, scope)
            case "call_expression":
                return self._call(node, scope)
        return self._statement(node, scope)

    def _statement(self, node: Node, scope: _Scope) -> Json:
        field = node.child_by_field_name
        match node.type:
            case "variable_declarator":
                self._bind(field("name"), self.value(field("value"), scope), scope)
            case "assignment_expression" | "augmented_assignment_expression":
                self._assign(node, scope)
            case "for_in_statement":
                items = self.value(field("right"), scope)
                self._loop(node, items if _source(field("operator")) == "of" else UNKNOWN, scope)
            case kind if kind in _FUNCTIONS:
                if kind == "function_declaration":
                    scope[_source(field("name"))] = _Function(node, scope)
                return _Function(node, scope)
            case kind if kind in _BRANCHES:
                self._perhaps(_children(node), scope)
            case kind:
                inner = scope.new_child() if kind == "statement_block" else scope
                # A function may be called above the place where it is declared.
                for child in sorted(_children(node), key=lambda child: child.type != "function_declaration"):
                    self.value(child, inner)
                self._may_have_ended |= self._is_conditional and _ends_early(node)
        return UNKNOWN

    def _perhaps(self, nodes: list[Node], scope: _Scope) -> None:
        before, self._is_conditional = self._is_conditional, True
        for node in nodes:
            self.value(node, scope)
        self._is_conditional = before

    def _joined(self, parts: list[Json], separator: str = "") -> Json:
        if not all(type(part) in (str, int) for part in parts):
            return UNKNOWN
        self._characters += sum(len(str(part)) + len(separator) for part in parts)
        if self._characters > _MOST_CHARACTERS:
            raise _TooComplexError
        return separator.join(map(str, parts))

    def _text(self, node: Node, scope: _Scope, is_raw: bool = False) -> Json:
        parts = []
        for child in node.named_children:
            if child.type == "template_substitution":
                parts.append(self.value(_children(child)[-1], scope))
            else:
                is_escape = child.type == "escape_sequence" and not is_raw
                parts.append(_unescaped(_source(child)) if is_escape else _source(child))
        text = self._joined(parts)
        # JavaScript writes a rare character as two escapes.
        return text if text is UNKNOWN else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def _entries(self, node: Node, scope: _Scope) -> Iterator[tuple[str, Json]]:
        for child in _children(node):
            if child.type == "pair":
                key = child.child_by_field_name("key")
                yield _source(key).strip("'\""), self.value(child.child_by_field_name("value"), scope)
            elif child.type == "shorthand_property_identifier":
                yield _source(child), self.value(child, scope)
            elif child.type != "spread_element":
                self._perhaps(_children(child), scope)
            elif isinstance(spread := self.value(_children(child)[-1], scope), dict):
                yield from spread.items()

    def _member(self, node: Node, scope: _Scope) -> Json:
        owner, index = self.value(node.child_by_field_name("object"), scope), node.child_by_field_name("index")
        key = self.value(index, scope) if index else _source(node.child_by_field_name("property"))
        if isinstance(owner, dict) and isinstance(key, str):
            return owner.get(key, UNKNOWN)
        return owner[key] if isinstance(owner, list) and type(key) is int and key < len(owner) else UNKNOWN

    def _binary(self, node: Node, scope: _Scope) -> Json:
        left, operator = self.value(_children(node)[0], scope), _source(node.child_by_field_name("operator"))
        if operator in ("&&", "||", "??"):
            self._perhaps(_children(node)[1:], scope)
            return UNKNOWN
        right = self.value(_children(node)[-1], scope)
        return self._joined([left, right]) if operator == "+" and str in (type(left), type(right)) else UNKNOWN

    def _bind(self, pattern: Node | None, value: Json, scope: _Scope) -> None:
        if pattern is None:
            return
        if pattern.type in ("array_pattern", "formal_parameters"):
            for index, child in enumerate(_children(pattern)):
                self._bind(child, value[index] if isinstance(value, list) and index < len(value) else UNKNOWN, scope)
        elif pattern.type == "object_pattern":
            for child in _children(pattern):
                key = _source(child.child_by_field_name("key") or child.child_by_field_name("left") or child)
                item = value.get(key, UNKNOWN) if isinstance(value, dict) else UNKNOWN
                self._bind(child.child_by_field_name("value") or child, item, scope)
        else:
            scope[_source(pattern.child_by_field_name("left") or pattern)] = value

    def _assign(self, node: Node, scope: _Scope) -> None:
        target, value = node.child_by_field_name("left"), self.value(node.child_by_field_name("right"), scope)
        variable = re.split(r"[.\[]", _source(target))[0]
        if _source(node.child_by_field_name("operator")) == "+=":
            value = self._joined([scope.get(variable, UNKNOWN), value])
        is_known = variable == _source(target) and not self._is_conditional
        owner = next((names for names in scope.maps if variable in names), scope)
        owner[variable] = value if is_known else UNKNOWN

    def _loop(self, node: Node, items: Json, scope: _Scope) -> None:
        body = node.child_by_field_name("body")
        # A loop that can stop early may not reach its later items.
        is_certain = isinstance(items, list) and not re.search(r"\b(?:break|continue|return)\b", _source(body))
        for item in items if is_certain else [UNKNOWN]:
            inner = scope.new_child()
            self._bind(node.child_by_field_name("left"), item, inner)
            if is_certain:
                self.value(body, inner)
            elif body:
                self._perhaps([body], inner)

    def _invoke(self, function: _Function, arguments: list[Json], is_certain: bool = True) -> Json:
        field, inner = function.node.child_by_field_name, function.scope.new_child()
        self._bind(field("parameters"), arguments, inner)
        self._bind(field("parameter"), arguments[0] if arguments else UNKNOWN, inner)
        before, self._is_conditional = self._is_conditional, self._is_conditional or not is_certain
        had_ended = self._may_have_ended
        result = self.value(field("body"), inner)
        # A `return` leaves only this function.
        self._is_conditional, self._may_have_ended = before, had_ended
        return result

    def _call(self, node: Node, scope: _Scope) -> Json:
        callee, listed = node.child_by_field_name("function"), node.child_by_field_name("arguments")
        if listed and listed.type == "template_string":
            return self._text(listed, scope, is_raw=True) if _source(callee) == "String.raw" else UNKNOWN
        owner_node = callee.child_by_field_name("object") if callee else None
        method = _source(callee.child_by_field_name("property")) if callee else ""
        is_tool = _source(owner_node) == "tools" and bool(method)
        owner = UNKNOWN if is_tool else self.value(owner_node if method else callee, scope)
        arguments = [self.value(child, scope) for child in _children(listed)]
        argument = arguments[0] if arguments else {}
        if is_tool:
            self.calls.append(NestedCall(method, argument, self._is_conditional or self._may_have_ended))
        elif isinstance(owner, _Function):
            return self._invoke(owner, arguments, is_certain=not method)
        elif _source(callee) == "JSON.stringify" and isinstance(argument, str):
            return self._joined([json.dumps(argument, ensure_ascii=False)])
        else:
            return self._method(owner, method, arguments)
        return UNKNOWN

    def _method(self, owner: Json, method: str, arguments: list[Json]) -> Json:
        argument = arguments[0] if arguments else ","
        if isinstance(owner, list) and method in ("map", "forEach") and isinstance(argument, _Function):
            return [self._invoke(argument, [item, index]) for index, item in enumerate(list(owner))]
        if isinstance(owner, list) and method == "join" and isinstance(argument, str):
            return self._joined(owner, argument)
        if isinstance(owner, list) and method == "push":
            owner.extend([UNKNOWN] if self._is_conditional else arguments)
        elif isinstance(owner, str) and method == "trim":
            return owner.strip()
        # A function that is handed to anything else may be called with anything.
        for function in arguments:
            if isinstance(function, _Function):
                self._invoke(function, [], is_certain=False)
        return UNKNOWN
