"""How long the service takes to answer with 10,000 runs in its study.

python benchmarks/service_latency.py [PATH... --tasks FILE] [--runs N]

The runs under PATH (default: the examples) are scored once, and copied under new ids until there are enough.
Server CPU time is read from /proc, so this needs Linux.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import quote

from judge.study import (
    Selection,
    Study,
    choose_judge,
    enrol_judge,
    get_case,
    get_review,
    list_judges,
    pack,
    put_run,
    put_verdicts,
    select_ids,
)

EXAMPLES = Path(__file__).parents[1] / "examples"
JUDGE = [sys.executable, "-m", "judge"]
SYSTEMS, REPEATS, TARGET_MS = 5, 15, 300
LISTS = (
    "/runs",
    "/runs?page=150",
    "/runs?sort=-cost",
    "/runs?sort=-repetition",
    "/runs?where=resolved=true&where=no_check=true",
    "/runs?where=verification=none%7Cweak&sort=-steps",
    "/api/reviews",
)
# These read the whole study, so the target is not for them. The first search matches every log, and the second none.
WHOLE_STUDY = ("/runs?q=.py", "/runs?q=nowhere", "/", "/compare", "/label?rater=one")


def enlarge(source: Study, target: Study, runs: int) -> list[str]:
    """Returns the ids of one copy of each run, the longest last."""
    judge = choose_judge(source)
    enrol_judge(target, list_judges(source)[judge.name], list(judge.rubrics.values()))
    originals = [
        (pack(get_case(source, run_id)), get_review(source, run_id, judge).verdicts)
        for run_id in select_ids(source, judge, Selection(), "steps")
    ]
    ids = []
    with target.transaction():
        for number in range(runs):
            packed, verdicts = originals[number % len(originals)]
            names = {"system": f"system-{number % SYSTEMS}", "task_id": f"task-{number // SYSTEMS}"}
            ids.append("/".join(names.values()))
            put_run(target, replace(packed, run_id=ids[-1], columns=packed.columns | names))
            put_verdicts(target, ids[-1], packed.inputs_hash, judge.name, verdicts)
    return ids[: len(originals)]


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def timed(connection: HTTPConnection, pid: int, address: str) -> tuple[float, float, float]:
    """In ms, after one request to warm up: the median and the longest wait, and the server's mean CPU time."""

    def fetch() -> float:
        start = time.perf_counter()
        connection.request("GET", address)
        answer = connection.getresponse()
        answer.read()
        assert answer.status == 200, address
        return 1000 * (time.perf_counter() - start)

    fetch()
    before = cpu_seconds(pid)
    waits = [fetch() for _ in range(REPEATS)]
    return statistics.median(waits), max(waits), 1000 * (cpu_seconds(pid) - before) / REPEATS


def measure(study: Path, ids: list[str]) -> bool:
    pages = [f"/runs/{quote(run_id)}" for run_id in (ids[len(ids) // 2], ids[-1])]
    command = [*JUDGE, "serve", "--port", "0", "--study", study]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            connection = HTTPConnection(re.search(r"http://([\d.:]+)", server.stderr.readline())[1])
            results = {address: timed(connection, server.pid, address) for address in (*LISTS, *pages, *WHOLE_STUDY)}
        finally:
            server.terminate()
    print(f"{'ms':52}{'median':>8}{'longest':>8}{'CPU':>8}")
    for address, figures in results.items():
        print(f"{address:52}" + "".join(f"{figure:8.0f}" for figure in figures))
    print(f"The two runs have the median and the most steps. Load average: {os.getloadavg()[0]:.1f}")
    return all(results[address][0] <= TARGET_MS for address in (*LISTS, *pages))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", default=[EXAMPLES / "runs"])
    parser.add_argument("--tasks", default=EXAMPLES / "tasks.jsonl")
    parser.add_argument("--runs", type=int, default=10_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small.db"), Path(folder, "large.db")
        scoring = [*JUDGE, "score", *arguments.paths, "--tasks", arguments.tasks, "--study", small]
        subprocess.run(scoring, check=True, stdout=subprocess.DEVNULL)
        with Study(small) as source, Study(large, create=True) as target:
            ids = enlarge(source, target, arguments.runs)
        return 0 if measure(large, ids) else 1


if __name__ == "__main__":
    sys.exit(main())
