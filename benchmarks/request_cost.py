"""The CPU time that the calling process spends on a model's verdicts: for each run, and for each part of a request.

JUDGE_CORPUS=... python -m benchmarks.request_cost
"""

import asyncio
import inspect
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from judge.judging.model.asking import ask
from judge.judging.model.completions import Completion, Json
from judge.judging.model.judge import ModelJudge
from judge.judging.model.requests import Request
from judge.judging.model.settings import ModelSettings
from judge.judging.model.survey import distinct_requests, each_case_and_rubric
from judge.judging.prompts.replies import accept
from judge.pipeline import RunInputs, Scoring, Setup, cases, score_inputs
from judge.pipeline.workers import LocalWorkers
from judge.records import Case
from tests import model_server

RUNS = 60
# These pay for imports, and are not timed.
FIRST_RUNS = 5


async def whole_runs(inputs: RunInputs, setup: Setup) -> None:
    """Print the caller's CPU time for each run of a scoring."""
    marks: dict[int, tuple[float, int]] = {}

    def mark(scoring: Scoring) -> None:
        marks.setdefault(scoring.reviewed, (time.process_time(), scoring.judge.spend.requests))

    await score_inputs(inputs, setup, mark)
    first, last = min(reviewed for reviewed in marks if reviewed >= FIRST_RUNS), max(marks)
    seconds, requests = (end - start for start, end in zip(marks[first], marks[last], strict=True))
    print(f"a run of {requests / (last - first):.1f} requests: {1000 * seconds / (last - first):.1f} ms")


async def parts_of_a_request(judge: ModelJudge, requests: Sequence[Request]) -> None:
    """Print the CPU time of each part, beside that of handing the run to a worker so that it checks the quotes."""
    replies = {request.key: model_server.answer(judge.body(request)) for request in requests}

    async def through_instructor(request: Request) -> None:
        async def complete(_: list[Json]) -> Completion:
            return Completion(replies[request.key], None, None)

        await ask(request, complete)

    with closing(LocalWorkers(1)) as workers:
        parts: dict[str, Callable[[Request], object]] = {
            "HTTP, with the body": lambda request: judge.provider.send(judge.body(request)),
            "instructor, with the evidence check": through_instructor,
            "the evidence check alone": lambda request: accept(
                replies[request.key], request.case, request.rubric, request.question.user
            ),
            "handing the run to a worker": lambda request: asyncio.wrap_future(workers.submit(id, request)),
        }
        for name, part in parts.items():
            start = time.process_time()
            for request in requests:
                if inspect.isawaitable(result := part(request)):
                    await result
            print(f"{name}: {1000 * (time.process_time() - start) / len(requests):.2f} ms a request")


async def measure(runs: Path, url: str, scratch: Path) -> None:
    settings = ModelSettings(model="m", base_url=url)
    inputs = RunInputs([runs], [runs / "tasks.jsonl"], limit=RUNS)
    setup = Setup(scratch / "study.db", judge=settings, workers=1)
    await whole_runs(inputs, setup)
    found = (case for case in cases(inputs, None, 1) if isinstance(case, Case))
    async with ModelJudge(settings, scratch / "cache", notify=print) as judge:
        await parts_of_a_request(judge, list(distinct_requests(judge, each_case_and_rubric(found, setup.rubrics), [])))


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as scratch,
        subprocess.Popen([sys.executable, model_server.__file__], stdout=subprocess.PIPE, text=True) as server,
    ):
        assert server.stdout
        try:
            runs = Path(os.environ["JUDGE_CORPUS"], "study/verified")
            asyncio.run(measure(runs, server.stdout.readline().strip(), Path(scratch)))
        finally:
            server.kill()


if __name__ == "__main__":
    main()
