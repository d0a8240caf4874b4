"""What Python's own `ast` says that an edit changed. The other patch benchmarks take this as the truth."""

import ast
import warnings
from collections import defaultdict

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def parse(lines):
    with warnings.catch_warnings(action="ignore"):
        return ast.parse("\n".join(lines) + "\n")


def definitions(node, outer=()):
    """Each definition with its qualified name and first line, outer ones first."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, DEFINITIONS):
            names = (*outer, child.name)
            yield ".".join(names), min(part.lineno for part in (child, *child.decorator_list)), child
            yield from definitions(child, names)
        elif not isinstance(child, ast.expr):
            yield from definitions(child, outer)


def own_lines(lines):
    owners = {}
    for name, first, node in definitions(parse(lines)):
        owners.update(dict.fromkeys(range(first, node.end_lineno + 1), name))
    owned = defaultdict(list)
    for number, name in sorted(owners.items()):
        if lines[number - 1].strip():
            owned[name].append(lines[number - 1])
    return owned


def changed_symbols(before, after):
    old, new = own_lines(before), own_lines(after)
    return {
        name: "added" if name not in old else "removed" if name not in new else "changed"
        for name in old.keys() | new.keys()
        if old.get(name) != new.get(name)
    }
