"""Storing runs, under the rule that two experiments never merge or overwrite each other."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from judge.errors import JudgeError
from judge.fileio.files import decompress
from judge.readers.formats import with_traits
from judge.readers.redact import redact_record, redact_run
from judge.records import Case, Run
from judge.study.database import Study
from judge.study.packing import (
    DECODING_ERRORS,
    PackedRun,
    compressed,
    secrets_left_in,
    shown_in_version_3,
    unpack,
    unpack_run,
    unpack_verdict,
)
from judge.study.task_keys import settle_task_keys

# The origin of a run that was sent to the service.
SUBMITTED = "api"
DAMAGED = "is damaged in the study. Score its log again to repair it."
_MOVE_VERDICTS = "UPDATE OR IGNORE verdicts SET inputs_hash = ? WHERE run_id = ? AND inputs_hash = ?"
_NEEDLESS_DECIMAL = re.compile(r"(?<=\d)\.0(?![\d.])")


class RunConflict(JudgeError):
    """A log from another place already has this run's id."""

    def __init__(self, run_id: str, holder: str, *, lacks: str = "") -> None:
        holder = "a submission to `judge serve`" if holder == SUBMITTED else holder
        super().__init__(
            f"{run_id} just got its {lacks} from {holder}, and this file would erase that. Score it again."
            if lacks
            else f"{run_id} is already a different log, from {holder}. Score this one under another name with "
            "--system, give it an `attempt` in a manifest, or drop the old runs with `judge study remove`."
        )


class UnknownRun(JudgeError):
    """The study has no run with this id."""

    def __init__(self, study: Study, run_id: str) -> None:
        task = run_id.rpartition("/")[2]
        alike = study.db.execute("SELECT run_id FROM runs WHERE instr(run_id, ?) ORDER BY run_id LIMIT 5", (task,))
        hint = ", ".join(found for (found,) in alike) or "`judge study list` shows its systems"
        super().__init__(f"there is no run {run_id} in {study.path}. An id is SYSTEM/TASK: {hint}")


class DamagedRun(JudgeError):
    """What the study holds of a run cannot be read."""


@contextmanager
def decoding(study: Study, run_id: str) -> Iterator[None]:
    """Raise DamagedRun, naming the run, if the block cannot decode what the study holds of it."""
    try:
        yield
    except DECODING_ERRORS as error:
        forget_finished(study, run_id)
        raise DamagedRun(f"{run_id} {DAMAGED}") from error


def forget_finished(study: Study, run_id: str) -> None:
    """Make the next scoring read the run's log again, even if that has not changed."""
    study.db.execute("DELETE FROM finished WHERE run_id = ?", (run_id,))


def is_same_log(held: Run, new: Run) -> bool:
    """Return whether two runs come from the same log.

    Normally their hashes decide. A submission does not keep its file's bytes, and a client may write its numbers
    another way, so where either was submitted they are compared by what was read from them.
    """
    if held.log_hash == new.log_hash:
        return True
    if SUBMITTED not in (held.origin, new.origin) or not new.steps:
        return False
    told = [
        (held.as_given().patch, new.as_given().patch),
        (held.started_at, new.started_at),
        (held.usage.input_tokens, new.usage.input_tokens),
        (held.usage.output_tokens, new.usage.output_tokens),
    ]
    return not any(old and now and old != now for old, now in told) and _steps_as_text(held) == _steps_as_text(new)


def _steps_as_text(run: Run) -> str:
    """Return the run's steps as JSON in which 3.0 is written as 3, also among the arguments in a call's text."""
    return _NEEDLESS_DECIMAL.sub("", run.model_dump_json(include={"steps"}))


def held_run(study: Study, run_id: str) -> Run | None:
    """Return the run that has this id, as it was given: one that waits in the service's queue, or else a stored one."""
    return _waiting_run(study, run_id) or (get_case(study, run_id).run.as_given() if is_stored(study, run_id) else None)


def queue_run(study: Study, run: Run) -> None:
    """Add the run to the service's queue, replacing any job with its id."""
    study.db.execute("INSERT OR REPLACE INTO jobs (run_id, run_data) VALUES (?, ?)", (run.run_id, compressed(run)))


def read_queued_run(study: Study, condition: str, value: str | int) -> Run | None:
    """Return the run of the job that meets an SQL condition with one parameter, if there is such a job."""
    row = study.db.execute(f"SELECT run_id, run_data FROM jobs WHERE {condition}", (value,)).fetchone()
    if row is None:
        return None
    with decoding(study, row[0]):
        # It may have been queued by an earlier release, which knew fewer kinds of secret.
        return with_traits(redact_run(Run.model_validate_json(decompress(row[1]))))


def holds_another_reading(study: Study, packed: PackedRun) -> bool:
    """Return whether a stored or waiting run has this id, and is not this very run with these very facts."""
    query = (
        "SELECT 1 FROM runs JOIN run_details USING (run_id) WHERE run_id = :id AND case_data != :data"
        " UNION ALL SELECT 1 FROM jobs WHERE run_id = :id AND error IS NULL"
    )
    return bool(study.db.execute(query, {"id": packed.run_id, "data": packed.case_data}).fetchone())


def earlier_self(study: Study, run: Run) -> tuple[Run, Path | None] | None:
    """Return the held run that this one would replace, with its folder of clones. A damaged one counts as none."""
    with suppress(DamagedRun):
        held = held_run(study, run.run_id)
        if held and (held.origin == run.origin or is_same_log(held, run)):
            return held, get_packed(study, run.run_id).repos if is_stored(study, run.run_id) else None
    return None


def check_id_is_free(study: Study, packed: PackedRun) -> None:
    """Raise RunConflict if a different log has this run's id."""
    _earlier_submission(study, packed)


def put_run(study: Study, packed: PackedRun) -> None:
    """Store the run, replacing an earlier version of it. Raises RunConflict if a different log has its id."""
    with study.transaction() as db:
        origin, log_hash = _origin_and_hash(study, packed)
        # A submission that gave no review holds no id, and would hide this run's review.
        db.execute("DELETE FROM jobs WHERE run_id = ? AND error IS NOT NULL", (packed.run_id,))
        _carry_over_version_3(study, packed)
        _write(study, replace(packed, origin=origin, log_hash=log_hash))


def put_new_facts(study: Study, packed: PackedRun, stored_as: str) -> None:
    """Store a run that was taken from the study and measured again. Its verdicts keep standing.

    Does nothing if another command has replaced the run, which then no longer has the `inputs_hash` `stored_as`.
    """
    with study.transaction() as db:
        keys = (packed.run_id, stored_as)
        if db.execute("SELECT 1 FROM runs WHERE run_id = ? AND inputs_hash = ?", keys).fetchone():
            db.execute(_MOVE_VERDICTS, (packed.inputs_hash, *keys))
            _write(study, packed)


def get_packed(study: Study, run_id: str) -> PackedRun:
    """Return the stored run undecoded, with just the columns that `unpack` and measuring again need."""
    row = study.db.execute(
        "SELECT origin, log_hash, inputs_hash, review, case_data, system, measured_by, repos"
        " FROM runs JOIN run_details USING (run_id) WHERE run_id = ?",
        (run_id,),
    ).fetchone()
    if row is None:
        raise UnknownRun(study, run_id)
    origin, log_hash, inputs_hash, review, case_data, system, measured_by, repos = row
    columns = {"system": system, "measured_by": measured_by, "repos": repos}
    return PackedRun(run_id, origin, log_hash, inputs_hash, columns, review, case_data)


def get_case(study: Study, run_id: str) -> Case:
    """Return the stored run with its steps and facts."""
    packed = get_packed(study, run_id)
    with decoding(study, run_id):
        return unpack(packed)


def get_run(study: Study, run_id: str) -> Run:
    """Return the stored run with its steps, and without its facts."""
    packed = get_packed(study, run_id)
    with decoding(study, run_id):
        return unpack_run(packed)


def get_json(study: Study, run_id: str) -> bytes:
    """Return the JSON of the stored run and its facts. That of an outdated run may still hold secrets."""
    packed = get_packed(study, run_id)
    with decoding(study, run_id):
        return decompress(packed.case_data)


def is_stored(study: Study, run_id: str) -> bool:
    """Return whether the study holds a run with this id. One that only waits in the queue does not count."""
    return bool(study.db.execute("SELECT 1 FROM runs WHERE run_id = ?", (run_id,)).fetchone())


def is_outdated(study: Study, run_id: str) -> bool:
    """Return whether an earlier release measured this run."""
    return bool(study.db.execute("SELECT 1 FROM runs WHERE run_id = ? AND measured_by IS NULL", (run_id,)).fetchone())


def count_outdated(study: Study) -> int:
    """Return the number of runs that an earlier release measured, and that so lack the newer facts."""
    return int(study.db.execute("SELECT count(*) FROM runs WHERE measured_by IS NULL").fetchone()[0])


def _write(study: Study, packed: PackedRun) -> None:
    db = study.db
    if is_outdated(study, packed.run_id):
        _redact_verdicts(study, packed.run_id)
    row = {name: getattr(packed, name) for name in ("run_id", "origin", "log_hash", "inputs_hash")} | packed.columns
    db.execute(
        f"INSERT INTO runs (task_key, {', '.join(row)}) VALUES (:task_id, {', '.join(f':{name}' for name in row)})"
        f" ON CONFLICT DO UPDATE SET {', '.join(f'{name} = :{name}' for name in row)}",
        row,
    )
    if packed.wording:
        db.execute("INSERT OR IGNORE INTO wordings VALUES (?, ?)", (packed.wording.name, packed.wording.phrases))
    settle_task_keys(study, str(row["system"]), str(row["task_id"]))
    changed = db.execute(
        "INSERT INTO run_details VALUES (:run_id, :review, :case_data) ON CONFLICT DO UPDATE"
        " SET review = :review, case_data = :case_data WHERE review != :review OR case_data != :case_data",
        {"run_id": packed.run_id, "review": packed.review, "case_data": packed.case_data},
    ).rowcount
    if packed.search_index is not None:
        db.execute("INSERT OR REPLACE INTO search_index VALUES (?, ?)", (packed.run_id, packed.search_index))
    if changed:
        forget_finished(study, packed.run_id)


def _redact_verdicts(study: Study, run_id: str) -> None:
    """Redact an outdated run's verdicts for good, while its stored text still shows which words are secrets."""
    secrets = []
    with suppress(*DECODING_ERRORS):
        secrets = secrets_left_in(get_packed(study, run_id))
    for row, body in study.db.execute("SELECT rowid, body FROM verdicts WHERE run_id = ?", (run_id,)).fetchall():
        with suppress(*DECODING_ERRORS):
            verdict = unpack_verdict(body)
            if (redacted := redact_record(verdict, secrets)) != verdict:
                study.db.execute("UPDATE verdicts SET body = ? WHERE rowid = ?", (redacted.model_dump_json(), row))


def _carry_over_version_3(study: Study, packed: PackedRun) -> None:
    """Keep the verdicts of a study of version 3 standing, if the new reading adds only what their judge never saw."""
    query = "SELECT inputs_hash FROM standing_verdicts WHERE run_id = ? AND inputs_hash != ? AND from_version_3"
    if standing := study.db.execute(query, (packed.run_id, packed.inputs_hash)).fetchone():
        with suppress(DamagedRun):
            if shown_in_version_3(get_case(study, packed.run_id).run) == shown_in_version_3(unpack(packed).run):
                study.db.execute(f"{_MOVE_VERDICTS} AND from_version_3", (packed.inputs_hash, packed.run_id, *standing))


def _origin_and_hash(study: Study, packed: PackedRun) -> tuple[str, str]:
    """Return the origin and hash to store the run under. Raises RunConflict if that would lose another log's data.

    A file takes those of its earlier submission, since labels refer to that hash.
    """
    sent = _earlier_submission(study, packed)
    if sent is None:
        return packed.origin, packed.log_hash
    if sent.origin == SUBMITTED:
        run = unpack(packed).run.as_given().model_copy(update={"origin": sent.origin, "log_hash": sent.log_hash})
        given = {"outcome": (sent.outcome.resolved, run.outcome.resolved), "patch": (sent.patch, run.patch)}
        # A scoring adds these first, so they are missing only if they were sent meanwhile.
        if lost := [name for name, (old, new) in given.items() if old is not None and new is None]:
            raise RunConflict(run.run_id, SUBMITTED, lacks=" and ".join(lost))
        # Else the service would go on to store the older outcome, patch and task over the file's.
        if run != sent and _waiting_run(study, run.run_id):
            queue_run(study, run)
    return sent.origin, sent.log_hash


def _earlier_submission(study: Study, packed: PackedRun) -> Run | None:
    """Return a file's run as the service got it, if it did. Raises RunConflict if a different log has the id."""
    stored = study.db.execute("SELECT origin, log_hash FROM runs WHERE run_id = ?", (packed.run_id,)).fetchone()
    if packed.origin != SUBMITTED:
        sent = _waiting_run(study, packed.run_id)
        if sent is None and stored and stored[0] == SUBMITTED:
            try:
                sent = get_case(study, packed.run_id).run.as_given()
            except DamagedRun:
                return None
        if sent and not is_same_log(sent, unpack(packed).run):
            raise RunConflict(packed.run_id, SUBMITTED)
        if sent:
            return sent
    if stored and stored[0] != packed.origin and stored[1] != packed.log_hash:
        raise RunConflict(packed.run_id, stored[0])
    return None


def _waiting_run(study: Study, run_id: str) -> Run | None:
    return read_queued_run(study, "run_id = ? AND error IS NULL", run_id)
