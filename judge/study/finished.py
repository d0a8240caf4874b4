"""Remembering which sources are fully scored, so that unchanged logs are not parsed again."""

from collections.abc import Sequence

from judge.study.database import Study


def finished_runs(study: Study, stamp: str, plan: str) -> list[tuple[str, str]] | None:
    """The id and origin of the source's runs, if all of them still stand as they were scored."""
    rows = study.db.execute(
        "SELECT run_id, origin, total FROM finished JOIN runs USING (run_id) WHERE stamp = ? AND plan = ?"
        " ORDER BY position",
        (stamp, plan),
    ).fetchall()
    return [(run_id, origin) for run_id, origin, _ in rows] if rows and rows[0][2] == len(rows) else None


def mark_finished(study: Study, stamp: str, plan: str, run_ids: Sequence[str]) -> None:
    with study.transaction() as db:
        db.executemany("DELETE FROM finished WHERE run_id = ? AND stamp != ?", [(run_id, stamp) for run_id in run_ids])
        db.executemany(
            "INSERT OR REPLACE INTO finished VALUES (?, ?, ?, ?, ?)",
            [(stamp, plan, position, len(run_ids), run_id) for position, run_id in enumerate(run_ids)],
        )
