import asyncio
import json
import shutil
import subprocess

import pytest

import judge
from judge.pipeline import Scorer, intake
from judge.study import remove_system, system_names
from tests.model_server import ModelServer

LOG = "runs/careful/logtally-7/logtally-7.traj.json"


def set_cost(log, cost):
    data = json.loads(log.read_text())
    data["info"]["model_stats"]["instance_cost"] = cost
    log.write_text(json.dumps(data))


def review_of(result, task="logtally-7"):
    return next(review for review in result.records if review["task_id"] == task)


def test_unchanged_logs_are_not_read_again(score, cli, monkeypatch):
    first = score()
    monkeypatch.setattr("judge.pipeline.workers.LocalWorkers.submit", lambda *_: pytest.fail("a log was read"))
    second = score()
    assert (first.status, second.status, len(first.records)) == (0, 0, 6)
    assert second.out == first.out
    assert [listed["runs"] for listed in cli("study", "--json").records] == [6]


def test_a_new_release_reads_everything_again(score, monkeypatch):
    score()
    monkeypatch.setattr(intake, "code_fingerprint", lambda: "next release")
    assert "unchanged" not in score().err


def test_a_changed_log_replaces_its_run_alone(score, examples):
    score()
    set_cost(examples / LOG, 9.5)
    again = score()
    assert review_of(again)["efficiency"]["cost_usd"] == 9.5
    assert "6 reviews in study.db (5 unchanged)" in again.err


def test_an_outcome_that_arrives_later_is_picked_up(score, examples):
    report = (examples / LOG).with_name("report.json")
    content = report.read_text()
    report.unlink()
    assert review_of(score())["outcome"]["resolved"] is None
    report.write_text(content)
    assert review_of(score())["outcome"]["resolved"] is True


def test_going_back_to_earlier_flags_does_not_serve_the_later_facts(score):
    first = score("--benchmark", "one")
    assert review_of(score("--benchmark", "two"))["benchmark"] == "two"
    assert score("--benchmark", "one").out == first.out


def test_attempt_keeps_two_scorings_of_one_task_apart(score, cli):
    found = [score("--attempt", name, "--limit", 1).records[0] for name in ("a", "b")]
    assert [review["run_id"] for review in found] == [f"careful/{found[0]['task_id']}~{name}" for name in "ab"]
    assert cli("study", "--json").records[0]["runs"] == 2


def test_one_unreadable_log_is_named_and_the_others_are_scored(score, examples):
    (examples / LOG).write_text('{"trajectory_format": "mini-swe-agent-1.1", "messages": 7}')
    result = score()
    assert (result.status, len(result.records)) == (1, 5)
    assert "logtally-7.traj.json" in result.err
    assert score().status == 1


def test_another_experiment_under_the_same_name_is_refused(score, cli, examples):
    first = score()
    shutil.copytree(examples / "runs/careful", examples / "other/runs/careful")
    set_cost(examples / "other" / LOG, 9.5)
    result = score(path="other/runs/careful")
    assert (result.status, len(result.records)) == (1, 5)
    assert "careful/logtally-7 is already a different log" in result.err
    assert cli("show", "careful/logtally-7", "--json").records == [review_of(first)]


def test_limit_takes_the_first_runs_whether_or_not_they_are_scored(score):
    two = score("--limit", 2)
    everything = score()
    assert two.records == everything.records[:2]
    assert score("--limit", 3).records == everything.records[:3]


def test_a_missing_path_makes_no_study(cli, tmp_path):
    result = cli("score", "nowhere")
    assert (result.status, list(tmp_path.iterdir())) == (2, [])
    assert "nowhere" in result.err


def test_a_verdict_is_paid_for_once(score, tmp_path):
    with ModelServer() as server:
        flags = ("--model", "m", "--base-url", server.url)
        first = score(*flags)
        sent = len(server.received)
        assert score(*flags).out == first.out
        (tmp_path / "study.db").unlink()
        assert score(*flags).out == first.out
        assert len(server.received) == sent > 0
    statuses = {verdict["status"] for review in first.records for verdict in review["verdicts"].values()}
    assert (first.status, statuses) == (0, {"rated", "not_applicable"})


def test_an_unscored_verdict_sets_the_status_and_alone_is_asked_again(score):
    with ModelServer() as server:
        flags = ("--model", "m", "--base-url", server.url, "--rubric", "verification", "--concurrency", 1)
        server.script = ["refusal"]
        first = score(*flags)
        sent = len(server.completions)
        second = score(*flags)
        assert len(server.completions) == sent + 1
    assert (first.status, second.status) == (1, 0)
    assert "Unscored verdicts: 1." in first.err


def test_a_bad_key_stops_the_scoring_and_leaves_the_default_judge(score, cli):
    score()
    with ModelServer(always="bad_key") as server:
        result = score("--model", "m", "--base-url", server.url)
    assert (result.status, result.out) == (2, "")
    assert cli("show", "careful/logtally-7", "--json").records[0]["judge"] == "rules"


def test_a_dry_run_foretells_the_requests_and_sends_and_stores_nothing(score, tmp_path):
    with ModelServer() as server:
        flags = ("--model", "m", "--base-url", server.url, "--input-price", 1, "--output-price", 2)
        (estimate,) = score(*flags, "--dry-run", "--write-prompts", "prompts").records
        assert server.completions == []
        assert not (tmp_path / "study.db").exists()
        score(*flags)
        assert estimate["requests"] == len(server.completions) == len(list(tmp_path.glob("prompts/*/*.txt")))
        (after,) = score(*flags, "--dry-run").records
    assert estimate["cost_usd"] > 0
    assert (after["requests"], after["cache_hits"], after["cost_usd"]) == (0, estimate["requests"], 0)


def test_a_run_that_another_command_replaces_meanwhile_is_not_taken_for_unchanged(score, examples, monkeypatch):
    rate = Scorer.rate

    async def rate_during_another_scoring(scorer, prepared):
        monkeypatch.setattr(Scorer, "rate", rate)
        judge.score(examples / "runs/careful", limit=1, workers=1)
        return await rate(scorer, prepared)

    monkeypatch.setattr(Scorer, "rate", rate_during_another_scoring)
    score("--limit", 1)
    assert score("--limit", 1).out == score("--limit", 1, "--study", "fresh.db").out


def write_manifest(path, resolved):
    path.write_text(json.dumps({"system": "s", "task_id": "t", "trajectory": LOG, "resolved": resolved}))
    return path


@pytest.mark.parametrize(("resolved", "status"), [(True, 0), (False, 1)])
def test_a_run_given_twice_fares_alike_in_a_used_study_a_new_one_and_a_dry_run(cli, examples, resolved, status):
    both = [write_manifest(examples / "a.jsonl", resolved), write_manifest(examples / "b.jsonl", True)]
    cli("score", both[1])
    used, new, dry = (cli("score", *both, "--json", *flags) for flags in ([], ["--study", "new.db"], ["--dry-run"]))
    assert (used.status, new.status, dry.status) == (status,) * 3
    assert (used.out, len(new.records), dry.records[0]["runs"]) == (new.out, 1, 1)


def test_a_clone_whose_head_has_moved_is_read_again(cli, tmp_path, examples):
    def commit(function):
        (tmp_path / "clone/m.py").write_text(f"def {function}():\n    a = 1\n    return a\n")
        for command in ("init", "add m.py", "-c user.name=a -c user.email=a@example.com commit -m change"):
            subprocess.run(["git", "-C", "clone", *command.split()], check=True, capture_output=True)

    (tmp_path / "clone").mkdir()
    (examples / "p.diff").write_text("--- a/m.py\n+++ b/m.py\n@@ -2,2 +2,2 @@\n-    a = 1\n+    a = 2\n     return a\n")
    (examples / "runs.csv").write_text(f"task_id,trajectory,patch\nt,{LOG},p.diff\n")
    for function in ("before", "after"):
        commit(function)
        (review,) = cli("score", examples / "runs.csv", "--repos", "clone", "--json").records
        assert review["patch"]["symbols"] == [f"m.py::{function}"]


def test_a_system_removed_while_it_is_rated_stops_the_scoring_with_that_cause(score, monkeypatch):
    rate = Scorer.rate

    async def rate_after_removal(scorer, prepared):
        while not system_names(scorer.study):
            await asyncio.sleep(0.05)
        remove_system(scorer.study, "careful")
        return await rate(scorer, prepared)

    monkeypatch.setattr(Scorer, "rate", rate_after_removal)
    with ModelServer() as server:
        result = score("--limit", 1, "--model", "m", "--base-url", server.url)
    assert (result.status, "renamed or removed while it was rated" in result.err) == (2, True)
