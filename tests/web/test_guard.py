import pytest

from judge.web.guard import is_loopback
from tests.web.harness import client_for, running, submission

TOKEN = "a-long-test-token"


@pytest.fixture(scope="module")
def locked(shared_study):
    with running(shared_study, token=TOKEN, max_body=5000) as opened:
        yield opened


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "localhost:9"}, 200),
        ({"host": "[::1]:9"}, 200),
        ({"host": "localhost:9", "origin": "http://localhost:9"}, 200),
        ({"host": "rebound.example"}, 403),
        ({"host": "127.0.0.1.example"}, 403),
        ({"host": "["}, 403),
        ({"origin": "http://other.example"}, 403),
        ({"host": "localhost:9", "origin": "http://localhost:10"}, 403),
        ({"origin": "null"}, 403),
    ],
)
def test_host_and_origin_are_checked(client, headers, status):
    assert client.get("/api/systems", headers=headers).status_code == status


def test_another_sites_form_saves_nothing(client):
    assert client.post("/label", data={"label": "x"}, headers={"origin": "http://other.example"}).status_code == 403


@pytest.mark.parametrize("address", ["/", "/static/app.js", "/missing", "/api/systems"])
def test_every_answer_carries_the_policy(client, address):
    policy = client.get(address).headers["content-security-policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy


def test_only_loopback_goes_without_a_token(cli, tmp_path, monkeypatch):
    monkeypatch.delenv("JUDGE_TOKEN", raising=False)
    monkeypatch.setattr("socket.create_server", lambda *_, **__: pytest.fail("it went on to listen"))
    finished = cli("serve", "--host", "0.0.0.0")
    assert finished.status == 2 and "JUDGE_TOKEN" in finished.err
    assert not (tmp_path / "study.db").exists()
    assert not any(map(is_loopback, ["", "::", "localhost.example", "192.0.2.1"]))


@pytest.mark.parametrize("address", ["/", "/api/reviews", "/runs/hasty/logtally-7", "/openapi.json"])
def test_with_a_token_everything_needs_it(locked, address):
    assert locked.get(address).status_code == 401
    assert locked.get(address, headers={"authorization": b"Bearer wr\xf6ng"}).status_code == 401
    assert locked.get(address, headers={"authorization": f"Bearer {TOKEN}"}).status_code == 200


def test_a_probe_learns_the_state_and_no_more(locked):
    assert locked.get("/healthz").json() == {"status": "ok", "queued": 0, "failed": 0, "judge": None, "detail": None}


@pytest.mark.parametrize(("wanted", "reached"), [("/runs?q=a", "/runs?q=a"), ("//x.example", "/"), ("/\\x", "/")])
def test_signing_in_leads_only_to_our_own_pages(locked, wanted, reached):
    with client_for(locked.base_url) as browser:
        assert browser.post("/login", data={"token": "wrong"}).status_code == 401
        answer = browser.post("/login", data={"token": TOKEN, "next": wanted})
        assert answer.headers["location"] == reached
        assert "HttpOnly" in answer.headers["set-cookie"] and TOKEN not in answer.headers["set-cookie"]
        assert browser.get("/").status_code == 200


def test_a_large_body_is_refused_whether_or_not_it_declares_its_length(locked):
    headers = {"authorization": f"Bearer {TOKEN}", "content-type": "application/json"}
    declared = locked.post("/api/runs", json=submission(words="x" * 5000), headers=headers)
    chunked = locked.post("/api/runs", content=iter([b" " * 1000] * 6), headers=headers)
    assert (declared.status_code, chunked.status_code) == (413, 413)
    assert "5,000 bytes" in declared.text
