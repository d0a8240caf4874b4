"""Prediction files: each task's submitted patch."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import chain

from judge.fileio import Json, Object
from judge.fileio.files import File, compress, decompress
from judge.fileio.long_json import JsonParts
from judge.fileio.values import first, has, name, rows_of, string
from judge.readers.spool import ROWS_IN_MEMORY, SpooledGroups, SpoolFile

_PATCH_KEYS = ("model_patch", "fix_patch")


def is_predictions(data: Json) -> bool:
    """Return whether the data holds at least one submitted patch."""
    return bool(_rows(data))


def predicted_tasks(file: File) -> Iterator[str]:
    """Yield the ids of the tasks in a prediction file."""
    return iter(_read(file))


def predicted_patches(file: File, task_id: str) -> list[str]:
    """Return every patch that a prediction file gives for the task."""
    return [decompress(packed).decode() for packed in _read(file)[task_id] if packed is not None]


@lru_cache(maxsize=8)
def _read(file: File) -> SpooledGroups[str, bytes | None]:
    """Return the file's patches by task id. They are compressed and spooled, since every worker holds them all."""
    patches: SpooledGroups[str, bytes | None] = SpooledGroups(SpoolFile(ROWS_IN_MEMORY))
    for row in chain.from_iterable(map(_rows, JsonParts(file.path))):
        task_id = name(row.get("instance_id")) or "{}__{}-{}".format(*map(row.get, ("org", "repo", "number")))
        patch = string(first(row, *_PATCH_KEYS))
        patches.add(task_id, None if patch is None else compress(patch.encode(errors="replace")))
    return patches


def _rows(data: Json) -> list[Object]:
    if isinstance(data, dict) and not _is_prediction(data):
        data = [{"instance_id": task_id} | row for task_id, row in data.items() if isinstance(row, dict)]
    return [row for row in rows_of(data) if _is_prediction(row)]


def _is_prediction(row: Object) -> bool:
    # A Multi-SWE-bench task has a `fix_patch` too, but with its base commit.
    return "model_patch" in row or (has(row, "org", "number", "fix_patch") and "base" not in row)
