"""One small file for each language, with a method `total` that has the line `STEP` in a loop."""

from typing import NamedTuple


class Sample(NamedTuple):
    text: str
    method: str
    # What replaces `STEP` before the patch, and after it: two more decisions.
    plain: str
    branched: str
    # A function that is put at `MORE`, with one decision, and its name.
    more: str
    added: str


_PADDING = "\n".join(f"{{indent}}{{comment}} if this, or that, note {number}" for number in range(5))


def _sample(text, *fields):
    lines = []
    for line in text.strip("\n").split("\n"):
        indent, _, comment = line.partition("PAD")
        lines.append(_PADDING.format(indent=indent, comment=comment) if comment else line)
    return Sample("\n".join(lines) + "\n", *fields)


_C_LIKE = ("sum += 1;", "if (sum > 0 && n > 0) sum += 1;")
_SCRIPT = """
import tax from "./tax";

export class Cart {
  total(n) {
    let sum = 0;
    for (const item of this.items) {
      PAD//
      STEP
    }
    return sum;
  }
}
MORE
"""
_SCRIPT_MORE = ("export const sign = (n) => {\n  return n < 0 ? -1 : 1;\n};", "sign")

SAMPLES = {
    "shop/cart.py": _sample(
        """
import tax


class Cart:
    @tax.applied
    def total(self, n):
        result = 0
        for item in self.items:
            PAD#
            STEP
        return result

    MORE
""",
        "Cart.total",
        "result += 1",
        "result += 1 if item and n else 0",
        "@staticmethod\ndef sign(n):\n    return -1 if n < 0 else 1",
        "Cart.sign",
    ),
    "src/Cart.java": _sample(
        """
package shop;

public class Cart {
    @Override
    public <T> int total(int n,
            List<? extends T> rest) throws IOException {
        int sum = 0;
        for (Item item : items) {
            PAD//
            STEP
        }
        return sum;
    }

    MORE
}
""",
        "Cart.total",
        *_C_LIKE,
        "/** The sign, if any. */\nstatic int sign(int n) {\n    return n < 0 ? -1 : 1;\n}",
        "Cart.sign",
    ),
    "src/Cart.kt": _sample(
        """
package shop

class Cart(val items: List<Item>) {
    fun total(n: Int): Int {
        var sum = 0
        for (item in items) {
            PAD//
            STEP
        }
        return sum
    }

    MORE
}
""",
        "Cart.total",
        "sum += 1",
        "if (sum > 0 && n > 0) sum += 1",
        "private fun sign(n: Int) = when {\n    n < 0 -> -1\n    else -> 1\n}",
        "Cart.sign",
    ),
    "lib/cart.js": _sample(_SCRIPT, "Cart.total", *_C_LIKE, *_SCRIPT_MORE),
    "lib/cart.ts": _sample(
        _SCRIPT.replace("total(n)", "public async total<T>(n?: number): Promise<T>"),
        "Cart.total",
        *_C_LIKE,
        *_SCRIPT_MORE,
    ),
    "lib/cart.tsx": _sample(
        _SCRIPT.replace("return sum", "return <b>{sum}</b>"), "Cart.total", *_C_LIKE, *_SCRIPT_MORE
    ),
    "shop/cart.go": _sample(
        """
package shop

func (c *Cart[T]) total(n int) int {
\tsum := 0
\tfor range c.items {
\t\tPAD//
\t\tSTEP
\t}
\treturn sum
}

MORE
""",
        "Cart.total",
        "sum++",
        "if sum > 0 && n > 0 {\n\tsum++\n}",
        "// sign is -1 or 1.\nfunc sign(n int) int {\n\tif n < 0 {\n\t\treturn -1\n\t}\n\treturn 1\n}",
        "sign",
    ),
    "src/cart.rs": _sample(
        """
use crate::tax;

impl<'a, T> Priced for Cart<'a, T> {
    fn total(&'a self, n: u32) -> u32 {
        let mut sum = 0;
        for item in &self.items {
            PAD//
            STEP
        }
        sum
    }
}

MORE
""",
        "Cart.total",
        "sum += 1;",
        "if sum > 0 && n > 0 { sum += or(|| 1); }",
        "#[inline]\npub fn sign(n: i32) -> i32 {\n    match n {\n        0 => 0,\n        _ => 1,\n    }\n}",
        "sign",
    ),
    "src/cart.c": _sample(
        """
#include "cart.h"

static int *
total(struct cart *cart, int n)
{
    int sum = 0;
    each_item(cart, item) {
        PAD//
        STEP
    }
    return store(sum);
}

MORE
""",
        "total",
        *_C_LIKE,
        "int sign(int n)\n{\n    return n < 0 ? -1 : 1;\n}",
        "sign",
    ),
    "src/cart.cpp": _sample(
        """
#include "cart.h"

namespace shop {

const int& Cart::total(int&& n) const {
  int sum = 0;
  for (auto& item : items) {
    PAD//
    STEP
  }
  return store(sum);
}

class SHOP_API Till : public Device {
 public:
  MORE
};

}
""",
        "Cart.total",
        *_C_LIKE,
        "template <typename T>\nint sign(T n) {\n  return n < 0 ? -1 : 1;\n}",
        "Till.sign",
    ),
    "src/Cart.cs": _sample(
        """
using System;

namespace Shop
{
    public class Cart
    {
        [Pure]
        public int total(int? n)
        {
            var sum = 0;
            foreach (var item in items)
            {
                PAD//
                STEP
            }
            return sum;
        }

        MORE
    }
}
""",
        "Cart.total",
        *_C_LIKE,
        "static int Sign(int n) => n < 0 ? -1 : 1;",
        "Cart.Sign",
    ),
    "lib/cart.rb": _sample(
        """
require "tax"

module Shop
  class Cart
    def total(n)
      sum = 0
      items.each do |item|
        PAD#
        STEP
      end
      sum
    end

    MORE
  end
end
""",
        "Shop.Cart.total",
        "sum += 1",
        "sum += 1 if item && n",
        "def self.positive?(n)\n  return false unless n\n  n > 0\nend",
        "Shop.Cart.positive?",
    ),
    "src/Cart.php": _sample(
        """
<?php
namespace Shop;

final class Cart
{
    public function total(?int $n): int
    {
        $sum = 0;
        foreach ($this->items as $item) {
            PAD//
            STEP
        }
        return $sum;
    }

    MORE
}
""",
        "Cart.total",
        "$sum += 1;",
        "if ($item && $n) $sum += 1;",
        "private static function sign($n)\n{\n    return $n ?? 1;\n}",
        "Cart.sign",
    ),
}
