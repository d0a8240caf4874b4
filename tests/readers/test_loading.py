import gzip
import json
import random

import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from judge.errors import JudgeError
from judge.fileio import files
from judge.readers import containers, discover, load, read_runs, read_submission
from tests.readers.logs import PATCH, chat, lines, only, problems, read, runs, write

ROWS = [{"instance_id": f"t{number % 7}", "messages": chat(f"ls {number}")} for number in range(40)]


def test_gzip_and_windows_encodings_change_nothing(tmp_path):
    text = json.dumps(chat())
    logs = {"a.json": text, "b.json.gz": text, "c.json": text.encode("utf-8-sig"), "d.json": text.encode("utf-16")}
    plain, zipped, *others = runs(write(tmp_path, logs)).values()
    assert plain.log_hash == zipped.log_hash
    assert all(run.steps == plain.steps for run in (zipped, *others))


@pytest.mark.parametrize("encode", [str.encode, lambda text: gzip.compress(text.encode(), 0)])
@pytest.mark.parametrize("dump", [json.dumps, lines])
def test_a_cut_off_log_is_read_as_far_as_it_goes(tmp_path, dump, encode):
    run = only(write(tmp_path, {"a.json": encode(dump(chat() + chat("pwd", "x" * 99)[1:]))[:-50]}))
    assert next(step.output for step in run.steps) == "cart.py"
    assert len(run.steps) == 2 and "cut off" in run.warnings[0]


def test_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 20_000)
    logs = {
        "a.traj": " " * 30_000,
        "b.traj.gz": " " * 30_000,
        "c.traj": "[" * 10_000,
        "d.traj": "",
        "e.traj": b"\x1f\x8bxxxxxxxxx",
    }
    causes = [problem.cause for problem in problems(write(tmp_path, logs))]
    for cause, expected in zip(
        causes, ["over the limit", "when expanded", "nested", "empty", "cannot be read"], strict=True
    ):
        assert expected in cause


@pytest.mark.parametrize("name", ["rows.jsonl", "rows.jsonl.gz", "rows.parquet"])
def test_slices_cover_each_row_once_in_any_order(tmp_path, monkeypatch, name):
    monkeypatch.setattr(containers, "_SLICE_SIZES", {"lines": 700, "parquet": 3})
    if name.endswith("parquet"):
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(ROWS), tmp_path / name, row_group_size=16)
    else:
        write(tmp_path, {name: ROWS})
    in_order = runs(tmp_path)
    assert [run.steps[0].call.text for run in in_order.values()] == [f"ls {number}" for number in range(40)]
    assert {run.origin for run in in_order.values()} == {str(tmp_path / name)}
    sources = list(discover([tmp_path]))
    assert len({source.place for source in sources}) == len(sources) > 10
    random.Random(0).shuffle(sources)
    assert sorted(run.run_id for source in sources for run in load(source)) == sorted(in_order)


def test_row_ids_depend_on_neither_order_nor_container(tmp_path):
    write(tmp_path, {"a/rows.jsonl": ROWS, "b/rows.json": ROWS[::-1]})
    assert runs(tmp_path / "a", system="x").keys() == runs(tmp_path / "b", system="x").keys()


def test_a_bad_row_costs_only_itself(tmp_path):
    found = list(read_runs([write(tmp_path, {"rows.jsonl": lines(ROWS[:2]) + "oops\n" + lines(ROWS[2:4])})]))
    assert [type(item).__name__ for item in found] == ["Run", "Run", "Unreadable", "Run", "Run"]


def test_a_submission(tmp_path):
    tasks = [
        write(tmp_path, {"tasks.jsonl": [{"instance_id": "t", "patch": PATCH, "issue": "Listed"}]}) / "tasks.jsonl"
    ]
    run = read_submission(
        system="a", task_id="t", trajectory=lines(chat()), attempt="2", issue="Given", resolved=False, tasks=tasks
    )
    assert (run.run_id, run.origin, run.task.issue, run.task.gold) == ("a/t~2", "api", "Given", PATCH)
    assert (run.outcome.resolved, run.log_hash) == (False, read(chat()).log_hash)


def test_a_submission_is_never_a_path(tmp_path):
    with pytest.raises(JudgeError, match="known log format"):
        read(str(write(tmp_path, {"a.json": chat()}) / "a.json"))


OPENINGS = [
    {"trajectory_format": "mini-swe-agent-1"},
    {"schema_version": "ATIF-v1"},
    {"task": "t", "agent_steps": []},
    {"id": 1, "epoch": 1, "input": ""},
    {"sessionId": "s", "projectHash": "p", "messages": []},
    {"messages": chat()},
]
KEYS = ["messages", "steps", "role", "content", "tool_calls", "source", "info", "extra", "usage", "type", "events"]
LEAVES = st.none() | st.integers() | st.floats() | st.sampled_from(["assistant", "agent", "user", "gemini", ""])
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(KEYS), inner))


@given(st.sampled_from(OPENINGS), st.dictionaries(st.sampled_from(KEYS), VALUES))
def test_any_content_gives_a_run_or_a_cause(opening, rest):
    try:
        assert read(opening | rest).model_dump_json()
    except JudgeError as error:
        assert "cannot be read" in str(error)


def test_a_run_says_what_came_from_outside_its_log(tmp_path):
    assert only(write(tmp_path, {"shop-1/trajectory.json": chat()})).given == ()
    beside = {"shop-1/issue.txt": "Bad", "shop-1/model.patch": PATCH, "shop-1/report.json": {"resolved": False}}
    assert only(write(tmp_path, beside)).given == ("issue", "patch", "outcome")
    assert read_submission(system="a", task_id="1", trajectory=chat(), patch="").given == ("patch",)
