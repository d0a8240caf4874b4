"""A command with fewer inputs never erases what the study knows."""

import json
import shutil

import pytest

from judge.records import Outcome, Task
from judge.study.known_inputs import with_known_inputs
from tests.builders import make_run, shell
from tests.model_server import ModelServer


def test_a_copy_without_reports_or_tasks_changes_no_review_and_costs_nothing(score, cli, examples, tmp_path):
    copy = shutil.copytree(examples / "runs/careful", tmp_path / "copy/careful")
    for report in copy.rglob("report.json"):
        report.unlink()
    with ModelServer() as server:
        model = ("--model", "m", "--base-url", server.url, "--rubric", "failure_mode", "--rubric", "root_cause")
        first, sent = score(*model), len(server.completions)
        by_rules = cli("score", copy, "--json", "--workers", 1)
        assert by_rules.out == score("--study", "fresh.db").out
        assert cli("show", first.records[0]["run_id"], "--judge", "m", "--json").records == first.records[:1]
        assert cli("score", copy, "--dry-run", "--json", *model).records[0]["requests"] == 0
        assert cli("score", copy, "--json", "--workers", 1, *model).out == first.out
        assert len(server.completions) == sent > 0
    assert all(review["outcome"]["resolved"] is not None and review["patch"]["gold"] for review in by_rules.records)


def test_a_corrected_tasks_file_does_replace_the_gold_patch(score, examples):
    score("--limit", 1)
    gold = "--- a/other.py\n+++ b/other.py\n@@ -1 +1 @@\n-a = 1\n+a = 2\n"
    rows = [json.loads(line) | {"patch": gold} for line in (examples / "tasks.jsonl").read_text().splitlines()]
    (examples / "tasks.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    changes = score("--limit", 1).records[0]["patch"]["gold"]["changes"]
    assert [change["path"] for change in changes] == ["other.py"]


TASK = Task(task_id="shop-1", issue="Totals are off.", gold="gold", test_patch="tests", difficulty="easy")
HELD = make_run(shell("ls"), task=TASK, patch="one").model_copy(
    update={"outcome": Outcome(resolved=True, tests_fixed=2), "given": ("issue", "outcome", "patch")}
)
BARE = HELD.model_copy(
    update={"task": Task(task_id="shop-1", issue="Fix this: totals"), "patch": None, "outcome": Outcome(), "given": ()}
)


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"patch": ""},
        {"patch": "the log's"},
        {"outcome": Outcome(resolved=True)},
    ],
)
def test_what_was_given_outlasts_what_the_log_alone_says(change):
    assert with_known_inputs(BARE.model_copy(update=change), HELD) == HELD


@pytest.mark.parametrize("outcome", [Outcome(resolved=False), Outcome()])
def test_what_is_given_anew_replaces_it(outcome):
    new = BARE.model_copy(update={"patch": "", "outcome": outcome, "given": HELD.given})
    run = with_known_inputs(new, HELD)
    assert (run.task.issue, run.task.gold, run.patch, run.outcome) == ("Fix this: totals", "gold", "", outcome)


def test_a_new_attempt_in_the_same_file_keeps_the_task_but_not_the_old_patch_or_outcome():
    run = with_known_inputs(BARE.model_copy(update={"log_hash": "new", "steps": make_run(shell("pwd")).steps}), HELD)
    assert (run.task, run.patch, run.outcome.resolved) == (TASK, None, None)
