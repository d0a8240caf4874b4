"""Whether a command that runs tests takes in a given file."""

import re
from pathlib import PurePosixPath

from judge.patch.roles import file_role

_WORD = re.compile(r"\w+")
# A name such as `test_cart`, `cart_spec` or `CartTest`, which picks out some of the tests.
_TEST_NAME = re.compile(r"^test_|_(?:test|spec)$|[a-z\d]Tests?$")


def takes_in(command: str, path: str) -> bool:
    """Return whether the command names this file, or it is one of the project's tests and no others are named."""
    words = set(_WORD.findall(command))
    if words.issuperset(_WORD.findall(PurePosixPath(path).stem)):
        return True
    return file_role(path) == "test" and not any(map(_TEST_NAME.search, words))
