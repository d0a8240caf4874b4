"""Lay out sentences and tables as plain text and as HTML. Text from logs stays text in both."""

from collections.abc import Iterable, Sequence
from html import escape
from itertools import zip_longest
from typing import Any, NamedTuple

from judge.present.plain_text import plain

# Notebooks would otherwise typeset what stands between two dollar signs.
_NO_MATHS = "tex2jax_ignore mathjax_ignore"
_CELL_STYLE = "text-align: left; white-space: pre-wrap"


class Heading(NamedTuple):
    """A line that stands out."""

    text: str


class Grid(NamedTuple):
    """A table of text. It may have no header, and a row may be shorter than the others."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]


Block = str | Heading | Grid


class Printable:
    """A result that a notebook shows as HTML, and `print` as text."""

    def _blocks(self) -> Iterable[Block]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return plain("\n\n".join(filter(None, map(_as_text, self._blocks()))))

    __str__ = __repr__

    def _repr_pretty_(self, printer: Any, is_cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        return f'<div class="{_NO_MATHS}">{"".join(map(_as_html, self._blocks()))}</div>'


def _as_text(block: Block) -> str:
    if not isinstance(block, Grid):
        return block if isinstance(block, str) else block.text
    if not block.rows:
        return ""
    rows = [[" ".join(cell.split()) for cell in row] for row in (block.header, *block.rows) if row]
    widths = [max(map(len, column)) for column in zip_longest(*rows, fillvalue="")]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _as_html(block: Block) -> str:
    if isinstance(block, str):
        return f"<p>{_escaped(block)}</p>"
    if isinstance(block, Heading):
        return f"<p><strong>{_escaped(block.text)}</strong></p>"
    if not block.rows:
        return ""
    body = "".join(_row("td", row) for row in block.rows)
    return f"<table><thead>{_row('th', block.header)}</thead><tbody>{body}</tbody></table>"


def _row(tag: str, cells: Sequence[str]) -> str:
    return "<tr>" + "".join(f'<{tag} style="{_CELL_STYLE}">{_escaped(cell)}</{tag}>' for cell in cells) + "</tr>"


def _escaped(text: str) -> str:
    return escape(plain(text))
