"""Carts, discounts and receipts."""
