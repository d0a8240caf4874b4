"""The study as one flat table: a row for each run, with one judge's verdicts."""

import json
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, TextIO, get_args, get_origin

from judge.errors import JudgeError
from judge.fileio.csv_safety import write_csv
from judge.records import Efficiency, GoldComparison, Outcome, PatchFacts, ProcessFacts, Record, Review
from judge.study import Selection, Study, choose_judge, get_review, select_ids

FORMATS = ("csv", "jsonl", "parquet")
_PARQUET_ROWS = 5000
_VERDICT_FIELDS = {"level": str, "status": str, "proxy": bool, "rubric_version": str, "reason": str, "error": str}
# Each part of a review, with the prefix of its columns.
_PARTS: tuple[tuple[str, type[Record], Callable[[Review], Record | None]], ...] = (
    ("", Review, lambda review: review),
    ("", Outcome, lambda review: review.outcome),
    ("", Efficiency, lambda review: review.efficiency),
    ("patch_", PatchFacts, lambda review: review.patch),
    ("gold_", GoldComparison, lambda review: review.patch.gold),
    ("", ProcessFacts, lambda review: review.process),
)

Cell = str | int | float | bool | None


class Table(NamedTuple):
    """A flat table ready to be written. Its rows can be iterated only once."""

    judge: str | None
    size: int
    # Each column's name and type. Any cell may be None.
    columns: dict[str, type]
    rows: Iterator[list[Cell]]


class _Column(NamedTuple):
    name: str
    kind: type
    part: Callable[[Review], Record | None]
    field: str


def flat_table(study: Study, *, judge: str | None = None, where: Sequence[str] = ()) -> Table:
    """Return a table with a row for each matching run, holding its facts and one judge's verdicts.

    Rows are read as they are asked for. A list is one cell, with an item on each line.
    """
    chosen = choose_judge(study, judge)
    columns = [
        _Column(prefix + field, kind, part, field)
        for prefix, record, part in _PARTS
        for field, info in record.model_fields.items()
        if field != "schema_version" and (kind := _cell_type(info.annotation))
    ]
    for rubric in chosen.rubrics:
        columns += _verdict_columns(rubric, taken={column.name for column in columns})
    run_ids = select_ids(study, chosen, Selection(where))
    reviews = (get_review(study, run_id, chosen) for run_id in run_ids)
    rows = ([_cell(getattr(column.part(review), column.field, None)) for column in columns] for review in reviews)
    return Table(chosen.name, len(run_ids), {column.name: column.kind for column in columns}, rows)


def _verdict_columns(rubric: str, taken: set[str]) -> list[_Column]:
    """Return one rubric's columns. The level has the rubric's own name, so an export reads as a label file."""
    names = {field: rubric if field == "level" else f"{rubric}_{field}" for field in _VERDICT_FIELDS}
    prefix = "rubric_" if taken.intersection(names.values()) else ""
    return [
        _Column(prefix + names[field], kind, lambda review: review.verdicts.get(rubric), field)
        for field, kind in _VERDICT_FIELDS.items()
    ]


def _cell_type(annotation: Any) -> type | None:
    """Return the type of a field's cells, or None for a field that holds other records."""
    if isinstance(annotation, str):
        return str
    if get_origin(annotation) is None:
        return annotation if annotation in (str, int, float, bool) else None
    inner = None if get_origin(annotation) is dict else _cell_type(get_args(annotation)[0])
    return str if inner and get_origin(annotation) is tuple else inner


def _cell(value: Cell | tuple[str, ...]) -> Cell:
    return "\n".join(value) if isinstance(value, tuple) else value


def write_text(table: Table, form: str, file: TextIO) -> None:
    """Write the table to an open file as CSV or JSON Lines."""
    if form == "csv":
        write_csv(chain([list(table.columns)], table.rows), file)
    else:
        file.writelines(json.dumps(dict(zip(table.columns, row, strict=True))) + "\n" for row in table.rows)


def write_file(table: Table, form: str, path: Path) -> None:
    """Write the table to a file in one of `FORMATS`. An existing file is replaced only once the new one is whole."""
    partial = path.with_name(f"{path.name}.partial")
    try:
        if form == "parquet":
            _write_parquet(table, partial)
        else:
            with partial.open("w", encoding="utf-8", newline="") as file:
                write_text(table, form, file)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _write_parquet(table: Table, path: Path) -> None:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError as error:
        raise JudgeError("writing Parquet needs pyarrow: in a clone of judge, pip install '.[parquet]'") from error
    types = {str: pyarrow.string(), int: pyarrow.int64(), float: pyarrow.float64(), bool: pyarrow.bool_()}
    schema = pyarrow.schema([(name, types[kind]) for name, kind in table.columns.items()])
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        while rows := list(islice(table.rows, _PARQUET_ROWS)):
            writer.write_table(pyarrow.table(list(zip(*rows, strict=True)), schema=schema))
