"""Prediction files: each task's submitted patch."""

import zlib
from functools import lru_cache

from judge.fileio import Json, Object
from judge.fileio.files import File, read_json
from judge.fileio.values import first, has, name, objects, string

_PATCH_KEYS = ("model_patch", "fix_patch")


def is_predictions(data: Json) -> bool:
    """Return whether the data holds at least one submitted patch."""
    return bool(_rows(data))


def predicted_tasks(file: File) -> set[str]:
    """Return the ids of the tasks in a prediction file."""
    return set(_read(file))


def predicted_patches(file: File, task_id: str) -> list[str]:
    """Return every patch that a prediction file gives for the task."""
    return [zlib.decompress(packed).decode() for packed in _read(file).get(task_id, ())]


@lru_cache(maxsize=8)
def _read(file: File) -> dict[str, list[bytes]]:
    """Return the file's patches by task id. They are compressed, since every worker holds them all."""
    patches: dict[str, list[bytes]] = {}
    for row in _rows(read_json(file.path)):
        task_id = name(row.get("instance_id")) or "{}__{}-{}".format(*map(row.get, ("org", "repo", "number")))
        known = patches.setdefault(task_id, [])
        if (patch := string(first(row, *_PATCH_KEYS))) is not None:
            known.append(zlib.compress(patch.encode(errors="replace"), 1))
    return patches


def _rows(data: Json) -> list[Object]:
    if isinstance(data, dict) and not _is_prediction(data):
        data = [{"instance_id": task_id} | row for task_id, row in data.items() if isinstance(row, dict)]
    return [row for row in objects(data) or objects([data]) if _is_prediction(row)]


def _is_prediction(row: Object) -> bool:
    # A Multi-SWE-bench task has a `fix_patch` too, but with its base commit.
    return "model_patch" in row or (has(row, "org", "number", "fix_patch") and "base" not in row)
