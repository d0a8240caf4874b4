"""Answers that arrive together share a commit."""

import asyncio

import pytest

from judge.errors import JudgeError
from judge.judging.model.answer_writer import AnswerWriter


def write_all(put, expects_more):
    async def run():
        writer = AnswerWriter(put)
        writes = [writer.write([number], expects_more=more) for number, more in enumerate(expects_more)]
        return await asyncio.gather(*writes, return_exceptions=True)

    return asyncio.run(run())


@pytest.mark.parametrize(
    ("expects_more", "commits"),
    [([True, True, False], [(0, 1, 2)]), ([True, True], [(0, 1)]), ([False, True, True], [(0,), (1, 2)])],
)
def test_answers_wait_for_those_that_are_expected_but_not_for_ever(expects_more, commits):
    made = []
    write_all(lambda *entries: made.append(entries), expects_more)
    assert made == commits


def test_a_failed_commit_fails_every_answer_in_it():
    def put(*_):
        raise JudgeError("the disk is full")

    assert list(map(str, write_all(put, [True, True]))) == ["the disk is full"] * 2


def test_a_cancelled_request_s_answer_is_still_written():
    made = []

    async def run():
        writer = AnswerWriter(lambda *entries: made.append(entries))
        waiting = asyncio.create_task(writer.write(["paid for"], expects_more=True))
        await asyncio.sleep(0)
        waiting.cancel()
        writer.flush()

    asyncio.run(run())
    assert made == [("paid for",)]
