"""Rule out in one pass of RE2 the texts that patterns cannot match. Python's `re` tries each at every position."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

import re2

# RE2 builds its automaton as it reads, and starts it afresh when it has grown to this size.
_MOST_BYTES = 1 << 20
# The only ASCII characters on which the two libraries disagree: Python takes them for spaces.
_ODD_SPACES = r"[\v\x1c-\x1f]"
_SYNTAX = re.compile(
    r"\\.|\[\^?\]?(?>(?:\\.|[^\]\\])*)\]?|(?P<lookaround>\(\?<?[=!])|(?P<group>\((?:\?(?:>|P<\w++>|[a-z]*+:?))?)"
    r"|(?P<repeat>(?P<optional>\*|\{0?,\d*+\}|\{0\})|\+|\{\d++,?\d*+\})[+?]?|(?P<maybe>\?)[+?]?|.",
    re.DOTALL,
)


class ScreenedPattern:
    """A pattern that is searched for in much text and seldom found. It is compiled when a text first needs it."""

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern

    def search(self, text: str) -> re.Match[str] | None:
        """Return the first match, exactly as `re.search` would."""
        return self._compiled.search(text) if self.may_match(text) else None

    def may_match(self, text: str) -> bool:
        """Return False only if there is no match in the text, nor in any run of its lines taken alone."""
        # Beyond ASCII, RE2 has other ideas of a letter, a digit and a space.
        return not text.isascii() or self._screen.Match(text.encode()) is not None

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern)

    @cached_property
    def _screen(self) -> re2.Set:
        return _finder([f"(?m){''.join(_loosened(self.pattern))}", _ODD_SPACES])


class Words:
    """Several plain texts that are looked for at once."""

    def __init__(self, words: Iterable[str]) -> None:
        self._finder = _finder(map(re2.escape, words))

    def found_in(self, text: str) -> list[int]:
        """Return the indexes of the words that the text holds, in order."""
        return sorted(self._finder.Match(text.encode(errors="surrogatepass")) or ())


def _finder(patterns: Iterable[str]) -> re2.Set:
    options = re2.Options()
    options.max_mem = _MOST_BYTES
    finder = re2.Set.SearchSet(options)
    for pattern in patterns:
        finder.Add(pattern)
    finder.Compile()
    return finder


def _loosened(pattern: str) -> Iterator[str]:
    """Yield the pieces of a pattern for RE2 that matches at least all that this one does.

    RE2 has no lookarounds, atomic groups or possessive repeats, and a counted repeat makes its automaton large.
    """
    depth_in_lookaround = 0
    for piece in _SYNTAX.finditer(pattern):
        if piece["lookaround"] or depth_in_lookaround:
            depth_in_lookaround += bool(piece["lookaround"] or piece["group"]) - (piece[0] == ")")
        elif piece["repeat"]:
            yield "*" if piece["optional"] else "+"
        else:
            yield "(?:" if piece[0] == "(?>" else piece["maybe"] or piece[0]
