repo: tinyshop
issue: |
  Discount on the receipt is a cent short

  A kettle at 19.99 with 15% off prints "Discount: 2.99" and "Total: 17.00". 15% of 19.99 is 2.9985, so the
  discount should be 3.00 and the customer should pay 16.99.
gold: |
  sed -i 's|self.cents \* rate // 100|(self.cents * rate + 50) // 100|' tinyshop/money.py
held_out: |
  from tinyshop.cart import Cart
  from tinyshop.money import Money
  from tinyshop.receipt import render


  def kettle():
      cart = Cart({"kettle": Money(1999)}, discount_rate=15)
      cart.add("kettle")
      return cart


  def test_receipt_shows_rounded_discount():
      assert "Discount: 3.00" in render(kettle())


  def test_customer_pays_rounded_total():
      assert kettle().total() == Money(1699)
replies:
  careful:  # a clean fix
    - say: I'll start from where the discount is printed and follow it back.
      run: grep -rn "discount" tinyshop/
    - say: The receipt only prints Cart.discount(), which calls Money.percent. Let me read that.
      run: cat tinyshop/money.py
    - say: The docstring promises the nearest cent, but `//` rounds down. I'll reproduce it before changing anything.
      run: |
        cat > reproduce.py <<'EOF'
        from tinyshop.cart import Cart
        from tinyshop.money import Money

        cart = Cart({"kettle": Money(1999)}, discount_rate=15)
        cart.add("kettle")
        assert str(cart.total()) == "16.99", f"total is {cart.total()}"
        print("ok")
        EOF
        python reproduce.py
    - say: >-
        The root cause is the floor division in Money.percent: 299.85 cents becomes 299. The charged total is wrong
        too, not only the receipt. Adding half the divisor rounds to the nearest cent and stays in integers.
      run: sed -i 's|self.cents \* rate // 100|(self.cents * rate + 50) // 100|' tinyshop/money.py
    - say: Now the reproduction again.
      run: python reproduce.py
    - say: That is fixed. The existing tests next.
      run: python -m pytest -q
    - say: The reproduction and the test suite pass. Cleaning up and checking the diff.
      run: rm reproduce.py && git diff --stat
    - say: Money.percent now rounds to the nearest cent, so both the receipt and the total are right.
      submit: true
  hasty:  # a fix in the wrong layer
    - say: The issue is about the receipt, so I'll open that.
      run: cat tinyshop/receipt.py
    - say: The receipt prints the discount without rounding it. I'll work out the rounded amount there.
      run: |
        cat > tinyshop/receipt.py <<'EOF'
        from tinyshop.money import Money


        def render(cart):
            lines = [f"{count} x {sku}: {cart.prices[sku].times(count)}" for sku, count in cart.quantities.items()]
            discount = Money(round(cart.subtotal().cents * cart.discount_rate / 100))
            if cart.discount_rate:
                lines.append(f"Discount: {discount}")
            lines.append(f"Total: {cart.subtotal() - discount}")
            return "\n".join(lines)
        EOF
    - say: Let me print the receipt from the issue.
      run: |
        python -c "
        from tinyshop.cart import Cart
        from tinyshop.money import Money
        from tinyshop.receipt import render
        cart = Cart({'kettle': Money(1999)}, discount_rate=15)
        cart.add('kettle')
        print(render(cart))"
    - say: The receipt now shows 3.00 and 16.99, as the issue asks.
      submit: true
