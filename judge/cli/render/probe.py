"""What `judge probe` prints."""

from collections.abc import Sequence

from rich.console import Group, RenderableType

from judge.cli.render.terminal import grid
from judge.insight.probe import ProbeRate
from judge.wording import counted, share, span

_MEASURES = {
    "detection": ("Planted faults, which should bring a run to a flagged level", "detected"),
    "flip": ("Edits that should not change a level", "flipped"),
}


def probe_tables(heading: str, rates: Sequence[ProbeRate]) -> Group:
    """Lay out how often the judge detected planted faults, and how often harmless edits changed its level."""
    parts: list[RenderableType] = [heading]
    for measure, (title, hits) in _MEASURES.items():
        if rows := [rate for rate in rates if rate.measure == measure]:
            parts += ["", title, _table(hits, rows)]
    parts += ["", "Skipped: the edit does not fit the run, or its level has no room to move."]
    parts += [
        f"After {rate.edit}, the judge gave no level of {rate.rubric} to {counted(rate.declined, 'run')} that it "
        "had rated."
        for rate in rates
        if rate.declined
    ]
    return Group(*parts)


def _table(hits: str, rates: Sequence[ProbeRate]) -> RenderableType:
    rows = []
    for row in rates:
        rate = share(row.rate)
        counts = str(row.unscored), str(row.skipped)
        rows.append([row.edit, row.rubric, f"{row.hits}/{row.n}", rate, span(row.rate_ci, "rate"), *counts])
    return grid(["edit", "rubric", hits, "rate", "95% CI", "unscored", "skipped"], rows, "<<>>>>>")
