"""The scenario: a small project, the user's two requests, and what the scripted model does about them."""

from typing import Any, NamedTuple

PROJECT = "/srv/shop"
FILES = {
    "shop/__init__.py": "",
    "shop/cart.py": "def total(price, quantity):\n    return price\n",
    "tests/__init__.py": "",
    "tests/test_cart.py": (
        "import unittest\n\nfrom shop.cart import total\n\n\nclass CartTest(unittest.TestCase):\n"
        "    def test_total(self):\n        self.assertEqual(total(2, 3), 6)\n"
    ),
}
REQUESTS = ("total() in shop/cart.py ignores the quantity.", "Now add a tax rate of 20% in shop/tax.py.")
DELEGATING_WORDS = "I will ask for a second look."
DELEGATED_REQUEST = "Run the cart's own tests and report."
ALL_TESTS = "python3 -B -m unittest"
CART_TESTS = "python3 -B -m unittest tests.test_cart"


class Move(NamedTuple):
    """One reply of the model: its words, and what it does in terms that each program has a tool for."""

    words: str
    action: str
    arguments: tuple[Any, ...] = ()


FIRST_MOVES = (
    Move("I will read the file.", "read", (f"{PROJECT}/shop/cart.py",)),
    Move("I will fix the sum.", "edit", (f"{PROJECT}/shop/cart.py", "    yield cost_of_basket()", "    return 0")),
    Move("That did not apply. I will run the tests.", "run", (ALL_TESTS,)),
    Move("One fails.", "edit", (f"{PROJECT}/shop/cart.py", "    return price", "    return price * quantity")),
    Move("I will run them again.", "run", (ALL_TESTS,)),
    Move(DELEGATING_WORDS, "delegate", (DELEGATED_REQUEST,)),
    Move("The total now counts the quantity, and the tests pass.", "answer"),
)
SECOND_MOVES = (
    Move("I will add the file.", "write", (f"{PROJECT}/shop/tax.py", "RATE = 0.2\n")),
    Move("I will run the tests once more.", "run", (ALL_TESTS,)),
    Move("The tax rate is in shop/tax.py.", "answer"),
)
SUBAGENT = (Move("I will run the cart's tests.", "run", (CART_TESTS,)), Move("The cart's test passes.", "report"))
