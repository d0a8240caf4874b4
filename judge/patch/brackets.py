"""Whether a patch leaves a file's braces unbalanced, so that it cannot compile."""

import re

from judge.patch.diff import FileDiff
from judge.patch.languages import language_of

# Languages without regular expressions or here-documents as literals, in which a brace could hide.
_LANGUAGES = ("java", "kotlin", "csharp", "go", "rust", "c", "cpp")
_NOT_CODE = re.compile(r""""(?>(?:[^"\\]|\\.)*)"?|'(?:[^'\\]|\\.)'|//.*|/\*.*|^\s*+\*(?: .*|$)""")
# A string that runs over several lines, or a branch of the preprocessor, may hold any braces.
_HIDES_BRACES = re.compile(r'"""|`|\br#*+"|R"\(|@"|^\s*+#\s*+(?:if|else)')


def leaves_braces_unbalanced(file: FileDiff) -> bool:
    """Return whether the change opens more braces than it closes, or fewer. In doubt, it does not."""
    if language_of(file.path) not in _LANGUAGES:
        return False
    if any(_HIDES_BRACES.search(line.text) for hunk in file.hunks for line in hunk.lines):
        return False
    return _depth(file.texts("+")) != _depth(file.texts("-"))


def _depth(lines: list[str]) -> int:
    code = "".join(_NOT_CODE.sub("", line) for line in lines)
    return code.count("{") - code.count("}")
