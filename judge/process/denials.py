"""The messages in which an environment says that a path, module, attribute or flag does not exist."""

import re
from dataclasses import dataclass

from judge.process.outputs import output_lines, plain
from judge.records import FindingKind

MAX_DENIALS_A_STEP = 5
_QUOTED = r"""['"`‘]?"""
_MESSAGES: dict[FindingKind, tuple[str, ...]] = {
    "denied_path": (
        r"^(?!rm:|ls:|stat:)[\w/.]+: (?:line \d+: )?"
        r"(?:cd: |can't read |cannot (?:access|open|stat) |can't open file )?"
        rf"{_QUOTED}([^\s:'\"’]+)['\"’]?"
        r"(?: for reading)?: (?:\[Errno 2\] |IO error for operation on \S+ )?No such file",
        r"\b(?:The path|File|Directory) (\S+) (?:does not exist|not found)",
        r"^ERROR: file (?:or directory )?not found: ([^\s:]+)",
    ),
    "denied_module": (
        r"Error: No module named '([\w.]+)'",
        r"ImportError: cannot import name '(\w+)'(?! from partially)",
        r"Cannot find module '([^']+)'|cannot load such file -- (\S+)|unresolved import `([\w:]+)`",
        r"package ([\w.]+) does not exist|no required module provides package ([^\s;]+)",
    ),
    "denied_attribute": (
        r"^(?:E +)?AttributeError: (?!(?:type object )?'(?:NoneType|Mock|Fake|Dummy)).* has no attribute '(\w+)'",
        r"^(?:E +)?TypeError: .* got an unexpected keyword argument '(\w+)'",
        r"symbol: +method (\w+)\(|Unresolved reference:? '?(\w+)",
        r"TypeError: \S*?(\w+) is not a function|Property '(\w+)' does not exist on type",
        r"no (?:method|field|function or associated item) (?:named )?`(\w+)`|has no field or method (\w+)",
        r"no member named ['‘](\w+)|does not contain a definition for '(\w+)'",
        r"undefined method [`'](\w+[?!]?)' for (?!nil)|Call to undefined method \S+::(\w+)",
    ),
    "denied_flag": (
        r"(?i:unrecognized (?:arguments?|option)|unknown (?:option|flag|switch|predicate)|no such option|invalid option"
        rf"|unexpected argument|flag provided but not defined|unrecognized flag):? {_QUOTED}(--?[A-Za-z][\w-]*)",
        r"(?:unknown (?:option|switch) `|(?:invalid|illegal) option -- '?)([A-Za-z][\w-]*)",
    ),
}
_DENIALS = {kind: re.compile("|".join(messages)) for kind, messages in _MESSAGES.items()}
# Every message holds one of these, and looking for them is far quicker than matching.
_HINTS = (
    *("o such ", "does not ", "not found", "o module", "annot import", "annot find", "annot load", "nresolved"),
    *("o required", "has no ", "nexpected ", "symbol:", "not a function", "no me", "no f", "ndefined method"),
    *("nrecognized", "nknown ", "nvalid option", "llegal option", "but not defined"),
)


@dataclass(frozen=True)
class Denial:
    kind: FindingKind
    name: str
    line: str
    # The lines that lead up to it, where a traceback shows the code at fault.
    before: tuple[str, ...]


def find_denials(output: str, *, ran_code: bool) -> list[Denial]:
    kinds: tuple[FindingKind, ...] = tuple(_DENIALS) if ran_code else ("denied_path", "denied_flag")
    hints = [hint for hint in _HINTS if hint in output]
    lines = output_lines(output) if hints else []
    found: dict[str, Denial] = {}
    for index, line in enumerate(lines):
        for kind in kinds if len(found) < MAX_DENIALS_A_STEP and any(hint in line for hint in hints) else ():
            if match := _DENIALS[kind].search(plain(line)):
                name = match[match.lastindex or 0]
                found.setdefault(name, Denial(kind, name, line, tuple(map(plain, lines[max(index - 3, 0) : index]))))
    return list(found.values())
