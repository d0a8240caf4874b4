"""The agent's sandbox, as far as a log shows it: the current folder, and the files that were seen and written."""

import posixpath
from fnmatch import fnmatchcase

from judge.patch import file_role, parse_diff
from judge.records import FileEdit, FileRole, Run

MAX_CONTENT_CHARS = 100_000


class Workspace:
    """Methods take paths as a command would write them. Those that they give back are `resolve`d."""

    def __init__(self, run: Run) -> None:
        self.root = (run.root or "").rstrip("/")
        self.cwd = self.root or "."
        self.stashed = False
        diff = parse_diff(run.patch)
        self._patch_known = diff.status == "ok"
        self._added = {file.path for file in diff.files if file.change == "added"}
        self._patched = {file.path for file in diff.files}
        self._original = self._patched - self._added
        self._created: set[str] = set()
        self._changed: dict[str, None] = {}
        self._contents: dict[str, str] = {}
        self._copied_from: dict[str, str] = {}

    def resolve(self, path: str) -> str:
        """Relative to the repository if inside it, else absolute."""
        full = self.absolute(path)
        if self.root and (full + "/").startswith(self.root + "/"):
            return full[len(self.root) + 1 :] or "."
        if not self.root and full.startswith("/"):
            # With no root in the log, the patch's own paths show where the repository begins.
            tails = (full[index + 1 :] for index, letter in enumerate(full[:300]) if letter == "/")
            return next((tail for tail in tails if tail in self._patched), full)
        return full

    def absolute(self, path: str) -> str:
        return posixpath.normpath(path if path.startswith(("~", "$")) else posixpath.join(self.cwd, path))

    def exists(self, path: str) -> bool:
        resolved = self.resolve(path)
        return resolved in self._original or resolved in self._created

    def is_original(self, path: str) -> bool:
        return self.resolve(path) in self._original

    def content(self, path: str) -> str | None:
        """The text of a file that the agent wrote."""
        return self._contents.get(self.resolve(path))

    def changed_under(self, place: str) -> list[str]:
        """Changed files that git would restore for this file, folder or pattern."""
        place = self.resolve(place)
        paths = [path for path in self._changed if path not in self._created]
        matching = [
            path
            for path in paths
            if place in (".", path) or fnmatchcase(path, f"{place}/*") or fnmatchcase(path, place)
        ]
        return [posixpath.relpath(posixpath.join(self.root, path), self.cwd) for path in matching]

    def is_backup(self, path: str, of: str) -> bool:
        source, target = self.resolve(path), self.resolve(of)
        suffixes = (".bak", ".orig", ".backup")
        return self._copied_from.get(source) == target or (
            source not in self._created and source in [target + suffix for suffix in suffixes]
        )

    def note_copy(self, source: str, target: str) -> None:
        self._copied_from[self.resolve(target)] = self.resolve(source)

    def note_read(self, resolved: str) -> None:
        if resolved not in self._created and resolved not in self._added:
            self._original.add(resolved)

    def role(self, resolved: str) -> FileRole:
        new = resolved in self._created or resolved in self._added
        role = file_role(resolved, new=new)
        outside = bool(self.root) and resolved.startswith(("/", "~", "$"))
        dropped = new and self._patch_known and resolved not in self._patched
        return "scratch" if role == "production" and (outside or dropped) else role

    def note_attempt(self, edit: FileEdit) -> None:
        """A file that is written whole or removed, and that was neither seen nor patched, is not the project's."""
        if edit.kind in ("write", "delete") and edit.path not in self._original:
            self._created.add(edit.path)

    def apply(self, edit: FileEdit) -> None:
        """Take in an edit, with a resolved path, that took effect."""
        path = edit.path
        if edit.kind in ("replace", "insert", "change"):
            self._copied_from.pop(path, None)
        if edit.kind == "undo":
            self._changed.pop(path, None)
        else:
            self._changed[path] = None
        content = _edited(self._contents.get(path), edit)
        if content is not None:
            self._contents[path] = content[:MAX_CONTENT_CHARS]


def _edited(content: str | None, edit: FileEdit) -> str | None:
    """Close enough to tell what a script does: lines whose place is not given go at the end."""
    if edit.kind == "write":
        return edit.new or ""
    if content is None or edit.new is None:
        return content
    return content.replace(edit.old, edit.new, 1) if edit.old else f"{content}\n{edit.new}"
