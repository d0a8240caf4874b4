"""A run's patch in, its facts out."""

from collections.abc import Sequence
from pathlib import Path

from judge.patch.diff import Diff, parse_diff
from judge.patch.languages import language_of
from judge.patch.roles import file_role
from judge.records import Action, FileChange, GoldComparison, PatchFacts, Run


def measure_patch(run: Run, actions: Sequence[Action], repos: Path | None) -> tuple[PatchFacts, tuple[str, ...]]:
    diff, gold_diff = parse_diff(run.patch), parse_diff(run.task.gold)
    warnings = tuple(f"The patch {warning}." for warning in diff.warnings)
    changes, gold_changes = _changes(diff), _changes(gold_diff)
    gold = GoldComparison(changes=gold_changes) if gold_changes else None
    if diff.status in ("missing", "malformed"):
        return PatchFacts(status=diff.status, gold=gold), warnings
    files = tuple(change.path for change in changes)
    if gold:
        wanted = [change.path for change in gold_changes]
        missed = tuple(path for path in wanted if path not in files)
        extra = tuple(path for path in files if path not in wanted)
        gold = GoldComparison(
            changes=gold_changes, file_recall=1 - len(missed) / len(wanted), missed_files=missed, extra_files=extra
        )
    added, removed = sum(change.added for change in changes), sum(change.removed for change in changes)
    return PatchFacts(
        status=diff.status, files=files, added=added, removed=removed, changes=changes, gold=gold
    ), warnings


def _changes(diff: Diff) -> tuple[FileChange, ...]:
    return tuple(
        FileChange(
            path=file.path,
            old_path=file.old_path,
            change=file.change,
            role=file_role(file.path, new=file.change == "added"),
            language=language_of(file.path),
            binary=file.binary,
            added=file.added,
            removed=file.removed,
        )
        for file in diff.files
    )
