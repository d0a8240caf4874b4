"""The study as one flat table with a row for each run, or its runs as chat messages."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from judge.errors import JudgeError
from judge.fileio.csv_safety import write_csv
from judge.readers.formats.chat_export import chat_row
from judge.records import Review
from judge.records.columns import Column, columns_for
from judge.study import ChosenJudge, RunSummary, Selection, Study, get_review, select_ids, select_runs
from judge.study.runs import get_run
from judge.study.selection import Clause

FORMATS = ("csv", "jsonl", "parquet", "chat")
_PARQUET_ROWS = 5000

Cell = str | int | float | bool | list[str] | None


class Table(NamedTuple):
    """A flat table ready to be written. Its rows can be iterated only once."""

    columns: dict[str, Column]
    rows: Iterator[list[Cell]]


def flat_table(study: Study, judge: ChosenJudge, where: Sequence[str] = ()) -> Table:
    """Return a table with a row for each matching run: its facts, verdicts and figures. Rows are read as asked for."""
    columns = columns_for(judge.rubrics)

    def row(run: RunSummary) -> list[Cell]:
        review = get_review(study, run.run_id, judge)
        return [_cell(column, run, review) for column in columns.values()]

    return Table(columns, map(row, select_runs(study, judge, Selection(where))))


def _cell(column: Column, run: RunSummary, review: Review) -> Cell:
    value: Any
    if column.source == "figure":
        value = run.figures.get(column.path[0])
        return None if value is None else column.kind(value)
    if column.source == "verdict":
        return getattr(review.verdicts.get(column.path[0]), column.path[1], None)
    value = review if column.source == "review" else run
    for field in column.path:
        value = getattr(value, field, None)
    return list(value) if isinstance(value, tuple) else value


def left_out_as_unknown(study: Study, judge: ChosenJudge, where: Sequence[str]) -> dict[str, int]:
    """Count, by field, the runs that a `!=` leaves out only because their value is unknown."""
    counts = {}
    for text in where:
        field, values, operator = Clause.parse(text)
        if operator == "!=" and field != "finding" and not {"unknown", "undetermined"}.intersection(values):
            others = [other for other in where if Clause.parse(other).field != field]
            counts[field] = len(select_ids(study, judge, Selection([*others, f"{field}=unknown"])))
    return {field: count for field, count in counts.items() if count}


def write_text(table: Table, form: str, file: TextIO) -> None:
    """Write the table to an open file as CSV or JSON Lines. A list is one cell, with an item on each line."""
    rows = (["\n".join(cell) if isinstance(cell, list) else cell for cell in row] for row in table.rows)
    if form == "csv":
        write_csv(chain([list(table.columns)], rows), file)
    else:
        file.writelines(json.dumps(dict(zip(table.columns, row, strict=True))) + "\n" for row in rows)


def write_chats(study: Study, run_ids: Sequence[str], file: TextIO) -> int:
    """Write a line of chat messages for each of these runs that has steps. Returns the number written."""
    written = 0
    for run_id in run_ids:
        if (run := get_run(study, run_id)).steps:
            file.write(json.dumps(chat_row(run)) + "\n")
            written += 1
    return written


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to. That file takes the place of `path` only once it is whole."""
    partial = path.with_name(f"{path.name}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_parquet(table: Table, path: Path) -> None:
    """Write the table as Parquet, in which a list is a list."""
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError as error:
        raise JudgeError("writing Parquet needs pyarrow: in a clone of judge, pip install '.[parquet]'") from error
    types = {str: pyarrow.string(), int: pyarrow.int64(), float: pyarrow.float64(), bool: pyarrow.bool_()}
    schema = pyarrow.schema(
        (name, pyarrow.list_(types[column.kind]) if column.is_list else types[column.kind])
        for name, column in table.columns.items()
    )
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        while rows := list(islice(table.rows, _PARQUET_ROWS)):
            writer.write_table(pyarrow.table(list(zip(*rows, strict=True)), schema=schema))
