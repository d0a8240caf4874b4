"""Rule out in one pass the texts that a pattern cannot match. Python's `re` tries it at every position.

The pass is made by the regex engine inside pydantic, which is several times as quick at this as RE2.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache, cached_property

from pydantic_core import SchemaValidator, core_schema

_SYNTAX = re.compile(
    r"(?P<set>\\[dswDSW]|\[\^?\]?(?>(?:\\.|[^\]\\])*)\]?)|\\.|(?P<lookaround>\(\?<?[=!])"
    r"|(?P<group>\((?:\?(?:>|P<\w++>|[a-z]*+:?))?)"
    r"|(?P<repeat>(?P<optional>\*|\{0?,\d*+\}|\{0\})|\+|\{(?P<least>\d++),?\d*+\})[+?]?|(?P<maybe>\?)[+?]?|.",
    re.DOTALL,
)
_REPLACED = {r"\b": "", r"\B": "", r"\A": "^", r"\Z": "$", "(?>": "(?:"}
# In a set, the two engines differ on what letters, digits and spaces are, and on which marks are operators.
_DISPUTED = re.compile(r"\\[dswDSW]|&&|--|~~|.\[|\[\^?\]")
_ASCII = bytes(range(128)).decode()
# Only Python takes the Turkish dotted and dotless i for an i in the other case.
_ODD_LETTERS = "[\u0130\u0131]"


class ScreenedPattern:
    """A pattern that is searched for in much text and seldom found. It is compiled when a text first needs it."""

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern

    def search(self, text: str) -> re.Match[str] | None:
        """Return the first match, exactly as `re.search` would."""
        return self._compiled.search(text) if self.may_match(text) else None

    def may_match(self, text: str) -> bool:
        """Return False only if there is no match in the text, nor in any run of its lines taken alone."""
        # Only a text with a lone surrogate fails the empty pattern's screen.
        return screen(self.pattern)(text) or not (text.isascii() or screen("")(text))

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern)


@cache
def screen(pattern: str) -> Callable[[str], bool]:
    """Return a quick test that passes every text in which the pattern matches, unless it has a lone surrogate."""
    loose = f"(?m){_ODD_LETTERS}|{''.join(_loosened(pattern))}"
    return SchemaValidator(core_schema.str_schema(pattern=loose)).isinstance_python


def _loosened(pattern: str) -> Iterator[str]:
    """Yield the pieces of a pattern for that engine which matches at least all that this one does.

    It has no lookarounds, atomic groups or possessive repeats, and bounded repeats and word boundaries slow it.
    """
    depth_in_lookaround = 0
    for piece in _SYNTAX.finditer(pattern):
        if piece["lookaround"] or depth_in_lookaround:
            depth_in_lookaround += bool(piece["lookaround"] or piece["group"]) - (piece[0] == ")")
        elif piece["repeat"]:
            yield "*" if piece["optional"] else f"{{{piece['least'] or 1},}}"
        elif piece["set"]:
            yield _widened(piece["set"])
        elif piece["group"] and piece[0].startswith("(?P"):
            yield "(?:"
        else:
            yield piece["maybe"] or _REPLACED.get(piece[0], piece[0])


@cache
def _widened(characters: str) -> str:
    """Spell out the ASCII members of a set that the engines may read differently, and add all other characters."""
    if not _DISPUTED.search(characters):
        return characters
    members = "".join(rf"\x{ord(member):02x}" for member in re.findall(characters, _ASCII))
    return f"(?:[{members}]|(?-i:[[:^ascii:]]))"
