"""Added code that repeats other code in the patch."""

import re
from collections import Counter
from collections.abc import Iterator

from judge.patch.diff import FileDiff

_WINDOW = 3
_SHORTEST_WINDOW = 40
# Comments, imports, and lines of nothing but brackets or a closing word.
_TRIVIAL = re.compile(r"\W*$|#|//|/?\*|(import|from|using|use|package|require) |end$")

_Window = tuple[str, ...]


def duplicated_lines(files: list[FileDiff]) -> int:
    """Count the added lines that are part of three in a row that the patch also adds or shows as context."""
    seen = {window for file in files for _, window in _windows(file, " ")}
    # Copies that were there before, and that the patch only moves or indents.
    removed = Counter(window for file in files for _, window in _windows(file, "-"))
    repeated: set[tuple[str, int]] = set()
    for file in files:
        for end, window in _windows(file, "+"):
            if removed[window]:
                removed[window] -= 1
            elif window in seen:
                repeated.update((file.path, end - back) for back in range(_WINDOW))
            seen.add(window)
    return len(repeated)


def _windows(file: FileDiff, sign: str) -> Iterator[tuple[int, _Window]]:
    """Yield each run of three lines with this sign, after the position of its last line."""
    position = 0
    for hunk in file.hunks:
        run: list[str] = []
        for line in hunk.lines:
            text = " ".join(line.text.split())
            if _TRIVIAL.match(text):
                continue
            position += 1
            run = [*run[1 - _WINDOW :], text] if line.sign == sign else []
            if len(run) == _WINDOW and sum(map(len, run)) >= _SHORTEST_WINDOW:
                yield position, tuple(run)
