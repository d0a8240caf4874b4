"""Logs in, reviews stored: a stream from discovery to the study, with every queue bounded."""

import asyncio
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import dataclass, field

from judge.judging.model_judge import ModelJudge
from judge.pipeline.fingerprint import code_fingerprint
from judge.pipeline.inputs import Inputs, awaited_results, done, started_ahead
from judge.pipeline.prepare import Prepared, prepare_source
from judge.pipeline.scorer import Scorer, Setup, open_scorer
from judge.readers import Reported, Source
from judge.records import Unreadable, digest
from judge.study import ChosenJudge, RunConflict
from judge.study.finished import Slot, finished_runs, mark_finished
from judge.study.runs import is_stored


@dataclass
class Tally:
    """What a scoring has done so far."""

    judge: ChosenJudge = field(default_factory=lambda: ChosenJudge(None, {}))
    # Each run taken, in the order found, with the log that it was taken from.
    origins: dict[str, str] = field(default_factory=dict)
    reviewed: int = 0
    unchanged: int = 0
    unreadable: list[Unreadable] = field(default_factory=list)
    model: ModelJudge | None = None
    # By system, what its own result files claim.
    reported: dict[str, Reported] = field(default_factory=dict)


@dataclass(frozen=True)
class _Unchanged:
    run_id: str
    origin: str


_Items = list[Prepared | _Unchanged | Unreadable]


async def score_inputs(inputs: Inputs, setup: Setup, progress: Callable[[Tally], None] | None = None) -> Tally:
    # First, so that a mistyped path fails before a study is made or a model is loaded.
    sources = inputs.sources()
    async with open_scorer(setup) as scorer:
        scoring = _Scoring(scorer, setup, inputs.limit, progress or (lambda tally: None))
        try:
            await scoring.run(sources)
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
    scoring.tally.reported = sources.reported()
    return scoring.tally


class _Scoring:
    def __init__(self, scorer: Scorer, setup: Setup, limit: int | None, progress: Callable[[Tally], None]) -> None:
        self._scorer = scorer
        self._limit = limit
        self._progress = progress
        machinery = scorer.machinery
        self.tally = Tally(model=machinery.model)
        self._room = asyncio.Semaphore(setup.runs_in_flight)
        versions = sorted((rubric.name, rubric.version) for rubric in setup.rubrics)
        self._plan_key = digest([machinery.identity.model_dump(mode="json"), versions])[:16]

    async def run(self, sources: Iterable[Source | Unreadable]) -> None:
        async with asyncio.TaskGroup() as ratings:
            for source, work in started_ahead(sources, self._start, self._scorer.machinery.workers):
                items = await awaited_results(source, work)
                if source and any(isinstance(item, _Unchanged) and item.run_id in self.tally.origins for item in items):
                    # An earlier source has since taken the id. Only reading tells a copy from a conflict.
                    items = await awaited_results(source, self._read(source))
                stamp = self._stamp(source) if source else ""
                for position, item in enumerate(items):
                    if not self._full and (prepared := self._admit(item)):
                        await self._room.acquire()
                        ratings.create_task(self._rate(prepared, Slot(stamp, position, len(items))))
                    self._progress(self.tally)
                if self._full:
                    break
        if self.tally.origins:
            self.tally.judge = self._scorer.enrolled()

    @property
    def _full(self) -> bool:
        return len(self.tally.origins) == self._limit

    def _stamp(self, source: Source) -> str:
        repos = str(self._scorer.machinery.plan.repos)
        return digest([code_fingerprint(), source.system, source.place, source.stamp, repos])[:24]

    def _start(self, source: Source) -> Future[_Items]:
        if finished := finished_runs(self._scorer.study, self._stamp(source), self._plan_key):
            return done([_Unchanged(*run) for run in finished])
        return self._read(source)

    def _read(self, source: Source) -> Future[_Items]:
        machinery = self._scorer.machinery
        return machinery.workers.submit(prepare_source, source, machinery.plan)  # type: ignore[arg-type]

    def _admit(self, item: Prepared | _Unchanged | Unreadable) -> Prepared | None:
        """Count the item, and store and return it if it is a run to rate."""
        tally = self.tally
        if isinstance(item, Unreadable):
            tally.unreadable.append(item)
        elif isinstance(item, _Unchanged):
            tally.origins[item.run_id] = item.origin
            tally.reviewed += 1
            tally.unchanged += 1
        else:
            try:
                return item if self._store(item) else None
            except RunConflict as conflict:
                tally.unreadable.append(Unreadable(place=item.packed.origin, cause=str(conflict)))
        return None

    def _store(self, prepared: Prepared) -> bool:
        """False for a mere copy of a run that this scoring has already taken."""
        packed = prepared.packed
        if packed.run_id in self.tally.origins:
            if not is_stored(self._scorer.study, packed):
                raise RunConflict(packed.run_id, self.tally.origins[packed.run_id])
            return False
        self._scorer.store_run(prepared)
        self.tally.origins[packed.run_id] = packed.origin
        return True

    async def _rate(self, prepared: Prepared, slot: Slot) -> None:
        verdicts = await self._scorer.rate(prepared)
        self._room.release()
        if prepared.settled and all(verdict.status != "unscored" for verdict in verdicts.values()):
            mark_finished(self._scorer.study, slot, self._plan_key, prepared.packed)
        self.tally.reviewed += 1
        self._progress(self.tally)
