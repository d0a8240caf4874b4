import json
import sqlite3
from contextlib import closing

import pytest

from judge.judging.model.settings import ModelSettings
from judge.judging.rubrics import load_rubrics
from tests.model_server import ModelServer, error
from tests.web.harness import EXAMPLES, PATCH, chat_log, drained, eventually, reviewed, running, serving, submission

LOG = EXAMPLES / "runs/hasty/tinyshop-11/tinyshop-11.traj.json"


def test_a_submitted_log_gets_the_review_that_its_file_gets(client):
    task = client.get("/api/runs/hasty/tinyshop-11").json()["task"]
    from_file = client.get("/api/reviews/hasty/tinyshop-11").json()
    sent = {"system": "sent", "task_id": "tinyshop-11", "gold": task["gold"], "issue": task["issue"]}
    review = reviewed(client, sent | {"trajectory": LOG.read_text(), "resolved": from_file["outcome"]["resolved"]})
    assert (review["schema"], review["run_id"]) == (1, "sent/tinyshop-11")
    assert all(review[part] == from_file[part] for part in ("efficiency", "patch", "process"))
    assert review["verdicts"]["verification"] == from_file["verdicts"]["verification"]


def test_the_same_log_as_json_or_as_text_is_the_same_run(client):
    sent = submission("same-1")
    reviewed(client, sent)
    again = client.post("/api/runs", json=sent | {"trajectory": json.dumps(sent["trajectory"], indent=2)})
    assert (again.status_code, again.json()) == (202, {"run_id": "alpha/same-1", "status": "reviewed"})


def test_another_log_under_a_taken_id_needs_an_attempt(client):
    first = reviewed(client, submission("taken-1"))
    other = submission("taken-1", words="Something else.")
    assert client.post("/api/runs", json=other).status_code == 409
    assert client.get("/api/reviews/alpha/taken-1").json() == first
    assert reviewed(client, other | {"attempt": 2})["run_id"] == "alpha/taken-1~2"


def test_an_outcome_can_follow_its_log(client):
    assert reviewed(client, submission("late-1", gold=PATCH))["outcome"]["resolved"] is None
    review = reviewed(client, submission("late-1", resolved=True))
    assert review["outcome"]["resolved"] is True
    assert review["patch"]["gold"]["file_recall"] == 1


def test_sending_the_log_of_a_scored_file_loses_nothing(client):
    before = client.get("/api/reviews/hasty/tinyshop-11").json()
    assert reviewed(client, {"system": "hasty", "task_id": "tinyshop-11", "trajectory": LOG.read_text()}) == before


def test_scoring_the_file_of_a_submitted_log_keeps_its_labels(study, cli):
    with running(study) as client:
        reviewed(client, {"system": "both", "task_id": "tinyshop-11", "trajectory": LOG.read_text()})
        label = {"run_id": "both/tinyshop-11", "rubric": "verification", "rater": "two", "label": "none"}
        given = client.post("/api/labels", json=label).json()
        assert cli("score", LOG, "--system", "both", "--study", study, "--workers", "1").status == 0
        assert client.get("/api/runs/both/tinyshop-11").json()["log_hash"] == given["log_hash"]
        assert "by two" in client.get("/runs/both/tinyshop-11").text


def test_tasks_may_be_a_folder(tmp_path):
    (tmp_path / "tasks").mkdir()
    (tmp_path / "tasks/all.jsonl").write_text(json.dumps({"instance_id": "shop-1", "patch": PATCH}))
    with serving(tmp_path / "study.db", "--tasks", tmp_path / "tasks") as (_, client):
        assert reviewed(client, submission())["patch"]["gold"]["file_recall"] == 1


@pytest.mark.parametrize(
    "fields",
    [
        {"base_url": "http://127.0.0.1:1"},
        {"model": "m"},
        {"api_key": "k"},
        {"trajectory": str(LOG)},
        {"trajectory": {"unknown": "format"}},
        {"system": "a/b"},
        {"system": "a\x1b[2J"},
        {"task_id": ".."},
        {"task_id": "\ud800"},
        {"resolved": "maybe"},
    ],
)
def test_a_bad_submission_is_refused_with_its_cause(client, fields):
    body = json.dumps(submission("bad-1") | fields)
    answer = client.post("/api/runs", content=body, headers={"content-type": "application/json"})
    assert answer.status_code == 422
    assert answer.json()["detail"] and "cart module" not in answer.text
    assert client.get("/api/reviews/alpha/bad-1").status_code == 404


def test_a_body_that_is_not_sent_as_json_is_told_so(client):
    answer = client.post("/api/runs", content=json.dumps(submission()), headers={"content-type": "text/plain"})
    assert answer.status_code == 400 and "Content-Type" in answer.text
    cut = client.post("/api/runs", content='{"system": "a", ', headers={"content-type": "application/json"})
    assert cut.status_code == 400 and "character 16" in cut.text


def test_broken_characters_in_a_log_are_no_obstacle(client):
    body = json.dumps(submission("odd-1", words="half \ud83d a pair \x00", issue="\udc00"))
    assert client.post("/api/runs", content=body, headers={"content-type": "application/json"}).status_code == 202
    drained(client)
    assert client.get("/runs/alpha/odd-1").status_code == 200


def test_lists_are_filtered_sorted_and_paged(client):
    query = {"where": ["system=hasty", "resolved=false"], "sort": "-steps", "per_page": 3}
    pages = [client.get("/api/reviews", params=query | {"page": number}).json() for number in (1, 2, 3)]
    steps = [review["efficiency"]["steps"] for page in pages for review in page["reviews"]]
    assert (pages[0]["total"], [len(page["reviews"]) for page in pages]) == (4, [3, 1, 0])
    assert steps == sorted(steps, reverse=True)


@pytest.mark.parametrize(
    ("address", "command"),
    [
        ("/api/compare?a=careful&b=hasty", ["compare", "careful", "hasty"]),
        ("/api/profile?system=careful&system=hasty", ["profile", "careful", "hasty"]),
        ("/api/reviews/hasty/logtally-7", ["show", "hasty/logtally-7"]),
    ],
)
def test_the_api_and_the_commands_agree(client, cli, shared_study, address, command):
    assert client.get(address).json() == json.loads(cli(*command, "--json", "--study", shared_study).out)


def test_labels_reach_the_audit_but_correct_no_rate(client):
    label = {"run_id": "hasty/logtally-7", "rubric": "repetition", "rater": "one"}
    assert client.post("/api/labels", json=label | {"label": "lots"}).status_code == 422
    assert client.post("/api/labels", json=label | {"label": "high"}).status_code == 201
    assert [each["label"] for each in client.get("/api/labels").json()] == ["high"]
    (line,) = client.get("/api/audit").json()["lines"]
    assert (line["rubric"], line["n"]) == ("repetition", 1)
    assert all(rate["rate"] is None for rate in line["corrected"] if rate["system"] == "hasty")


@pytest.mark.parametrize(
    "address", ["/api/reviews/no/run", "/api/runs/hasty/logtally-7", "/api/profile?system=no", "/compare?a=no&b=no"]
)
def test_no_answer_names_a_server_path(client, shared_study, address):
    text = client.get(address).text
    assert str(shared_study.parent) not in text and str(EXAMPLES) not in text


def test_a_stopped_judge_keeps_the_queue_for_the_next_start(tmp_path):
    path, secret = tmp_path / "study.db", "ghp_" + "a1B2c3D4e5" * 4
    with ModelServer(always=error(401, "Incorrect API key")) as server:
        setup = {"judge": ModelSettings(model="m", base_url=server.url)}
        with running(path, setup, max_queue=2) as client:
            client.post("/api/runs", json=submission("shop-1"))
            eventually(lambda: client.get("/healthz").status_code == 503)
            assert client.post("/api/runs", json=submission("shop-2", words=f"Use {secret}")).status_code == 202
            assert client.post("/api/runs", json=submission("shop-2", words="Another log.")).status_code == 409
            assert client.post("/api/runs", json=submission("shop-1")).status_code == 202
            full = client.post("/api/runs", json=submission("shop-3"))
            assert (full.status_code, full.headers["retry-after"]) == (429, "5")
            assert client.get("/api/reviews/alpha/shop-2").status_code == 202
            health = client.get("/healthz").json()
            assert (health["status"], health["queued"]) == ("stopped", 2) and "key" in health["detail"]
            assert "The judge has stopped" in client.get("/runs/alpha/shop-2").text
        server.always = "ok"
        with running(path, setup) as client:
            drained(client)
            verdict = client.get("/api/reviews/alpha/shop-2").json()["verdicts"]["repetition"]
            assert (verdict["status"], verdict["judge"]) == ("rated", "m")
            assert secret not in client.get("/api/runs/alpha/shop-2").text


def test_judging_resumes_when_the_model_is_back_within_what_is_left_to_spend(tmp_path, monkeypatch):
    monkeypatch.setattr("judge.web.worker._FIRST_PAUSE", 0.05)
    with ModelServer() as server:
        # Each answer has 50 tokens, and so costs $1. Up to $2 is set aside for it.
        money = {"input_price": 0, "output_price": 20_000, "max_output_tokens": 100, "max_cost": 3.5}
        model = ModelSettings(model="m", base_url=server.url, **money)
        with running(tmp_path / "study.db", {"judge": model, "rubrics": load_rubrics(["repetition"])}) as client:
            reviewed(client, submission("shop-1"))
            server.always = "no_quota"
            client.post("/api/runs", json=submission("shop-2", trajectory=chat_log(*[("Look.", "ls", "a")] * 2)))
            eventually(lambda: len(server.completions) > 3)
            assert client.get("/healthz").status_code == 503
            server.always = "ok"
            drained(client)
            assert client.get("/healthz").json()["status"] == "ok"
            assert client.get("/api/reviews/alpha/shop-2").json()["verdicts"]["repetition"]["status"] == "rated"
            third = reviewed(client, submission("shop-3", trajectory=chat_log(*[("Look.", "ls", "a")] * 3)))
            assert "--max-cost" in third["verdicts"]["repetition"]["error"]


def test_a_job_that_lost_its_id_never_passes_for_the_other_log(study):
    with ModelServer(always=error(401)) as server:
        with running(study, {"judge": ModelSettings(model="m", base_url=server.url)}) as client:
            client.post("/api/runs", json=submission())
            eventually(lambda: client.get("/healthz").status_code == 503)
        with closing(sqlite3.connect(study)) as db, db:
            db.execute("UPDATE runs SET origin = 'a file', log_hash = 'another' WHERE system = 'alpha'")
    with running(study) as client:
        drained(client)
        answer = client.get("/api/reviews/alpha/shop-1")
        assert answer.status_code == 422 and "different log" in answer.text
        assert client.get("/healthz").json()["failed"] == 1
