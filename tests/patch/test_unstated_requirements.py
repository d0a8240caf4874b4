import pytest

from judge.patch.unstated_requirements import unstated_requirements
from judge.records import Task
from tests.patch.making import diff

ISSUE = "The total of an empty cart is wrong."
CODE = "def total(cart):\n    return old_total(cart)\n"


def needs(fix, test, issue=ISSUE, path="shop/cart.py"):
    gold, tests = diff(path, CODE, f"{CODE}{fix}\n"), diff("tests/test_cart.py", None, f"{test}\n")
    task = Task(task_id="a", issue=issue, gold=gold, test_patch=tests)
    return [(requirement.kind, requirement.text) for requirement in unstated_requirements(task)]


@pytest.mark.parametrize(
    ("fix", "test", "path", "kind", "text"),
    [
        ("def net_price(item):", "assert net_price(tea) == 2", "shop/cart.py", "name", "net_price"),
        ("class BasketError(Exception):", "with raises(BasketError):", "shop/cart.py", "name", "BasketError"),
        ("def total(cart, skip_free=False):", "total(cart, skip_free=True)", "shop/cart.py", "name", "skip_free"),
        ("MAX_ITEMS = 9", "assert cart.MAX_ITEMS", "shop/cart.py", "name", "MAX_ITEMS"),
        ("public int netPrice() {", "assertEquals(2, tea.netPrice());", "src/Cart.java", "name", "netPrice"),
        ("func (c *Cart) NetPrice() int {", "got := c.NetPrice()", "cart.go", "name", "NetPrice"),
        ('raise ValueError("nothing to pay")', 'match="nothing to pay"', "shop/cart.py", "message", "nothing to pay"),
        ('"{n} has no items in it"', '"tea has no items in it"', "shop/cart.py", "message", "{n} has no items in it"),
        ("    taxtables>=1.0", "import taxtables", "setup.cfg", "package", "taxtables"),
        ('"tax-tables": "^1.0",', "import tax from 'tax-tables';", "package.json", "package", "tax-tables"),
    ],
)
def test_what_only_the_gold_patch_gives(fix, test, path, kind, text):
    assert needs(fix, test, path=path) == [(kind, text)]
    assert needs(fix, test, path=path, issue=f"{ISSUE} Please use {text}.") == []
    assert needs(fix, "assert total([]) == 0", path=path) == []


@pytest.mark.parametrize(
    ("fix", "test"),
    [
        ("def old_total(cart):", "assert old_total([]) == 0"),
        ("def is_empty_cart(cart):", "assert is_empty_cart([])"),
        ("def read(self):", "cart.read()"),
        ("def net_price(self):\n    return self.item.net_price()", "tea.net_price()"),
        ("@Override\npublic int netPrice() {", "tea.netPrice();"),
        ("def make_tea():", "def make_tea():\n    pass\nmake_tea()"),
        ("# A cart may have no items in it", '"a cart may have no items"'),
    ],
)
def test_what_the_issue_or_the_repository_gives(fix, test):
    assert needs(fix, test) == []
