"""Whether a statement opens a definition: it is completed, and then parsed alone."""

import re
from functools import lru_cache
from itertools import product

from judge.patch.languages import Language
from judge.patch.outline.masking import COMMENT, INSIDE, indent_of
from judge.patch.outline.names import Definition
from judge.patch.outline.parsing import parse
from judge.patch.outline.tree import first_definition

LONGEST_SIGNATURE = 40
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_BODIES = {"braces": " {}", "indent": ": pass", "end": "\nend"}
# Inside a class, a grammar would take these for the names or types of methods.
_STATEMENT = re.compile(
    r"(if|else|for|foreach|while|do|switch|case|catch|try|return|throw|new|await|yield|using|lock|with|super|this"
    r"|assert)\b(?!\.)|synchronized ?\(|[^\w@\[~#*<:]"
)
_BARE_CALL = re.compile(r"(?!constructor)[\w.#]+(<[^()]*>)?\(")
_ARROW_PARAMETERS = re.compile(r"= (async ?)?\(\{?$")
_UNREADABLE = Definition((), is_function=False, line=1)


def read_signature(language: Language, lines: list[str], *, is_heading: bool = False) -> Definition | None:
    """Return the definition that the first of these masked lines opens.

    The result has no names if the line looks like a definition but cannot be parsed.
    """
    first = lines[0].lstrip()
    if not first.startswith(language.openers) or _STATEMENT.match(first):
        return None
    text, is_cut = _statement(language, lines)
    if _BARE_CALL.match(text) and not is_heading:
        found = _UNREADABLE if is_cut and language.blocks == "braces" else _parse_alone(language, text, False)
        return found if found and found.has_body else None
    # Some definitions count only at the margin.
    if first != lines[0] and language.blocks == "braces":
        text = " " + text
    return _parse_alone(language, text, is_cut or language.blocks != "braces" or "(" in _unclosed(text))


def _statement(language: Language, lines: list[str]) -> tuple[str, bool]:
    """Return the statement up to its body, on one line, and whether the lines ended before the body."""
    margin = indent_of(lines[0])
    text = ""
    for line in lines:
        code = line.replace(COMMENT, "").replace(INSIDE, "").strip()
        goes_on = language.blocks == "braces" and (indent_of(line) > margin or code.startswith(("{", "where")))
        if text and code and not goes_on and not _unclosed(text):
            return text, False
        text = f"{text} {code}".strip()
        if text.endswith(("{", ";")) or (language.blocks != "braces" and not _unclosed(text)):
            return text, False
    if "(" in _unclosed(text):
        text = text[: text.index("(") + 1]
    return text.removesuffix(","), not text.endswith("}")


@lru_cache(maxsize=1024)
def _parse_alone(language: Language, text: str, may_lack_body: bool) -> Definition | None:
    closed = text + "".join(_CLOSERS[opener] for opener in reversed(_unclosed(text)))
    attempts = [closed.removesuffix(":") + _BODIES[language.blocks], closed] if may_lack_body else [closed]
    if _ARROW_PARAMETERS.search(text):
        attempts.insert(0, f"{closed} => {{}}")
    readable = False
    for attempt, context in product(attempts, language.contexts):
        root = parse(language, context % attempt)
        if not root.has_error:
            readable, definition = True, first_definition(language, root)
            # Taken out of its file, `namespace a {}` is a C++ function, and a word with `{}` a Java constructor.
            is_doubtful = "(" not in text and (language.has_macros or " " not in text.strip("{ "))
            if definition and not (is_doubtful and definition.is_function):
                return definition
    return _UNREADABLE if not readable and text.endswith("{") and "(" in text.partition("=")[0] else None


def _unclosed(text: str) -> list[str]:
    opened: list[str] = []
    for bracket in re.findall(r"[][(){}]", text):
        if bracket in _CLOSERS:
            opened.append(bracket)
        elif opened:
            opened.pop()
    return opened
