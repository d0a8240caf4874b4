"""Remembering which sources are fully scored, so that unchanged logs are not parsed again."""

from judge.study.database import Study
from judge.study.runs import PackedRun


def finished_runs(study: Study, stamp: str, plan: str) -> list[tuple[str, str]] | None:
    """Return the id and origin of each of a source's runs, or None unless all are stored just as they were scored."""
    rows = study.db.execute(
        "SELECT run_id, origin, total FROM finished JOIN runs USING (run_id) WHERE stamp = ? AND plan = ?"
        " ORDER BY position",
        (stamp, plan),
    ).fetchall()
    return [(run_id, origin) for run_id, origin, _ in rows] if rows and rows[0][2] == len(rows) else None


def mark_finished(study: Study, stamp: str, plan: str, position: int, total: int, packed: PackedRun) -> None:
    """Record that a run, at this `position` among its source's `total`, is fully rated.

    Marks nothing if another command has replaced the run while it was being rated.
    """
    with study.transaction() as db:
        db.execute("DELETE FROM finished WHERE run_id = ? AND stamp != ?", (packed.run_id, stamp))
        db.execute(
            "INSERT OR REPLACE INTO finished SELECT ?, ?, ?, ?, run_id, NULL FROM run_details"
            " WHERE run_id = ? AND review = ? AND case_data = ?",
            (stamp, plan, position, total, packed.run_id, packed.review, packed.case_data),
        )
