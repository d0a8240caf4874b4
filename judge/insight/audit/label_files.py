"""Read label files, which have either a row for each label or a column for each rubric."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from judge.errors import JudgeError
from judge.fileio.csv_safety import unescape_formula
from judge.fileio.tables import Row, column_name, read_rows
from judge.insight.audit.scales import MAX_LEVELS, Scale, spelling
from judge.judging.rubrics import load_rubrics
from judge.study.labels import Label
from judge.wording import listed

OTHER_JUDGE = "llm:"
_UNNAMED_RATER = "unnamed"
_HEADER = ("run_id", "rubric", "label", "rater")
_REMARKS = ("note", "notes", "comment", "comments")
_NO_RUBRICS = {*_HEADER, *_REMARKS, "task_id", "system", "choices", "log", "log_hash", "draw"}
# How R, pandas, SQL and spreadsheets write an empty cell.
_BLANKS = ("na", "n/a", "#n/a", "<na>", "nan", "null")
_NAMED_COLUMNS = 5


@dataclass(frozen=True)
class LabelSet:
    """Labels to audit against, with each rubric's scale and notes on what was not used."""

    labels: Sequence[Label]
    scales: Mapping[str, Scale]
    # Each run's task, where a `task_id` column gives it.
    tasks: Mapping[str, str]
    notes: Sequence[str]


class _Cell(NamedTuple):
    row: Row
    rubric: str
    # Several where the label is coarser than the scale, and none where the cell is blank.
    typed: tuple[str, ...]


def read_labels(path: Path, known: Mapping[str, Scale]) -> LabelSet:
    """Read and check a label file. `known` has the scales of the study's rubrics, which the labels must keep to."""
    rows = [row for row in read_rows(path, _HEADER) if _text(row, "run_id").lower() != "total"]
    try:
        cells, notes = _cells(rows, known)
        cells = [cell._replace(typed=()) if _is_blank(cell, known.get(cell.rubric)) else cell for cell in cells]
        by_rubric: dict[str, list[str]] = defaultdict(list)
        for cell in cells:
            by_rubric[cell.rubric] += cell.typed
        built_in = {} if by_rubric.keys() <= known.keys() else {each.name: Scale.of(each) for each in load_rubrics()}
        scales = {name: known.get(name) or _scale(name, typed, built_in.get(name)) for name, typed in by_rubric.items()}
        labels = _distinct([(cell.row.number, _label(cell, scales[cell.rubric])) for cell in cells])
    except JudgeError as error:
        raise JudgeError(f"{path}: {error}") from error
    if not any(label.label for label in labels):
        raise JudgeError(f"{path} holds no labels: fill in its `label` column, or a column for each rubric")
    notes += [
        f"{name} has no rubric, so its levels are those in the file; check for slips: {_uses(labels, name)}."
        for name, scale in scales.items()
        if name not in known and name not in built_in and scale.levels
    ]
    tasks = {_text(row, "run_id"): _text(row, "task_id") for row in rows if "task_id" in row.cells}
    return LabelSet(labels, scales, tasks, notes)


def _cells(rows: Sequence[Row], known: Mapping[str, Scale]) -> tuple[list[_Cell], list[str]]:
    """Return the label cells of either layout, and a note on any columns that were ignored."""
    names = {column_name(name): name for name in known}
    columns = list(dict.fromkeys(column for row in rows for column in row.cells))
    if "rubric" in columns or "label" in columns:
        return list(_long_cells(rows, names)), []
    others = [column for column in columns if column not in _NO_RUBRICS]
    rubrics = [column for column in others if column in names] or others
    ignored = [column for column in others if column not in rubrics]
    cells = [_Cell(row, names.get(column, column), _typed(row, column)) for row in rows for column in rubrics]
    if len(ignored) > _NAMED_COLUMNS:
        ignored[_NAMED_COLUMNS:] = [f"{len(ignored) - _NAMED_COLUMNS} more"]
    return cells, [f"The study has no rubric for the label file's column {listed(ignored)}."] if ignored else []


def _long_cells(rows: Sequence[Row], names: dict[str, str]) -> Iterator[_Cell]:
    for row in rows:
        if rubric := _text(row, "rubric"):
            yield _Cell(row, names.setdefault(column_name(rubric), column_name(rubric)), _typed(row, "label"))
        elif "label" in row.cells:
            raise JudgeError(f"row {row.number} has a label but no rubric")


def _text(row: Row, column: str) -> str:
    return unescape_formula(str(row.cells.get(column, "")).strip())


def _typed(row: Row, column: str) -> tuple[str, ...]:
    value = row.cells.get(column)
    parts = map(str, value) if isinstance(value, list) else _text(row, column).split("|")
    return tuple(part.strip() for part in parts if part.strip())


def _is_blank(cell: _Cell, scale: Scale | None) -> bool:
    return all(typed.lower() in _BLANKS and not (scale and scale.level(typed)) for typed in cell.typed)


def _uses(labels: Sequence[Label], rubric: str) -> str:
    counts = Counter(label.label for label in labels if label.label and label.rubric == rubric)
    return ", ".join(f"{level} ({count:,})" for level, count in counts.most_common())


def _scale(rubric: str, typed: Sequence[str], built_in: Scale | None) -> Scale:
    """Return the built-in scale if most labels fit it, or else a scale made of the labels themselves."""
    # Another tool may use a built-in rubric's name for levels of its own.
    counts = Counter(typed)
    if built_in and 2 * sum(count for name, count in counts.items() if built_in.level(name)) > len(typed):
        return built_in
    scale = Scale.seen_in(counts)
    if len(scale.levels) > MAX_LEVELS:
        raise JudgeError(f"{rubric} has {len(scale.levels)} different labels; a scale may have {MAX_LEVELS} levels")
    return scale


def _label(cell: _Cell, scale: Scale) -> Label:
    row, levels = cell.row, {typed: scale.level(typed) for typed in cell.typed}
    for typed, level in levels.items():
        if level is None:
            choices = ", ".join(scale.levels)
            raise JudgeError(f"row {row.number}: {typed[:80]!r} is no level of {cell.rubric}; choose from {choices}")
    if levels and "run_id" not in row.cells:
        raise JudgeError(f"row {row.number} has a label but no run_id")
    rater, seed = _text(row, "rater") or _UNNAMED_RATER, re.fullmatch(r"seed\s(\d{1,18})", _text(row, "draw").lower())
    return Label(
        run_id=_text(row, "run_id"),
        rubric=cell.rubric,
        rater=re.sub(rf"(?i)^{OTHER_JUDGE}\s*", OTHER_JUDGE, rater),
        log_hash=_text(row, "log_hash").lower().removeprefix("#") or None,
        label="|".join(level for level in scale.levels if level in levels.values()) or None,
        draw=seed and int(seed[1]),
    )


def _distinct(numbered: Sequence[tuple[int, Label]]) -> list[Label]:
    """Drop repeated labels, and raise an error if a rater gives two different ones for one log and rubric.

    A rater's name is the same however it is typed.
    """
    raters: dict[str, str] = {}
    found: dict[tuple[str, str, str], dict[Label, int]] = defaultdict(dict)
    for number, typed in numbered:
        label = typed.model_copy(update={"rater": raters.setdefault(spelling(typed.rater), typed.rater)})
        given = found[label.run_id, label.rubric, label.rater]
        for earlier, first in given.items():
            if _contradict(earlier, label):
                raise JudgeError(
                    f"rows {first} and {number} give {label.run_id} different labels for {label.rubric}; "
                    "delete one, or tell their raters apart in a `rater` column"
                )
        given.setdefault(label, number)
    return [label for given in found.values() for label in given]


def _contradict(one: Label, other: Label) -> bool:
    """Return whether two labels differ and may be for the same log. A missing or shortened hash may match."""
    shorter, longer = sorted((one.log_hash or "", other.log_hash or ""), key=len)
    return bool(one.label and other.label) and one.label != other.label and longer.startswith(shorter)
