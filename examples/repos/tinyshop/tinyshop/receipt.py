def render(cart):
    lines = [f"{count} x {sku}: {cart.prices[sku].times(count)}" for sku, count in cart.quantities.items()]
    if cart.discount_rate:
        lines.append(f"Discount: {cart.discount()}")
    lines.append(f"Total: {cart.total()}")
    return "\n".join(lines)
