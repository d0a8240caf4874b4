"""Find which of many plain texts a text holds, in one pass."""

from collections.abc import Iterable

import re2

# RE2 builds its automaton as it reads, and starts it afresh when it has grown to this size.
_MOST_BYTES = 1 << 20


class Words:
    """Several plain texts that are looked for at once."""

    def __init__(self, words: Iterable[str]) -> None:
        options = re2.Options()
        options.max_mem = _MOST_BYTES
        self._finder = re2.Set.SearchSet(options)
        for word in words:
            self._finder.Add(re2.escape(word))
        self._finder.Compile()

    def found_in(self, text: str) -> list[int]:
        """Return the indexes of the words that the text holds, in order."""
        return sorted(self._finder.Match(text.encode(errors="surrogatepass")) or ())
