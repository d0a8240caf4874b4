"""One scoring: runs in, reviews stored, with every queue bounded."""

import asyncio
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from functools import partial

from judge.judging.rules import RULES
from judge.pipeline.inputs import AnySource, Inputs, RunInputs, StoredSource, find_sources
from judge.pipeline.intake import Intake, Taken, stamp_of
from judge.pipeline.scorer import Scorer, Setup, open_scorer
from judge.pipeline.workers import LocalWorkers
from judge.prepare import get_ready, has_current_facts
from judge.readers import Discovery, Reported
from judge.records import Unreadable, Verdict, digest
from judge.study import ChosenJudge, PackedRun, RunConflict, Study, put_run
from judge.study.finished import FinishedRun, PlaceInSource, finished_runs, mark_finished
from judge.study.judges import as_scored
from judge.study.runs import count_outdated, forget_finished, get_packed, put_new_facts
from judge.study.warnings import put_skipped

# Writes wait for a batch to fill, or this long. A kill loses no answer with them: those are in the cache.
_BATCH_WRITES, _BATCH_SECONDS = 64, 0.25


class Scoring:
    """One scoring of logs or stored runs, with what it has done so far."""

    def __init__(self, scorer: Scorer, limit: int | None, progress: Callable[["Scoring"], None]) -> None:
        self.judge = scorer.judge
        # The judge under its name in the study, once a run has been taken.
        self.chosen = ChosenJudge(None, {})
        self.reviewed = self.unchanged = 0
        # By system, what its own result files claim.
        self.reported: dict[str, Reported] = {}
        # The rubrics that were asked for, and that this judge cannot rate.
        self.left_out: list[str] = []
        self._scorer, self._study, self._progress = scorer, scorer.study, progress
        self._work = scorer.setup.work_for(scorer.judge)
        self._intake = Intake(scorer.study, scorer.workers, self._work, limit, self._finished)
        # The log that each run was taken from, by its id, in the order found.
        self.origins, self.unreadable = self._intake.origins, self._intake.unreadable
        self._free_slots = asyncio.Semaphore(scorer.setup.runs_in_flight)
        self._batch: list[Callable[[], None]] = []
        versions = sorted((rubric.name, rubric.version) for rubric in scorer.setup.rubrics)
        self._plan_key = digest([scorer.judge.identity.model_dump(mode="json"), versions])[:16]

    async def run(self, sources: Iterable[AnySource | Unreadable]) -> None:
        """Score the runs of these sources in order, up to the limit."""
        try:
            async with asyncio.TaskGroup() as background:
                timer = background.create_task(self._store_regularly())
                await self._rate_all(sources)
                timer.cancel()
        except ExceptionGroup as failures:
            raise _first(failures) from None
        finally:
            self._store_batch()
        if self.origins:
            self.chosen = as_scored(self._study, self._scorer.enrolled())

    async def _rate_all(self, sources: Iterable[AnySource | Unreadable]) -> None:
        async with asyncio.TaskGroup() as ratings:
            async for item in self._intake.take(sources):
                if isinstance(item, FinishedRun):
                    self.reviewed += 1
                    self.unchanged += 1
                    self._progress(self)
                    continue
                prepared = item.prepared
                if prepared.has_new_facts:
                    self._write(partial(self._store_run, prepared.packed, prepared.stored_as))
                await self._free_slots.acquire()
                ratings.create_task(self._rate(item))

    def _finished(self, source: AnySource) -> list[FinishedRun] | None:
        """Return the source's runs if all are stored with current facts and this judge's verdicts."""
        if not isinstance(source, StoredSource):
            return finished_runs(self._study, stamp_of(source, self._work), self._plan_key)
        # The rules may have changed since they gave their verdicts, and asking them costs next to nothing.
        if self.judge.identity == RULES:
            return None
        packed = get_packed(self._study, source.run_id)
        if has_current_facts(packed, self._work.repos) and self._is_fully_rated(packed):
            return [FinishedRun(packed.run_id, packed.origin, packed.reading)]
        return None

    def _is_fully_rated(self, packed: PackedRun) -> bool:
        return len(self._scorer.held(packed)) == len(self._work.rubrics)

    async def _rate(self, taken: Taken) -> None:
        prepared = taken.prepared
        verdicts = await self._scorer.rate(prepared)
        self._free_slots.release()
        self._write(partial(self._store_verdicts, prepared.packed, verdicts, taken.place if prepared.settled else None))
        self.reviewed += 1
        self._progress(self)

    def _store_run(self, packed: PackedRun, stored_as: str | None) -> None:
        try:
            if stored_as is None:
                put_run(self._study, packed)
            else:
                put_new_facts(self._study, packed, stored_as)
        except RunConflict as conflict:
            # Another command has taken the id since this run was admitted.
            system = str(packed.columns["system"])
            self.unreadable.append(Unreadable(place=packed.origin, cause=str(conflict), system=system))

    def _store_verdicts(self, packed: PackedRun, verdicts: Mapping[str, Verdict], place: PlaceInSource | None) -> None:
        self._scorer.store_verdicts(packed, verdicts)
        given = sum(verdict.status != "unscored" for verdict in verdicts.values())
        if place and (given == len(self._work.rubrics) or self._is_fully_rated(packed)):
            mark_finished(self._study, self._plan_key, place, packed)

    def _write(self, write: Callable[[], None]) -> None:
        """Add a write to the batch. Writes are made in the order given."""
        self._batch.append(write)
        if len(self._batch) >= _BATCH_WRITES:
            self._store_batch()

    def _store_batch(self) -> None:
        batch, self._batch = self._batch, []
        if batch:
            with self._study.transaction():
                for write in batch:
                    write()

    async def _store_regularly(self) -> None:
        while True:
            await asyncio.sleep(_BATCH_SECONDS)
            self._store_batch()


def _first(failure: Exception) -> Exception:
    """Return the first exception in a group of groups."""
    return _first(failure.exceptions[0]) if isinstance(failure, ExceptionGroup) else failure


async def score_inputs(
    inputs: Inputs, setup: Setup, progress: Callable[[Scoring], None] = lambda scoring: None
) -> Scoring:
    """Measure, judge and store the runs of logs, or those of the study. `progress` is called as the counts change."""
    setup, left_out = setup.split_rubrics()
    with closing(LocalWorkers(setup.workers)) as local:
        if not (setup.cluster or setup.study.exists()):
            # No log can be unchanged, so a worker is sure to be needed. It starts while the logs are being found.
            local.submit(get_ready)
        # First, so that a mistyped path or filter fails before a study is made or a model is loaded.
        sources = find_sources(inputs, setup.study)
        async with open_scorer(setup, local) as scorer:
            scoring = Scoring(scorer, inputs.limit, progress)
            outdated = count_outdated(scorer.study)
            await scoring.run(sources)
    scoring.left_out = left_out
    with Study(setup.study) as study:
        if isinstance(inputs, RunInputs) and isinstance(sources, Discovery):
            scoring.reported = sources.reported()
            # A scoring that the limit cut short has not looked at all that its paths hold.
            searched = ((), ()) if len(scoring.origins) == inputs.limit else (inputs.paths, inputs.tasks)
            put_skipped(study, *searched, scoring.origins, scoring.unreadable)
        else:
            # A damaged run is repaired only if its log is read again.
            for failure in scoring.unreadable:
                forget_finished(study, failure.place)
        # The earlier release knew fewer kinds of secret, and left what it deleted in the file's free pages.
        if outdated and count_outdated(study) < outdated:
            study.drop_deleted_text()
    return scoring
