import pytest

from judge.errors import JudgeError
from judge.readers import discover
from tests.readers.logs import OTHER_PATCH, PATCH, chat, only, problems, write

FILES = {"x/log.json": chat(), "x/p.diff": PATCH, "x/g.diff": OTHER_PATCH, "x/i.txt": "\ufeffBad total"}
ROW = {"system": "alpha", "task_id": 7, "trajectory": "x/log.json", "patch": "x/p.diff", "gold": "x/g.diff"}
TEXTS = {"system": "alpha", "task_id": 7, "trajectory": "x/log.json", "model_patch": PATCH, "gold_patch": OTHER_PATCH}
SPREADSHEET = (
    "\ufeffMy runs;;\r\nSystem;Task ID;Trajectory;Patch;Gold;Issue;Resolved;Cost USD;Attempt\r\n\r\n"
    "alpha;7;x\\log.json;x\\p.diff;x\\g.diff;x\\i.txt;FALSE;$0,25;2.0\r\n"
)


@pytest.mark.parametrize(
    "manifest",
    [
        {"runs.jsonl": [ROW | {"issue": "x/i.txt", "resolved": False, "cost_usd": 0.25, "attempt": 2}]},
        {"runs.csv": SPREADSHEET},
        {"runs.csv": SPREADSHEET.replace("Gold;Issue;Resolved;Cost USD", "gold_patch;Issue;Resolved?;Cost (USD)")},
        {"runs.csv": SPREADSHEET.replace("Resolved;Cost USD", "Is resolved:;Cost ($)")},
        {"runs.jsonl": [TEXTS | {"problem_statement": "Bad total", "resolved": "False", "cost": 0.25, "attempt": 2}]},
    ],
)
def test_a_row_gives_everything(tmp_path, manifest):
    run = only(write(tmp_path, FILES | manifest) / next(iter(manifest)))
    assert (run.run_id, run.patch, run.task.gold, run.task.issue) == ("alpha/7~2", PATCH, OTHER_PATCH, "Bad total")
    assert (run.outcome.resolved, run.usage.cost_usd) == (False, 0.25)
    assert not run.warnings
    assert only(tmp_path) == run


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"resolved": "maybe"}, "row 2: resolved is 'maybe'"),
        ({"cost_usd": "1,250"}, "row 2: .*decimals or thousands"),
        ({"cost_usd": -1}, "row 2: cost_usd"),
        ({"task_id": ""}, "row 2: it has no task_id"),
        ({"trajectory": "[\n1]"}, "row 2: trajectory must be the path"),
        ({"system": None}, "row 2: some rows name a system"),
        ({"task_id": "7\n8"}, "row 2: .*line break"),
        ({"resolved": True}, "two rows differ"),
    ],
)
def test_a_bad_row_is_named_before_any_work(tmp_path, change, message):
    with pytest.raises(JudgeError, match=message):
        discover([write(tmp_path, FILES | {"runs.jsonl": [ROW, ROW | change]}) / "runs.jsonl"])


def test_a_missing_file_costs_only_its_run(tmp_path):
    (problem,) = problems(write(tmp_path, FILES | {"runs.jsonl": [ROW, ROW | {"task_id": 8, "patch": "gone.diff"}]}))
    assert "gone.diff: there is no such file" in problem.cause


def test_a_column_that_is_not_read_is_named(tmp_path):
    row = ROW | {"Cost (€)": 3, "reslved": True, "gold_patch": "other.diff", "empty": ""}
    run = only(write(tmp_path, FILES | {"runs.jsonl": [row]}))
    assert (run.usage.cost_usd, run.task.gold) == (None, OTHER_PATCH)
    assert run.warnings[0].startswith("Manifest columns not read: cost_€, gold_patch and reslved.")


def test_a_mistyped_path_is_not_taken_for_the_issue(tmp_path):
    (problem,) = problems(write(tmp_path, FILES | {"runs.jsonl": [ROW | {"issue": "my issues/7.txt"}]}))
    assert "no such file" in problem.cause
