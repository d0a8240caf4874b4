import pytest

from judge.study import ChosenJudge, Study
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


def test_a_failed_job_is_kept_until_it_is_tried_again(queue):
    accept(queue)
    fail_job(queue, waiting_jobs(queue, 1)[0], "no")
    assert (count_jobs(queue), waiting_jobs(queue, 1)) == ((0, 1), [])
    retry_failed_jobs(queue)
    assert count_jobs(queue) == (1, 0)
