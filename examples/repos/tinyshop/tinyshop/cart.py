from tinyshop.money import Money


class Cart:
    def __init__(self, prices, discount_rate=0):
        self.prices = prices
        self.discount_rate = discount_rate
        self.quantities = {}

    def add(self, sku, quantity=1):
        if sku not in self.prices:
            raise KeyError(f"unknown product: {sku}")
        self.quantities[sku] = quantity

    def subtotal(self):
        return sum((self.prices[sku].times(count) for sku, count in self.quantities.items()), Money(0))

    def discount(self):
        return self.subtotal().percent(self.discount_rate)

    def total(self):
        return self.subtotal() - self.discount()
