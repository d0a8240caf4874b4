"""Read label files, which have either a row for each label or a column for each rubric."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from judge.errors import JudgeError
from judge.fileio.csv_safety import unescape_formula
from judge.fileio.tables import Row, column_name, read_rows
from judge.fileio.values import truth
from judge.insight.audit.scales import MAX_LEVELS, Scale, spelling
from judge.judging.rubrics import load_rubrics
from judge.study import ChosenJudge, Study, choose_judge, list_judges
from judge.study.labels import Label, rater_key
from judge.wording import counted, listed

OTHER_JUDGE = "llm:"
UNNAMED_RATER = "unnamed"
_HEADER = ("run_id", "rubric", "label", "rater")
_REMARKS = ("note", "notes", "comment", "comments")
_NO_RUBRICS = {*Label.model_fields, *_REMARKS, "task_id", "system", "choices", "log"}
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


def label_scales(study: Study, chosen: ChosenJudge) -> dict[str, Scale]:
    """Return the scale that labels keep to on each of the study's rubrics.

    That is the chosen judge's or, where a later version of the rubric only added levels, the later one's.
    """
    judges = [chosen, *(choose_judge(study, name) for name in list_judges(study))]
    scales: dict[str, Scale] = {}
    for rubric in (rubric for judge in judges for rubric in judge.rubrics.values()):
        if rubric.name not in scales or Scale.of(rubric).extends(scales[rubric.name]):
            scales[rubric.name] = Scale.of(rubric)
    for rubric in load_rubrics():
        if rubric.name in scales and Scale.of(rubric).extends(scales[rubric.name]):
            scales[rubric.name] = Scale.of(rubric)
    return scales


def unknown_runs_note(run_ids: Collection[str]) -> str:
    """Say that the study does not hold these labelled runs."""
    examples = listed(sorted(run_ids)[:3])
    return f"The study lacks {counted(len(run_ids), 'labelled run')}, such as {examples}. An id is SYSTEM/TASK."


def read_labels(path: Path, known: Mapping[str, Scale]) -> LabelSet:
    """Read and check a label file. `known` has the scales of the study's rubrics, which the labels must keep to."""
    rows = [row for row in read_rows(path, _HEADER) if _text(row, "run_id").lower() != "total"]
    try:
        cells, notes = _cells(rows, known)
        cells = [cell._replace(typed=_filled(cell.typed, known.get(cell.rubric))) for cell in cells]
        by_rubric: dict[str, list[str]] = defaultdict(list)
        for cell in cells:
            by_rubric[cell.rubric] += cell.typed
        built_in = {} if by_rubric.keys() <= known.keys() else {each.name: Scale.of(each) for each in load_rubrics()}
        scales = {name: known.get(name) or _scale(name, typed, built_in.get(name)) for name, typed in by_rubric.items()}
        labels = _distinct([(cell.row.number, _label(cell, scales[cell.rubric])) for cell in cells])
    except JudgeError as error:
        raise JudgeError(f"{path}: {error}") from error
    if not any(label.levels for label in labels):
        raise JudgeError(f"{path} holds no labels: fill in its `label` column, or a column for each rubric")
    notes += [
        f"{name} has no rubric, so its levels are those in the file; check for slips: {_uses(labels, name)}."
        for name, scale in scales.items()
        if name not in known and name not in built_in and scale.levels
    ]
    if unread := [row for row in rows if _optional(row, "draw") and _draw(row) is None]:
        notes.append(f"The draw names no seed in {counted(len(unread), 'row')}, such as row {unread[0].number}.")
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
            name = column_name(unicodedata.normalize("NFKC", rubric).removesuffix("."))
            yield _Cell(row, names.setdefault(name, name), _typed(row, "label"))
        elif "label" in row.cells:
            raise JudgeError(f"row {row.number} has a label but no rubric")


def _text(row: Row, column: str) -> str:
    return unescape_formula(str(row.cells.get(column, "")).strip())


def _typed(row: Row, column: str) -> tuple[str, ...]:
    value = row.cells.get(column)
    parts = map(str, value) if isinstance(value, list) else _text(row, column).split("|")
    return tuple(part.strip() for part in parts if part.strip())


def _filled(typed: tuple[str, ...], scale: Scale | None = None) -> tuple[str, ...]:
    """Return a cell's parts, or none if they only say that it is empty."""
    return () if all(part.lower() in _BLANKS and not (scale and scale.level(part)) for part in typed) else typed


def _optional(row: Row, column: str) -> str:
    return "".join(_filled((_text(row, column),)))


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
    row = cell.row
    rater = re.sub(rf"(?i)^{OTHER_JUDGE}\s*", OTHER_JUDGE, _text(row, "rater") or UNNAMED_RATER)
    label = Label(
        run_id=_text(row, "run_id"),
        rubric=cell.rubric,
        rater=rater,
        log_hash=_optional(row, "log_hash").lower().removeprefix("#") or None,
        label=_levels(cell, scale),
        draw=_draw(row),
        revised=_later_levels(cell, "revised", scale),
        settled=_later_levels(cell, "settled", scale),
        note=next(filter(None, (_optional(row, column) for column in _REMARKS)), None),
        withdrawn=_is_withdrawn(row),
    )
    if label.levels and not label.run_id:
        raise JudgeError(f"row {row.number} has a label but no run_id")
    return label


def _levels(cell: _Cell, scale: Scale) -> str | None:
    """Return the levels that a cell names, in the scale's spelling and order."""
    levels = {typed: scale.level(typed) for typed in cell.typed}
    for typed, level in levels.items():
        if level is None:
            fault = f"{typed[:80]!r} is no level of {cell.rubric}"
            raise JudgeError(f"row {cell.row.number}: {fault}; choose from {', '.join(scale.levels)}")
    return "|".join(level for level in scale.levels if level in levels.values()) or None


def _later_levels(cell: _Cell, column: str, scale: Scale) -> str | None:
    """Return the levels in the `revised` or `settled` column, which only a row for one rubric can have."""
    typed = _filled(_typed(cell.row, column), scale) if "rubric" in cell.row.cells else ()
    return _levels(cell._replace(typed=typed), scale)


def _draw(row: Row) -> int | None:
    """Return the seed, as a sheet writes it or as a bare number in any format."""
    seed = re.fullmatch(r"(\d{1,15})\.0", spelling(re.sub(r"(?i)^seed", "", _text(row, "draw"))))
    return int(seed[1]) if seed else None


def _is_withdrawn(row: Row) -> bool:
    typed = _optional(row, "withdrawn")
    is_withdrawn = truth(typed) if typed else False
    if is_withdrawn is None:
        raise JudgeError(f"row {row.number}: withdrawn is {typed[:80]!r}; write true or false")
    return is_withdrawn


def _distinct(numbered: Sequence[tuple[int, Label]]) -> list[Label]:
    """Drop repeated labels, and raise an error if a rater gives two different ones for one log and rubric.

    A rater's name is the same however it is typed.
    """
    raters: dict[str, str] = {}
    found: dict[tuple[str, str, str], dict[Label, int]] = defaultdict(dict)
    for number, typed in numbered:
        label = typed.model_copy(update={"rater": raters.setdefault(rater_key(typed.rater), typed.rater)})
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
