"""What a patch changes, and how that compares with the gold patch."""

from typing import Literal

from pydantic import Field

from judge.records.base import Record

PatchStatus = Literal["ok", "empty", "missing", "malformed"]
SourceKind = Literal["repo", "trajectory", "hunks"]
FileRole = Literal["production", "test", "docs", "config", "generated", "scratch"]
FileChangeKind = Literal["added", "changed", "removed", "renamed", "copied"]


class SymbolChange(Record):
    """A function, class or other definition that a patch adds, changes or removes."""

    # Qualified within its file: `ModelBase.__new__`.
    name: str
    change: Literal["added", "changed", "removed"]


class FileChange(Record):
    """What a patch does to one file."""

    path: str
    old_path: str | None = None
    change: FileChangeKind
    role: FileRole
    language: str | None = None
    binary: bool = False
    added: int
    removed: int
    # None when no changed line could be placed; empty when all of them are at module level.
    symbols: tuple[SymbolChange, ...] | None = None
    # Hunks that change lines whose symbol is not known, so that `symbols` may be incomplete.
    unplaced_hunks: int | None = None
    complexity_delta: int | None = None
    source: SourceKind | None = None

    @property
    def base_path(self) -> str:
        """The file's path before the patch."""
        return self.old_path or self.path


class GoldComparison(Record):
    """How a patch's files, symbols and size compare with the gold patch's."""

    file_precision: float | None = None
    file_recall: float | None = None
    symbol_precision: float | None = None
    symbol_recall: float | None = None
    extra_files: tuple[str, ...] = ()
    missed_files: tuple[str, ...] = ()
    # Symbols are written `path::name`.
    matched_symbols: tuple[str, ...] = ()
    missed_symbols: tuple[str, ...] = ()
    # For a name in both lists, as of two methods whose classes were not seen: where each missed one's change starts.
    missed_at_lines: dict[str, tuple[int, ...]] = Field(default_factory=dict)
    size_ratio: float | None = None
    # The gold patch's own files.
    changes: tuple[FileChange, ...] = ()


class ForeignChange(Record):
    """A change in the patch that the agent did not make, such as one that the set-up of its sandbox left."""

    path: str
    # The `@@` line of each such hunk. The file may have others that are the agent's.
    hunks: tuple[str, ...] = ()


class PatchFacts(Record):
    """Everything that is measured about a run's final patch."""

    status: PatchStatus
    files: tuple[str, ...] = ()
    added: int | None = None
    removed: int | None = None
    # Lines added and removed in production code.
    production_lines: int | None = None
    # No patch was given, and this one was put together from the edits.
    rebuilt: bool = False
    # The rebuilt patch may lack changes, since the log does not show them all. Its totals are then null.
    partial: bool = False
    symbols: tuple[str, ...] = ()
    unplaced_hunks: int | None = None
    complexity_delta: int | None = None
    source: SourceKind | None = None
    changes: tuple[FileChange, ...] = ()
    duplicated_lines: int | None = None
    # Each is `path::test (how)`, or `path (how)`.
    weakened_tests: tuple[str, ...] = ()
    # These are left out of every other field.
    foreign: tuple[ForeignChange, ...] = ()
    # Production files that the patch changes and no step in the log does.
    unexplained: tuple[str, ...] = ()
    gold: GoldComparison | None = None
