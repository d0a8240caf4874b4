"""Run every command of the `judge` that is installed beside this Python, in an empty folder, and fail if one does."""

import json
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path
from urllib.request import Request, urlopen

from judge.cli.main import COMMANDS

CHECKOUT = Path(__file__).resolve().parents[1]
JUDGE = str(Path(sys.executable).with_name("judge"))
LOG = Path("examples/runs/hasty/logtally-7/logtally-7.traj.json")
# Each command line, and a text that it must print. MODEL stands for the flags of a model on loopback.
LINES = {
    "demo": "Change first",
    "score examples/runs --tasks examples/tasks.jsonl": "12 reviews",
    "score MODEL --rubric repetition --json": '"judge":"m"',
    "show hasty/logtally-7": "repetition",
    "profile": "Resolved",
    "compare careful hasty --markdown": "Resolved",
    "grep 'No module named'": "hasty/logtally-9",
    "ask 'Did it run a test?' MODEL --sample 2": "Did it run a test?",
    "labels import examples/labels.csv": "12",
    "audit": "verification",
    "audit --sample 4 sheet.xlsx": "sheet.xlsx",
    "probe --limit 2": "loop",
    "report": "report.html",
    f"export runs.{'parquet' if find_spec('pyarrow') else 'csv'}": "12",
    "study": "careful",
    "cache stats": "repetition",
    "batch export MODEL --out requests.jsonl": "requests.jsonl",
    "rubrics": "integrity",
}


def run(line: str, expected: str) -> None:
    finished = subprocess.run([JUDGE, *shlex.split(line)], capture_output=True, text=True)
    printed = finished.stdout + finished.stderr
    if finished.returncode or expected not in printed:
        sys.exit(f"`judge {line}` exited with {finished.returncode}, and should have printed {expected!r}:\n{printed}")


def use_service() -> None:
    """Open the pages, and send a run and wait for its review."""
    with subprocess.Popen([JUDGE, "serve", "--port", "0"], stderr=subprocess.PIPE, text=True) as service:
        try:
            address = None
            for line in service.stderr:
                if address := re.search(r"http://127\.0\.0\.1:\d+", line):
                    break
                print(line, end="")
            assert address, "`judge serve` did not start"
            for path in ("/", "/runs", "/audit", "/label", "/api/profile", "/openapi.json"):
                urlopen(address[0] + path, timeout=60).close()
            body = json.dumps({"system": "sent", "task_id": "one", "trajectory": json.loads(LOG.read_text())}).encode()
            urlopen(Request(f"{address[0]}/api/runs", body, {"Content-Type": "application/json"}), timeout=60).close()
            deadline = time.monotonic() + 60
            while urlopen(f"{address[0]}/api/reviews/sent/one", timeout=60).status != 200:
                assert time.monotonic() < deadline, "`judge serve` did not review the run"
                time.sleep(0.2)
        finally:
            service.terminate()


def main() -> None:
    untried = set(COMMANDS) - {line.split()[0] for line in LINES} - {"serve"}
    assert not untried, f"add a line for {untried}"
    model_server = runpy.run_path(str(CHECKOUT / "tests/model_server.py"))["ModelServer"]
    with tempfile.TemporaryDirectory() as folder, model_server() as server:
        os.chdir(folder)
        shutil.copytree(CHECKOUT / "examples", "examples")
        for line, expected in LINES.items():
            run(line.replace("MODEL", f"--model m --base-url {server.url}"), expected)
        run("batch submit --help", "--model")
        use_service()


if __name__ == "__main__":
    main()
