"""The CPU time that the calling process spends on a run when a model is the judge. More workers do not shorten it.

JUDGE_CORPUS=... python -m benchmarks.request_cost
"""

import asyncio
import gc
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.scale.harness import MAIN_RUBRICS, Targets
from judge.child_process import ALLOCATIONS_BETWEEN_COLLECTIONS
from judge.judging.model.settings import ModelSettings
from judge.judging.rubrics import load_rubrics
from judge.pipeline import RunInputs, Scoring, Setup, score_inputs
from judge.records import Rubric
from tests import model_server

# These pay for imports, and are not timed.
FIRST_RUNS = 8
MOST_MILLISECONDS = 6


def cost_of_a_run(runs: Path, rubrics: tuple[Rubric, ...], settings: ModelSettings) -> tuple[float, float]:
    """Score the runs, and return the caller's milliseconds of CPU and the requests for each."""
    marks: dict[int, tuple[float, int]] = {}

    def mark(scoring: Scoring) -> None:
        marks.setdefault(scoring.reviewed, (1000 * time.process_time(), scoring.judge.spend.requests))

    with tempfile.TemporaryDirectory() as scratch:
        setup = Setup(Path(scratch, "study.db"), rubrics, settings, workers=1)
        asyncio.run(score_inputs(RunInputs([runs], [runs / "tasks.jsonl"]), setup, mark))
    first, last, timed = marks[FIRST_RUNS], marks[max(marks)], max(marks) - FIRST_RUNS
    milliseconds, requests = ((end - start) / timed for start, end in zip(first, last, strict=True))
    return milliseconds, requests


def main() -> int:
    # As the command does.
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    runs, targets = Path(os.environ["JUDGE_CORPUS"], "study/verified"), Targets()
    with subprocess.Popen([sys.executable, model_server.__file__], stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        try:
            settings = ModelSettings(model="m", base_url=server.stdout.readline().strip())
            milliseconds, requests = cost_of_a_run(runs, load_rubrics(), settings)
            print(f"all rubrics, ms of CPU for a run of {requests:.1f} requests: {milliseconds:.2f}")
            milliseconds, _ = cost_of_a_run(runs, load_rubrics(MAIN_RUBRICS), settings)
            targets.target("the four main rubrics, ms of CPU for a run", milliseconds, most=MOST_MILLISECONDS)
        finally:
            server.kill()
    return int(targets.missed)


if __name__ == "__main__":
    sys.exit(main())
