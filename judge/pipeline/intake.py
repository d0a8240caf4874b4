"""Take in the runs of a scoring or a dry run: prepared, in order, each once, and with all that the study knows."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from concurrent.futures import Future
from dataclasses import replace
from typing import NamedTuple

from judge.child_process import ChildDied
from judge.fingerprint import code_fingerprint
from judge.pipeline.inputs import AnySource, StoredSource, awaited_results, completed, done, started_ahead
from judge.pipeline.workers import Workers
from judge.prepare import Prepared, Work, prepare_run, prepare_source, prepare_stored
from judge.readers import Source
from judge.records import Run, Unreadable, digest
from judge.study import RunConflict, Study
from judge.study.finished import FinishedRun, PlaceInSource
from judge.study.packing import unpack_run
from judge.study.runs import check_id_is_free, get_packed, holds_another_reading
from judge.study.taken import TakenRuns

Items = list[Prepared | FinishedRun | Unreadable]
# Runs that are taken together share their wake-ups and commits, which saves the caller CPU time.
# With more than may wait for verdicts at once, the workers would stand idle.
_SOURCES_AT_ONCE = 8


def stamp_of(source: Source, work: Work) -> str:
    """Hash all that decides a source's facts: the code, the source's files and the folder of repositories."""
    return digest([code_fingerprint(), source.system, source.place, source.stamp, str(work.repos)])[:24]


class Taken(NamedTuple):
    """A run to rate, with its place in its log if it was read from one."""

    prepared: Prepared
    place: PlaceInSource | None


class Intake:
    """Has the workers prepare runs, and admits those that are new to this scoring. It writes nothing to the study."""

    def __init__(
        self,
        study: Study | None,
        workers: Workers,
        work: Work,
        limit: int | None,
        finished: Callable[[AnySource], list[FinishedRun] | None] = lambda source: None,
    ) -> None:
        """`finished` returns a source's runs if they need not be prepared."""
        self._finished = finished
        # Each run taken, in the order found, with the log that it was taken from.
        self.origins = TakenRuns()
        self.unreadable: list[Unreadable] = []
        self._study, self._workers, self._work, self._limit = study, workers, work, limit

    async def take(self, sources: Iterable[AnySource | Unreadable]) -> AsyncIterator[Taken | FinishedRun]:
        """Yield the runs of these sources in order, up to the limit. Those that cannot be taken go to `unreadable`."""
        at_once = min(_SOURCES_AT_ONCE, self._limit or _SOURCES_AT_ONCE)
        async for source, items in awaited_results(started_ahead(sources, self._start, self._workers), at_once):
            for position, item in enumerate(items):
                admitted = await self._admit(item, source)
                if isinstance(admitted, Prepared) and isinstance(item, Prepared) and isinstance(source, Source):
                    stamp = stamp_of(source, self._work)
                    yield Taken(admitted, PlaceInSource(stamp, position, len(items), item.packed.reading))
                elif isinstance(admitted, Prepared):
                    yield Taken(admitted, None)
                elif isinstance(admitted, FinishedRun):
                    yield admitted
                elif admitted:
                    self.unreadable.append(admitted)
                if len(self.origins) == self._limit:
                    return

    def _start(self, source: AnySource) -> Future[Items]:
        if finished := self._finished(source):
            return done([*finished])
        if isinstance(source, StoredSource):
            assert self._study is not None
            packed = get_packed(self._study, source.run_id)
            return self._workers.submit(prepare_stored, packed, self._work)  # type: ignore[arg-type]
        return self._workers.submit(prepare_source, source, self._work)  # type: ignore[arg-type]

    async def _admit(
        self, item: Prepared | FinishedRun | Unreadable, source: AnySource | None
    ) -> Prepared | FinishedRun | Unreadable | None:
        """Take the item and return it as it is to be rated, or why it cannot be, or None for a mere copy."""
        if isinstance(item, Unreadable):
            return item
        run = item.packed if isinstance(item, Prepared) else item
        admitted: Prepared | FinishedRun | Unreadable = item
        try:
            if self.origins.is_copy(run.run_id, run.reading):
                return None
            if isinstance(item, Prepared) and isinstance(source, Source):
                admitted = await self._completed(item)
        except RunConflict as conflict:
            return Unreadable(place=run.origin, cause=str(conflict), system=source.system if source else None)
        if not isinstance(admitted, Unreadable):
            self.origins.add(run.run_id, run.origin, run.reading)
        return admitted

    async def _completed(self, prepared: Prepared) -> Prepared | Unreadable:
        """Prepare the run again if the study knows inputs that it lacks. Raises RunConflict."""
        if self._study is None or not holds_another_reading(self._study, prepared.packed):
            return prepared
        check_id_is_free(self._study, prepared.packed)
        whole = completed(self._study, unpack_run(prepared.packed), self._work.repos)
        if whole is None:
            return prepared
        return await prepare_on(self._workers, whole[0], replace(self._work, repos=whole[1]))


async def prepare_on(workers: Workers, run: Run, work: Work) -> Prepared | Unreadable:
    """Have a worker prepare a run that is already in memory."""
    try:
        return await asyncio.wrap_future(workers.submit(prepare_run, run, work))
    except ChildDied:
        return Unreadable(place=run.origin, cause="each process that measured it died", system=run.system)
