"""Text in CSV files, kept from running as a formula in a spreadsheet."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import TextIO

# A spreadsheet set to another delimiter begins a cell after a semicolon, tab or line break too.
_FORMULA = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=[ "]*[=+\-@＝＋－＠])|^(?=\s)""")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def escape_formula(text: str) -> str:
    """Put an apostrophe before whatever a spreadsheet could take for a formula, and replace control codes."""
    return _FORMULA.sub("'", _CONTROL.sub("\ufffd", text))


def unescape_formula(cell: str) -> str:
    """Remove the apostrophe that `escape_formula` put at the start of a cell."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell


def write_csv(rows: Iterable[Sequence[object]], file: TextIO) -> None:
    """Write the rows as CSV with formulas escaped. None is an empty cell, and booleans are `true` and `false`."""
    csv.writer(file).writerows([_cell(value) for value in row] for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return escape_formula(value) if isinstance(value, str) else value
