"""Tasks, from SWE-bench and Multi-SWE-bench rows."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path

from judge.errors import JudgeError
from judge.fileio import Object
from judge.fileio.files import File, compress, decompress, naming
from judge.fileio.tables import EXCEL_CELL_LIMIT, check_whole, read_rows
from judge.fileio.values import decoded, dig, first, name, objects, string, text_of
from judge.readers.redact import encodable
from judge.readers.spool import ROWS_IN_MEMORY, SpooledDict, SpoolFile
from judge.records import Task

_HEADER = ("instance_id", "task_id", "problem_statement", "fix_patch")
_UNUSED = ("hints_text", "fail_to_pass", "pass_to_pass")
_PLAIN_NAME = r"(?:tasks?|test|train|dev|data|.*__.*_dataset|dataset|instances)(?:-\d+-of-\d+.*)?"


def task_from_row(row: Object) -> Task:
    """Build a task from a dataset row. Its id is "" if the row has none."""
    org, repo, number = (name(row.get(key)) for key in ("org", "repo", "number"))
    linked = objects(decoded(row.get("resolved_issues")))
    issues = [text_of([issue.get("title"), issue.get("body")]) for issue in linked]
    return Task(
        task_id=name(first(row, "instance_id", "task_id")) or (f"{org}__{repo}-{number}" if org and number else ""),
        issue=string(first(row, "problem_statement", "issue")) or "\n\n".join(issues) or None,
        gold=string(first(row, "gold_patch", "gold", "fix_patch", "patch")) or None,
        test_patch=string(row.get("test_patch")) or None,
        benchmark=name(row.get("benchmark")),
        repository=f"{org}/{repo}" if org and repo else repo or name(row.get("repository")),
        base_commit=name(row.get("base_commit") or dig(decoded(row.get("base")), "sha")),
        language=name(first(row, "language", "repo_language")),
        difficulty=name(row.get("difficulty")),
    )


def task_files_in(paths: Iterable[Path]) -> tuple[File, ...]:
    """List the tasks files at the paths. A folder stands for the Parquet and JSON Lines files in it."""
    files: list[Path] = []
    for path in (Path(path).absolute() for path in paths):
        tables = (file for file in path.rglob("[!.]*") if file.suffix in (".parquet", ".jsonl"))
        files += sorted(tables) or [path]
    return tuple(dict.fromkeys(map(File.at, files)))


def check_tasks(files: tuple[File, ...]) -> None:
    """Read the tasks files now, so that an invalid one raises before any run is read."""
    _index(files)


def find_task(files: tuple[File, ...], task_id: str) -> Task | None:
    """Return the task with this id, ignoring case, or None."""
    packed = _index(files).get(task_id.lower())
    return Task.model_validate_json(decompress(packed)) if packed else None


def lists_any_task(path: Path, task_ids: Iterable[str]) -> bool:
    """Return whether the tasks file, or the folder of them, has any of these tasks."""
    index = _index(task_files_in([path]))
    return any(task_id.lower() in index for task_id in task_ids)


@lru_cache(maxsize=2)
def common_benchmark(files: tuple[File, ...]) -> str | None:
    """Return the benchmark that all the listed tasks share, if any. It is assumed for tasks that are not listed."""
    benchmarks = {Task.model_validate_json(decompress(packed)).benchmark for packed in _index(files).values()}
    return benchmarks.pop() if len(benchmarks) == 1 else None


def fill(task: Task, *others: Task | None) -> Task:
    """Return the task with each missing field taken from the first of the others that has it."""
    for other in filter(None, others):
        task = task.model_copy(update={key: value for key, value in other if getattr(task, key) is None})
    return task


@lru_cache(maxsize=2)
def _index(files: tuple[File, ...]) -> Mapping[str, bytes]:
    """Return the tasks by id in lower case. They are compressed and spooled, since every worker holds them all."""
    index: SpooledDict[str, bytes] = SpooledDict(SpoolFile(ROWS_IN_MEMORY))
    for path in (Path(file.path) for file in files):
        has_tasks, named_by_file = False, Task(task_id="", benchmark=_benchmark(path))
        for number, row in read_rows(path, _HEADER):
            place = f"{path}: row {number}"
            # Only one finding needs the tests, so a cell that Excel has cut off is no reason to stop.
            if len(string(row.get("test_patch")) or "") == EXCEL_CELL_LIMIT:
                del row["test_patch"]
            with naming(place):
                task = task_from_row({key: _whole(cell) for key, cell in row.items() if key not in _UNUSED})
            if not task.task_id:
                raise JudgeError(f"{place} has no instance_id")
            has_tasks |= any(value for key, value in task if key != "task_id")
            task = fill(task, named_by_file)
            if packed := index.get(task.task_id.lower()):
                task = _merge(Task.model_validate_json(decompress(packed)), task, place)
            index[task.task_id.lower()] = compress(task.model_dump_json().encode())
        if not has_tasks:
            raise JudgeError(f"{path}: it holds no tasks; a row needs instance_id with problem_statement or patch")
    return index


def _merge(known: Task, task: Task, place: str) -> Task:
    if known.gold and task.gold and known.gold.split() != task.gold.split():
        raise JudgeError(f"{place} gives {task.task_id} a second, different gold patch; keep one of them")
    return fill(known, task)


def _whole(cell: object) -> object:
    """Return the cell without lone surrogates; raise if Excel has cut it off."""
    check_whole(cell)
    return encodable(cell) if isinstance(cell, str) else cell


def _benchmark(path: Path) -> str | None:
    """Name the benchmark after the file, or after the nearest folder whose name is not generic."""
    names = (path.name.partition(".")[0], *(folder.name for folder in path.parents))
    return next((name for name in names if not re.fullmatch(_PLAIN_NAME, name, re.IGNORECASE)), None) or None
