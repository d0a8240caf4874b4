"""Which runs to take, and taking them in a fixed order with a bounded amount of work ahead."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from judge.child_process import ChildDied
from judge.pipeline.prepare import measure_source
from judge.pipeline.workers import LocalWorkers, Workers
from judge.readers import Discovery, Source, discover
from judge.records import Case, Unreadable

T = TypeVar("T")

# Enough that one long run at the head of the queue leaves no worker idle.
_AHEAD_PER_WORKER = 4


@dataclass(frozen=True)
class RunInputs:
    """The logs to read, the task files that go with them, and the most runs to take."""

    paths: Sequence[Path]
    tasks: Sequence[Path] = ()
    system: str | None = None
    benchmark: str | None = None
    limit: int | None = None

    def sources(self) -> Discovery:
        """Start finding the logs under the paths."""
        return discover(self.paths, tasks=self.tasks, system=self.system, benchmark=self.benchmark)


def started_ahead(
    sources: Iterable[Source | Unreadable], start: Callable[[Source], Future[list[T | Unreadable]]], workers: Workers
) -> Iterator[tuple[Source | None, Future[list[T | Unreadable]]]]:
    """Yield each source with its future, having started the work on a few later ones.

    They come in the order found, so that no result depends on which worker was quicker.
    """
    queue: deque[tuple[Source | None, Future[list[T | Unreadable]]]] = deque()
    for source in sources:
        queue.append((None, done([source])) if isinstance(source, Unreadable) else (source, start(source)))
        if len(queue) > workers.size * _AHEAD_PER_WORKER:
            yield queue.popleft()
    while queue:
        yield queue.popleft()


def done(value: T) -> Future[T]:
    """Return a future that already holds this value."""
    future: Future[T] = Future()
    future.set_result(value)
    return future


def results(source: Source | None, work: Future[list[T | Unreadable]]) -> list[T | Unreadable]:
    """Wait for a source's results. A source that kills its workers is reported as unreadable."""
    try:
        return work.result()
    except ChildDied as error:
        assert source is not None
        return [Unreadable(place=source.place, cause=f"each process that read it died ({error})")]


async def awaited_results(source: Source | None, work: Future[list[T | Unreadable]]) -> list[T | Unreadable]:
    """Wait for a source's results as `results` does, without blocking the event loop."""
    with suppress(ChildDied):
        await asyncio.wrap_future(work)
    return results(source, work)


def cases(inputs: RunInputs, repos: Path | None = None, workers: int | None = None) -> Iterator[Case | Unreadable]:
    """Read and measure runs on all cores, with no judge and no study."""
    taken = 0
    with closing(LocalWorkers(workers)) as pool:
        started = started_ahead(inputs.sources(), lambda found: pool.submit(measure_source, found, repos), pool)
        for source, work in started:
            for item in results(source, work):
                yield item
                if isinstance(item, Case):
                    taken += 1
                if taken == inputs.limit:
                    return
