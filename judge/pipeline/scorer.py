"""One judge at work on one study: a prepared run in, its review stored."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

from judge.judging.cache.store import cache_directory
from judge.judging.model_judge import ModelJudge
from judge.judging.rubrics import load_rubrics
from judge.judging.rules import RULES
from judge.judging.settings import ModelSettings
from judge.pipeline.cluster import ClusterEndpoint, connect
from judge.pipeline.prepare import Plan, Prepared, prepare_run
from judge.pipeline.workers import LocalWorkers, WorkerDied, Workers
from judge.records import JudgeIdentity, Rubric, Run, Unreadable, Verdict
from judge.study import ChosenJudge, Study, enrol_judge, put_run, put_verdicts

# Beyond one run for each request in flight, so that neither the model nor a worker process waits for the next.
_SPARE_RUNS = 4


def _quiet(message: str) -> None:
    pass


@dataclass(frozen=True)
class Setup:
    """How runs are scored, wherever they come from."""

    study: Path
    rubrics: tuple[Rubric, ...] = field(default_factory=load_rubrics)
    # None is the rules judge.
    model: ModelSettings | None = None
    cache: Path | None = None
    repos: Path | None = None
    workers: int | None = None
    # The address of a Dask scheduler.
    cluster: str | None = None
    notify: Callable[[str], None] = _quiet

    @property
    def runs_in_flight(self) -> int:
        return (self.model.concurrency if self.model else 0) + _SPARE_RUNS


@dataclass(frozen=True)
class Machinery:
    """The workers and the model judge, running."""

    workers: Workers
    model: ModelJudge | None
    plan: Plan

    @property
    def identity(self) -> JudgeIdentity:
        return self.model.identity if self.model else RULES


@asynccontextmanager
async def start_machinery(setup: Setup) -> AsyncIterator[Machinery]:
    async with AsyncExitStack() as stack:
        workers: Workers
        transport = None
        if setup.cluster:
            workers = await stack.enter_async_context(connect(setup.cluster))
            if setup.model and not setup.model.embedded:
                transport = ClusterEndpoint(workers, setup.model)
        else:
            workers = stack.enter_context(closing(LocalWorkers(setup.workers)))
        repos = setup.repos and setup.repos.resolve()
        if setup.model is None:
            yield Machinery(workers, None, Plan(setup.rubrics, repos))
            return
        cache = cache_directory(setup.cache, setup.study)
        model = await stack.enter_async_context(
            ModelJudge(setup.model, cache, transport=transport, notify=setup.notify)
        )
        yield Machinery(workers, model, Plan(setup.rubrics, repos, model.identity.name, model.max_chars))


class Scorer:
    def __init__(self, study: Study, machinery: Machinery) -> None:
        self.study = study
        self.machinery = machinery
        self._enrolled: ChosenJudge | None = None

    def enrolled(self) -> ChosenJudge:
        """The judge, now the study's default. Put off until there is a verdict, so that a bad key changes nothing."""
        if self._enrolled is None:
            self._enrolled = enrol_judge(self.study, self.machinery.identity, self.machinery.plan.rubrics)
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
        """Every verdict of a stored run, asking the model for those that are left."""
        model, case = self.machinery.model, prepared.case
        if model is None or case is None:
            return prepared.verdicts
        asked = [rubric for rubric in self.machinery.plan.rubrics if rubric.name in prepared.questions]
        answers = await asyncio.gather(*(model.rate(case, rubric, prepared.questions[rubric.name]) for rubric in asked))
        verdicts = prepared.verdicts | {rubric.name: answer for rubric, answer in zip(asked, answers, strict=True)}
        self._store_verdicts(prepared, verdicts)
        return verdicts

    async def score_run(self, run: Run) -> dict[str, Verdict] | Unreadable:
        """The whole path for a run that is already in memory. Raises RunConflict."""
        prepared: Prepared | Unreadable = Unreadable(place=run.origin, cause="each process that measured it died")
        with suppress(WorkerDied):
            prepared = await asyncio.wrap_future(self.machinery.workers.submit(prepare_run, run, self.machinery.plan))
        if isinstance(prepared, Unreadable):
            return prepared
        self.store_run(prepared)
        return await self.rate(prepared)

    def _store_verdicts(self, prepared: Prepared, verdicts: Mapping[str, Verdict]) -> None:
        judge = self.enrolled().name
        assert judge is not None
        put_verdicts(self.study, prepared.packed.run_id, prepared.packed.inputs_hash, judge, verdicts)


@asynccontextmanager
async def open_scorer(setup: Setup) -> AsyncIterator[Scorer]:
    async with start_machinery(setup) as machinery:
        with Study(setup.study, create=True) as study:
            # Still safe against a kill. What a power cut could lose is worked out again or is in the cache.
            study.db.execute("PRAGMA synchronous = NORMAL")
            yield Scorer(study, machinery)
