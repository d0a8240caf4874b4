"""Runs in, reviews stored: one judge at work on one study, with every queue bounded."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from concurrent.futures import Future
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from judge.child_process import ChildDied
from judge.judging.judges import JudgeSettings, new_judge
from judge.judging.model.cache import cache_directory
from judge.judging.model.providers.base import Transport
from judge.judging.model.settings import ModelSettings
from judge.judging.protocol import Judge, Planner
from judge.judging.rubrics import load_rubrics
from judge.judging.rules import RulesSettings
from judge.pipeline.cluster import ClusterTransport, connect
from judge.pipeline.fingerprint import code_fingerprint
from judge.pipeline.inputs import RunInputs, awaited_results, done, started_ahead
from judge.pipeline.prepare import Prepared, prepare_run, prepare_source
from judge.pipeline.workers import LocalWorkers, Workers
from judge.readers import Reported, Source
from judge.records import Rubric, Run, Unreadable, Verdict, digest
from judge.study import ChosenJudge, RunConflict, Study, enrol_judge, put_run, put_verdicts
from judge.study.finished import finished_runs, mark_finished
from judge.study.judges import as_scored
from judge.study.runs import is_stored

# Beyond one run for each request in flight, so that neither the model nor a worker process waits for the next.
_SPARE_RUNS = 4


def _quiet(message: str) -> None:
    pass


@dataclass(frozen=True)
class Setup:
    """How runs are scored, wherever they come from."""

    study: Path
    rubrics: tuple[Rubric, ...] = field(default_factory=load_rubrics)
    judge: JudgeSettings = field(default_factory=RulesSettings)
    cache: Path | None = None
    repos: Path | None = None
    workers: int | None = None
    # The address of a Dask scheduler.
    cluster: str | None = None
    notify: Callable[[str], None] = _quiet

    def new_judge(self, relay: Callable[[ModelSettings], Transport] | None = None) -> Judge:
        """Make the judge, not yet entered."""
        return new_judge(self.judge, cache_directory(self.cache, self.study), self.notify, relay)

    def work_for(self, judge: Judge) -> tuple[Planner, tuple[Rubric, ...], Path | None]:
        """Return what a worker needs besides the run. It may have another current folder, so `repos` is absolute."""
        return judge.planner, self.rubrics, self.repos and self.repos.resolve()

    @property
    def runs_in_flight(self) -> int:
        """The most runs that may be waiting for verdicts at once."""
        return self.judge.concurrency + _SPARE_RUNS


class Scorer:
    """Prepares runs on the workers, has the judge rate them, and stores their reviews."""

    def __init__(self, setup: Setup, study: Study, workers: Workers, judge: Judge) -> None:
        self.setup, self.study, self.workers, self.judge = setup, study, workers, judge
        self._enrolled: ChosenJudge | None = None

    def enrolled(self) -> ChosenJudge:
        """Record the judge in the study as its default, once, and return it.

        Call this only when there is a verdict to store, so that a bad key changes nothing.
        """
        if self._enrolled is None:
            self._enrolled = enrol_judge(self.study, self.judge.identity, self.setup.rubrics)
        return self._enrolled

    def store_run(self, prepared: Prepared) -> None:
        """Store the facts, with the verdicts if they are all there. Raises RunConflict."""
        if prepared.questions:
            put_run(self.study, prepared.packed)
            return
        self.enrolled()
        with self.study.transaction():
            put_run(self.study, prepared.packed)
            self._store_verdicts(prepared, prepared.verdicts)

    async def rate(self, prepared: Prepared) -> dict[str, Verdict]:
        """Ask the judge a stored run's open questions, then store and return all its verdicts."""
        if (case := prepared.case) is None:
            return prepared.verdicts
        asked = [rubric for rubric in self.setup.rubrics if rubric.name in prepared.questions]
        ratings = [self.judge.rate(case, rubric, prepared.questions[rubric.name]) for rubric in asked]
        answers = await asyncio.gather(*ratings)
        verdicts = prepared.verdicts | {rubric.name: answer for rubric, answer in zip(asked, answers, strict=True)}
        self._store_verdicts(prepared, verdicts)
        return verdicts

    async def score_run(self, run: Run) -> dict[str, Verdict] | Unreadable:
        """Measure, rate and store a run that is already in memory. Raises RunConflict."""
        work = self.workers.submit(prepare_run, run, *self.setup.work_for(self.judge))
        try:
            prepared = await asyncio.wrap_future(work)
        except ChildDied:
            return Unreadable(place=run.origin, cause="each process that measured it died")
        if isinstance(prepared, Unreadable):
            return prepared
        self.store_run(prepared)
        return await self.rate(prepared)

    def _store_verdicts(self, prepared: Prepared, verdicts: Mapping[str, Verdict]) -> None:
        judge = self.enrolled().name
        assert judge is not None
        put_verdicts(self.study, prepared.packed.run_id, prepared.packed.inputs_hash, judge, verdicts)


@asynccontextmanager
async def start_workers_and_judge(setup: Setup) -> AsyncIterator[tuple[Workers, Judge]]:
    """Start the workers, on this machine or a cluster, and enter the judge."""
    async with AsyncExitStack() as stack:
        workers: Workers
        relay = None
        if setup.cluster:
            workers = await stack.enter_async_context(connect(setup.cluster))
            relay = partial(ClusterTransport, workers)
        else:
            workers = stack.enter_context(closing(LocalWorkers(setup.workers)))
        yield workers, await stack.enter_async_context(setup.new_judge(relay))


@asynccontextmanager
async def open_scorer(setup: Setup) -> AsyncIterator[Scorer]:
    """Start a scorer on the setup's study, which is made if there is none."""
    async with start_workers_and_judge(setup) as (workers, judge):
        with Study(setup.study, create=True) as study:
            study.commit_without_waiting()
            yield Scorer(setup, study, workers, judge)


@dataclass(frozen=True)
class _Unchanged:
    """A run that the study already has fully rated, so that its log is not read again."""

    run_id: str
    origin: str


_Items = list[Prepared | _Unchanged | Unreadable]


class Scoring:
    """One scoring of logs, with what it has done so far."""

    def __init__(self, scorer: Scorer, limit: int | None, progress: Callable[["Scoring"], None]) -> None:
        self.judge = scorer.judge
        # The judge under its name in the study, once a run has been taken.
        self.chosen = ChosenJudge(None, {})
        # Each run taken, in the order found, with the log that it was taken from.
        self.origins: dict[str, str] = {}
        self.reviewed = self.unchanged = 0
        self.unreadable: list[Unreadable] = []
        # By system, what its own result files claim.
        self.reported: dict[str, Reported] = {}
        self._scorer, self._limit, self._progress = scorer, limit, progress
        self._free_slots = asyncio.Semaphore(scorer.setup.runs_in_flight)
        self._work = scorer.setup.work_for(scorer.judge)
        versions = sorted((rubric.name, rubric.version) for rubric in scorer.setup.rubrics)
        self._plan_key = digest([scorer.judge.identity.model_dump(mode="json"), versions])[:16]

    async def run(self, sources: Iterable[Source | Unreadable]) -> None:
        """Score the runs of these sources in order, up to the limit."""
        async with asyncio.TaskGroup() as ratings:
            for source, work in started_ahead(sources, self._start, self._scorer.workers):
                items = await awaited_results(source, work)
                if source and any(isinstance(item, _Unchanged) and item.run_id in self.origins for item in items):
                    # An earlier source has since taken the id. Only reading tells a copy from a conflict.
                    items = await awaited_results(source, self._read(source))
                stamp = self._stamp(source) if source else ""
                for position, item in enumerate(items):
                    if not self._full and (prepared := self._admit(item)):
                        await self._free_slots.acquire()
                        ratings.create_task(self._rate(prepared, stamp, position, len(items)))
                    self._progress(self)
                if self._full:
                    break
        if self.origins:
            self.chosen = as_scored(self._scorer.study, self._scorer.enrolled())

    @property
    def _full(self) -> bool:
        return len(self.origins) == self._limit

    def _stamp(self, source: Source) -> str:
        """Hash all that decides a source's facts: the code, the source's files and the folder of repositories."""
        return digest([code_fingerprint(), source.system, source.place, source.stamp, str(self._work[-1])])[:24]

    def _start(self, source: Source) -> Future[_Items]:
        if finished := finished_runs(self._scorer.study, self._stamp(source), self._plan_key):
            return done([_Unchanged(*run) for run in finished])
        return self._read(source)

    def _read(self, source: Source) -> Future[_Items]:
        return self._scorer.workers.submit(prepare_source, source, *self._work)  # type: ignore[arg-type]

    def _admit(self, item: Prepared | _Unchanged | Unreadable) -> Prepared | None:
        """Count the item, and store and return it if it is a run to rate."""
        if isinstance(item, Unreadable):
            self.unreadable.append(item)
        elif isinstance(item, _Unchanged):
            self.origins[item.run_id] = item.origin
            self.reviewed += 1
            self.unchanged += 1
        else:
            try:
                return item if self._store(item) else None
            except RunConflict as conflict:
                self.unreadable.append(Unreadable(place=item.packed.origin, cause=str(conflict)))
        return None

    def _store(self, prepared: Prepared) -> bool:
        """Store a run and return True, or return False for a copy of one that this scoring has already taken."""
        packed = prepared.packed
        if packed.run_id in self.origins:
            if not is_stored(self._scorer.study, packed):
                raise RunConflict(packed.run_id, self.origins[packed.run_id])
            return False
        self._scorer.store_run(prepared)
        self.origins[packed.run_id] = packed.origin
        return True

    async def _rate(self, prepared: Prepared, stamp: str, position: int, total: int) -> None:
        verdicts = await self._scorer.rate(prepared)
        self._free_slots.release()
        if prepared.settled and all(verdict.status != "unscored" for verdict in verdicts.values()):
            mark_finished(self._scorer.study, stamp, self._plan_key, position, total, prepared.packed)
        self.reviewed += 1
        self._progress(self)


async def score_inputs(
    inputs: RunInputs, setup: Setup, progress: Callable[[Scoring], None] = lambda scoring: None
) -> Scoring:
    """Read, measure, judge and store the runs. `progress` is called whenever a count changes."""
    # First, so that a mistyped path fails before a study is made or a model is loaded.
    sources = inputs.sources()
    async with open_scorer(setup) as scorer:
        scoring = Scoring(scorer, inputs.limit, progress)
        try:
            await scoring.run(sources)
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
    scoring.reported = sources.reported()
    return scoring
