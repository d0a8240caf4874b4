"""`judge score` with no PATH rates the runs that the study holds."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from judge.pipeline import StoredRuns, cases
from tests.model_server import ModelServer, answer, completion

RUBRIC = """name: tidy
question: Did the agent tidy up?
good: first
views: [actions]
levels:
  - {name: tidy, anchor: It left nothing behind.}
  - {name: messy, anchor: It left files behind.}
"""


@pytest.fixture
def first(score, examples):
    """The result of scoring the logs, which are then removed."""
    result = score()
    shutil.rmtree(examples / "runs")
    return result


@pytest.fixture
def model():
    with ModelServer() as server:
        server.flags = ("--model", "m", "--base-url", server.url, "--workers", 1, "--json")
        yield server


def ids(result):
    return [review["run_id"] for review in result.records]


def change_study(statement):
    with closing(sqlite3.connect("study.db")) as db, db:
        db.execute(statement)


def test_the_reviews_are_those_of_the_logs_whether_or_not_they_are_measured_again(first, cli):
    assert cli("score", "--json", "--workers", 1).out == first.out
    change_study("UPDATE runs SET measured_by = 'other code', figures = '{}'")
    assert cli("score", "--json", "--workers", 1).out == first.out
    assert len(cli("score", "--json", "--workers", 1, "--where", "steps=unknown").records) == 0


def test_what_this_code_has_measured_is_not_measured_again(first, tmp_path, monkeypatch):
    monkeypatch.setattr("judge.prepare.measure", lambda *_, **__: pytest.fail("a run was measured"))
    monkeypatch.setattr("judge.child_process.ChildProcess.call", lambda _, function, *arguments: function(*arguments))
    assert [case.run.run_id for case in cases(StoredRuns(), study=tmp_path / "study.db")] == ids(first)


def test_where_chooses_the_runs(first, cli):
    failed = [review["run_id"] for review in first.records if not review["outcome"]["resolved"]]
    assert ids(cli("score", "--json", "--workers", 1, "--where", "resolved=false")) == failed != []


def test_a_larger_sample_holds_the_smaller_and_pays_only_for_the_rest(first, cli, model):
    flags = ("--rubric", "verification", *model.flags)
    two = ids(cli("score", "--sample", 2, "--seed", 5, *flags))
    shutil.rmtree("cache")
    four = ids(cli("score", "--sample", 4, "--seed", 5, *flags))
    assert (four[:2], len(four), len(model.completions)) == (two, 4, 4)
    assert cli("score", "--dry-run", *flags).records[0]["requests"] == 2
    assert ids(cli("score", "--sample", 4, "--seed", 6, "--json", "--workers", 1)) != four


def test_a_touched_log_is_not_paid_for_again_after_the_cache_is_pruned(score, cli, examples, model):
    before = score(*model.flags, "--limit", 1)
    sent = len(model.completions)
    cli("cache", "prune", "--model", "m")
    for log in (examples / "runs").rglob("*.json"):
        log.touch()
    after = score(*model.flags, "--limit", 1)
    assert (after.out, len(model.completions), "unchanged" in after.err) == (before.out, sent, False)


def test_batch_and_cache_why_take_the_stored_runs(first, cli, model):
    flags = ("--rubric", "verification", "--sample", 3, *model.flags[:-1])
    assert "3 requests written" in cli("batch", "export", *flags).err
    assert len(cli("cache", "why", *flags, "--json").records) == 3


def test_a_custom_rubric_needs_a_model_and_leaves_the_others_with_their_judge(first, cli, model, tmp_path):
    (tmp_path / "tidy.yaml").write_text(RUBRIC)
    alone = cli("score", "--rubric", "tidy.yaml")
    assert (alone.status, "Give --model" in alone.err) == (2, True)
    assert cli("score", "--rubric", "tidy.yaml", *model.flags).status == 0
    mixed = cli("score", "--rubric", "tidy.yaml", "--rubric", "repetition", "--workers", 1)
    assert (mixed.status, "Nothing is rated on tidy" in mixed.err) == (1, True)
    verdicts = cli("show", ids(first)[0], "--json").records[0]["verdicts"]
    assert verdicts.pop("tidy")["judge"] == "m"
    assert verdicts == first.records[0]["verdicts"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--study", "none.db"], "give a PATH"),
        (["--where", "system=nobody"], "no runs that match"),
        (["--system", "other"], "describe PATH"),
        ([".", "--sample", 2], "without PATH"),
    ],
)
def test_flags_that_choose_nothing_are_refused(first, cli, arguments, message):
    result = cli("score", *arguments)
    assert (result.status, message in result.err) == (2, True)


@pytest.mark.parametrize(
    ("damage", "command"),
    [
        ("run_details SET case_data = x'00'", ["show", "careful/logtally-7"]),
        ("run_details SET case_data = x'00'", ["score", "--workers", 1]),
        ("run_details SET review = '{}'", ["export", "out.csv"]),
        ("verdicts SET body = 'cut'", ["show", "careful/logtally-7"]),
        ("runs SET figures = 'cut'", ["profile"]),
    ],
)
def test_a_damaged_run_is_named_and_scoring_its_log_repairs_it(score, cli, damage, command):
    first = score()
    change_study(f"UPDATE {damage} WHERE run_id = 'careful/logtally-7'")
    result = cli(*command)
    assert result.status != 0
    assert "careful/logtally-7" in result.err
    assert "is damaged" in result.err
    assert score().out == first.out
    assert cli(*command).status == 0


def test_a_batch_leaves_out_the_verdicts_that_the_study_holds(first, cli, model):
    flags = ("--rubric", "verification", *model.flags[:-1])
    cli("score", "--sample", 2, *flags)
    cli("cache", "prune", "--model", "m")
    assert "4 requests written to requests.jsonl; 2 cached" in cli("batch", "export", *flags).err


def test_a_change_of_served_model_is_told_and_scoring_again_completes_the_set(first, cli, model):
    def served(name, *flags):
        model.always = lambda body: completion(body, answer(body)) | {"model": name}
        result = cli("score", "--rubric", "verification", *model.flags, *flags)
        verdicts = [review["verdicts"].get("verification", {}) for review in result.records]
        return result.status, "Not counted" in result.err, [verdict.get("served_model") for verdict in verdicts]

    assert served("m-may", "--limit", 1) == (0, False, ["m-may"])
    assert served("m-june", "--limit", 2) == (1, True, [None, "m-june"])
    assert served("m-june", "--limit", 2) == (0, False, ["m-june", "m-june"])
    assert len(model.completions) == 3
