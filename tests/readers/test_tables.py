import csv
import io

import openpyxl
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from judge.errors import JudgeError
from judge.fileio.tables import read_rows
from tests.readers.logs import write

HEADER = ("run_id", "label")
CELLS = {"run_id": "a", "label": "é"}


def table(folder, content):
    return list(read_rows(write(folder, {"table": content}) / "table", HEADER))


@pytest.mark.parametrize(
    ("content", "number"),
    [
        ("run_id,label\na,é\n", 2),
        ("\ufeffsep=;\r\n Run ID ;Label;\r\n;;\r\na;é;\r\n", 4),
        ("label\nExported, today\nrun-id\tLABEL\na\té\nrun_id\tlabel\n", 4),
        ("run_id,label\ra,é\r".encode("utf-16"), 2),
        ('\n{"Run ID": "a", "label": "é", "note": null}\n{}\n', 2),
        ('[\n {"run_id": "a",\n  "label": "é"}\n]', 1),
        ('{"a": {"label": "é"}}', 1),
    ],
)
def test_as_people_save_them(tmp_path, content, number):
    assert table(tmp_path, content) == [(number, CELLS)]


def test_xlsx_and_parquet(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in (["Title"], [], ["Run ID", "Label"], ["a", "é"]):
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([CELLS]), tmp_path / "t.parquet")
    assert list(read_rows(tmp_path / "t.xlsx", HEADER)) == [(4, CELLS)]
    assert list(read_rows(tmp_path / "t.parquet", HEADER)) == [(1, CELLS)]


def test_a_huge_cell(tmp_path):
    assert len(table(tmp_path, "run_id,label\na," + "x" * 500_000)[0].cells["label"]) == 500_000


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,2\n", "no header row with a column named run_id or label"),
        ("run_id,label,Label\n", "two columns named label"),
        ("run_id,label\na,b,c\n", "row 2 has more cells"),
        ('run_id,label\na,"b\nc,d\n', "row 2 has a stray or unclosed quote"),
        ("run_id,label\na,é\n".encode("cp1252"), "save it as UTF-8"),
        ('{"run_id": "a"}\n{"run_id": \n', "line 2 is not valid JSON"),
        (b"PAR1 and no more", "not a whole Parquet file"),
        (b"PK\x03\x04 and no more", "cannot be read"),
    ],
)
def test_the_cause_is_named(tmp_path, content, message):
    with pytest.raises(JudgeError, match=f"table: .*{message}"):
        table(tmp_path, content)


@given(st.lists(st.text('ab,;\t"\r\n é', min_size=1).map("x{}".format), min_size=1), st.sampled_from(",;\t"))
def test_cells_survive(tmp_path_factory, labels, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([HEADER, *(("a", label) for label in labels)])
    assert [row.cells["label"] for row in table(tmp_path_factory.mktemp("t"), text.getvalue())] == labels
