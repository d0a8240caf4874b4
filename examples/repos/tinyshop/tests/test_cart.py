from tinyshop.cart import Cart
from tinyshop.money import Money
from tinyshop.receipt import render

PRICES = {"mug": Money(800), "tea": Money(450)}


def test_subtotal():
    cart = Cart(PRICES)
    cart.add("mug")
    cart.add("tea", 2)
    assert cart.subtotal() == Money(1700)


def test_discount():
    cart = Cart(PRICES, discount_rate=25)
    cart.add("mug")
    assert cart.total() == Money(600)


def test_receipt():
    cart = Cart(PRICES)
    cart.add("tea", 2)
    assert render(cart) == "2 x tea: 9.00\nTotal: 9.00"
