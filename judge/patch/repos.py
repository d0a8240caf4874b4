"""Files at a task's base commit, from a folder of clones. Only `git cat-file` runs, with its requests on stdin."""

import io
import os
import re
import subprocess
from collections.abc import Collection, Iterable
from pathlib import Path

from judge.records import Task

_TIME_LIMIT_SECONDS = 60
_NAME = r"\w[\w.-]{0,100}"
_REVISION = re.compile(r"\w[\w./-]{0,200}")
_ENVIRONMENT = {
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_NO_REPLACE_OBJECTS": "1",
    # A partial clone would fetch what it lacks, by a command that its own config names.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",
}


class RepositoryError(Exception):
    """The task's files cannot be read from a clone."""


def read_files(repos: Path, task: Task, paths: Collection[str]) -> dict[str, str]:
    """Return the text of the files that exist at the base commit, or at HEAD if the task names none."""
    commit = task.base_commit or "HEAD"
    if not _REVISION.fullmatch(commit):
        raise RepositoryError("the task's base commit is no name of a commit")
    # Git ends the whole batch at a path that is relative to a working directory.
    wanted = [path for path in paths if not re.search(r"[\n\r\0]|^\.\.?/", path)]
    clones = _clones(repos, task)
    for clone in clones:
        found, *blobs = _objects(clone, [f"{commit}^{{commit}}", *(f"{commit}:{path}" for path in wanted)])
        if found is not None:
            by_path = zip(wanted, blobs, strict=True)
            return {path: blob.decode(errors="replace") for path, blob in by_path if blob is not None}
    raise RepositoryError(f"its clone lacks commit {commit}" if clones else "there is no clone of the repository")


def _clones(repos: Path, task: Task) -> list[Path]:
    names = [task.task_id] if re.fullmatch(_NAME, task.task_id) else []
    repository = (task.repository or task.task_id.rpartition("-")[0].replace("__", "/")).removesuffix(".git")
    if found := re.search(rf"(?:^|[/:])(?:({_NAME})/)?({_NAME})$", repository[-300:]):
        owner, name = found.groups()
        names += [f"{owner}__{name}", f"{owner}/{name}", name] if owner else [name]
    if named := _git_dirs([*(repos / f"{name}{suffix}" for name in names for suffix in ("", ".git")), repos]):
        return named
    # A manifest names no repository, and a lone clone needs no name.
    others = _git_dirs(repos.glob("*"))
    return others if len(others) == 1 else []


def _git_dirs(folders: Iterable[Path]) -> list[Path]:
    candidates = (path for folder in folders for path in (folder / ".git", folder))
    return [path for path in candidates if (path / "HEAD").is_file() or (path.name == ".git" and path.is_file())]


def _objects(git_dir: Path, names: list[str]) -> list[bytes | None]:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")} | _ENVIRONMENT
    try:
        done = subprocess.run(
            ["git", f"--git-dir={git_dir.absolute()}", "-c", "core.fsmonitor=false", "cat-file", "--batch"],
            input="".join(f"{name}\n" for name in names).encode(),
            env=environment,
            capture_output=True,
            timeout=_TIME_LIMIT_SECONDS,
            check=True,
        )
    except FileNotFoundError as error:
        raise RepositoryError("git is not installed") from error
    except subprocess.SubprocessError as error:
        raise RepositoryError("git could not read the clone") from error
    answers = io.BytesIO(done.stdout)
    return [_next_object(answers) for _ in names]


def _next_object(answers: io.BytesIO) -> bytes | None:
    header = re.fullmatch(rb"[0-9a-f]+ \w+ (\d+)\n", answers.readline())
    return answers.read(int(header[1]) + 1)[:-1] if header else None
