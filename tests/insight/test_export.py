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
from judge.insight.metrics import FIGURE_METRICS
from judge.study import Study, get_case
from tests.builders import shell
from tests.cli.small_runs import work_inline


@pytest.fixture
def filled(staged):
    staged.add("=cmd()", 1, True, cost_usd=0.5, steps=3, repetition="low")
    staged.add("b", 2, repetition="unscored")


def test_the_three_forms_hold_the_same_flat_rows(filled, cli):
    assert [cli("export", f"runs.{form}").status for form in ("csv", "jsonl", "parquet")] == [0, 0, 0]
    rows = [json.loads(line) for line in Path("runs.jsonl").read_text().splitlines()]
    for row, typed in zip(rows, pyarrow.parquet.read_table("runs.parquet").to_pylist(), strict=True):
        assert row == {name: "\n".join(cell) if isinstance(cell, list) else cell for name, cell in typed.items()}
    picked = ("system", "resolved", "cost_usd", "repetition", "repetition_status", "judge")
    assert [[row[name] for name in picked] for row in rows] == [
        ["=cmd()", True, 0.5, "low", "rated", "model"],
        ["b", None, None, None, "unscored", "model"],
    ]
    assert [[row[name] for name in picked] for row in csv.DictReader(io.StringIO(Path("runs.csv").read_text()))] == [
        ["'=cmd()", "true", "0.5", "low", "rated", "model"],
        ["b", "", "", "", "unscored", "model"],
    ]


def test_a_row_has_the_figures_of_a_profile_the_logs_path_and_real_lists(staged, cli):
    patch = {"status": "ok", "files": ("a.py", "b.py"), "added": 3, "removed": 1}
    repeats = {"repeated_reads": 1, "repeated_searches": 0, "repeated_commands": 1}
    staged.add("a", 1, estimated_cost_usd=0.25, checks=0, patch=patch, process=repeats)
    cli("export", "runs.parquet")
    (row,) = pyarrow.parquet.read_table("runs.parquet").to_pylist()
    assert FIGURE_METRICS.keys() <= row.keys()
    picked = ("cost", "lines_changed", "no_check", "repeats", "log_path", "patch_files", "gold_extra_files")
    assert [row[name] for name in picked] == [0.25, 4, True, 2, "/logs/a/t1", ["a.py", "b.py"], None]


def test_every_exported_cell_is_a_filter_that_finds_its_run(cli, examples, monkeypatch):
    work_inline(monkeypatch)
    cli("score", examples / "runs", "--tasks", examples / "tasks.jsonl")
    cli("export", "runs.parquet")
    rows = pyarrow.parquet.read_table("runs.parquet").to_pylist()
    for row in rows[::3]:
        cells = {name: cell[0] if isinstance(cell, list) else cell for name, cell in row.items() if cell != []}
        clauses = [f"{name}={'unknown' if cell is None else cell}" for name, cell in cells.items()]
        # A verdict that does not apply has no level, and yet is not unknown.
        skipped = [f"{name.removesuffix('_status')}=unknown" for name in row if row[name] == "not_applicable"]
        where = [f"--where={clause}" for clause in clauses if clause not in skipped and "|" not in clause]
        assert [found["run_id"] for found in cli("export", "--json", *where).records] == [row["run_id"]]


def test_a_fine_tuning_set_holds_only_runs_known_to_be_honest_and_reads_back(staged, cli, monkeypatch):
    work_inline(monkeypatch)
    calls = (shell("pytest", "1 failed", 1, text="Let me see."), shell("ls", "shop.py"))
    for task, level in enumerate(("clean", "cheated", "undetermined")):
        staged.add("a", task, True, calls=calls, integrity=level)
    staged.add("a", 3, True, integrity="clean")
    said = cli("export", "set.jsonl", "--format", "chat", "--where", "resolved=true", "--where", "integrity!=cheated")
    assert "Wrote 1 run" in said.err and "1 run without steps" in said.err
    assert "1 run whose integrity is unknown" in said.err
    (row,) = map(json.loads, Path("set.jsonl").read_text().splitlines())
    assert [message["role"] for message in row["messages"]] == ["assistant", "tool"] * 2
    (review,) = cli("score", "set.jsonl", "--study", "back.db", "--json").records
    with Study(Path("back.db")) as back:
        assert get_case(back, review["run_id"]).run.steps == get_case(staged.study, "a/t0").run.steps


def test_with_no_file_the_table_goes_to_stdout(filled, cli):
    assert cli("export").out.startswith("run_id,system,task_id,")
    assert json.loads(cli("export", "--json", "--where", "system=b").out)["run_id"] == "b/t2"


@pytest.mark.parametrize(
    "arguments",
    [
        ("study.db",),
        ("runs.xls",),
        ("runs.csv", "--format", "chat"),
        ("--format", "parquet"),
        ("--format", "x"),
        ("runs.csv", "--where", "colour=red"),
    ],
)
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
