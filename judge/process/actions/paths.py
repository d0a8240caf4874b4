"""Paths as logs give them, on any operating system, and the repository's root where a log names none."""

import posixpath
import re

from judge.patch.diff import parse_diff
from judge.patch.languages import is_other_code, language_of
from judge.records import Run

# Places that belong to the machine, and so to no project.
MACHINE_PATH = re.compile(
    r"[~$]|(?:/private)?/(?:tmp|etc|opt|var|usr/(?!src/)[^/]++|proc|dev)/|.*/(?:(?:site|dist)-packages|AppData)/"
)
# Variables and commands whose names say that they stand for a place outside the project's code.
_ELSEWHERE = re.compile(
    r"(?i)\$[({]?(?:env:)?(?:[a-z]{1,20}_){0,2}(?:mktemp|te?mp(?:dir|file)?|log(?:file)?|null|(?:local)?appdata)(?![a-z])"
)
_OUTPUT_SUFFIX = re.compile(r"\.(?:log|txt|md|out|json|patch|diff|bak)$")
_ANY_SUFFIX = re.compile(r"\.\w++$")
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


def may_be_any_code(path: str) -> bool:
    """Return whether only running the command would show where a path leads, and it could be to source code."""
    if "$" not in path or _ELSEWHERE.search(path) or MACHINE_PATH.match(path.partition("$")[0]):
        return False
    name = posixpath.basename(path)
    if language_of(name) or is_other_code(name):
        # Web frameworks give a route's file a name such as `$id.tsx`.
        return "routes/" not in path.partition("$")[0]
    # What follows the dot in `$file.FullName` is no suffix.
    return not (_OUTPUT_SUFFIX if "$" in name else _ANY_SUFFIX).search(name)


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
