import pytest

from judge.measure import measure
from judge.study import ChosenJudge, RunConflict, Study, get_case, pack, put_run
from judge.study.jobs import (
    IdTaken,
    QueueFull,
    accept_run,
    count_jobs,
    fail_job,
    finish_job,
    job_run,
    retry_failed_jobs,
    waiting_jobs,
)
from tests.builders import make_run, shell


@pytest.fixture
def queue(tmp_path):
    with Study(tmp_path / "study.db", create=True) as opened:
        yield opened


def accept(queue, command="ls", stated=(), **fields):
    return accept_run(queue, make_run(shell(command), **fields), stated, ChosenJudge(None, {}), limit=2)


SENT = {"origin": "api", "log_hash": "of the JSON"}


def store(queue, command="ls", **fields):
    put_run(queue, packed := pack(measure(make_run(shell(command), **fields))))
    return packed


def test_jobs_wait_in_order_once_each_up_to_the_limit(queue):
    for task in ("b", "a", "b"):
        assert accept(queue, task_id=task)
    with pytest.raises(QueueFull):
        accept(queue, task_id="c")
    with pytest.raises(IdTaken):
        accept(queue, "pwd", task_id="a")
    assert [job.run_id for job in waiting_jobs(queue, 9)] == ["alpha/b", "alpha/a"]


def test_finishing_a_job_keeps_the_update_that_came_meanwhile(queue):
    accept(queue, gold="the gold")
    (first,) = waiting_jobs(queue, 9)
    accept(queue, stated=["resolved"], resolved=True)
    finish_job(queue, first)
    (second,) = waiting_jobs(queue, 9)
    run = job_run(queue, second)
    assert (run.outcome.resolved, run.task.gold) == (True, "the gold")


@pytest.mark.parametrize("submit", [accept, store])
def test_a_file_joins_its_own_submission_and_no_other(queue, submit):
    submit(queue, resolved=True, **SENT)
    with pytest.raises(RunConflict, match="different log, from a submission"):
        store(queue, "pwd", resolved=True)
    with pytest.raises(RunConflict, match="got its outcome from a submission"):
        store(queue)
    store(queue, resolved=True, gold="the gold")
    runs = [get_case(queue, "alpha/shop-1").run, *(job_run(queue, job) for job in waiting_jobs(queue, 9))]
    assert {(run.log_hash, run.task.gold) for run in runs} == {("of the JSON", "the gold")}


def test_verdicts_on_a_submission_stand_for_its_file(queue):
    assert store(queue, **SENT).inputs_hash == store(queue).inputs_hash


def test_a_file_gets_a_new_patch_by_a_submission_that_waits(queue):
    store(queue, patch="one")
    with pytest.raises(IdTaken):
        accept(queue, patch="two", **SENT)
    assert accept(queue, stated=["patch"], patch="two", **SENT)
    with pytest.raises(RunConflict):
        store(queue, "pwd")


def test_a_failed_job_holds_no_id(queue):
    accept(queue, **SENT)
    fail_job(queue, waiting_jobs(queue, 1)[0], "no")
    store(queue, "pwd")
    assert count_jobs(queue) == (0, 0)


def test_a_failed_job_is_kept_until_it_is_tried_again(queue):
    accept(queue)
    fail_job(queue, waiting_jobs(queue, 1)[0], "no")
    assert (count_jobs(queue), waiting_jobs(queue, 1)) == ((0, 1), [])
    retry_failed_jobs(queue)
    assert count_jobs(queue) == (1, 0)


def test_an_outcome_sent_for_a_file_survives_scoring_that_file_again(queue):
    store(queue)
    accept(queue, stated=["resolved"], resolved=True, **SENT)
    (job,) = waiting_jobs(queue, 9)
    put_run(queue, pack(measure(job_run(queue, job))))
    finish_job(queue, job)
    with pytest.raises(RunConflict, match="would erase"):
        store(queue)
    assert get_case(queue, "alpha/shop-1").run.outcome.resolved is True
