"""Manifests: tables with one row for each run, for logs in any layout."""

import math
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from judge.errors import JudgeError
from judge.fileio import Json, Object
from judge.fileio.files import File, naming
from judge.fileio.tables import check_whole, read_rows
from judge.fileio.values import is_unknown, name, truth
from judge.readers.path_names import stem
from judge.readers.source import Sidecar, SidecarKind, Source
from judge.readers.spool import SpooledDict, SpoolFile
from judge.records import check_system
from judge.wording import listed

_HEADER = ("task_id", "trajectory", "system", "instance_id")
# Each column, with the other names that people and harnesses give it.
_COLUMNS = {
    "system": ("system_name",),
    "task_id": ("instance_id",),
    "trajectory": ("trajectory_path", "trajectory_file"),
    "attempt": (),
    "benchmark": (),
    "patch": ("model_patch", "patch_path", "patch_file"),
    "gold": ("gold_patch", "reference_patch", "gold_path", "gold_file"),
    "issue": ("problem_statement", "issue_path", "issue_file"),
    "resolved": ("is_resolved",),
    "cost_usd": ("cost", "cost_in_usd", "total_cost", "total_cost_usd"),
}
_TEXTS: tuple[SidecarKind, ...] = ("patch", "gold", "issue")


def read_manifest(path: Path, system: str | None) -> Iterator[Source]:
    """Yield a source for each row. Stamps, tasks files and the user's benchmark are added later."""
    names_systems = None
    for number, cells in read_rows(path, _HEADER):
        row = _with_usual_names(cells)
        with naming(f"{path}: row {number}"):
            source = _source(path, row, system)
            if not system and names_systems not in (None, "system" in row):
                raise JudgeError("some rows name a system and some do not; fill in every one")
        names_systems = "system" in row
        yield source


def check_manifest(path: Path, system: str | None) -> None:
    """Raise if the manifest is empty, has an invalid row, or has two rows that differ on one run."""
    seen: SpooledDict[int, int] = SpooledDict(SpoolFile())
    for source in read_manifest(path, system):
        if seen.setdefault(hash((source.system, source.place)), hash(source)) != hash(source):
            raise JudgeError(f"{path}: two rows differ on the run of {source.task_id}; give each its own attempt")
    if not seen:
        raise JudgeError(f"{path} lists no runs.")


def _with_usual_names(cells: Object) -> Object:
    """Rename the cells that go by another name, such as `gold_patch`, unless the row also has the usual one."""
    row = dict(cells)
    for column, others in _COLUMNS.items():
        for other in others:
            if other in row and column not in row:
                row[column] = row.pop(other)
    return row


def _source(manifest: Path, row: Object, system: str | None) -> Source:
    task_id = _id(row.get("task_id"))
    if not task_id or "trajectory" not in row:
        raise JudgeError(f"it has no {'trajectory' if task_id else 'task_id'}")
    system = system or _id(row.get("system")) or stem(manifest.stem)
    check_system(system)
    log, attempt = _file(manifest, row, "trajectory"), _id(row.get("attempt"))
    texts = {kind: row[kind] for kind in _TEXTS if _is_text_itself(manifest, kind, row.get(kind))}
    return Source(
        system=system,
        place=f"{log.path}#{task_id}~{attempt or ''}",
        stamp="",
        log=log,
        task_id=task_id,
        attempt=attempt,
        from_manifest=True,
        own=tuple(Sidecar(kind, _file(manifest, row, kind)) for kind in _TEXTS if kind in row and kind not in texts),
        texts=tuple(texts.items()),
        benchmark=name(row.get("benchmark")),
        resolved=_flag(row.get("resolved")),
        cost_usd=_cost(row.get("cost_usd")),
        warnings=_unread_columns(row),
    )


def _unread_columns(row: Object) -> tuple[str, ...]:
    """Return a warning that names the row's filled columns that mean nothing here, if it has any."""
    if unread := sorted(row.keys() - _COLUMNS.keys()):
        return (f"Manifest columns not read: {listed(unread)}. Those that count are {listed(list(_COLUMNS))}.",)
    return ()


def _is_text_itself(manifest: Path, kind: SidecarKind, cell: Json) -> bool:
    """Return whether the cell holds a patch or an issue, and not the path of a file that does."""
    if not isinstance(cell, str):
        return False
    check_whole(cell)
    if "\n" in cell.strip():
        return True
    # An issue may be one line. A mistyped path must not pass for one.
    is_sentence = " " in cell.strip() and not re.search(r"\.(?:txt|md)$", cell.strip(), re.IGNORECASE)
    return kind == "issue" and is_sentence and File.at(_path(manifest, cell)).stamp == "absent"


def _file(manifest: Path, row: Object, column: str) -> File:
    cell = row[column]
    if not isinstance(cell, str) or "\n" in cell.strip() or "\0" in cell or len(cell) > 1024:
        raise JudgeError(f"{column} must be the path of a file, relative to the manifest")
    return File.at(_path(manifest, cell).resolve())


def _path(manifest: Path, cell: str) -> Path:
    return manifest.parent / cell.strip().replace("\\", "/")


def _id(cell: Json) -> str | None:
    """Return a cell as an id. A trailing `.0` is dropped, since whole numbers are often saved as 1.0, 2.0."""
    text = unicodedata.normalize("NFKC", name(cell) or "")
    if not text.isprintable():
        raise JudgeError(f"{text!r} holds a line break or another control character")
    return re.sub(r"^(\d+)\.0$", r"\1", text) or None


def _flag(cell: Json) -> bool | None:
    if truth(cell) is None and not is_unknown(cell):
        raise JudgeError(f"resolved is {cell!r}; write true or false, or leave it empty")
    return truth(cell)


def _cost(cell: Json) -> float | None:
    if is_unknown(cell):
        return None
    text = re.sub(r"us\$|\$|usd|\s", "", str(cell).lower())
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise JudgeError(f"cost_usd is {cell!r}, where the comma could mark decimals or thousands; use a point")
    try:
        cost = float(text.replace(",", "" if re.fullmatch(r"[\d,]+\.\d+", text) else "."))
    except ValueError:
        cost = math.nan
    if not 0 <= cost < math.inf:
        raise JudgeError(f"cost_usd is {cell!r}; write a number of dollars, such as 0.25")
    return cost
