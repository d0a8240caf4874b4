import json

import pytest

from judge.errors import JudgeError
from judge.readers import read_runs
from tests.readers.logs import chat, runs, write


def write_jsonl(path, rows):
    path.with_suffix(".jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def write_parquet(path, rows):
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    parquet.write_table(pyarrow.Table.from_pylist(rows), path.with_suffix(".parquet"))


@pytest.mark.parametrize("write", [write_jsonl, write_parquet])
@pytest.mark.parametrize("suffixes", [("", "", ""), ("_0", "_1", "_2")])
def test_one_result_for_a_task_is_given_to_none_of_several_attempts(tmp_path, write, suffixes):
    rows = [
        {
            "instance_id": f"acme__shop-{task}{suffix}",
            "messages": [{"role": "user", "content": "Fix it."}, {"role": "assistant", "content": f"Try {number}."}],
        }
        for number, (task, suffix) in enumerate(zip((1, 1, 2), suffixes, strict=True))
    ]
    write(tmp_path / "rollouts", rows)
    report = {"resolved_ids": ["acme__shop-1", "acme__shop-2"], "unresolved_ids": []}
    (tmp_path / "report.json").write_text(json.dumps(report))
    runs = list(read_runs([tmp_path]))
    assert [run.outcome.resolved for run in runs] == [None, None, True]
    assert "which attempt" in runs[0].warnings[0]


def test_the_user_names_the_attempt(tmp_path):
    write(tmp_path / "alpha", {"shop-1.json": chat(), "shop-2/run_1/trajectory.json": chat()})
    assert list(runs(tmp_path, attempt="b")) == ["alpha/shop-1~b", "alpha/shop-2~b.run_1"]


def test_a_named_attempt_keeps_its_outcome(tmp_path):
    write(tmp_path, {"acme__shop-1.json": chat(), "results.json": {"resolved": ["acme__shop-1"]}})
    assert [run.outcome.resolved for run in runs(tmp_path, attempt="2").values()] == [True]


@pytest.mark.parametrize("attempt", ["", "a/b", "a|b"])
def test_an_attempt_name_must_fit_in_a_run_id(tmp_path, attempt):
    with pytest.raises(JudgeError, match="cannot name an attempt"):
        runs(tmp_path, attempt=attempt)
