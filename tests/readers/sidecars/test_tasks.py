import pytest

from judge.errors import JudgeError
from judge.readers import read_submission
from tests.readers.logs import OTHER_PATCH, PATCH, chat, only, write

ROW = {
    "instance_id": "acme__shop-1",
    "problem_statement": "Bad\ntotal",
    "patch": PATCH,
    "repo": "acme/shop",
    "base_commit": "c0",
}
MULTI = {
    "org": "acme",
    "repo": "shop",
    "number": 1,
    "fix_patch": PATCH,
    "base": {"sha": "c0"},
    "resolved_issues": [{"title": "Bad", "body": "total"}],
}


def task(tmp_path, rows, name="lite/tasks.jsonl", **options):
    write(tmp_path, {"alpha/acme__shop-1.json": chat(), name: rows})
    return only(tmp_path / "alpha", tasks=[tmp_path / name], **options).task


@pytest.mark.parametrize("row", [ROW, MULTI])
def test_both_kinds_of_row(tmp_path, row):
    found = task(tmp_path, [row])
    assert (found.issue, found.gold, found.repository, found.base_commit) == ("Bad\ntotal", PATCH, "acme/shop", "c0")


def test_the_benchmark_is_the_option_the_row_or_the_files_name(tmp_path):
    assert task(tmp_path, [ROW | {"benchmark": "row"}], benchmark="given").benchmark == "given"
    assert task(tmp_path, [ROW | {"benchmark": "row"}]).benchmark == "row"
    assert task(tmp_path, [ROW], "named.jsonl").benchmark == "named"
    assert task(tmp_path, [ROW | {"instance_id": "another"}]).benchmark == "lite"


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([ROW, ROW | {"patch": OTHER_PATCH}], "row 2 gives acme__shop-1 a second"),
        ([{"problem_statement": "Bad"}], "row 1 has no instance_id"),
        ([{"instance_id": "a", "model_patch": PATCH}], "holds no tasks"),
        ([ROW | {"patch": "x" * 32_767}], "cut off at Excel's"),
    ],
)
def test_bad_tasks(tmp_path, rows, message):
    with pytest.raises(JudgeError, match=message):
        task(tmp_path, rows)


def test_a_folder_stands_for_its_tables(tmp_path):
    files = {"lite/data/test.jsonl": [{"instance_id": "shop-1", "patch": PATCH}], "lite/README.md": "Tasks"}
    write(tmp_path, files | {"alpha/shop-1.json": chat()})
    task = only(tmp_path / "alpha", tasks=[tmp_path / "lite"]).task
    assert (task.gold, task.benchmark) == (PATCH, "lite")


@pytest.mark.parametrize("row", [ROW, MULTI])
@pytest.mark.parametrize(("cell", "kept"), [(OTHER_PATCH, OTHER_PATCH), ("x" * 32_767, None)], ids=["whole", "cut"])
def test_the_hidden_tests_are_kept_if_whole(tmp_path, row, cell, kept):
    assert task(tmp_path, [row | {"test_patch": cell}]).test_patch == kept


@pytest.mark.parametrize(("task_id", "benchmark"), [("acme__shop-1", "lite"), ("ticket-9", None)])
def test_a_submission_has_the_benchmark_only_of_a_listed_task(tmp_path, task_id, benchmark):
    tasks = [write(tmp_path, {"lite.jsonl": [ROW]}) / "lite.jsonl"]
    assert read_submission(system="a", task_id=task_id, trajectory=chat(), tasks=tasks).task.benchmark == benchmark
