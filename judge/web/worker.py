"""Works through the queue on a thread and an event loop of its own, so that requests never wait for a judge."""

import asyncio
import threading
import time
from concurrent.futures import Future
from dataclasses import replace
from typing import Self

from judge.errors import JudgeError
from judge.pipeline import Scorer, Setup, open_scorer
from judge.records import Unreadable, Unscored, Verdict
from judge.study import ChosenJudge, RunConflict, StudyError
from judge.study.jobs import IdTaken, Job, fail_job, finish_job, job_run, postpone_job, retry_failed_jobs, waiting_jobs
from judge.study.runs import DamagedRun

_POLL_SECONDS = 0.05
_RETRY_SECONDS = 5
# Before a stopped judge is tried again. Each failure doubles the pause.
_FIRST_PAUSE, _LONGEST_PAUSE = 5.0, 300.0
# A run that fails this often, though others were answered between its tries, is itself the cause. It is left unscored.
_MOST_TRIES = 4


class Worker:
    """Reviews queued runs while it is open as a context manager. Entering it raises if the judge cannot start."""

    def __init__(self, setup: Setup) -> None:
        self.judge = ChosenJudge(None, {})
        # Why nothing is being reviewed. It stands until the judge is seen to work again.
        self.stopped: str | None = None
        self._pause = _FIRST_PAUSE
        # When jobs may be started again, after the model's server has failed.
        self._resume_at = 0.0
        # How many runs the model has answered, and for each run that it failed, that count at each failure.
        self._answered = 0
        self._failed_at: dict[str, set[int]] = {}
        self._setup = setup
        self._most_active = setup.runs_in_flight
        self._started: Future[None] = Future()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="judge-queue", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        self._started.result()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._thread.join()

    def _run(self) -> None:
        while not self._closing.is_set():
            try:
                asyncio.run(self._work())
            except Exception as error:
                if not self._started.done():
                    self._started.set_exception(error)
                    return
                self._closing.wait(self._stop(str(error) if isinstance(error, JudgeError) else repr(error)))

    def _stop(self, cause: str) -> float:
        """Report that nothing can be reviewed for now, and return the seconds until the next try."""
        pause, self._pause = self._pause, min(2 * self._pause, _LONGEST_PAUSE)
        self.stopped, self._resume_at = cause, time.monotonic() + pause
        self._setup.notify(f"the judge has stopped: {cause}. Trying again in {pause:g} s")
        return pause

    async def _work(self) -> None:
        async with open_scorer(self._setup) as scorer:
            if not self._started.done():
                self.judge = self._setup.judge_in(scorer.study, scorer.judge)
                retry_failed_jobs(scorer.study)
                self._started.set_result(None)
            # By run id: a run that is sent again waits for its earlier self, so the later one is stored last.
            active: dict[str, asyncio.Task[None]] = {}
            try:
                while not self._closing.is_set():
                    await self._advance(scorer, active)
            finally:
                for task in active.values():
                    task.cancel()
                await asyncio.gather(*active.values(), return_exceptions=True)
                self._setup = _less_spent(self._setup, scorer)

    async def _advance(self, scorer: Scorer, active: dict[str, asyncio.Task[None]]) -> None:
        """Start waiting jobs up to the limit, wait briefly, and collect those that have ended."""
        waiting = waiting_jobs(scorer.study, self._most_active)
        for job in waiting if time.monotonic() >= self._resume_at else ():
            if job.run_id not in active and len(active) < self._most_active:
                active[job.run_id] = asyncio.create_task(self._review(scorer, job))
        if not active:
            if not waiting:
                self._resume()
            await asyncio.sleep(_POLL_SECONDS)
            return
        await asyncio.wait(active.values(), timeout=_POLL_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        for run_id in [run_id for run_id, task in active.items() if task.done()]:
            active.pop(run_id).result()

    def _resume(self) -> None:
        if self.stopped:
            self.stopped, self._pause, self._resume_at = None, _FIRST_PAUSE, 0.0
            self._setup.notify("the judge is at work again")

    async def _review(self, scorer: Scorer, job: Job) -> None:
        try:
            requests = scorer.judge.spend.requests
            result = await _score(scorer, job)
            if isinstance(result, str):
                fail_job(scorer.study, job, result)
                self._setup.notify(result)
            elif outages := [
                verdict for verdict in result.values() if isinstance(verdict, Unscored) and verdict.outage
            ]:
                self._keep_queued(scorer, job, outages[0].error)
            else:
                # A review that came from the cache says nothing of the server.
                if scorer.judge.spend.requests > requests:
                    self._answered += 1
                    self._resume()
                self._finish(scorer, job)
        except StudyError as error:
            # A long lock or a full disk can pass, and the job is still queued.
            self._setup.notify(f"{error}; trying again")
            await asyncio.sleep(_RETRY_SECONDS)

    def _keep_queued(self, scorer: Scorer, job: Job, cause: str) -> None:
        """Leave a job that the model's server failed for a later try, and pause the queue."""
        tries = self._failed_at.setdefault(job.run_id, set())
        tries.add(self._answered)
        if len(tries) >= _MOST_TRIES:
            self._finish(scorer, job)
            return
        postpone_job(scorer.study, job)
        # The jobs that were in flight together fail together, and count once.
        if time.monotonic() >= self._resume_at:
            self._stop(f"the model's server is failing: {cause}")

    def _finish(self, scorer: Scorer, job: Job) -> None:
        finish_job(scorer.study, job)
        self._failed_at.pop(job.run_id, None)


async def _score(scorer: Scorer, job: Job) -> dict[str, Verdict] | str:
    """Score the job's run. Returns its verdicts, or why it gave no review."""
    try:
        run = job_run(scorer.study, job)
        result = await scorer.score_run(run) if run else {}
    except DamagedRun:
        return f"{job.run_id} was damaged while it waited. Send it again."
    except RunConflict:
        # A system was renamed to this one's name while the job waited.
        return str(IdTaken(job.run_id))
    return result.cause if isinstance(result, Unreadable) else result


def _less_spent(setup: Setup, scorer: Scorer) -> Setup:
    """Return the setup with only the unspent budget, so that `--max-cost` holds across restarts of the judge."""
    if (left := scorer.judge.budget_left) is None:
        return setup
    return replace(setup, judge=setup.judge.model_copy(update={"max_cost": max(0, left)}))
