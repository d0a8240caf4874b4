"""Requests a second and CPU a request: the model judge beside a bare openai client, on one loopback server.

python -m benchmarks.model_calls --latency 0.5 --concurrency 64 --requests 1280
"""

import argparse
import asyncio
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from openai import AsyncOpenAI

from judge.judging.model_judge import ModelJudge
from judge.judging.questions import build_questions
from judge.judging.settings import ModelSettings
from tests.judging.model.harness import RUBRIC, case

TRANSCRIPT = RUBRIC.model_copy(update={"views": ("transcript",)})


async def timed(name, calls, at_once):
    waiting = iter(calls)

    async def work():
        for call in waiting:
            await call

    wall, cpu = time.perf_counter(), time.process_time()
    await asyncio.gather(*(work() for _ in range(at_once)))
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{name}: {len(calls) / wall:.1f} requests/s, {1000 * cpu / len(calls):.1f} ms of CPU a request")
    return len(calls) / wall


async def compare(url, concurrency, requests):
    run = case(steps=30)
    [question] = build_questions(run, TRANSCRIPT)
    distinct = (question.model_copy(update={"user": f"{number}\n{question.user}"}) for number in range(requests + 1))
    first, *questions = distinct
    settings = ModelSettings(model="m", base_url=url, concurrency=concurrency)
    print(f"{requests} prompts of {question.chars:,} characters")
    with tempfile.TemporaryDirectory() as cache:
        async with (
            AsyncOpenAI(base_url=url, api_key="none") as client,
            ModelJudge(settings, Path(cache), notify=print) as judge,
        ):
            # Imports and the first connection are left out, on both sides.
            bodies = [judge.body(judge.requests(run, TRANSCRIPT, [one])[0]) for one in questions]
            await client.chat.completions.create(**bodies[0])
            await judge.rate(run, TRANSCRIPT, [first])
            bare = await timed("openai", [client.chat.completions.create(**body) for body in bodies], concurrency)
            # The pipeline keeps more verdicts under way than there are requests in flight.
            ours = await timed("judge", [judge.rate(run, TRANSCRIPT, [one]) for one in questions], 2 * concurrency)
            assert judge.spend.requests == requests + 1
    print(f"judge reaches {ours / bare:.0%} of the bare client")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--latency", default="0.5")
    parser.add_argument("--concurrency", type=int, default=64)
    parser.add_argument("--requests", type=int, default=1280)
    given = parser.parse_args()
    command = [sys.executable, "-m", "tests.model_server", "--latency", given.latency]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            asyncio.run(compare(server.stdout.readline().strip(), given.concurrency, given.requests))
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
