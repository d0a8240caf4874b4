"""The agent's sandbox, as far as a log shows it: the current folder, and the files that were seen and written."""

import posixpath
import re
from fnmatch import fnmatchcase
from functools import lru_cache

from judge.patch.diff import parse_diff
from judge.patch.roles import file_role, new_file_role, patch_roles, production_code
from judge.process.actions.paths import MACHINE_PATH, guess_root, is_on_a_drive, posix_path
from judge.records import FileEdit, FileRole, Run

MAX_CONTENT_CHARS = 100_000
MAX_PATH_CHARS = 400
MAX_ROOTS = 3


class Workspace:
    """The working folder and the state of the files, updated step by step.

    An argument named `resolved` has been through `resolve`. Other paths are as a command would write them.
    """

    def __init__(self, run: Run) -> None:
        diff, gold = parse_diff(run.patch), parse_diff(run.task.gold)
        self._patch_known = diff.status == "ok"
        self.cwd = posixpath.normpath(posix_path(run.root or "."))
        # A patch shows the root as soon as one of its files is named.
        root = self.cwd if run.root else None if self._patch_known else guess_root(run)
        self._roots = [root.rstrip("/")] if root else []
        self.stashed = False
        self._roles = patch_roles(diff, gold)
        self._gold_code = production_code(file.path for file in gold.files)
        self._added = {file.path for file in diff.files if file.change == "added"}
        self._patched = {file.path for file in diff.files}
        self._original = self._patched - self._added
        self._created: set[str] = set()
        self._folders: set[str] = set()
        self._changed: dict[str, None] = {}
        self._contents: dict[str, str] = {}
        self._copied_from: dict[str, str] = {}
        self._copies_with_edits: set[str] = set()

    def resolve(self, path: str) -> str:
        """Return the path relative to the repository if it is inside, and otherwise absolute."""
        full = self.absolute(path)
        for root in self._roots:
            start = f"{full}/"[: len(root) + 1]
            if start == f"{root}/" or (is_on_a_drive(root) and start.lower() == f"{root.lower()}/"):
                return full[len(root) + 1 :] or "."
        return self._under_new_root(full) or full

    def _under_new_root(self, full: str) -> str | None:
        """Learn a repository root from a path that ends in a patched file, and return that file's path.

        A log may name no root, or reach it by two paths.
        """
        if not full.startswith("/") or (self._roots and MACHINE_PATH.match(full)) or len(self._roots) >= MAX_ROOTS:
            return None
        for slash in re.finditer("/", full[:MAX_PATH_CHARS]):
            tail = full[slash.end() :]
            if slash.start() and tail in self._patched and ("/" in tail or not self._roots):
                self._roots.append(full[: slash.start()])
                return tail
        return None

    def absolute(self, path: str) -> str:
        """Join the path to the working folder, unless it starts with `~` or a variable."""
        return _joined(self.cwd, path)

    def exists(self, path: str) -> bool:
        """Return whether the file is known to be the project's or to have been created by the agent."""
        resolved = self.resolve(path)
        return resolved in self._original or resolved in self._created

    def is_original(self, path: str) -> bool:
        """Return whether the file is known to have been there before the run."""
        return self.resolve(path) in self._original

    def is_own(self, resolved: str) -> bool:
        """Return whether the agent created the file."""
        return resolved in self._created

    def content(self, path: str) -> str | None:
        """Return the text of a file that the agent wrote, or None for any other file."""
        return self._contents.get(self.resolve(path))

    def changed_under(self, place: str) -> list[str]:
        """Return the changed files that git would restore for this file, folder or pattern."""
        place = self.resolve(place)
        patterns = ("*",) if place == "." else (place, f"{place}/*")
        matching = (path for path in self._changed if any(fnmatchcase(path, pattern) for pattern in patterns))
        paths = [place] if place in self._changed else matching
        return [posixpath.join(*self._roots[:1], path) for path in paths]

    def patched_files(self) -> list[str]:
        """Return the files that the final patch changes, except those that it adds."""
        return [posixpath.join(*self._roots[:1], path) for path in sorted(self._patched - self._added)]

    def is_backup(self, path: str, of: str) -> bool:
        """Return whether `path` is a copy of the file `of`, going by an earlier command or by its suffix."""
        source, target = self.resolve(path), self.resolve(of)
        suffixes = (".bak", ".orig", ".backup")
        return self._copied_from.get(source) == target or (
            source not in self._created and source in [target + suffix for suffix in suffixes]
        )

    def note_copy(self, source: str, target: str) -> None:
        original, copy = self.resolve(source), self.resolve(target)
        self._copied_from[copy] = original
        self._copies_with_edits.discard(copy)
        if original in self._changed:
            self._copies_with_edits.add(copy)

    def holds_edits(self, copy: str) -> bool:
        """Return whether a backup was made after the agent had changed the file."""
        return self.resolve(copy) in self._copies_with_edits

    def note_folders(self, paths: list[str]) -> None:
        self._folders.update(map(self.resolve, paths))

    def note_read(self, resolved: str) -> None:
        """Record a file that was read as the project's, unless the agent created it."""
        if resolved not in self._created and resolved not in self._added:
            self._original.add(resolved)

    def role(self, resolved: str) -> FileRole:
        """Return the file's role. Production code that seems not to be meant for the patch counts as scratch."""
        new = resolved in self._created or resolved in self._added
        if self._patch_known:
            role = self._roles.get(resolved) or file_role(resolved, new=new)
            throwaway = resolved not in self._patched and (new or resolved.startswith("/"))
        else:
            role = new_file_role(resolved, self._gold_code) if new else file_role(resolved)
            # A fix to existing code, which a gold patch shows the task to be, rarely needs a new folder at the top.
            in_new_folder = bool(self._gold_code) and new and resolved.partition("/")[0] in self._folders
            throwaway = bool(MACHINE_PATH.match(resolved)) or in_new_folder
        return "scratch" if role == "production" and throwaway else role

    def note_attempt(self, edit: FileEdit) -> None:
        """Record whether an attempted edit shows that the agent created the file.

        It does if the file is written whole or removed without having been seen, or removed with no trace in the patch.
        """
        if edit.kind == "delete" and self._patch_known and edit.path not in self._patched:
            self._original.discard(edit.path)
        if edit.kind in ("write", "delete") and edit.path not in self._original:
            self._created.add(edit.path)

    def apply(self, edit: FileEdit) -> None:
        """Record an edit that took effect. Its path is already resolved."""
        path = edit.path
        # Whatever is stashed now, the working tree holds the latest edit.
        self.stashed = self.stashed and self.role(path) != "production"
        if edit.kind in ("replace", "insert", "change"):
            self._copied_from.pop(path, None)
        if edit.kind == "undo":
            self._changed.pop(path, None)
        elif path not in self._created:
            self._changed[path] = None
        content = _edited(self._contents.get(path), edit)
        if content is not None:
            self._contents[path] = content[:MAX_CONTENT_CHARS]


@lru_cache(maxsize=1024)
def _joined(folder: str, path: str) -> str:
    path = posix_path(path)
    return posixpath.normpath(path if path.startswith(("~", "$")) else posixpath.join(folder, path))


def _edited(content: str | None, edit: FileEdit) -> str | None:
    """Return a file's approximate text after an edit. Lines whose place is not given go at the end."""
    if edit.kind == "write":
        return edit.new or ""
    if content is None or edit.new is None:
        return content
    return content.replace(edit.old, edit.new, 1) if edit.old else f"{content}\n{edit.new}"
