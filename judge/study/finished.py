"""Remembering which sources are fully scored, so that unchanged logs are not parsed again."""

from typing import NamedTuple

from judge.study.database import Study
from judge.study.packing import PackedRun


class FinishedRun(NamedTuple):
    """A run that the study has fully rated, so that there is nothing to read, measure or ask."""

    run_id: str
    origin: str
    reading: str


class PlaceInSource(NamedTuple):
    """Where a run was read: at this `position` among the `total` runs of the source with this stamp."""

    stamp: str
    position: int
    total: int
    # The run's `reading` as the source gave it, before any known input was added.
    reading: str


def finished_runs(study: Study, stamp: str, plan: str) -> list[FinishedRun] | None:
    """Return a source's runs, or None unless all are stored just as they were scored."""
    rows = study.db.execute(
        "SELECT total, run_id, origin, reading FROM finished JOIN runs USING (run_id) WHERE stamp = ? AND plan = ?"
        " ORDER BY position",
        (stamp, plan),
    ).fetchall()
    return [FinishedRun(*row[1:]) for row in rows] if rows and rows[0][0] == len(rows) else None


def mark_finished(study: Study, plan: str, place: PlaceInSource, packed: PackedRun) -> None:
    """Record that a run is fully rated. Marks nothing if another command has replaced it while it was being rated."""
    with study.transaction() as db:
        db.execute("DELETE FROM finished WHERE run_id = ? AND stamp != ?", (packed.run_id, place.stamp))
        db.execute(
            "INSERT OR REPLACE INTO finished (plan, stamp, position, total, reading, run_id)"
            " SELECT ?, ?, ?, ?, ?, run_id FROM run_details WHERE run_id = ? AND review = ? AND case_data = ?",
            (plan, *place, packed.run_id, packed.review, packed.case_data),
        )
