"""The pieces that the terminal forms of profile, compare and audit share."""

from collections.abc import Iterable, Mapping, Sequence

from rich.cells import cell_len
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from judge.insight.metrics import Metric

PROXY_NOTE = "* A proxy: this judge infers the rating from facts, and cannot read the run as a model or a person would."

Cell = str | Text


def section(title: str, *parts: RenderableType) -> Group:
    """A heading and what lies under it; nothing, if nothing does."""
    return Group("", Text(title, "bold"), indented(*parts)) if parts else Group()


def indented(*parts: RenderableType) -> Padding:
    return Padding(Group(*parts), (0, 0, 0, 2), expand=False)


def notes(lines: Iterable[str]) -> Group:
    shown = [Text(line, "dim") for line in dict.fromkeys(lines)]
    return Group("", *shown) if shown else Group()


def grid(header: Sequence[str], rows: Iterable[Sequence[Cell]], align: str) -> Table:
    """`align` has `<` or `>` for each column. Only the first column, and any marked `w`, gives way to the width."""
    columns = [
        Column(title, justify="right" if side == ">" else "left", no_wrap=place > 0 and side != "w", overflow="fold")
        for place, (title, side) in enumerate(zip(header, align, strict=True))
    ]
    table = Table(*columns, box=None, padding=(0, 0, 0, 2), pad_edge=False, show_header=any(header), header_style="dim")
    for row in rows:
        table.add_row(*row)
    return table


def width_of(cells: Iterable[Cell]) -> int:
    return max((cell_len(line) for cell in cells for line in str(cell).split("\n")), default=0)


def heading_of(metric: Metric) -> str:
    return metric.field + "*" * metric.proxy if metric.levels else metric.perspective.title()


def row_title(metric: Metric) -> str:
    """What to call the metric under its heading."""
    return " or ".join(metric.levels) or metric.title


def scope(judge: str | None, versions: Mapping[str, str], where: Sequence[str]) -> Text:
    """Whose verdicts these are, and of which runs."""
    rated = f"Judge: {judge}." if versions else "No judge has rated these runs."
    return Text(rated + (f" Only runs where {' and '.join(where)}." if where else ""), "dim")
