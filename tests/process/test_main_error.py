import pytest

from judge.process.output.main_error import main_error_line

TRACEBACK = 'Traceback (most recent call last):\n  File "cart.py", line 3, in total\n    return prices[0]\n'


@pytest.mark.parametrize(
    ("output", "failed", "line"),
    [
        (f"{TRACEBACK}IndexError: no price\ncleaning up", False, "IndexError: no price"),
        (f"{TRACEBACK}KeyError: 1\n\nDuring handling:\n\n{TRACEBACK}shop.Empty: none", True, "shop.Empty: none"),
        ("test_cart.py::test_total FAILED\nE   AssertionError: 1 != 2\n1 failed", True, "E   AssertionError: 1 != 2"),
        ("building\n" * 500 + "Cart.java:3: error: cannot find symbol", True, "Cart.java:3: error: cannot find symbol"),
        ("Error: an example in the manual", False, None),
        (TRACEBACK, True, None),
    ],
)
def test_the_line_that_says_what_went_wrong(output, failed, line):
    assert main_error_line(output, failed=failed) == line
