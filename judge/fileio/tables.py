"""Rows from CSV, TSV, JSON, JSON Lines, xlsx and Parquet files, as people and spreadsheets save them."""

import csv
import io
import json
import re
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from judge.errors import JudgeError
from judge.fileio import Json, Object
from judge.fileio.files import (
    DECOMPRESSION_ERRORS,
    MAX_BYTES,
    TOO_DEEP,
    TOO_LARGE,
    naming,
    open_bytes,
    read_bytes,
    read_start,
    regular_file,
)
from judge.fileio.values import loads

SPREADSHEET_SUFFIXES = (".csv", ".tsv", ".xlsx")
EXCEL_CELL_LIMIT = 32_767
_HEADER_ROWS = 50
_DELIMITERS = ",;\t|"
_Line = tuple[int, Sequence[Json]]


class Row(NamedTuple):
    """A table's row. `number` is the row that a spreadsheet shows, the line of JSON Lines, or the position from 1."""

    number: int
    cells: Object


def read_rows(path: Path, header: Collection[str]) -> Iterator[Row]:
    """Stream the rows that are not blank.

    The header row is the first that holds any column named in `header`. Column names are put in snake case
    ("Task ID" is `task_id`). Empty cells are left out; the others are as saved, so text is not stripped.
    """
    with naming(path):
        try:
            for number, cells in _read(path, header):
                if filled := {column_name(key): value for key, value in cells.items() if not _is_blank(value)}:
                    yield Row(number, filled)
        except UnicodeError as error:
            raise JudgeError("it is not UTF-8 text; save it as UTF-8 (in Excel, as CSV UTF-8)") from error
        except RecursionError:
            raise JudgeError(TOO_DEEP) from None
        except (
            OSError,
            EOFError,
            KeyError,
            SyntaxError,
            ValueError,
            zipfile.BadZipFile,
            *DECOMPRESSION_ERRORS,
        ) as error:
            raise JudgeError(f"it cannot be read: {error}") from error


def column_name(cell: object) -> str:
    """Put a header cell in snake case: "Task ID" becomes `task_id`, "Resolved?" `resolved`, "Cost ($)" `cost_usd`."""
    return _snake_case(str(cell))


@lru_cache(maxsize=256)
def _snake_case(header: str) -> str:
    text = re.sub(r"(?:us)?\$", " usd ", header.lower())
    return "_".join(re.findall(r"[^\s_\-?:*()\[\]\ufeff\u200b]+", text))


def check_whole(cell: Json) -> None:
    """Raise if Excel has cut the cell off."""
    if isinstance(cell, str) and len(cell) == EXCEL_CELL_LIMIT:
        raise JudgeError(f"it has a cell cut off at Excel's {EXCEL_CELL_LIMIT:,} characters; use JSONL or Parquet")


def open_parquet(path: str | Path) -> Any:
    """Open a Parquet file. Raise if it is damaged or pyarrow is not installed."""
    try:
        import pyarrow.parquet
    except ImportError as error:
        raise JudgeError("reading Parquet needs pyarrow: in a clone of judge, pip install '.[parquet]'") from error
    try:
        return pyarrow.parquet.ParquetFile(regular_file(path))
    except pyarrow.ArrowException as error:
        raise JudgeError(f"it is not a whole Parquet file: {error}") from error


def parquet_rows(path: str | Path, start: int = 0) -> Iterator[tuple[int, Callable[[], Object]]]:
    """Yield each row's position and a function that reads it, from the row group that holds row `start`."""
    table, position = open_parquet(path), 0
    for group in range(table.num_row_groups):
        rows = table.metadata.row_group(group).num_rows
        if position + rows <= start:
            position += rows
            continue
        for batch in table.iter_batches(batch_size=64, row_groups=[group]):
            for index in range(len(batch)):
                yield position, partial(_parquet_row, batch, index)
                position += 1


def _parquet_row(batch: Any, index: int) -> Object:
    return dict(batch.slice(index, 1).to_pylist()[0])


def check_expanded_size(archive: zipfile.ZipFile) -> None:
    """Raise if any member of the archive would expand to more than `MAX_BYTES`."""
    if any(member.file_size > MAX_BYTES for member in archive.infolist()):
        raise JudgeError(f"{TOO_LARGE} when expanded")


def _is_blank(value: Json) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _read(path: Path, header: Collection[str]) -> Iterable[tuple[int, Object]]:
    start, _ = read_start(path, 4096)
    if start.startswith(b"PAR1"):
        return ((position + 1, read()) for position, read in parquet_rows(path))
    if start.startswith(b"PK\x03\x04"):
        return _workbook(path, header)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise JudgeError("it is an old or encrypted Excel file; save it as .xlsx or CSV")
    encoding = json.detect_encoding(start)
    if re.match(r'\s*(\{\s*["}]|\[\s*[{\]])', start.decode(encoding, "ignore")):
        return _json(path, encoding, header)
    return _delimited(path, encoding, header)


def _lines(path: Path, encoding: str) -> Iterator[str]:
    with io.TextIOWrapper(open_bytes(path), encoding, newline="") as file:  # type: ignore[type-var]
        while line := file.readline(MAX_BYTES):
            if len(line) == MAX_BYTES:
                raise JudgeError(f"{TOO_LARGE} in one line")
            yield line


def _json(path: Path, encoding: str, header: Collection[str]) -> Iterator[tuple[int, Object]]:
    filled = ((number, line) for number, line in enumerate(_lines(path, encoding), 1) if line.strip())
    opening = list(islice(filled, 2))
    is_lines = len(opening) == 2 and opening[0][1].strip().endswith("}") and opening[1][1].lstrip().startswith("{")
    rows: Iterable[tuple[int, Json]]
    if is_lines:
        rows = ((number, _loads(line, number)) for number, line in chain(opening, filled))
    else:
        rows = enumerate(_listed(_loads(read_bytes(path)[0].decode(encoding), 1), header), 1)
    for number, row in rows:
        if not isinstance(row, dict):
            raise JudgeError(f"row {number} is not a JSON object")
        yield number, row


def _loads(text: str, first_line: int) -> Json:
    try:
        return loads(text.rstrip().removeprefix("\ufeff"))
    except ValueError as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        raise JudgeError(f"line {line} is not valid JSON: {getattr(error, 'msg', error)}") from error


def _listed(document: Json, header: Collection[str]) -> Iterable[Json]:
    """Return the rows of a list, of a single row, of a list under one key, or of an object keyed by id."""
    if isinstance(document, list):
        return document
    if any(column_name(key) in header for key in document):
        return [document]
    if all(isinstance(row, dict) for row in document.values()):
        return ({next(iter(header)): key} | row for key, row in document.items())
    lists = [value for value in document.values() if isinstance(value, list)]
    return lists[0] if len(lists) == 1 else [document]


def _delimited(path: Path, encoding: str, header: Collection[str]) -> Iterator[tuple[int, Object]]:
    csv.field_size_limit(MAX_BYTES)
    lines = _lines(path, encoding)
    opening = list(islice(lines, _HEADER_ROWS))
    # Of the lines and delimiters that show a header, the one that shows most of it; a title may name one column.
    fits = [
        (_header_matches(cells, header), len(cells) > 1, -index, delimiter)
        for index, line in enumerate(opening)
        for delimiter in _DELIMITERS
        for cells in csv.reader([line[:8192]], delimiter=delimiter, skipinitialspace=True)
    ]
    matches, _, above, delimiter = max(fits, key=lambda fit: fit[:3], default=(0, False, 0, ","))
    if not matches:
        raise _no_header(header)
    reader = csv.reader(chain(opening[-above:], lines), delimiter=delimiter, skipinitialspace=True, strict=True)
    return _under_header(_numbered(reader, 1 - above))


def _numbered(reader: Iterator[list[str]], number: int) -> Iterator[_Line]:
    try:
        for cells in reader:
            yield number, cells
            number += 1
    except csv.Error as error:
        raise JudgeError(f"row {number} has a stray or unclosed quote ({error})") from error


def _workbook(path: Path, header: Collection[str]) -> Iterator[tuple[int, Object]]:
    import openpyxl
    from openpyxl.utils.escape import unescape

    with zipfile.ZipFile(path) as archive:
        check_expanded_size(archive)
        if "xl/workbook.xml" not in archive.namelist():
            raise JudgeError("it is a zip file but not an Excel workbook; save it as .xlsx or CSV")
    with path.open("rb") as file:
        tables = {}
        for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()
            lines = enumerate(sheet.iter_rows(values_only=True), 1)
            opening = list(islice(lines, _HEADER_ROWS))
            matches = [_header_matches(cells, header) for _, cells in opening]
            if any(matches):
                tables[sheet.title] = chain(opening[matches.index(max(matches)) :], lines)
        if len(tables) > 1:
            raise JudgeError(f"the sheets {' and '.join(tables)} both hold such a table; keep one in a file")
        if not tables:
            raise _no_header(header)
        for number, row in _under_header(*tables.values()):
            yield number, {name: unescape(cell) if isinstance(cell, str) else cell for name, cell in row.items()}


def _header_matches(cells: Sequence[Json], header: Collection[str]) -> int:
    """Count the expected column names that are among the cells."""
    return len({column_name(cell) for cell in cells}.intersection(header))


def _no_header(header: Collection[str]) -> JudgeError:
    return JudgeError(f"it has no header row with a column named {' or '.join(header)}")


def _under_header(lines: Iterator[_Line]) -> Iterator[tuple[int, Object]]:
    """Take the first line as the header, and yield the cells of each later line by column name."""
    names = ["" if _is_blank(cell) else column_name(cell) for cell in next(lines)[1]]
    if len(set(filter(None, names))) < sum(map(bool, names)):
        twice = next(name for name in names if name and names.count(name) > 1)
        raise JudgeError(f"it has two columns named {twice}")
    for number, cells in lines:
        if isinstance(cells, list) and not all(map(_is_blank, cells[len(names) :])):
            raise JudgeError(f"row {number} has more cells than the header; put quotes around a cell with a delimiter")
        is_header_again = all(column_name(str(cell)[:200]) == name for name, cell in zip(names, cells, strict=False))
        if not is_header_again:
            yield number, {name: cell for name, cell in zip(names, cells, strict=False) if name}
