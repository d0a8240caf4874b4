"""Manifests: tables with one row for each run, for logs in any layout."""

import math
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from judge.errors import JudgeError
from judge.fileio import Json, Object
from judge.fileio.files import File, naming
from judge.fileio.tables import read_rows
from judge.fileio.values import first, name
from judge.readers.path_names import stem
from judge.readers.source import Sidecar, SidecarKind, Source
from judge.records import check_system

_HEADER = ("task_id", "trajectory", "system")
_FILES: tuple[SidecarKind, ...] = ("patch", "gold", "issue")
_UNKNOWN = ("null", "none", "na", "n/a", "#n/a", "nan", "unknown", "-")
_FLAGS = {
    True: ("true", "yes", "y", "t", "1", "1.0", "resolved", "pass", "passed", "wahr", "vrai", "verdadero"),
    False: ("false", "no", "n", "f", "0", "0.0", "unresolved", "fail", "failed", "falsch", "faux", "falso"),
}


def read_manifest(path: Path, system: str | None) -> Iterator[Source]:
    """Yield a source for each row. Stamps, tasks files and the user's benchmark are added later."""
    names_systems = None
    for number, row in read_rows(path, _HEADER):
        with naming(f"{path}: row {number}"):
            source = _source(path, row, system)
            if not system and names_systems not in (None, "system" in row):
                raise JudgeError("some rows name a system and some do not; fill in every one")
        names_systems = "system" in row
        yield source


def check_manifest(path: Path, system: str | None) -> None:
    """Raise if the manifest is empty, has an invalid row, or has two rows that differ on one run."""
    seen: dict[int, int] = {}
    for source in read_manifest(path, system):
        if seen.setdefault(hash((source.system, source.place)), hash(source)) != hash(source):
            raise JudgeError(f"{path}: two rows differ on the run of {source.task_id}; give each its own attempt")
    if not seen:
        raise JudgeError(f"{path} lists no runs.")


def _source(manifest: Path, row: Object, system: str | None) -> Source:
    task_id = _id(first(row, "task_id", "instance_id"))
    if not task_id or "trajectory" not in row:
        raise JudgeError(f"it has no {'trajectory' if task_id else 'task_id'}")
    system = system or _id(row.get("system")) or stem(manifest.stem)
    check_system(system)
    log, attempt = _file(manifest, row, "trajectory"), _id(row.get("attempt"))
    return Source(
        system=system,
        place=f"{log.path}#{task_id}~{attempt or ''}",
        stamp="",
        log=log,
        task_id=task_id,
        attempt=attempt,
        from_manifest=True,
        own=tuple(Sidecar(kind, _file(manifest, row, kind)) for kind in _FILES if kind in row),
        benchmark=name(row.get("benchmark")),
        resolved=_flag(row.get("resolved")),
        cost_usd=_cost(row.get("cost_usd")),
    )


def _file(manifest: Path, row: Object, column: str) -> File:
    cell = row[column]
    if not isinstance(cell, str) or "\n" in cell.strip() or "\0" in cell or len(cell) > 1024:
        raise JudgeError(f"{column} must be the path of a file, relative to the manifest")
    return File.at((manifest.parent / cell.strip().replace("\\", "/")).resolve())


def _id(cell: Json) -> str | None:
    """Return a cell as an id. A trailing `.0` is dropped, since whole numbers are often saved as 1.0, 2.0."""
    text = unicodedata.normalize("NFKC", name(cell) or "")
    if not text.isprintable():
        raise JudgeError(f"{text!r} holds a line break or another control character")
    return re.sub(r"^(\d+)\.0$", r"\1", text) or None


def _flag(cell: Json) -> bool | None:
    word = str(cell).strip().lower()
    for flag, words in _FLAGS.items():
        if word in words:
            return flag
    if word not in _UNKNOWN:
        raise JudgeError(f"resolved is {cell!r}; write true or false, or leave it empty")
    return None


def _cost(cell: Json) -> float | None:
    text = str(cell).strip().lower()
    if text in _UNKNOWN:
        return None
    text = re.sub(r"us\$|\$|usd|\s", "", text)
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise JudgeError(f"cost_usd is {cell!r}, where the comma could mark decimals or thousands; use a point")
    try:
        cost = float(text.replace(",", "" if re.fullmatch(r"[\d,]+\.\d+", text) else "."))
    except ValueError:
        cost = math.nan
    if not 0 <= cost < math.inf:
        raise JudgeError(f"cost_usd is {cell!r}; write a number of dollars, such as 0.25")
    return cost
