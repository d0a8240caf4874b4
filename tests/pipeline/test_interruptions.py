"""Whatever stops a scoring, nothing stored is lost and only the requests in flight are paid for again."""

import random
import resource
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from tests.model_server import ModelServer

CONCURRENCY = 2
SAMPLES = 2


@pytest.fixture
def server():
    with ModelServer(latency=0.01) as running:
        yield running


@pytest.fixture
def arguments(examples, server):
    judge = ["--model", "m", "--base-url", server.url, "--concurrency", CONCURRENCY, "--samples", SAMPLES]
    return ["score", examples / "runs", "--tasks", examples / "tasks.jsonl", "--json", "--workers", 1, *judge]


@pytest.fixture
def reference(cli, arguments, server):
    """The reviews of an undisturbed scoring, and the number of requests that it needs."""
    result = cli(*arguments, "--study", "reference/study.db")
    needed = len(server.completions)
    server.received.clear()
    return result.out, needed


@pytest.fixture
def start(arguments, tmp_path):
    def start(**options):
        command = [sys.executable, "-m", "judge", *map(str, arguments)]
        pipe = subprocess.PIPE
        return subprocess.Popen(command, cwd=tmp_path, stdout=pipe, stderr=pipe, text=True, **options)

    return start


def wait_for_requests(server, process, count):
    goal = len(server.completions) + count
    while sum(request.method == "POST" for request in server.received) < goal and process.poll() is None:
        time.sleep(0.002)


def stored(tmp_path, table):
    with closing(sqlite3.connect(tmp_path / "study.db")) as db:
        assert db.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        return set(db.execute(f"SELECT * FROM {table}"))


def test_twenty_kills(cli, arguments, reference, start, server, tmp_path):
    reviews, needed = reference
    cli("score", arguments[1], "--limit", 1)
    with closing(sqlite3.connect(tmp_path / "study.db")) as db, db:
        db.execute(
            "INSERT INTO labels (run_id, rubric, rater, log_hash, label)"
            " SELECT run_id, 'repetition', 'r1', log_hash, 'low' FROM runs"
        )
    labels, verdicts = stored(tmp_path, "labels"), stored(tmp_path, "verdicts")
    moments = random.Random(7)
    for _ in range(20):
        process = start()
        wait_for_requests(server, process, moments.randrange(8))
        time.sleep(moments.uniform(0, 0.03))
        process.kill()
        # This returns only when the workers, which share its stderr, have gone too.
        process.communicate(timeout=60)
        assert verdicts <= (verdicts := stored(tmp_path, "verdicts"))
    assert cli(*arguments).out == reviews
    assert stored(tmp_path, "labels") == labels
    assert len(server.completions) <= needed + 20 * CONCURRENCY


def test_ctrl_c(cli, arguments, reference, start, server):
    reviews, needed = reference
    # A shell ignores SIGINT in its background jobs, and their children inherit that.
    process = start(preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_for_requests(server, process, 20)
    process.send_signal(signal.SIGINT)
    _, said = process.communicate(timeout=60)
    assert (process.returncode, "Interrupted" in said, "Traceback" in said) == (130, True, False)
    assert cli(*arguments).out == reviews
    assert len(server.completions) <= needed + CONCURRENCY


@pytest.mark.parametrize("room", [60_000, 250_000, 600_000])
def test_a_full_disk(cli, arguments, reference, start, server, room):
    reviews, needed = reference
    process = start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    _, said = process.communicate(timeout=120)
    assert (process.returncode, "error: " in said, "Traceback" in said) == (2, True, False), said
    assert cli(*arguments).out == reviews
    assert len(server.completions) <= needed + CONCURRENCY


def test_two_scorings_on_one_study(cli, arguments, reference, start, server):
    reviews, _ = reference
    both = [start(), start()]
    assert [process.communicate(timeout=120)[0] for process in both] == [reviews, reviews]
    sent = len(server.completions)
    assert cli(*arguments).out == reviews
    assert len(server.completions) == sent
