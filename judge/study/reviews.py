"""Storing verdicts, and reading a run's whole review."""

import sqlite3
from collections.abc import Mapping
from contextlib import suppress

from judge.readers.redact import redact_record
from judge.records import Rated, Review, Verdict
from judge.study.database import Study, StudyError
from judge.study.judges import ChosenJudge
from judge.study.packing import DECODING_ERRORS, secrets_left_in, unpack_verdict
from judge.study.runs import UnknownRun, decoding, get_packed

_KEY = "(run_id, judge, rubric, version, inputs_hash) = (?, ?, ?, ?, ?)"
_SCORING = "(judge, rubric, version) = (?, ?, ?)"


def put_verdicts(study: Study, run_id: str, inputs_hash: str, judge: str, verdicts: Mapping[str, Verdict]) -> None:
    """Store verdicts by rubric name. A failure never replaces a rating of the same inputs."""
    with study.transaction() as db:
        if not db.execute("SELECT 1 FROM runs WHERE run_id = ?", (run_id,)).fetchone():
            raise StudyError(f"{run_id} was renamed or removed while it was rated. Score again: answers are cached")
        for rubric, verdict in verdicts.items():
            _put_verdict(db, (run_id, judge, rubric, verdict.rubric_version, inputs_hash), verdict)


def _put_verdict(db: sqlite3.Connection, key: tuple[str, str, str, str, str], verdict: Verdict) -> None:
    """Store one verdict. A key has either one verdict with no served model, or one for each served model."""
    scoring = key[1:4]
    served = (verdict.served_model or "") if isinstance(verdict, Rated) else ""
    held = dict(db.execute(f"SELECT served, status FROM verdicts WHERE {_KEY}", key))
    if verdict.status == "unscored" and "rated" in held.values():
        return
    if held:
        db.execute(f"DELETE FROM verdicts WHERE {_KEY} AND (served IN ('', ?) OR ? = '')", (*key, served, served))
    body = verdict.model_copy(update={"judge": key[1]}).model_dump_json()
    row = (*key, served, verdict.status, verdict.level, body)
    db.execute("INSERT INTO verdicts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 0)", row)
    if isinstance(verdict, Rated) and verdict.proxy:
        db.execute(f"UPDATE scorings SET proxy = 1 WHERE {_SCORING} AND NOT proxy", scoring)
    if served:
        (shown,) = db.execute(f"SELECT served FROM scorings WHERE {_SCORING}", scoring).fetchone()
        if shown != served:
            db.execute(f"UPDATE scorings SET served = ? WHERE {_SCORING}", (served, *scoring))
        if shown not in ("", served):
            # The runs that the earlier model rated are no longer fully rated.
            db.execute("DELETE FROM finished")


def get_review(study: Study, run_id: str, judge: ChosenJudge) -> Review:
    """Return the run's facts, with the chosen verdict on each rubric."""
    row = study.db.execute(
        "SELECT system, review, measured_by IS NULL FROM runs JOIN run_details USING (run_id) WHERE run_id = ?",
        (run_id,),
    ).fetchone()
    if row is None:
        raise UnknownRun(study, run_id)
    system, stored, is_outdated = row
    with decoding(study, run_id):
        review = Review.model_validate_json(stored).model_copy(update={"verdicts": _verdicts(study, run_id, judge)})
        if is_outdated:
            review = redact_record(review, secrets_left_in(get_packed(study, run_id)))
    # Renaming a system changes only the `runs` row.
    current = {"run_id": run_id, "system": system, "judge": judge.name, "outdated": bool(is_outdated)}
    return review.model_copy(update=current)


def get_verdicts(study: Study, run_id: str, judge: ChosenJudge) -> dict[str, Verdict]:
    """Return the verdicts of `get_review`, which is quicker without the run's facts."""
    if study.db.execute("SELECT 1 FROM runs WHERE run_id = ? AND measured_by IS NULL", (run_id,)).fetchone():
        return get_review(study, run_id, judge).verdicts
    with decoding(study, run_id):
        return _verdicts(study, run_id, judge)


def _verdicts(study: Study, run_id: str, judge: ChosenJudge) -> dict[str, Verdict]:
    """Return the chosen verdicts on the run as it is now stored, by rubric."""
    stored = study.db.execute(
        "SELECT judge, rubric, version, served, body FROM standing_verdicts WHERE run_id = ?", (run_id,)
    )
    found = {row[1]: unpack_verdict(row[4]) for row in stored if judge.shows(*row[:4])}
    return {rubric: found[rubric] for rubric in judge.rubrics if rubric in found}


def held_verdicts(study: Study, run_id: str, inputs_hash: str, judge: ChosenJudge) -> dict[str, Verdict]:
    """Return the verdicts that the judge need not give again for these inputs, by rubric.

    A failure, a damaged verdict and one of a model that is no longer served are left out.
    """
    stored = study.db.execute(
        "SELECT rubric, version, body FROM verdicts v JOIN scorings s USING (judge, rubric, version)"
        " WHERE (run_id, inputs_hash, judge) = (?, ?, ?) AND status != 'unscored' AND v.served IN ('', s.served)",
        (run_id, inputs_hash, judge.name),
    )
    held = {}
    for rubric, version, body in stored:
        if judge.versions.get(rubric) == version:
            with suppress(*DECODING_ERRORS):
                held[rubric] = unpack_verdict(body)
    return held


def verdict_holders(study: Study, run_id: str) -> list[tuple[str, str, str, str]]:
    """Return the judge, rubric, version and served model of each verdict on the run as it is now stored."""
    return study.db.execute(
        "SELECT judge, rubric, version, served FROM standing_verdicts WHERE run_id = ? ORDER BY 1, 2, 3, 4", (run_id,)
    ).fetchall()
