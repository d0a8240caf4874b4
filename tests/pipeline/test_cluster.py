"""Against a real Dask scheduler and two worker processes on loopback."""

import json
import subprocess
import sys
import time

import pytest

from tests.model_server import ModelServer, answer, completion

distributed = pytest.importorskip("distributed")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def dask(part, folder, *flags):
    command = [
        sys.executable,
        "-m",
        f"distributed.cli.dask_{part}",
        *LOOPBACK,
        "--scheduler-file",
        "found.json",
        *flags,
    ]
    return subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address and the worker processes."""
    scheduler = dask("scheduler", tmp_path, "--port", "0")
    workers = [dask("worker", tmp_path, "--no-nanny", "--nthreads", "1", "--local-directory", ".") for _ in range(2)]
    try:
        with distributed.Client(scheduler_file=str(tmp_path / "found.json"), set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield json.loads((tmp_path / "found.json").read_text())["address"], workers
    finally:
        for process in [*workers, scheduler]:
            process.kill()
            process.wait()


def test_reviews_equal_a_local_scorings_and_the_cap_holds_though_a_worker_dies(cli, examples, cluster):
    address, workers = cluster

    def kill_a_worker(body):
        workers[0].kill()
        time.sleep(0.2)
        return completion(body, answer(body))

    with ModelServer(latency=0.02) as server:
        score = ["score", examples / "runs", "--tasks", examples / "tasks.jsonl", "--json"]
        score += ["--model", "m", "--base-url", server.url, "--input-price", 10, "--output-price", 0]
        local = cli(*score, "--study", "local/study.db")
        server.received.clear()

        server.script = ["ok"] * 3 + [kill_a_worker]
        capped = cli(*score, "--cluster", address, "--max-cost", 0.6)
        billed = sum(completion(body, "")["usage"]["prompt_tokens"] for body in server.completions) * 10 / 1e6
        assert (capped.status, workers[0].poll()) == (1, -9), capped.err
        assert 0.1 < billed <= 0.6

        finished = cli(*score, "--cluster", address)
    assert (finished.status, finished.out) == (0, local.out)


def test_an_address_with_no_scheduler_is_named(cli, examples, monkeypatch):
    monkeypatch.setattr("judge.pipeline.cluster._CONNECT_SECONDS", 1)
    with ModelServer() as server:
        address = f"tcp://127.0.0.1:{server.port}"
    result = cli("score", examples / "runs", "--cluster", address)
    assert (result.status, f"no Dask scheduler answers at {address}" in result.err) == (2, True)
