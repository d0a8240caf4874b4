import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx

from tests.web.harness import EXAMPLES, JUDGE, drained, eventually, serving, submission

CLIENTS, EACH = 50, 6


def test_fifty_clients_and_a_kill_lose_no_accepted_run(tmp_path):
    path, accepted = tmp_path / "study.db", []

    def send(client, sender):
        for number in range(EACH):
            with suppress(httpx.TransportError):
                answer = client.post("/api/runs", json=submission(f"task-{sender}-{number}"))
                assert answer.status_code == 202
                accepted.append(answer.json()["run_id"])

    with serving(path) as (process, client), ThreadPoolExecutor(CLIENTS) as pool:
        senders = [pool.submit(send, client, sender) for sender in range(CLIENTS)]
        eventually(lambda: len(accepted) >= 2 * CLIENTS)
        process.kill()
        for sender in senders:
            sender.result()
    assert len(accepted) < CLIENTS * EACH

    with serving(path) as (process, client):
        scoring = subprocess.run([*JUDGE, "score", EXAMPLES / "runs", "--study", path], capture_output=True)
        assert scoring.returncode == 0, scoring.stderr
        drained(client)
        reviews = {each["run_id"]: each for each in client.get("/api/reviews?per_page=500").json()["reviews"]}
        assert all(len(reviews[run_id]["verdicts"]) == 7 for run_id in [*accepted, "careful/tinyshop-11"])
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read()) == (0, "")


def test_a_taken_port_and_a_missing_tasks_file_stop_the_start(client, cli):
    taken = cli("serve", "--port", client.base_url.port)
    assert taken.status == 2 and "another --port" in taken.err
    missing = cli("serve", "--port", 0, "--tasks", "nowhere.jsonl")
    assert missing.status == 2 and "nowhere.jsonl" in missing.err
