"""Quick tests of whether a stored run can match a pattern, so that a search decodes few runs. Neither hides a match."""

import re2

from judge.study.required_text import required_text
from judge.study.search_index import folded, has_all, hashes_of

# Any stretch of one line, within a JSON string.
_WITHIN_LINE = rb'(?:[^"\\]|\\[^n])*'
# More of a pattern rules out no more runs, and would make the test slow to compile.
_MOST_PIECES, _LONGEST_PIECE = 6, 40


class Prefilter:
    """The tests for one valid pattern."""

    def __init__(self, pattern: str, *, literal: bool) -> None:
        alternatives = [
            [folded(piece[:_LONGEST_PIECE].encode()) for piece in pieces[:_MOST_PIECES]]
            for pieces in required_text(pattern, literal=literal)
        ]
        self._hashes = list(map(hashes_of, alternatives))
        options = re2.Options()
        options.encoding = re2.Options.Encoding.LATIN1
        lines = (_WITHIN_LINE.join(map(re2.escape, pieces)) for pieces in alternatives)
        self._in_json = re2.compile(b"|".join(lines), options)

    def passes_index(self, index: bytes) -> bool:
        """Return whether the run with this search index may match."""
        return any(has_all(index, hashes) for hashes in self._hashes)

    def passes_json(self, stored: bytes) -> bool:
        """Return whether a line of some string in this JSON may match."""
        return self._in_json.search(folded(stored)) is not None
