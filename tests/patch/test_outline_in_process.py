import sys

import pytest

from judge.patch.languages import find_language
from judge.patch.outline.client import ParserError, outline, without_child_process
from judge.patch.outline.messages import Stretch, Version


def test_a_line_that_is_nested_beyond_the_recursion_limit_is_a_parser_error():
    depth = sys.getrecursionlimit()
    version = Version([Stretch(1, "\n".join(f"{' ' * level}if x:" for level in range(depth)), ())], [depth], True)
    with without_child_process(), pytest.raises(ParserError, match="nested too deeply"):
        outline(find_language("deep.py"), [version])
