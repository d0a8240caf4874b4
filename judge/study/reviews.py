"""Storing verdicts, and reading a run's whole review."""

import sqlite3
from collections.abc import Mapping
from contextlib import suppress

from judge.readers.redact import redact_record
from judge.records import Rated, Review, Verdict
from judge.study.database import Study, StudyError
from judge.study.judges import ChosenJudge
from judge.study.packing import DECODING_ERRORS, secrets_left_in, unpack_verdict
from judge.study.runs import UnknownRun, decoding, get_packed, is_outdated, is_stored

_KEY = "(run_id, judge, rubric, version, inputs_hash) = (?, ?, ?, ?, ?)"
_SCORING = "(judge, rubric, version) = (?, ?, ?)"


def put_verdicts(study: Study, run_id: str, inputs_hash: str, judge: str, verdicts: Mapping[str, Verdict]) -> None:
    """Store verdicts by rubric name. A failure never replaces a rating of the same inputs."""
    with study.transaction() as db:
        if not is_stored(study, run_id):
            raise StudyError(f"{run_id} was renamed or removed while it was rated. Score again: answers are cached")
        query = "SELECT rubric, version, status FROM verdicts WHERE (run_id, inputs_hash, judge) = (?, ?, ?)"
        held = db.execute(query, (run_id, inputs_hash, judge)).fetchall()
        rows = []
        for rubric, verdict in verdicts.items():
            key = (run_id, judge, rubric, verdict.rubric_version, inputs_hash)
            served = (verdict.served_model or "") if isinstance(verdict, Rated) else ""
            if statuses := [row[2] for row in held if row[:2] == (rubric, verdict.rubric_version)]:
                if verdict.status == "unscored" and "rated" in statuses:
                    continue
                # A key has either one verdict with no served model, or one for each served model.
                db.execute(
                    f"DELETE FROM verdicts WHERE {_KEY} AND (served IN ('', ?) OR ? = '')", (*key, served, served)
                )
            named = verdict if verdict.judge == judge else verdict.model_copy(update={"judge": judge})
            rows.append((*key, served, verdict.status, verdict.level, named.model_dump_json()))
        db.executemany("INSERT INTO verdicts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 0)", rows)
        _note_in_scorings(db, judge, {rubric: it for rubric, it in verdicts.items() if isinstance(it, Rated)})


def _note_in_scorings(db: sqlite3.Connection, judge: str, ratings: Mapping[str, Rated]) -> None:
    """Record, for each rubric, that the judge's levels are proxies, and which model served the newest."""
    query = "SELECT rubric, version, proxy, served FROM scorings WHERE judge = ?"
    for rubric, version, is_proxy, shown in db.execute(query, (judge,)).fetchall():
        if (rating := ratings.get(rubric)) is None or rating.rubric_version != version:
            continue
        scoring = (judge, rubric, version)
        if rating.proxy and not is_proxy:
            db.execute(f"UPDATE scorings SET proxy = 1 WHERE {_SCORING}", scoring)
        if rating.served_model and rating.served_model != shown:
            db.execute(f"UPDATE scorings SET served = ? WHERE {_SCORING}", (rating.served_model, *scoring))
            if shown:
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
    system, stored, outdated = row
    with decoding(study, run_id):
        review = Review.model_validate_json(stored).model_copy(update={"verdicts": _verdicts(study, run_id, judge)})
        if outdated:
            review = redact_record(review, secrets_left_in(get_packed(study, run_id)))
    # Renaming a system changes only the `runs` row.
    current = {"run_id": run_id, "system": system, "judge": judge.name, "outdated": bool(outdated)}
    return review.model_copy(update=current)


def get_verdicts(study: Study, run_id: str, judge: ChosenJudge) -> dict[str, Verdict]:
    """Return the verdicts of `get_review`, which is quicker without the run's facts."""
    if is_outdated(study, run_id):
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
