"""Paths as logs give them, on any operating system, and the repository's root where a log names none."""

import posixpath
import re

from judge.patch.diff import parse_diff
from judge.records import Run

# Places that belong to the machine, and so to no project.
MACHINE_PATH = re.compile(
    r"[~$]|(?:/private)?/(?:tmp|etc|opt|var|usr/(?!src/)[^/]++|proc|dev)/|.*/(?:(?:site|dist)-packages|AppData)/"
)
_DRIVE = re.compile(r"(?://\?/)?/?([A-Za-z]):(?=/|$)|/(?:mnt|cygdrive)/([a-z])(?=/)")
_SOURCE_FOLDERS = {"src", "lib", "cmd", "pkg", "internal", "test", "tests", "docs"}


def posix_path(path: str) -> str:
    r"""Write a Windows path as Git Bash does: `C:\shop\cart.py` is `/c/shop/cart.py`, and `nul` is `/dev/null`."""
    if path.lower() == "nul":
        return "/dev/null"
    path = path.replace("\\", "/")
    drive = _DRIVE.match(path)
    return f"/{(drive[1] or drive[2]).lower()}{path[drive.end() :]}" if drive else path


def is_on_a_drive(path: str) -> bool:
    """Return whether a path from `posix_path` is a Windows one, whose case means nothing."""
    return path[:1] == "/" and path[2:3] in ("/", "") and path[1:2].isalpha()


def guess_root(run: Run) -> str | None:
    """Guess the repository's root from the absolute paths that the run's file tools were given.

    A path that ends in a file of the gold patch shows it. Otherwise it is the first working folder, or else the folder
    that holds all the edited files.
    """
    calls = [step.call for step in run.steps if step.call and not step.failed]
    edited = _absolute([edit.path for call in calls for edit in call.edits])
    seen = _absolute([call.path for call in calls if call.path and call.kind == "read"])
    gold = [file.base_path for file in parse_diff(run.task.gold).files]
    if root := next(
        (path.removesuffix(f"/{it}") for it in gold for path in edited + seen if path.endswith(f"/{it}")), ""
    ):
        return root
    if folders := _absolute([call.cwd for call in calls if call.cwd]):
        return folders[0]
    if not edited:
        return None
    # A file that was read far from the edited ones is not the project's.
    near = [path for path in seen if path.split("/")[:4] == edited[0].split("/")[:4]]
    folders = posixpath.commonpath([posixpath.dirname(path) for path in edited + near]).split("/")
    inside = _SOURCE_FOLDERS | {path.partition("/")[0] for path in gold}
    end = next((at for at in reversed(range(2, len(folders))) if folders[at] in inside), len(folders))
    return "/".join(folders[:end]).rstrip("/") or None


def _absolute(paths: list[str]) -> list[str]:
    return [path for path in map(posix_path, dict.fromkeys(paths)) if path[:1] == "/" and not MACHINE_PATH.match(path)]
