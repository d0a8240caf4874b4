"""Compare a patch with the gold patch, by file and by symbol."""

from collections.abc import Iterator
from typing import NamedTuple

from judge.patch.diff import DiffLine
from judge.patch.languages import is_other_code
from judge.patch.symbol_sources import ChangedFile
from judge.patch.symbols import ChangedSymbol, same_symbol
from judge.patch.weakened_tests import is_inline_test
from judge.records import GoldComparison

# Beyond this many pairs of symbols in one file, they are not compared.
_MAX_PAIRS = 250_000


class _Tally(NamedTuple):
    matched: list[str]
    # By name: the first changed line of each symbol of that name.
    missed: dict[str, list[int]]
    share: float | None


def compare(patch: list[ChangedFile], gold: list[ChangedFile]) -> GoldComparison:
    """Return the patch's precision, recall and size against the gold patch.

    Tests and docs count on neither side: gold patches come without their tests, and no fix needs its docs.
    """
    fix = [file for file in gold if file.role in ("production", "config")] or gold
    in_patch, in_gold, in_fix = _by_path(patch), _by_path(gold), _by_path(fix)
    missed = [file.diff.path for file in fix if not _twin(file, in_patch)]
    shared = [file for file in patch if _twin(file, in_fix)]
    extra = [file for file in patch if not _twin(file, in_gold) and file.role not in ("test", "docs")]
    own_fix = shared + [file for file in extra if file.role in ("production", "config")]
    recall, precision = _tally(fix, in_patch), _tally(own_fix, in_gold)
    return GoldComparison(
        file_precision=_ratio(len(shared), len(shared) + len(extra)),
        file_recall=_ratio(len(fix) - len(missed), len(fix)),
        symbol_precision=precision.share,
        symbol_recall=recall.share,
        extra_files=tuple(file.diff.path for file in extra),
        missed_files=tuple(missed),
        matched_symbols=tuple(dict.fromkeys(recall.matched)),
        missed_symbols=tuple(recall.missed),
        missed_at_lines={name: tuple(lines) for name, lines in recall.missed.items() if name in recall.matched},
        size_ratio=_ratio(_size(own_fix), _size(fix)),
    )


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _size(files: list[ChangedFile]) -> int:
    return sum(file.diff.added + file.diff.removed for file in files)


def _edits(file: ChangedFile) -> list[tuple[DiffLine, ...]]:
    return [hunk.lines for hunk in file.diff.hunks]


def _paths(file: ChangedFile) -> Iterator[str]:
    yield file.diff.path
    if file.diff.change == "renamed":
        yield file.diff.base_path


def _by_path(files: list[ChangedFile]) -> dict[str, ChangedFile]:
    return {path: file for file in files for path in _paths(file)}


def _twin(file: ChangedFile, others: dict[str, ChangedFile]) -> ChangedFile | None:
    return next(filter(None, map(others.get, _paths(file))), None)


def _tally(files: list[ChangedFile], others: dict[str, ChangedFile]) -> _Tally:
    """Find which of the files' symbols the other patch changes too. If any is unknown, so is the share."""
    answers: list[tuple[str | None, bool | None]] = []
    missed: dict[str, list[int]] = {}
    for file in files:
        twin = _twin(file, others)
        is_unread = not file.placement and (file.has_symbols or is_other_code(file.diff.path))
        if is_unread and not (twin and _edits(twin) == _edits(file)):
            answers.append((None, None))
        for part in file.parts:
            if not is_inline_test(file, part):
                name = f"{file.diff.path}::{part.name}" if part.place.known else None
                answer = _is_changed(part, twin, len(file.parts))
                answers.append((name, answer if name else answer or None))
                if name and answer is False:
                    missed.setdefault(name, []).append(min(part.lines))
    found = sum(answer is True for _, answer in answers)
    matched = [name for name, answer in answers if name and answer]
    is_known = all(answer is not None for _, answer in answers)
    return _Tally(matched, missed, _ratio(found, len(answers)) if is_known else None)


def _is_changed(part: ChangedSymbol, twin: ChangedFile | None, siblings: int) -> bool | None:
    if twin is None:
        return False
    if twin.placement is None or siblings * len(twin.parts) > _MAX_PAIRS:
        return None
    answers = {same_symbol(part, other) for other in twin.parts}
    return True if True in answers else None if None in answers else False
