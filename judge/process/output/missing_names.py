"""The messages in which an environment says that a path, module, attribute or flag does not exist."""

import re
from dataclasses import dataclass

from judge.process.output.text import HintedRows, Pattern, output_lines, plain
from judge.records import FindingKind

MAX_NAMES_A_STEP = 5
_QUOTED = r"""['"`‘]?"""
_FLAG = rf":? {_QUOTED}(--?[A-Za-z][\w-]*)"


# The last group that a pattern matches is the missing name.
MISSING_NAME_LINES: dict[FindingKind, tuple[Pattern, ...]] = {
    "denied_path": (
        Pattern(
            "shell",
            r"^(?!rm:|ls:|stat:)[\w/.]+: (?:line \d+: )?"
            r"(?:cd: |can't read |cannot (?:access|open|stat) |can't open file )?"
            rf"{_QUOTED}([^\s:'\"’]+)['\"’]?"
            r"(?: for reading)?: (?:\[Errno 2\] |IO error for operation on \S+ )?No such file",
            "cat: ghost: No such file or directory",
            "No such file",
        ),
        Pattern("editors", r"\b(?:The path|File|Directory) (\S+) (?:does not exist|not found)", "File ghost not found", " not "),
        Pattern("powershell", r"^(?!Remove-Item|Get-ChildItem)[\w-]++ ?: Cannot find path '([^']++)'", "Get-Content: Cannot find path 'ghost' because it does not exist.", "Cannot find path"),
        Pattern("pytest", r"^ERROR: file (?:or directory )?not found: ([^\s:]+)", "ERROR: file not found: ghost", "not found"),
    ),
    "denied_module": (
        Pattern("python", r"Error: No module named '([\w.]+)'", "ImportError: No module named 'ghost'", "No module"),
        Pattern("python", r"ImportError: cannot import name '(\w+)'(?! from partially)", "ImportError: cannot import name 'ghost'", "cannot import"),
        Pattern("node", r"Cannot find module '([^']+)'", "Error: Cannot find module 'ghost'", "Cannot find"),
        Pattern("ruby", r"cannot load such file -- (\S+)", "cannot load such file -- ghost", "cannot load"),
        Pattern("rustc", r"unresolved import `([\w:]+)`", "error[E0432]: unresolved import `ghost`", "unresolved"),
        Pattern("javac", r"package ([\w.]+) does not exist", "error: package ghost does not exist", "does not"),
        Pattern("go", r"no required module provides package ([^\s;]+)", "no required module provides package ghost;", "no required"),
    ),
    "denied_attribute": (
        Pattern("python", r"^(?:E +)?AttributeError: (?!(?:type object )?'(?:NoneType|Mock|Fake|Dummy)).* has no attribute '(\w+)'", "AttributeError: 'Cart' object has no attribute 'ghost'", "has no "),
        Pattern("python", r"^(?:E +)?TypeError: .* got an unexpected keyword argument '(\w+)'", "TypeError: add() got an unexpected keyword argument 'ghost'", "unexpected "),
        Pattern("javac", r"symbol: +method (\w+)\(", "symbol:   method ghost()", "symbol:"),
        Pattern("kotlinc", r"Unresolved reference:? '?(\w+)", "e: Cart.kt:3:5 Unresolved reference: ghost", "Unresolved"),
        Pattern("node", r"TypeError: \S*?\b(\w++) is not a function", "TypeError: a.ghost is not a function", "not a f"),
        Pattern("tsc", r"Property '(\w+)' does not exist on type", "Property 'ghost' does not exist on type", "does not"),
        Pattern("rustc", r"no (?:method|field|function or associated item) (?:named )?`(\w+)`", "no field `ghost`", "no "),
        Pattern("go", r"has no field or method (\w+)", "(type Cart has no field or method ghost)", "has no "),
        Pattern("clang, gcc", r"no member named ['‘](\w+)", "error: no member named 'ghost' in 'Cart'", "no member"),
        Pattern("csc", r"does not contain a definition for '(\w+)'", "does not contain a definition for 'ghost'", "does not"),
        Pattern("ruby", r"undefined method [`'](\w+[?!]?)' for (?!nil)", "undefined method `ghost' for Cart", "undefined m"),
        Pattern("php", r"Call to undefined method \S+::(\w+)", "Call to undefined method Cart::ghost()", "undefined m"),
    ),
    "denied_flag": (
        Pattern("argparse, getopt", rf"(?i:unrecognized (?:arguments?|option|flag)){_FLAG}", "unrecognized option --ghost", "nrecognized"),
        Pattern("many", rf"(?i:unknown (?:option|flag|switch|predicate)){_FLAG}", "unknown flag: --ghost", "nknown "),
        Pattern("click, pip", rf"(?i:no such option){_FLAG}", "Error: No such option: --ghost", "o such "),
        Pattern("ruby", rf"(?i:invalid option){_FLAG}", "invalid option: --ghost", "nvalid option"),
        Pattern("clap", rf"(?i:unexpected argument){_FLAG}", "error: unexpected argument '--ghost' found", "nexpected "),
        Pattern("go", rf"(?i:flag provided but not defined){_FLAG}", "flag provided but not defined: -ghost", "but not"),
        Pattern("git", r"unknown (?:option|switch) `([A-Za-z][\w-]*)", "error: unknown option `ghost'", "unknown "),
        Pattern("getopt", r"(?:invalid|illegal) option -- '?([A-Za-z][\w-]*)", "ls: illegal option -- ghost", " option --"),
    ),
}  # fmt: skip
_ROWS = HintedRows(MISSING_NAME_LINES)
# For one short line this is quicker than a call to RE2.
_ANY_HINT = re.compile("|".join({re.escape(row.hint) for rows in MISSING_NAME_LINES.values() for row in rows}))


@dataclass(frozen=True)
class MissingName:
    """A path, module, attribute or flag that the environment said does not exist."""

    kind: FindingKind
    name: str
    line: str
    # The lines that lead up to it, where a traceback shows the code at fault.
    before: tuple[str, ...]


def find_missing_names(output: str, *, ran_code: bool) -> list[MissingName]:
    """List what the output says does not exist. Modules and attributes count only where code was run."""
    hinted = [
        (kind, row) for kind, row in _ROWS.hinted_in(output) if ran_code or kind in ("denied_path", "denied_flag")
    ]
    lines = output_lines(output) if hinted else []
    found: dict[str, MissingName] = {}
    for index, line in enumerate(lines):
        if len(found) >= MAX_NAMES_A_STEP:
            break
        for kind, row in hinted:
            if row.hint in line and (match := re.search(row.regex, plain(line))):
                name, before = match[match.lastindex or 0], tuple(map(plain, lines[max(index - 3, 0) : index]))
                found.setdefault(name, MissingName(kind, name, line, before))
    return list(found.values())


def names_something_missing(line: str) -> bool:
    """Return whether the line is one of the messages that `find_missing_names` knows."""
    return bool(_ANY_HINT.search(line)) and any(re.search(row.regex, line) for _, row in _ROWS.hinted_in(line))
