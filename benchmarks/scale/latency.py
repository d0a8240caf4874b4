"""Whether reading and measuring keep a slow judge as busy as a bare client does."""

import asyncio
import json
import sys
from pathlib import Path

from benchmarks.scale.harness import Bench
from tests.model_server import ModelServer

LATENCY = 0.5
CONCURRENCY = 64


def against_bare_client(bench: Bench) -> None:
    with ModelServer(latency=LATENCY) as server:
        ours = bench.score(bench.verified, "--concurrency", CONCURRENCY, url=server.url)
        our_rate = _requests_a_second(server)
        (bench.scratch / "requests.json").write_text(json.dumps(server.completions))
        server.received.clear()
        root = str(Path(__file__).parents[2])
        bare = bench.run(sys.executable, "-m", __name__, server.url, environment={"PYTHONPATH": root})
        bare_rate = _requests_a_second(server)
    print(f"ours: {our_rate:.1f} requests/s; whole command {ours}")
    print(f"bare openai client, same requests: {bare_rate:.1f} requests/s; whole command {bare}")
    bench.target("share of the bare client's rate", our_rate / bare_rate, least=0.9)


def _requests_a_second(server: ModelServer) -> float:
    """From the first request to the last reply."""
    times = [request.at for request in server.received if request.method == "POST"]
    return len(times) / (max(times) + LATENCY - min(times))


async def _send_bare(url: str) -> None:
    from openai import AsyncOpenAI

    bodies = iter(json.loads(Path("requests.json").read_text()))
    async with AsyncOpenAI(base_url=url, api_key="none") as client:

        async def keep_sending() -> None:
            for body in bodies:
                await client.chat.completions.create(**body)

        await asyncio.gather(*(keep_sending() for _ in range(CONCURRENCY)))


if __name__ == "__main__":
    asyncio.run(_send_bare(sys.argv[1]))
