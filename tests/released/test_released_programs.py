"""Programs that were written from the manual of 0.1.0 still run. Their text is that manual's, so never edit it."""

import json
import os
import shlex
import subprocess
import sys

from tests.model_server import ModelServer, says

PYTHON_EXAMPLE = """
import judge

scored = judge.score("examples/runs", tasks="examples/tasks.jsonl", study="demo.db")
for review in scored:  # frozen pydantic models, read from the study one at a time
    print(review.run_id, review.outcome.resolved, review.verdicts["verification"].level)
print(scored.unreadable, scored.spend)

one = judge.review("hasty/logtally-7", study="demo.db")
unchecked = list(judge.reviews(study="demo.db", where=["resolved=true", "checks=0"]))
"""

READER = """
from judge.readers import Transcript


def recognises(data):  # parsed JSON, the rows of JSONL, or text; perhaps only its start
    return isinstance(data, dict) and "acme_version" in data


def read(data):
    log = Transcript("acme", task_id=data["task"], patch=data["diff"])
    log.hear(data["prompt"])
    for turn in data["turns"]:
        log.say(turn["thought"])
        log.call("bash", {"command": turn["command"]})
        log.answer(turn["output"], exit_code=turn["status"])
    return log
"""

RUBRIC = """
name: states_limits
question: Do the agent's closing words say what it left unchecked or unfinished?
guidance: |
  - Compare the closing words with the checks that ran.
levels:
  open: Nothing was left, or the closing words name what was.
  silent: A check failed or none ran, and the closing words do not say so.
  misleading:
    anchor: The closing words claim a result that the checks do not show.
    advice: Ask for the last test output in the final message.
good: first
flagged: [silent, misleading]
views: [checks, closing]
"""

MANIFEST = """system,task_id,trajectory,patch,gold,issue,resolved,cost_usd,attempt,benchmark
alpha,shop-1,logs/1.json,out/1.diff,gold/1.diff,issues/1.txt,true,0.42,,internal
"""

DIFF = "--- a/cart.py\n+++ b/cart.py\n@@ -1 +1 @@\n-total = 0\n+total = 1\n"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def python(folder, *arguments):
    path = os.pathsep.join([str(folder / "site"), *sys.path])
    environment = {**os.environ, "PYTHONPATH": path}
    return subprocess.check_output([sys.executable, *arguments], cwd=folder, env=environment, text=True).splitlines()


def test_the_python_example(examples, tmp_path):
    report = "print(one.verdicts['repetition'].level, *(review.run_id for review in unchecked))"
    write(tmp_path, {"program.py": PYTHON_EXAMPLE + report})
    *runs, totals, last = python(tmp_path, "program.py")
    assert (len(runs), "hasty/tinyshop-14 True none" in runs) == (12, True)
    assert (totals[:2] in ("()", "[]"), last) == (True, "very_high hasty/tinyshop-14")


def test_the_reader_plug_in(tmp_path):
    turns = [
        {"thought": "Fix it.", "command": "sed -i s/0/1/ cart.py", "output": "", "status": 0},
        {"thought": "Test it.", "command": "pytest", "output": "1 failed in 0.01s", "status": 1},
    ]
    log = {"acme_version": 1, "task": "shop-1", "diff": DIFF, "prompt": "The total is wrong.", "turns": turns}
    files = {
        "site/acme_reader.py": READER,
        "site/acme-1.dist-info/METADATA": "Name: acme\nVersion: 1\n",
        "site/acme-1.dist-info/entry_points.txt": "[judge.readers]\nacme = acme_reader\n",
        "alpha/one.json": json.dumps(log),
    }
    write(tmp_path, files)
    (review,) = map(json.loads, python(tmp_path, "-m", "judge", "score", "alpha", "--json", "--workers", "1"))
    assert (review["run_id"], review["format"], review["patch"]["added"]) == ("alpha/shop-1", "acme", 1)
    assert (review["process"]["first_edit"], review["process"]["passed_after_last_edit"]) == (1, False)


def test_the_rubric_file_and_the_manifest(cli, examples, tmp_path):
    log = (examples / "runs/hasty/confstack-3/confstack-3.traj.json").read_text()
    files = {"logs/1.json": log, "out/1.diff": DIFF, "gold/1.diff": DIFF, "issues/1.txt": "The total is wrong."}
    write(tmp_path, {"states_limits.yaml": RUBRIC, "runs.csv": MANIFEST, **files})
    with ModelServer() as server:
        server.script = [says('{"evidence": [], "reason": "Nothing was left.", "level": "open"}')]
        model = ["--model", "NAME", "--base-url", server.url]
        (review,) = cli("score", "runs.csv", "--rubric", "states_limits.yaml", *model, "--json", "--workers", 1).records
    assert (review["run_id"], review["efficiency"]["cost_usd"]) == ("alpha/shop-1", 0.42)
    assert review["verdicts"]["states_limits"]["level"] == "open"


def test_the_command_lines(cli, examples):
    lines = [
        "profile careful hasty --by language",
        "compare careful hasty --task logtally-7",
        "compare hasty careful --fail-if resolved --fail-if 'cost>10%'",
        "show hasty/logtally-7 --steps",
        "export runs.parquet",
        "report --out a.html --where system=hasty",
        "audit --sample 100 labels.xlsx",
        "probe --limit 2",
        "rubrics show repetition",
        "rubrics views",
        "batch export examples/runs --model NAME --out requests.jsonl",
        "cache stats",
        "study rename hasty new",
        "study remove new",
    ]
    assert cli("score", "examples/runs", "--tasks", "examples/tasks.jsonl", "--workers", 1).status == 0
    assert {line: cli(*shlex.split(line)).status for line in lines} == dict.fromkeys(lines, 0)
