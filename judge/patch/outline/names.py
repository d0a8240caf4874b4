"""What a syntax node defines, if anything."""

import re
from typing import NamedTuple

from tree_sitter import Node

from judge.patch.languages import Language, words

# Nodes that give their name to an anonymous function or class, and the field that holds it.
_HOLDERS = {
    "variable_declarator": "name",
    "var_spec": "name",
    "public_field_definition": "name",
    "field_definition": "property",
    "pair": "key",
    "assignment_expression": "left",
    "type_definition": "declarator",
}
# What may stand between a function and its holder, as in `const Row = memo(() => ...)`.
_WRAPPING = words(
    "arguments call_expression parenthesized_expression as_expression satisfies_expression expression_list"
)
_FIXED_NAMES = {"secondary_constructor": "constructor", "indexer_declaration": "this[]", "export_statement": "default"}
_PREFIXES = {
    "operator_declaration": "operator",
    "conversion_operator_declaration": "operator ",
    "destructor_declaration": "~",
}
_NAMED_BY_TYPE = words("impl_item conversion_operator_declaration")
_NEEDS_BODY = words("struct_specifier union_specifier enum_specifier class_specifier mod_item")
_BODIES = words("function_body block try_statement")
_DECORATION = re.compile(
    r"(?<!operator)<[^<>]*>|\[[^\[\]]+\]|\bprototype\.|^(this|(module\.)?exports)\.|['\"`]|(?<!operator)\(\).*"
)
# `TEST(Cart, Adds) {...}` is told from its neighbours only by its arguments.
_MACRO = re.compile(r"TEST|[A-Z]+_[A-Z_]+")


class Definition(NamedTuple):
    """A function or type: its name in parts, outermost first, and the line that names it."""

    names: tuple[str, ...]
    is_function: bool
    line: int
    # False for a function that is only declared.
    has_body: bool = True


def read_definition(language: Language, node: Node, parent: Node) -> Definition | None:
    """Return what a node of one of the language's function or type kinds defines, or None if it has no name."""
    body = node.child_by_field_name("body")
    if not node.is_named or (node.type in _NEEDS_BODY and not body):
        return None
    is_function = node.type in words(language.functions)
    has_body = bool(body) or language.blocks != "braces" or node.children[-1].type in _BODIES
    holder = _holder(language, parent) if is_function else parent
    own = _own_name(node)
    held = _innermost(holder.child_by_field_name(_HOLDERS[holder.type])) if holder.type in _HOLDERS else None
    # `Cart.prototype.add = function add()` says more than `add`.
    name = held if held and (not own or _text(held).endswith(f".{_text(own)}")) else own
    if name is None:
        fixed = _FIXED_NAMES.get(node.type) or _FIXED_NAMES.get(holder.type)
        return Definition((fixed,), is_function, node.start_point[0] + 1) if fixed else None
    text = _PREFIXES.get(node.type, "") + _text(name)
    if language.has_macros and is_function and _MACRO.fullmatch(text) and not node.child_by_field_name("type"):
        text = _text(name.parent or name)
    return Definition(_receiver(node) + _split(text), is_function, name.start_point[0] + 1, has_body)


def _holder(language: Language, parent: Node) -> Node:
    """Return the node that may give a function its name.

    A function wrapped in a call takes a name only at the top level. Further in, it is an ordinary callback.
    """
    holder = parent
    while holder.type in _WRAPPING and holder.parent:
        holder = holder.parent
    statement = holder
    while holder != parent and statement.parent and statement.parent.type in words(language.wrappers):
        statement = statement.parent
    return parent if statement.start_point[1] else holder


def _own_name(node: Node) -> Node | None:
    fields = ("name", "declarator", "operator", *(("type",) if node.type in _NAMED_BY_TYPE else ()))
    name = next(filter(None, map(node.child_by_field_name, fields)), None)
    # A Kotlin property is a symbol only if it has code of its own.
    if name is None and any(child.type in ("getter", "setter") for child in node.children):
        return next((child.children[0] for child in node.children if child.type == "variable_declaration"), None)
    return _innermost(name)


def _innermost(name: Node | None) -> Node | None:
    while name and (name.type.endswith("_declarator") or name.type in ("generic_type", "reference_type")):
        inner = name.child_by_field_name("declarator") or name.child_by_field_name("type")
        name = inner or next(reversed(name.named_children), None)
    return name


def _receiver(node: Node) -> tuple[str, ...]:
    """Return the type that a Go method belongs to."""
    receiver = node.child_by_field_name("receiver")
    return tuple(re.findall(r"\w+", _text(receiver).partition("[")[0])[-1:]) if receiver else ()


def _split(name: str) -> tuple[str, ...]:
    plain = _DECORATION.sub("", _DECORATION.sub("", " ".join(name[:300].split())))
    return tuple(filter(None, plain.replace("::", ".").split("."))) or (name[:300],)


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")
