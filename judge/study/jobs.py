"""The service's queue of runs to review. It is kept in the study, so that accepted work survives a restart."""

from collections.abc import Collection
from dataclasses import dataclass

from judge.errors import JudgeError
from judge.records import Run
from judge.study.database import Study
from judge.study.judges import ChosenJudge
from judge.study.reviews import get_review
from judge.study.runs import SUBMITTED, held_run, is_same_log, queue_run, read_queued_run


class IdTaken(JudgeError):
    """Another log, queued or stored, has this id."""

    def __init__(self, run_id: str) -> None:
        super().__init__(f"{run_id} is already a different log. Send this one with an `attempt` or another `system`.")


class QueueFull(JudgeError):
    """No more runs are accepted until some have been reviewed."""


@dataclass(frozen=True)
class Job:
    """A submitted run in the queue, either waiting or failed."""

    ticket: int
    run_id: str
    # Why the run gave no review. None while it waits.
    error: str | None = None


def accept_run(study: Study, run: Run, stated: Collection[str], judge: ChosenJudge, limit: int) -> bool:
    """Queue the run, unless the judge has already reviewed it as it is. Returns whether it now waits.

    A log that is sent again changes only what is `stated` with it, of patch, gold, issue and resolved.
    """
    with study.transaction():
        job = find_job(study, run.run_id)
        waits = job is not None and job.error is None
        if held := held_run(study, run.run_id):
            # A patch that is stated, now or with an earlier submission, is no part of the log.
            was_stated = held.origin == SUBMITTED and (held.given is None or "patch" in held.given)
            is_beside = "patch" in stated or was_stated
            if not is_same_log(held, run.model_copy(update={"patch": None}) if is_beside else run):
                raise IdTaken(run.run_id)
            run = _updated(held, run, stated)
        elif "patch" in stated:
            run = run.model_copy(update={"given": _also_given(run, {"patch"})})
        if run == held and (waits or (job is None and _is_reviewed(study, run.run_id, judge))):
            return waits
        if not waits and count_jobs(study)[0] >= limit:
            raise QueueFull(f"{limit:,} runs are waiting, which is the limit. Send this one again later.")
        queue_run(study, run)
    return True


def find_job(study: Study, run_id: str) -> Job | None:
    """Return the run's waiting or failed job, if it has one."""
    row = study.db.execute("SELECT ticket, run_id, error FROM jobs WHERE run_id = ?", (run_id,)).fetchone()
    return Job(*row) if row else None


def waiting_jobs(study: Study, limit: int) -> list[Job]:
    """Return up to `limit` waiting jobs, the oldest first."""
    rows = study.db.execute("SELECT ticket, run_id FROM jobs WHERE error IS NULL ORDER BY ticket LIMIT ?", (limit,))
    return [Job(*row) for row in rows]


def count_jobs(study: Study) -> tuple[int, int]:
    """Return the number of waiting jobs and the number of failed ones."""
    total, failed = study.db.execute("SELECT count(*), count(error) FROM jobs").fetchone()
    return total - failed, failed


def job_run(study: Study, job: Job) -> Run | None:
    """Return the job's run, or None if the job has since been finished or replaced."""
    return read_queued_run(study, "ticket = ?", job.ticket)


def finish_job(study: Study, job: Job) -> None:
    """Remove a job from the queue."""
    with study.transaction() as db:
        db.execute("DELETE FROM jobs WHERE ticket = ?", (job.ticket,))


def postpone_job(study: Study, job: Job) -> None:
    """Move a job to the end of the queue, so that it holds up no other."""
    with study.transaction() as db:
        db.execute(
            "INSERT OR REPLACE INTO jobs (run_id, run_data) SELECT run_id, run_data FROM jobs WHERE ticket = ?",
            (job.ticket,),
        )


def fail_job(study: Study, job: Job, error: str) -> None:
    """Record why a job gave no review. It then no longer waits."""
    with study.transaction() as db:
        db.execute("UPDATE jobs SET error = ? WHERE ticket = ?", (error, job.ticket))


def retry_failed_jobs(study: Study) -> None:
    """Make every failed job wait again."""
    with study.transaction() as db:
        db.execute("UPDATE jobs SET error = NULL WHERE error IS NOT NULL")


def _updated(held: Run, sent: Run, stated: Collection[str]) -> Run:
    """Return the held run with the `stated` fields taken from the new submission."""
    texts = {name: getattr(sent.task, name) for name in ("gold", "issue") if name in stated}
    # An outcome that agrees keeps its test counts.
    is_new_outcome = "resolved" in stated and sent.outcome.resolved != held.outcome.resolved
    run = held.model_copy(
        update={
            "task": held.task.model_copy(update=texts),
            "patch": sent.patch if "patch" in stated else held.patch,
            "outcome": sent.outcome if is_new_outcome else held.outcome,
        }
    )
    # It now holds what its file does not, and scoring that file again must not erase it.
    if run == held:
        return run
    changed = {"issue": run.task.issue != held.task.issue, "patch": run.patch != held.patch, "outcome": is_new_outcome}
    given = _also_given(held, {name for name, is_changed in changed.items() if is_changed})
    return run.model_copy(update={"origin": SUBMITTED, "given": given})


def _also_given(run: Run, names: set[str]) -> tuple[str, ...] | None:
    """Return `run.given` with these inputs added, unless it is unknown."""
    return None if run.given is None else tuple(sorted(names.union(run.given)))


def _is_reviewed(study: Study, run_id: str, judge: ChosenJudge) -> bool:
    verdicts = get_review(study, run_id, judge).verdicts.values()
    return sum(verdict.status != "unscored" for verdict in verdicts) == len(judge.rubrics)
