"""Storing verdicts, and reading a run's whole review."""

from collections.abc import Mapping
from functools import cache

from pydantic import TypeAdapter

from judge.records import Review, Verdict
from judge.study.database import Study, StudyError
from judge.study.judges import ChosenJudge
from judge.study.runs import UnknownRun


def put_verdicts(study: Study, run_id: str, inputs_hash: str, judge: str, verdicts: Mapping[str, Verdict]) -> None:
    """Store verdicts by rubric name. A failure never replaces a rating of the same inputs."""
    rows = []
    for rubric, verdict in verdicts.items():
        body = verdict.model_copy(update={"judge": judge}).model_dump_json()
        rows.append((run_id, judge, rubric, verdict.rubric_version, inputs_hash, verdict.status, verdict.level, body))
    proxies = [(judge, name, it.rubric_version) for name, it in verdicts.items() if it.status == "rated" and it.proxy]
    with study.transaction() as db:
        if not db.execute("SELECT 1 FROM runs WHERE run_id = ?", (run_id,)).fetchone():
            raise StudyError(f"{run_id} was renamed or removed while it was rated. Score again: answers are cached")
        db.executemany(
            "INSERT INTO verdicts VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE"
            " SET status = excluded.status, level = excluded.level, body = excluded.body"
            " WHERE excluded.status != 'unscored' OR status != 'rated'",
            rows,
        )
        db.executemany("UPDATE scorings SET proxy = 1 WHERE (judge, rubric, version, proxy) = (?, ?, ?, 0)", proxies)


def get_review(study: Study, run_id: str, judge: ChosenJudge) -> Review:
    """Return the run's facts, with the judge's verdicts on the chosen version of each rubric."""
    row = study.db.execute(
        "SELECT system, review FROM runs JOIN run_details USING (run_id) WHERE run_id = ?", (run_id,)
    ).fetchone()
    if row is None:
        raise UnknownRun(study, run_id)
    stored = study.db.execute(
        "SELECT rubric, version, body FROM standing_verdicts WHERE run_id = ? AND judge = ?", (run_id, judge.name)
    )
    bodies = {(rubric, version): body for rubric, version, body in stored}
    verdicts = {key[0]: _verdict_type().validate_json(bodies[key]) for key in judge.versions.items() if key in bodies}
    # Renaming a system changes only the `runs` row.
    current = {"run_id": run_id, "system": row[0], "judge": judge.name, "verdicts": verdicts}
    return Review.model_validate_json(row[1]).model_copy(update=current)


def verdict_holders(study: Study, run_id: str) -> list[tuple[str, str, str]]:
    """Return the judge, rubric and version of each verdict on the run as it is now stored."""
    return study.db.execute(
        "SELECT judge, rubric, version FROM standing_verdicts WHERE run_id = ? ORDER BY 1, 2, 3", (run_id,)
    ).fetchall()


@cache
def _verdict_type() -> TypeAdapter[Verdict]:
    return TypeAdapter(Verdict)
