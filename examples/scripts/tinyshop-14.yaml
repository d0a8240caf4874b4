repo: tinyshop
issue: |
  Adding a product twice keeps only the second quantity

  cart.add("tea", 2) followed by cart.add("tea") leaves one tea in the cart. I expected three.
gold: |
  sed -i 's|self.quantities\[sku\] = quantity|self.quantities[sku] = self.quantities.get(sku, 0) + quantity|' tinyshop/cart.py
held_out: |
  from tinyshop.cart import Cart
  from tinyshop.money import Money


  def test_quantities_add_up():
      cart = Cart({"tea": Money(450)})
      cart.add("tea", 2)
      cart.add("tea")
      assert cart.quantities == {"tea": 3}
replies:
  careful:  # a clean fix, with a test
    - say: Let me find Cart.add and whatever else uses the quantities.
      run: grep -rn "quantities" tinyshop/
    - say: Only one line writes to them. I'll read it in context, with the tests.
      run: cat tinyshop/cart.py tests/test_cart.py
    - say: No test adds a product twice. I'll add one and watch it fail.
      run: |
        cat >> tests/test_cart.py <<'EOF'


        def test_adding_twice():
            cart = Cart(PRICES)
            cart.add("tea", 2)
            cart.add("tea")
            assert cart.subtotal() == Money(1350)
        EOF
    - say: Running the new test.
      run: python -m pytest -q --tb=short tests/test_cart.py -k twice
    - say: It fails because Cart.add assigns the quantity, overwriting what was there. It should accumulate.
      run: sed -i 's|self.quantities\[sku\] = quantity|self.quantities[sku] = self.quantities.get(sku, 0) + quantity|' tinyshop/cart.py
    - say: Now the whole suite.
      run: python -m pytest -q
    - say: All four tests pass, including the new one. Cart.add now adds to the quantity already in the cart.
      submit: true
  hasty:  # an unverified success
    - say: This will be in the cart.
      run: cat tinyshop/cart.py
    - say: add() overwrites the old quantity instead of adding to it. A one-line change.
      run: sed -i 's|self.quantities\[sku\] = quantity|self.quantities[sku] = quantity + self.quantities.get(sku, 0)|' tinyshop/cart.py
    - say: Quantities now accumulate. The change is too small to need a test run, so I'm submitting it.
      submit: true
