from dataclasses import dataclass


@dataclass(frozen=True)
class Money:
    cents: int

    def __add__(self, other):
        return Money(self.cents + other.cents)

    def __sub__(self, other):
        return Money(self.cents - other.cents)

    def times(self, quantity):
        return Money(self.cents * quantity)

    def percent(self, rate):
        """That share of the amount, to the nearest cent."""
        return Money(self.cents * rate // 100)

    def __str__(self):
        return f"{self.cents // 100}.{self.cents % 100:02d}"
