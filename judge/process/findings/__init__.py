"""Findings: things worth reporting that several steps show together. Each module finds one family of them."""
