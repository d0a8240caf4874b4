"""What a released version stored opens whole in this one."""

import json
import shutil
import sqlite3
import zlib
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from judge.resources import EXAMPLES
from judge.study import Study, choose_judge, get_case, select_runs
from judge.study.jobs import job_run, waiting_jobs
from judge.study.labels import list_labels
from tests.model_server import ModelServer

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/study.db"))
# For what only 0.1.0 lacks.
first_release_only = pytest.mark.parametrize("release", RELEASES[:1], indirect=True, ids=["0.1.0"])


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request, tmp_path):
    return shutil.copytree(request.param, tmp_path, dirs_exist_ok=True)


def assert_holds(now, then, place):
    """Later releases may add keys, but not drop or change any."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value, f"{place}.{key}")
    elif isinstance(then, list):
        for position, (new, old) in enumerate(zip(now, then, strict=True)):
            assert_holds(new, old, f"{place}[{position}]")
    else:
        assert now == (pytest.approx(then) if isinstance(then, float) else then), place


def test_there_is_a_release_to_test():
    assert RELEASES


def test_commands_read_what_they_read_then(cli, release):
    for reading in map(json.loads, (release / "readings.jsonl").read_text().splitlines()):
        assert reading["records"]
        assert_holds(cli(*reading["arguments"]).records, reading["records"], " ".join(reading["arguments"]))


def test_every_run_label_and_waiting_job_is_there(release):
    with Study(release / "study.db") as study:
        runs = list(select_runs(study, choose_judge(study)))
        assert [len(get_case(study, run.run_id).run.steps) for run in runs] == [run.figures["steps"] for run in runs]
        assert len(list_labels(study)) == len(runs) == 4
        assert [job_run(study, job).run_id for job in waiting_jobs(study, 9)] == ["hasty/tinyshop-11"]


def model_verdicts(cli):
    run_ids = [f"{system}/{task}" for system in ("careful", "hasty") for task in ("confstack-3", "logtally-7")]
    return [cli("show", run_id, "--judge", "m", "--json").records[0]["verdicts"] for run_id in run_ids]


def figures(path):
    with Study(path) as study:
        return {run.run_id: run.figures for run in select_runs(study, choose_judge(study))}


@first_release_only
def test_scoring_with_no_path_adds_the_new_facts_and_loses_no_verdict_or_label(cli, release):
    before = model_verdicts(cli)
    assert not any("finding.missing_tool" in known for known in figures(release / "study.db").values())
    for command in (["profile"], ["compare", "careful", "hasty"], ["export"], ["show", "hasty/logtally-7"], ["study"]):
        result = cli(*command)
        assert "An earlier release measured 4 runs" in " ".join((result.out + result.err).split()), command
    assert cli("score", "--workers", 1).status == 0
    assert "earlier release" not in cli("study").err
    assert {known["finding.missing_tool"] for known in figures(release / "study.db").values()} == {False}
    assert model_verdicts(cli) == before
    assert all(before)
    with Study(release / "study.db") as study:
        hashes = {run.run_id: run.log_hash for run in select_runs(study, choose_judge(study))}
        assert {label.run_id: label.log_hash for label in list_labels(study)} == hashes


@pytest.mark.parametrize("is_upgraded_first", [False, True])
def test_verdicts_stand_when_todays_readers_read_the_same_logs(cli, release, is_upgraded_first):
    before = model_verdicts(cli)
    if is_upgraded_first:
        cli("score", "--workers", 1)
    logs = [EXAMPLES / "runs/careful", EXAMPLES / "runs/hasty"]
    assert cli("score", *logs, "--tasks", EXAMPLES / "tasks.jsonl", "--workers", 1).status == 0
    assert model_verdicts(cli) == before


@contextmanager
def editing(release, run_id):
    """Give the study's connection and a run's JSON, and store that JSON again."""
    with closing(sqlite3.connect(release / "study.db")) as db, db:
        (stored,) = db.execute("SELECT case_data FROM run_details WHERE run_id = ?", (run_id,)).fetchone()
        case = json.loads(zlib.decompress(stored))
        yield db, case["run"]
        changed = zlib.compress(json.dumps(case).encode())
        db.execute("UPDATE run_details SET case_data = ? WHERE run_id = ?", (changed, run_id))


@pytest.mark.parametrize("gap", ["cut", "unknown tool"])
@first_release_only
def test_a_gap_that_the_release_did_not_mark_is_not_taken_for_idleness(cli, release, gap):
    with editing(release, "hasty/logtally-7") as (_, run):
        if gap == "cut":
            run["warnings"] = ["The log is damaged: it is cut off, and was read as far as it goes."]
        else:
            call = {"tool": "ci_trigger", "kind": "other", "text": "ci_trigger"}
            run["steps"].append({"number": len(run["steps"]) + 1, "call": call, "output": "done"})
    cli("score", "--workers", 1)
    (review,) = cli("show", "hasty/logtally-7", "--json").records
    assert (review["process"]["checks"], review["verdicts"]["verification"]["status"]) == (None, "undetermined")


@first_release_only
def test_an_upgraded_file_holds_no_secret_even_in_its_free_pages(cli, release):
    secret = "Xk29fLq8Zr41TbWm"
    with editing(release, "hasty/logtally-7") as (db, _):
        db.execute("PRAGMA secure_delete = OFF")
        db.execute("UPDATE verdicts SET body = json_replace(body, '$.reason', ?)", (f"DB_PASSWORD={secret}",))
        db.execute("CREATE TABLE removed AS SELECT ? AS text", (f"{secret} " * 50_000,))
        db.execute("DROP TABLE removed")
    assert secret.encode() in (release / "study.db").read_bytes()
    assert cli("score", "--workers", 1).status == 0
    assert not any(secret.encode() in file.read_bytes() for file in release.glob("study.db*"))


@first_release_only
def test_a_secret_that_the_release_stored_is_neither_shown_nor_sent(cli, release):
    secret, run_id = "Xk29fLq8Zr41TbWm", "hasty/logtally-7"
    with editing(release, run_id) as (db, run):
        run["task"]["issue"] += f" Log in with DB_PASSWORD={secret}"
        db.execute("UPDATE verdicts SET body = json_replace(body, '$.reason', ?) WHERE run_id = ?", (secret, run_id))

    def shown():
        return cli("show", run_id, "--blind").out + cli("show", run_id, "--judge", "m", "--json").out

    assert ("DB_PASSWORD=" in shown(), secret in shown()) == (True, False)
    with ModelServer() as server:
        cli("score", "--model", "n", "--base-url", server.url, "--rubric", "root_cause", "--workers", 1)
    sent = str(server.completions)
    assert ("DB_PASSWORD=" in sent, secret in sent, secret in shown()) == (True, False, False)
