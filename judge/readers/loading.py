"""Read the runs of a source, or one run from a log in memory."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from pydantic import JsonValue

from judge.errors import JudgeError
from judge.fileio import Json
from judge.fileio.files import (
    CUT_OFF,
    NOT_JSON,
    TOO_DEEP,
    Document,
    File,
    naming,
    parse,
    parse_bytes,
    read_bytes,
    read_json,
)
from judge.fileio.values import dig, name
from judge.readers.assembly import assemble
from judge.readers.combining import fullest, in_sequence
from judge.readers.containers import READ_ERRORS, Item, read_slice, repeated_ids, repeated_tasks
from judge.readers.formats import holds_runs, read_log, runs_in
from judge.readers.redact import encodable, redact
from judge.readers.sidecars.harbor import apply_trial, in_step_order
from judge.readers.sidecars.tasks import task_files_in
from judge.readers.source import Sidecar, Source
from judge.readers.transcript import Transcript
from judge.records import Run, Task, Unreadable, check_system, digest


def load(source: Source) -> list[Run | Unreadable]:
    """Read the source's runs. Bad data never raises: a log or row that gives no run is listed with the cause.

    An everyday session in which the agent did nothing is left out.
    """
    results: list[Run | Unreadable] = []
    try:
        for place, build in _builders(source):
            try:
                run = build()
                if run.steps or not (source.is_everyday and run.attended):
                    results.append(run)
            except (JudgeError, RecursionError, *READ_ERRORS) as error:
                results.append(_unreadable(place, error, source.system))
    except (JudgeError, RecursionError, *READ_ERRORS) as error:
        results.append(_unreadable(source.log.path, error, source.system))
    return results


def read_submission(
    *,
    system: str,
    task_id: str,
    trajectory: JsonValue | str,
    attempt: str | None = None,
    patch: str | None = None,
    gold: str | None = None,
    issue: str | None = None,
    resolved: bool | None = None,
    tasks: Sequence[Path] = (),
) -> Run:
    """Build a run from a log in memory. No file that the log names is opened."""
    check_system(system)
    source = Source(
        system=system,
        place="api",
        stamp="",
        log=File("api", ""),
        task_id=task_id,
        attempt=attempt,
        from_manifest=True,
        tasks=task_files_in(tasks),
        texts=() if patch is None else (("patch", patch),),
        resolved=resolved,
    )
    try:
        document = parse(trajectory) if isinstance(trajectory, str) else Document(trajectory)
        if holds_runs(document.data) and (count := len(runs_in(document.data))) > 1:
            raise JudgeError(f"it holds {count} runs; send one at a time")
        log = _transcript(document)
        return assemble(log, source, digest(document.data), Task(task_id=task_id, issue=issue, gold=gold))
    except (JudgeError, RecursionError) as error:
        raise JudgeError(f"The trajectory cannot be read: {_unreadable('api', error, system).cause}") from error


def _unreadable(place: str, error: Exception, system: str) -> Unreadable:
    cause = TOO_DEEP if isinstance(error, RecursionError) else str(error)
    return Unreadable(place=encodable(place), cause=redact(cause), system=system)


def _builders(source: Source) -> Iterator[tuple[str, Callable[[], Run]]]:
    """Yield the place of each run in the source, and a function that builds the run."""
    path = source.log.path
    if source.slice:
        repeated = repeated_tasks(source.log, source.slice.container)
        for item in read_slice(source.log, source.slice):
            yield f"{path}, {item.label}", partial(_row_run, source, item, repeated)
        return
    document, content = _read(path)
    rows = runs_in(document.data) if holds_runs(document.data) else None
    if rows is None or (source.from_manifest and len(rows) == 1):
        yield path, lambda: _file_run(source, document, content)
        return
    if source.from_manifest:
        raise JudgeError(f"it holds {len(rows)} runs, but a manifest row names one")
    repeated = repeated_ids(name(dig(row, "instance_id")) for row in rows)
    # Where the runs are not the file's own rows, what was lost may be of any of them.
    whole_rows = len(rows) - 1 if rows == document.data else 0
    for index, row in enumerate(rows):
        item = Item(index, f"row {index + 1}", partial(Document, row, None if index < whole_rows else document.damage))
        yield f"{path}, {item.label}", partial(_row_run, source, item, repeated)


def _read(path: str) -> tuple[Document, bytes]:
    content, cut = read_bytes(path)
    if not content or content.isspace():
        raise JudgeError("it is empty")
    document = parse_bytes(content)
    return Document(document.data, CUT_OFF) if cut else document, content


def _file_run(source: Source, document: Document, content: bytes) -> Run:
    log_hash = hashlib.sha256(content)
    logs = {source.log.path: _whole_log(document, source.own, log_hash.update)}
    for step in (sidecar for sidecar in source.own if sidecar.kind == "step"):
        with naming(step.file.path):
            document, content = _read(step.file.path)
            log_hash.update(content)
            logs[step.file.path] = _whole_log(document, step.own, log_hash.update)
    records = [read_json(sidecar.file.path) for sidecar in source.own if sidecar.kind == "trial"]
    log = in_sequence([logs[path] for path in in_step_order(logs, records)])
    for record in records:
        apply_trial(log, record)
    return assemble(log, source, log_hash.hexdigest())


def _whole_log(document: Document, own: Sequence[Sidecar], add_to_hash: Callable[[bytes], object]) -> Transcript:
    """Read a log with its parts. If the agent's native logs lie beside it, return the fullest of them all."""
    parts = {sidecar.file.path: read_bytes(sidecar.file.path) for sidecar in own if sidecar.kind == "part"}
    documents = {path: parse_bytes(part) for path, (part, _) in parts.items()}
    # A fork's original goes on by itself, so it is no part of the fork's hash, and damage to it is not the fork's.
    originals = [_read(sidecar.file.path)[0] for sidecar in own if sidecar.kind == "original"]
    log = _transcript(document, [part.data for part in (*documents.values(), *originals)])
    for path, (part, cut) in parts.items():
        add_to_hash(part)
        if cut or documents[path].damage or isinstance(documents[path].data, str):
            log.incomplete = True
            log.warnings.append(f"{path}, a part of the log, is damaged.")
    logs = [log]
    for native in (sidecar for sidecar in own if sidecar.kind == "native"):
        with suppress(JudgeError):
            logs.append(_whole_log(_read(native.file.path)[0], native.own, add_to_hash=lambda part: None))
    return fullest(logs)


def _transcript(document: Document, parts: Sequence[Json] = ()) -> Transcript:
    log = read_log(document.data, parts)
    if document.damage:
        log.incomplete = True
        log.warnings.append(f"The log is damaged: {document.damage}.")
    # The last row before a cut is not how the run ended.
    if document.damage == CUT_OFF and isinstance(document.data, list):
        log.ended_by = None
    return log


def _row_run(source: Source, item: Item, repeated: frozenset[str]) -> Run:
    """Build the run of one row. Where a task may have several runs, the row's hash names an unnamed attempt."""
    document = item.read()
    if isinstance(document.data, str):
        raise JudgeError(NOT_JSON)
    log, log_hash = _transcript(document), digest(document.data)
    log.task_id = item.task_id or log.task_id
    if log.task_id in repeated:
        return assemble(log, replace(source, attempt=log.attempt or log_hash[:8]), log_hash)
    # A harness logs a task once, while a dataset may gain another attempt at any time.
    is_parquet = source.slice is not None and source.slice.container == "parquet"
    if log.attempt is None and (log.format == "chat" or is_parquet or not log.task_id):
        log.attempt = log_hash[:8]
    return assemble(log, source, log_hash)
