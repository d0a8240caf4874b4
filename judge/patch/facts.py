"""Measure a run's patch: its files, symbols and complexity, and its overlap with the gold patch."""

from collections.abc import Sequence
from pathlib import Path

from judge.patch.authorship import split_by_author
from judge.patch.diff import parse_diff
from judge.patch.duplication import duplicated_lines
from judge.patch.gold import compare
from judge.patch.languages import is_other_code, language_of
from judge.patch.roles import file_role, patch_roles
from judge.patch.symbol_sources import ChangedFile, place_files
from judge.patch.weakened_tests import weakened_tests
from judge.records import Action, FileChange, GoldComparison, PatchFacts, Run, SourceKind, SymbolChange

_WEAKEST_FIRST: tuple[SourceKind, ...] = ("hunks", "trajectory", "repo")
_TOTALS = ("added", "removed", "production_lines", "unplaced_hunks", "complexity_delta", "duplicated_lines")


def measure_patch(
    run: Run, actions: Sequence[Action], repos: Path | None, *, partial: bool = False
) -> tuple[PatchFacts, tuple[str, ...]]:
    """Return the facts of the run's patch, and warnings about what could not be measured.

    `partial` says that the patch may lack some of the run's changes, so that nothing can be summed over it.
    """
    diff, gold_diff = parse_diff(run.patch), parse_diff(run.task.gold)
    roles = patch_roles(diff, gold_diff, rebuilt=run.patch_rebuilt)
    authorship = split_by_author(run, actions, diff, roles)
    files = [ChangedFile(file, roles[file.path]) for file in authorship.own]
    gold_files = [ChangedFile(file, file_role(file.path)) for file in gold_diff.files]
    warnings = (
        *(f"The patch {warning}." for warning in diff.warnings),
        *(f"The gold patch {warning}." for warning in gold_diff.warnings),
        *place_files(files, gold_files, run, actions, repos),
    )
    is_known = diff.status in ("ok", "empty")
    gold = None
    if gold_files:
        comparison = compare(files, gold_files) if is_known and not partial else GoldComparison()
        gold = comparison.model_copy(update={"changes": tuple(map(_change, gold_files))})
    if not is_known:
        return PatchFacts(status=diff.status, gold=gold), warnings
    changes = tuple(map(_change, files))
    code = [file for file in files if file.role == "production" and (file.has_symbols or is_other_code(file.diff.path))]
    facts = PatchFacts(
        status=diff.status if files else "empty",
        files=tuple(change.path for change in changes),
        added=sum(change.added for change in changes),
        removed=sum(change.removed for change in changes),
        production_lines=sum(change.added + change.removed for change in changes if change.role == "production"),
        rebuilt=run.patch_rebuilt,
        symbols=tuple(f"{change.path}::{symbol.name}" for change in changes for symbol in change.symbols or ()),
        unplaced_hunks=sum(_unplaced_hunks(file) for file in code),
        complexity_delta=_complexity_delta(code),
        source=_weakest_source(code) or _weakest_source(files),
        changes=changes,
        duplicated_lines=duplicated_lines([file.diff for file in code]),
        weakened_tests=weakened_tests(files),
        foreign=authorship.foreign,
        unexplained=authorship.unexplained,
        gold=gold,
    )
    if partial:
        facts = facts.model_copy(update={**dict.fromkeys(_TOTALS), "partial": True})
    return facts, warnings


def _change(file: ChangedFile) -> FileChange:
    diff, placement = file.diff, file.placement
    symbols = None
    if placement and (placement.symbols or not placement.unplaced_hunks):
        symbols = tuple(SymbolChange(name=symbol.name, change=symbol.change) for symbol in placement.symbols)
    return FileChange(
        path=diff.path,
        old_path=diff.old_path,
        change=diff.change,
        role=file.role,
        language=language_of(diff.path),
        binary=diff.binary,
        added=diff.added,
        removed=diff.removed,
        symbols=symbols,
        unplaced_hunks=_unplaced_hunks(file) if file.has_symbols else None,
        complexity_delta=placement.complexity_delta if placement else None,
        source=file.source,
    )


def _unplaced_hunks(file: ChangedFile) -> int:
    return len(file.placement.unplaced_hunks if file.placement else file.diff.hunks)


def _complexity_delta(files: list[ChangedFile]) -> int | None:
    deltas = [file.placement.complexity_delta for file in files if file.placement]
    return sum(deltas) if len(deltas) == len(files) else None


def _weakest_source(files: list[ChangedFile]) -> SourceKind | None:
    """Return the least reliable source that any of the files was read from.

    Added and removed files count only if no other has a source, since the patch holds them whole.
    """
    used = {file.source for file in files if not file.is_whole_in_patch} - {None} or {file.source for file in files}
    return next((source for source in _WEAKEST_FIRST if source in used), None)
