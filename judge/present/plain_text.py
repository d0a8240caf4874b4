"""Make text from a log safe to print."""

import re

# Control characters but for the newline and tab, and the marks that reorder text.
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: str) -> str:
    """Replace each character that could control a terminal with a harmless one of the same width."""
    return CONTROL.sub("\ufffd", text)
