"""Turn a measured run into the rows that store it, and back. This is the costly part of storing, so workers do it."""

import hashlib
import json
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from judge.fileio.files import DECOMPRESSION_ERRORS, compress, decompress
from judge.readers.earlier_readings import with_gaps_marked
from judge.readers.formats import with_traits
from judge.readers.redact import redact_record, redact_run, secrets_in
from judge.records import Case, Record, Review, Run, Verdict, digest
from judge.records.figures import figures_of
from judge.study.search_index import index_of
from judge.study.task_keys import Wording, wording_of

# What decoding raises when the stored bytes are damaged.
DECODING_ERRORS = (*DECOMPRESSION_ERRORS, ValueError, TypeError)
_FROM_REVIEW = {
    *("system", "task_id", "attempt", "benchmark", "repository", "language", "difficulty"),
    *("format", "model", "project", "started_at", "harness_version"),
}
# What a judge is shown.
_SHOWN: dict[str, Any] = {
    **dict.fromkeys(("prompt", "steps", "incomplete", "patch", "outcome"), True),
    "task": {"issue", "gold", "test_patch"},
}


@dataclass(frozen=True)
class PackedRun:
    """A case serialised into the rows that store it."""

    run_id: str
    origin: str
    log_hash: str
    inputs_hash: str
    # The other columns of its row in `runs`.
    columns: dict[str, str | bool | None]
    review: str
    case_data: bytes
    wording: Wording | None = None
    search_index: bytes | None = None

    @property
    def reading(self) -> str:
        """What two readings of a run share exactly when one is a copy of the other."""
        return f"{self.log_hash} {self.inputs_hash}"

    @property
    def is_outdated(self) -> bool:
        """Whether an earlier release measured and stored the run."""
        return self.columns["measured_by"] is None

    @property
    def repos(self) -> Path | None:
        """The folder of clones that the run was measured with, if it is still there."""
        folder = self.columns["repos"]
        return Path(folder) if isinstance(folder, str) and Path(folder).is_dir() else None


def pack(case: Case, measured_by: str = "", repos: Path | None = None) -> PackedRun:
    """Serialise a case for `put_run`, noting the code that measured it and the folder of clones that it had."""
    run, review = case.run, Review.of(case)
    wording, case_data = wording_of(run.task), compressed(case)
    return PackedRun(
        run_id=run.run_id,
        origin=run.origin,
        log_hash=run.log_hash,
        inputs_hash=inputs_hash(run),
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
        case_data=case_data,
        wording=wording,
        search_index=index_of(run, len(case_data)),
    )


def inputs_hash(run: Run) -> str:
    """Hash all that a judge is shown of the run. A verdict stands for as long as this stays the same."""
    shown = _adapter(Run).dump_json(run.as_given(), include=_SHOWN, exclude_defaults=True)
    return hashlib.sha256(shown).hexdigest()[:16]


def unpack(packed: PackedRun) -> Case:
    """Return the case that was packed. Raises one of DECODING_ERRORS if it is damaged."""
    case = _as_stored(packed)
    if packed.is_outdated and (secrets := secrets_in(case)):
        case = Case(run=redact_run(case.run), facts=redact_record(case.facts, secrets))
    run = with_gaps_marked(case.run) if packed.is_outdated else case.run
    return case.model_copy(update={"run": _as_it_is_now(run, packed)})


class _WithoutFacts(Record):
    run: Run


def unpack_run(packed: PackedRun) -> Run:
    """Return the run of `unpack`, which is quicker without its facts."""
    if packed.is_outdated:
        return unpack(packed).run
    return _as_it_is_now(_WithoutFacts.model_validate_json(decompress(packed.case_data)).run, packed)


def _as_it_is_now(run: Run, packed: PackedRun) -> Run:
    # Renaming a system changes only the `runs` row, and only that row keeps a submission's origin and hash.
    current = {"system": packed.columns["system"], "origin": packed.origin, "log_hash": packed.log_hash}
    return with_traits(run.model_copy(update=current))


def secrets_left_in(packed: PackedRun) -> list[str]:
    """Return the secrets in an outdated run's stored text. The release that stored it knew fewer kinds."""
    return secrets_in(_as_stored(packed)) if packed.is_outdated else []


def unpack_verdict(body: str) -> Verdict:
    """Return a stored verdict. Raises one of DECODING_ERRORS if it is damaged."""
    verdict: Verdict = _adapter(Verdict).validate_json(body)
    return verdict


def compressed(record: Case | Run) -> bytes:
    """Return the record as it is stored: JSON, compressed."""
    return compress(_adapter(type(record)).dump_json(record, exclude_defaults=True))


def shown_in_version_3(run: Run) -> str:
    """Hash the text that a judge was shown in a study of version 3, leaving out all that readers have added since."""
    fields: dict[str, Any] = {
        "text": True,
        "thinking": True,
        "call": {"text"},
        "output": True,
        "exit_code": True,
        "failed": True,
    }
    steps = [step.model_dump(include=fields) for step in run.steps]
    return digest([steps, run.as_given().patch, run.outcome.model_dump(), run.task.issue, run.task.gold])


def _as_stored(packed: PackedRun) -> Case:
    return Case.model_validate_json(decompress(packed.case_data))


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
