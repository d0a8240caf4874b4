"""Keep this release's study, cache and label file, with what they read as: python -m tests.released.make"""

import asyncio
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from judge import ModelSettings, __version__
from judge.judging.rubrics import load_rubrics
from judge.judging.rules import RulesSettings
from judge.pipeline import Setup, open_scorer
from judge.readers import read_runs
from judge.resources import EXAMPLES
from judge.study import ChosenJudge, Study
from judge.study.jobs import accept_run
from judge.study.labels import amend_label, put_label
from tests.model_server import ModelServer

TASKS = ("confstack-3", "logtally-7")
READINGS = [
    ["study", "--json"],
    *(["show", f"hasty/{task}", "--judge", judge, "--json"] for task in TASKS for judge in ("rules", "m")),
    ["audit", "--json"],
    ["audit", "labels.csv", "--json"],
    ["labels", "--json"],
    ["grep", "AssertionError", "--in", "output", "--json"],
    ["cache", "stats", "--json"],
]


async def score(runs, setup):
    async with open_scorer(setup) as scorer:
        for run in runs:
            await scorer.score_run(run)


def build(folder):
    found = read_runs([EXAMPLES / "runs"], tasks=[EXAMPLES / "tasks.jsonl"])
    # The stored place of a log must not name this machine.
    *runs, waiting = [
        run.model_copy(update={"origin": f"/runs/{run.run_id}"})
        for run in found
        if run.task.task_id in TASKS or run.run_id == "hasty/tinyshop-11"
    ]
    with ModelServer() as server:
        server.script = ["refusal"]
        for judge in (RulesSettings(), ModelSettings(model="m", base_url=server.url, concurrency=1)):
            asyncio.run(score(runs, Setup(folder / "study.db", judge=judge)))
    levels = dict(zip((run.run_id for run in runs), ("none", "low", "none", "high"), strict=True))
    with Study(folder / "study.db") as study:
        for run_id, level in levels.items():
            put_label(study, run_id, *load_rubrics(["repetition"]), level, "staged", draw=0)
        amend_label(
            study, "hasty/logtally-7", *load_rubrics(["repetition"]), "staged", revised="very_high", note="cut off"
        )
        accept_run(study, waiting, (), ChosenJudge(None, {}), limit=1)
        study.db.execute("VACUUM")
    rows = "".join(f"{run_id},repetition,{level},staged\n" for run_id, level in levels.items())
    (folder / "labels.csv").write_text("run_id,rubric,label,rater\n" + rows)


def read(folder, arguments):
    printed = subprocess.check_output([sys.executable, "-m", "judge", *arguments], cwd=folder, text=True)
    records = [json.loads(line) for line in printed.splitlines()]
    if arguments[0] == "audit":
        # Intervals may be improved; what was read from the files may not change.
        records = [{key: record[key] for key in ("rubric", "judge", "n", "confusion")} for record in records]
    return {"arguments": arguments, "records": records}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        build(Path(scratch))
        readings = "".join(json.dumps(read(scratch, arguments)) + "\n" for arguments in READINGS)
        (Path(scratch) / "readings.jsonl").write_text(readings)
        target = Path(__file__).with_name(__version__)
        shutil.copytree(scratch, target, ignore=shutil.ignore_patterns(".gitignore", "*-wal", "*-shm"))
