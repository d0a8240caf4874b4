"""Storing runs, under the rule that two experiments never merge or overwrite each other."""

import json
import zlib
from dataclasses import dataclass

from judge.errors import JudgeError
from judge.records import Case, Review, digest
from judge.records.figures import figures_of
from judge.study.database import Study


class RunConflict(JudgeError):
    """A different log, from another place, already has this run's id."""

    def __init__(self, run_id: str, holder: str) -> None:
        super().__init__(
            f"{run_id} is already a different log, from {holder}. Score this one under another name with --system, "
            "give it an `attempt` in a manifest, or drop the old runs with `judge study remove`."
        )


class UnknownRun(JudgeError):
    """The study has no run with this id."""

    def __init__(self, study: Study, run_id: str) -> None:
        task = run_id.rpartition("/")[2]
        alike = study.db.execute("SELECT run_id FROM runs WHERE instr(run_id, ?) ORDER BY run_id LIMIT 5", (task,))
        hint = ", ".join(found for (found,) in alike) or "`judge study list` shows its systems"
        super().__init__(f"there is no run {run_id} in {study.path}. An id is SYSTEM/TASK: {hint}")


@dataclass(frozen=True)
class PackedRun:
    """A case as the study's rows. Packing is the costly part of storing, so workers do it."""

    run_id: str
    origin: str
    log_hash: str
    inputs_hash: str
    columns: dict[str, str | bool | None]
    review: str
    case_data: bytes


def pack(case: Case) -> PackedRun:
    run, review = case.run, Review.of(case)
    # The number of steps is here because evidence cites steps, and a new reader may number them differently.
    shown = [run.log_hash, len(run.steps), run.patch, run.task.issue, run.task.gold]
    named = {"system", "task_id", "attempt", "benchmark", "repository", "language", "difficulty", "format", "model"}
    return PackedRun(
        run_id=run.run_id,
        origin=run.origin,
        log_hash=run.log_hash,
        inputs_hash=digest([*shown, run.outcome.model_dump(mode="json", exclude_defaults=True)])[:16],
        columns={
            **review.model_dump(include=named),
            "resolved": run.outcome.resolved,
            "ended_by": run.outcome.ended_by,
            "figures": json.dumps(figures_of(review), separators=(",", ":")),
        },
        review=review.model_dump_json(),
        case_data=zlib.compress(case.model_dump_json(exclude_defaults=True).encode(), level=1),
    )


def check_place(study: Study, run_id: str, origin: str, log_hash: str) -> None:
    """Raise RunConflict unless the id is free, or held by this same log or by an earlier log at this place."""
    held = study.db.execute("SELECT origin, log_hash FROM runs WHERE run_id = ?", (run_id,)).fetchone()
    if held and held[0] != origin and held[1] != log_hash:
        raise RunConflict(run_id, held[0])


def is_stored(study: Study, packed: PackedRun) -> bool:
    """Whether the study holds this run with the same log, patch, task and outcome."""
    query = "SELECT 1 FROM runs WHERE run_id = ? AND inputs_hash = ?"
    return study.db.execute(query, (packed.run_id, packed.inputs_hash)).fetchone() is not None


def put_run(study: Study, packed: PackedRun) -> None:
    """Add the run or replace its earlier self."""
    row = {
        "run_id": packed.run_id,
        "origin": packed.origin,
        "log_hash": packed.log_hash,
        "inputs_hash": packed.inputs_hash,
        **packed.columns,
    }
    with study.transaction() as db:
        check_place(study, packed.run_id, packed.origin, packed.log_hash)
        db.execute(
            f"INSERT INTO runs ({', '.join(row)}) VALUES ({', '.join(f':{name}' for name in row)})"
            f" ON CONFLICT DO UPDATE SET {', '.join(f'{name} = :{name}' for name in row)}",
            row,
        )
        changed = db.execute(
            "INSERT INTO run_details VALUES (:run_id, :review, :case_data) ON CONFLICT DO UPDATE"
            " SET review = :review, case_data = :case_data WHERE review != :review OR case_data != :case_data",
            {"run_id": packed.run_id, "review": packed.review, "case_data": packed.case_data},
        ).rowcount
        if changed:
            db.execute("DELETE FROM finished WHERE run_id = ?", (packed.run_id,))


def get_case(study: Study, run_id: str) -> Case:
    """The run with its steps and facts."""
    row = study.db.execute(
        "SELECT system, case_data FROM runs JOIN run_details USING (run_id) WHERE run_id = ?", (run_id,)
    ).fetchone()
    if row is None:
        raise UnknownRun(study, run_id)
    case = Case.model_validate_json(zlib.decompress(row[1]))
    # Renaming a system changes only the narrow row.
    return case.model_copy(update={"run": case.run.model_copy(update={"system": row[0]})})
