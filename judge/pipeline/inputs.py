"""Which runs to take, and taking them in a fixed order with a bounded amount of work ahead."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

from judge.child_process import ChildDied
from judge.errors import JudgeError
from judge.pipeline.workers import LocalWorkers, Workers
from judge.prepare import measure_run, measure_source, measure_stored
from judge.readers import Discovery, Source, discover
from judge.readers.spool import batches
from judge.records import Case, Run, Unreadable
from judge.study import Selection, Study, choose_judge, select_ids, select_runs
from judge.study.database import open_if_present
from judge.study.known_inputs import with_known_inputs
from judge.study.runs import earlier_self, get_packed
from judge.study.sampling import DEFAULT_SEED, sample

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
    attempt: str | None = None

    def sources(self) -> Discovery:
        """Start finding the logs under the paths."""
        names = {"system": self.system, "benchmark": self.benchmark, "attempt": self.attempt}
        return discover(self.paths, tasks=self.tasks, **names)


class StoredSource(NamedTuple):
    """A stored run, in the place of a log."""

    run_id: str

    @property
    def place(self) -> str:
        return self.run_id

    @property
    def system(self) -> str:
        return self.run_id.partition("/")[0]


@dataclass(frozen=True)
class StoredRuns:
    """The runs of the study that match `where`, or a seeded sample of them, and the most to take."""

    where: Sequence[str] = ()
    sample: int | None = None
    seed: int = DEFAULT_SEED
    limit: int | None = None

    def sources(self, path: Path) -> Iterator[StoredSource]:
        """Choose the runs now, since rating them may change what `where` matches. Raises JudgeError if none do."""
        with Study(path) as study:
            judge, selection = choose_judge(study), Selection(self.where)
            if self.sample is None:
                run_ids = select_ids(study, judge, selection)
            else:
                run_ids = [run.run_id for run in sample(select_runs(study, judge, selection), self.sample, self.seed)]
        if not run_ids:
            cause = f" that match --where {' '.join(self.where)}" if self.where else "; give a PATH of logs to add some"
            raise JudgeError(f"{path} holds no runs{cause}")
        return map(StoredSource, run_ids)


Inputs = RunInputs | StoredRuns
AnySource = Source | StoredSource


def find_sources(inputs: Inputs, study: Path) -> Iterator[AnySource | Unreadable]:
    """Start finding the logs, or choose the stored runs. What makes the whole work impossible is raised here."""
    return inputs.sources(study) if isinstance(inputs, StoredRuns) else inputs.sources()


def started_ahead(
    sources: Iterable[AnySource | Unreadable],
    start: Callable[[AnySource], Future[list[T | Unreadable]]],
    workers: Workers,
) -> Iterator[tuple[AnySource | None, Future[list[T | Unreadable]]]]:
    """Yield each source with its future, having started the work on a few later ones.

    They come in the order found, so that no result depends on which worker was quicker.
    """
    queue: deque[tuple[AnySource | None, Future[list[T | Unreadable]]]] = deque()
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


def results(source: AnySource | None, work: Future[list[T | Unreadable]]) -> list[T | Unreadable]:
    """Wait for a source's results. A source that kills its workers is reported as unreadable."""
    try:
        return work.result()
    except ChildDied as error:
        assert source is not None
        return [Unreadable(place=source.place, cause=f"each process that read it died ({error})", system=source.system)]


async def awaited_results(
    started: Iterator[tuple[AnySource | None, Future[list[T | Unreadable]]]], at_once: int
) -> AsyncIterator[tuple[AnySource | None, list[T | Unreadable]]]:
    """Yield each source with its `results`, waiting for `at_once` sources at a time without blocking the event loop."""
    for some in batches(started, at_once):
        # Other tasks, and Ctrl-C, get their turn even if there is nothing to wait for.
        await asyncio.sleep(0)
        # The last is likely to end last, so one wait usually does for all.
        for _, work in reversed(some):
            if not work.done():
                with suppress(ChildDied):
                    await asyncio.wrap_future(work)
        for source, work in some:
            yield source, results(source, work)


def completed(study: Study, run: Run, repos: Path | None) -> tuple[Run, Path | None] | None:
    """Add to a run and its folder of clones what the study knows and they lack. Returns None if they lack nothing."""
    run = run.as_given()
    held = earlier_self(study, run)
    if held is None:
        return None
    whole = with_known_inputs(run, held[0]), repos or held[1]
    return None if whole == (run, repos) else whole


def cases(
    inputs: Inputs, repos: Path | None = None, workers: int | None = None, study: Path | None = None
) -> Iterator[Case | Unreadable]:
    """Yield the runs with their facts, just as a scoring into this study would rate them. Nothing is stored."""
    if study is None and isinstance(inputs, StoredRuns):
        raise JudgeError("stored runs need a study")
    sources, taken = find_sources(inputs, study or Path()), 0
    with closing(LocalWorkers(workers)) as pool, open_if_present(study) as opened:

        def start(source: AnySource) -> Future[list[Case | Unreadable]]:
            if isinstance(source, Source):
                return pool.submit(measure_source, source, repos)
            assert opened is not None
            return pool.submit(measure_stored, get_packed(opened, source.run_id), repos)

        for source, work in started_ahead(sources, start, pool):
            for item in results(source, work):
                is_from_log = isinstance(source, Source)
                if opened and is_from_log and isinstance(item, Case) and (whole := completed(opened, item.run, repos)):
                    yield pool.submit(measure_run, *whole).result()
                else:
                    yield item
                if isinstance(item, Case):
                    taken += 1
                if taken == inputs.limit:
                    return
