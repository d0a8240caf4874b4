"""Storing runs, under the rule that two experiments never merge or overwrite each other."""

import hashlib
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from judge.errors import JudgeError
from judge.readers.formats import with_traits
from judge.records import Case, Review, Run
from judge.records.figures import figures_of
from judge.study.database import Study
from judge.study.task_keys import Wording, settle_task_keys, wording_of

# The origin of a run that was sent to the service.
SUBMITTED = "api"
_FROM_REVIEW = {
    *("system", "task_id", "attempt", "benchmark", "repository", "language", "difficulty"),
    *("format", "model", "project", "started_at", "harness_version"),
}
_NEEDLESS_DECIMAL = re.compile(r"(?<=\d)\.0(?![\d.])")
# What a judge is shown.
_SHOWN: dict[str, Any] = {"steps": True, "patch": True, "outcome": True, "task": {"issue", "gold"}}


class RunConflict(JudgeError):
    """A log from another place already has this run's id."""

    def __init__(self, run_id: str, holder: str, *, lacks: str = "") -> None:
        holder = "a submission to `judge serve`" if holder == SUBMITTED else holder
        super().__init__(
            f"{run_id} has its {lacks} from {holder}, and this file would erase that. Give it in a manifest, "
            "or score the file under another name with --system."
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
    except (zlib.error, ValueError, TypeError) as error:
        # Otherwise the next scoring would skip its log as unchanged, and never repair it.
        study.db.execute("DELETE FROM finished WHERE run_id = ?", (run_id,))
        raise DamagedRun(f"{run_id} is damaged in {study.path}. Score its log again to repair it.") from error


@dataclass(frozen=True)
class PackedRun:
    """A case serialised into the rows that store it. Packing is the costly part of storing, so workers do it."""

    run_id: str
    origin: str
    log_hash: str
    inputs_hash: str
    columns: dict[str, str | bool | None]
    review: str
    case_data: bytes
    wording: Wording | None = None


def pack(case: Case, measured_by: str = "", repos: Path | None = None) -> PackedRun:
    """Serialise a case for `put_run`, noting the code that measured it and the folder of clones that it had."""
    run, review = case.run, Review.of(case)
    shown = run.model_dump_json(include=_SHOWN, exclude_defaults=True)
    wording = wording_of(run.task)
    return PackedRun(
        run_id=run.run_id,
        origin=run.origin,
        log_hash=run.log_hash,
        inputs_hash=hashlib.sha256(shown.encode()).hexdigest()[:16],
        columns={
            **review.model_dump(include=_FROM_REVIEW),
            "resolved": run.outcome.resolved,
            "ended_by": run.outcome.ended_by,
            "week": run.started_at and date.fromisoformat(run.started_at[:10]).strftime("%G-W%V"),
            "wording": wording.name if wording else None,
            "measured_by": measured_by,
            "repos": str(repos) if repos else None,
            "figures": json.dumps(figures_of(review), separators=(",", ":")),
        },
        review=review.model_dump_json(),
        case_data=_compressed(case),
        wording=wording,
    )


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
        (held.patch, new.patch),
        (held.started_at, new.started_at),
        (held.usage.input_tokens, new.usage.input_tokens),
        (held.usage.output_tokens, new.usage.output_tokens),
    ]
    return not any(old and now and old != now for old, now in told) and _steps_as_text(held) == _steps_as_text(new)


def _steps_as_text(run: Run) -> str:
    """Return the run's steps as JSON in which 3.0 is written as 3, also among the arguments in a call's text."""
    return _NEEDLESS_DECIMAL.sub("", run.model_dump_json(include={"steps"}))


def held_run(study: Study, run_id: str) -> Run | None:
    """Return the run that has this id: one that waits in the service's queue, or else a stored one."""
    has_row = study.db.execute("SELECT 1 FROM runs WHERE run_id = ?", (run_id,)).fetchone()
    return _waiting_run(study, run_id) or (get_case(study, run_id).run if has_row else None)


def queue_run(study: Study, run: Run) -> None:
    """Add the run to the service's queue, replacing any job with its id."""
    study.db.execute("INSERT OR REPLACE INTO jobs (run_id, run_data) VALUES (?, ?)", (run.run_id, _compressed(run)))


def read_queued_run(study: Study, condition: str, value: str | int) -> Run | None:
    """Return the run of the job that meets an SQL condition with one parameter, if there is such a job."""
    row = study.db.execute(f"SELECT run_id, run_data FROM jobs WHERE {condition}", (value,)).fetchone()
    if row is None:
        return None
    with decoding(study, row[0]):
        return with_traits(Run.model_validate_json(zlib.decompress(row[1])))


def is_stored(study: Study, packed: PackedRun) -> bool:
    """Return whether the study holds this run with the same log, patch, task and outcome."""
    query = "SELECT 1 FROM runs WHERE run_id = ? AND inputs_hash = ? AND (log_hash = ? OR origin = ?)"
    return bool(study.db.execute(query, (packed.run_id, packed.inputs_hash, packed.log_hash, SUBMITTED)).fetchone())


def put_run(study: Study, packed: PackedRun) -> None:
    """Store the run, replacing an earlier version of it. Raises RunConflict if a different log has its id."""
    with study.transaction() as db:
        origin, log_hash = _origin_and_hash(study, packed)
        keys = {"run_id": packed.run_id, "origin": origin, "log_hash": log_hash, "inputs_hash": packed.inputs_hash}
        row = keys | packed.columns
        # A submission that gave no review holds no id, and would hide this run's review.
        db.execute("DELETE FROM jobs WHERE run_id = ? AND error IS NOT NULL", (packed.run_id,))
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
        if changed:
            db.execute("DELETE FROM finished WHERE run_id = ?", (packed.run_id,))


def get_case(study: Study, run_id: str) -> Case:
    """Return the stored run with its steps and facts."""
    row = study.db.execute(
        "SELECT case_data, system, origin, log_hash FROM runs JOIN run_details USING (run_id) WHERE run_id = ?",
        (run_id,),
    ).fetchone()
    if row is None:
        raise UnknownRun(study, run_id)
    with decoding(study, run_id):
        case = Case.model_validate_json(zlib.decompress(row[0]))
    # Renaming a system changes only the `runs` row, and only that row keeps a submission's origin and hash.
    current = dict(zip(("system", "origin", "log_hash"), row[1:], strict=True))
    return case.model_copy(update={"run": with_traits(case.run.model_copy(update=current))})


def _origin_and_hash(study: Study, packed: PackedRun) -> tuple[str, str]:
    """Return the origin and hash to store the run under. Raises RunConflict if a different log has its id."""
    stored = study.db.execute("SELECT origin, log_hash FROM runs WHERE run_id = ?", (packed.run_id,)).fetchone()
    if packed.origin != SUBMITTED:
        if waiting := _waiting_run(study, packed.run_id):
            run = _joined(waiting, packed)
            # Else the service would go on to store the older outcome, patch and task over the file's.
            if waiting.origin == SUBMITTED and run != waiting:
                queue_run(study, run)
            return run.origin, run.log_hash
        if stored and stored[0] == SUBMITTED:
            run = _joined(get_case(study, packed.run_id).run, packed)
            return run.origin, run.log_hash
    if stored and stored[0] != packed.origin and stored[1] != packed.log_hash:
        raise RunConflict(packed.run_id, stored[0])
    return packed.origin, packed.log_hash


def _joined(sent: Run, packed: PackedRun) -> Run:
    """Return a file's run with the origin and hash of its earlier submission, since labels refer to that hash."""
    run = Case.model_validate_json(zlib.decompress(packed.case_data)).run
    if not is_same_log(sent, run):
        raise RunConflict(run.run_id, SUBMITTED)
    given = {"outcome": (sent.outcome.resolved, run.outcome.resolved), "patch": (sent.patch, run.patch)}
    lost = [name for name, (old, new) in given.items() if old is not None and new is None]
    if lost and sent.origin == SUBMITTED:
        raise RunConflict(run.run_id, SUBMITTED, lacks=" and ".join(lost))
    return run.model_copy(update={"origin": sent.origin, "log_hash": sent.log_hash})


def _waiting_run(study: Study, run_id: str) -> Run | None:
    return read_queued_run(study, "run_id = ? AND error IS NULL", run_id)


def _compressed(record: Case | Run) -> bytes:
    return zlib.compress(record.model_dump_json(exclude_defaults=True).encode(), level=1)
