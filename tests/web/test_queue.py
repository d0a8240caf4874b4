"""The queue while the model's server fails, and logs that are sent more than once."""

import json

import pytest

from judge.judging.model.settings import ModelSettings
from judge.judging.rubrics import load_rubrics
from tests.model_server import FAULTS, ModelServer, error
from tests.web.harness import PATCH, chat_log, drained, eventually, reviewed, running, submission


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr("judge.web.worker._FIRST_PAUSE", 0.02)
    monkeypatch.setattr("judge.judging.model.sender.FIRST_WAIT", 0.001)
    with ModelServer() as started:
        yield started


def judged_by(server):
    return {
        "judge": ModelSettings(model="m", base_url=server.url, concurrency=1),
        "rubrics": load_rubrics(["repetition"]),
    }


def send(client, number, word="ls"):
    log = chat_log(*[("Look around.", f"{word} folder{number}", "nothing here")] * 3)
    assert client.post("/api/runs", json=submission(f"shop-{number}", trajectory=log)).status_code == 202


def statuses(client):
    return [review["verdicts"]["repetition"]["status"] for review in client.get("/api/reviews").json()["reviews"]]


@pytest.mark.parametrize("fault", [error(503), "drop"], ids=["503", "drop"])
def test_runs_stay_queued_while_the_server_fails_also_across_a_restart(tmp_path, server, fault):
    server.always = fault
    with running(tmp_path / "study.db", judged_by(server)) as client:
        for number in range(7):
            send(client, number)
        eventually(lambda: len(set(map(str, server.completions))) == 7)
        health = client.get("/healthz")
        assert (health.status_code, health.json()["queued"]) == (503, 7)
        assert "server is failing" in health.json()["detail"]
    with running(tmp_path / "study.db", judged_by(server)) as client:
        eventually(lambda: client.get("/healthz").status_code == 503)
        assert client.get("/api/reviews/alpha/shop-0").status_code == 202
        server.always = "ok"
        drained(client)
        assert (client.get("/healthz").status_code, statuses(client)) == (200, ["rated"] * 7)


def test_a_run_that_alone_makes_the_server_fail_holds_up_no_other_and_ends_unscored(tmp_path, server):
    server.always = lambda body: FAULTS["server_error" if "poison" in json.dumps(body) else "ok"](body)
    with running(tmp_path / "study.db", judged_by(server)) as client:
        send(client, 0, "poison")
        for number in range(1, 6):
            eventually(lambda: client.get("/healthz").status_code == 503 or not client.get("/healthz").json()["queued"])
            send(client, number)
            eventually(lambda number=number: client.get(f"/api/reviews/alpha/shop-{number}").status_code == 200)
        drained(client)
        assert statuses(client) == ["unscored", *["rated"] * 5]


def tool_log(number):
    call = {"id": "1", "type": "function", "function": {"name": "wait", "arguments": {"seconds": number}}}
    messages = [
        {"role": "user", "content": "The cart total is wrong."},
        {"role": "assistant", "content": "I will wait.", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "done"},
    ]
    return {"messages": messages, "temperature": number}


def test_a_number_written_another_way_is_the_same_log(tmp_path):
    with running(tmp_path / "study.db") as client:
        reviewed(client, submission(trajectory=tool_log(3.0)))
        again = client.post("/api/runs", json=submission(trajectory=tool_log(3)))
        assert (again.status_code, again.json()["status"]) == (202, "reviewed")
        assert client.post("/api/runs", json=submission(trajectory=tool_log(3.05))).status_code == 409


@pytest.mark.parametrize("update", [{"resolved": True}, {"patch": PATCH}])
def test_a_file_s_log_can_be_sent_again_after_it_was_updated(cli, tmp_path, update):
    info = {"submission": PATCH.replace("return 2", "return 3"), "exit_status": "Submitted"}
    log = {"trajectory_format": "mini-swe-agent-1", "messages": submission()["trajectory"], "info": info}
    (tmp_path / "shop-1.traj.json").write_text(json.dumps(log))
    assert cli("score", "shop-1.traj.json", "--system", "alpha", "--workers", 1, "--study", "study.db").status == 0
    sent = {"system": "alpha", "task_id": "shop-1", "trajectory": log}
    with running(tmp_path / "study.db") as client:
        updated = reviewed(client, sent | update)
        assert reviewed(client, sent | update) == reviewed(client, sent) == updated
