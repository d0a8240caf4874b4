"""What `judge probe` prints."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.table import Column, Table

from judge.insight.probe import ProbeRate

_MEASURES = {
    "detection": ("Planted faults, which should bring a run to a flagged level", "detected"),
    "flip": ("Edits that should not change a level", "flipped"),
}


def probe_tables(heading: str, rates: Sequence[ProbeRate]) -> Group:
    parts: list[RenderableType] = [heading]
    for measure, (title, counted) in _MEASURES.items():
        if rows := [rate for rate in rates if rate.measure == measure]:
            parts += ["", title, _table(counted, rows)]
    parts += ["", "Skipped: the edit does not fit the run, or its level has no room to move."]
    parts += [
        f"After {rate.edit}, the judge found {rate.rubric} not applicable to {rate.declined:,} runs that it had rated."
        for rate in rates
        if rate.declined
    ]
    return Group(*parts)


def _table(counted: str, rates: Sequence[ProbeRate]) -> Table:
    numbers = (Column(name, justify="right") for name in (counted, "rate", "95% CI", "unscored", "skipped"))
    table = Table("edit", "rubric", *numbers, box=None, pad_edge=False)
    for row in rates:
        rate = "-" if row.rate is None else f"{row.rate:.0%}"
        interval = "-" if row.rate_ci is None else "{:.0%}-{:.0%}".format(*row.rate_ci)
        table.add_row(row.edit, row.rubric, f"{row.hits}/{row.n}", rate, interval, str(row.unscored), str(row.skipped))
    return table
