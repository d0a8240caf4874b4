import csv
import io
import json
import re
from pathlib import Path

import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from judge.fileio.csv_safety import escape_formula, unescape_formula, write_csv


@pytest.fixture
def filled(staged):
    staged.add("=cmd()", 1, True, cost_usd=0.5, steps=3, repetition="low")
    staged.add("b", 2, repetition="unscored")


def test_the_three_forms_hold_the_same_flat_rows(filled, cli):
    assert [cli("export", f"runs.{form}").status for form in ("csv", "jsonl", "parquet")] == [0, 0, 0]
    rows = [json.loads(line) for line in Path("runs.jsonl").read_text().splitlines()]
    assert pyarrow.parquet.read_table("runs.parquet").to_pylist() == rows
    picked = ("system", "resolved", "cost_usd", "repetition", "repetition_status", "judge")
    assert [[row[name] for name in picked] for row in rows] == [
        ["=cmd()", True, 0.5, "low", "rated", "model"],
        ["b", None, None, None, "unscored", "model"],
    ]
    assert [[row[name] for name in picked] for row in csv.DictReader(io.StringIO(Path("runs.csv").read_text()))] == [
        ["'=cmd()", "true", "0.5", "low", "rated", "model"],
        ["b", "", "", "", "unscored", "model"],
    ]


def test_with_no_file_the_table_goes_to_stdout(filled, cli):
    assert cli("export").out.startswith("run_id,system,task_id,")
    assert json.loads(cli("export", "--json", "--where", "system=b").out)["run_id"] == "b/t2"


@pytest.mark.parametrize("arguments", [("study.db",), ("runs.xls",), ("runs.csv", "--where", "colour=red")])
def test_a_refused_export_leaves_files_alone(filled, cli, arguments):
    Path("runs.csv").write_text("earlier")
    assert cli("export", *arguments).status == 2
    assert Path("runs.csv").read_text() == "earlier" and cli("export").status == 0


@given(st.text("=+-@;,\t\r\n \"'a1", max_size=8), st.sampled_from(",;\t"))
def test_no_cell_is_a_formula_whatever_the_spreadsheets_delimiter(text, delimiter):
    file = io.StringIO(newline="")
    write_csv([["x", text]], file)
    cells = [cell for row in csv.reader(io.StringIO(file.getvalue(), newline=""), delimiter=delimiter) for cell in row]
    assert not any(re.match(r"\s*[=+\-@]", cell) for cell in cells)


def test_csv_cannot_drive_a_terminal():
    assert escape_formula("a\x1b[2J") == "a\ufffd[2J"


def test_negative_numbers_stay_numbers_and_a_guarded_id_reads_back():
    file = io.StringIO()
    write_csv([[-2, -0.5]], file)
    assert file.getvalue().strip() == "-2,-0.5"
    assert unescape_formula(escape_formula("-a/t1")) == "-a/t1"
