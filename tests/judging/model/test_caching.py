"""A verdict is paid for once."""

import asyncio
import pickle
import sqlite3
import subprocess
import sys
from contextlib import closing

import diskcache
import pytest

from judge.errors import JudgeError
from judge.judging.model.cache import Answer, VerdictCache
from judge.judging.model.sender import JudgeStopped
from judge.judging.planned_question import plan_questions
from tests.judging.model.harness import RUBRIC, Harness, case
from tests.model_server import ModelServer, answer, completion
from tests.web.harness import eventually


def tamper(directory, statement, *values):
    with closing(sqlite3.connect(directory / "cache.db")) as db, db:
        db.execute(statement + " WHERE key LIKE 'answer:%'", values)


def test_a_cached_run_needs_no_server_and_no_sdk(tmp_path):
    with ModelServer(window=8192) as server:
        verdict = Harness(server.url, tmp_path).rate()
    script = (
        "import sys, pathlib; from tests.judging.model.harness import Harness;"
        "print(Harness(sys.argv[1], pathlib.Path(sys.argv[2])).rate().model_dump_json());"
        "print({'openai', 'instructor', 'genai_prices'} & set(sys.modules))"
    )
    again = subprocess.run([sys.executable, "-c", script, server.url, tmp_path], capture_output=True, text=True)
    assert again.stdout.splitlines() == [verdict.model_dump_json(), "set()"]


@pytest.mark.parametrize(("first_reply", "imported"), [("ok", "[]"), ("prose", "['instructor', 'openai']")])
def test_only_a_bad_reply_needs_instructor(judging, server, first_reply, imported):
    server.script = [first_reply]
    script = (
        "import sys, pathlib; from tests.judging.model.harness import Harness;"
        "print(Harness(sys.argv[1], pathlib.Path(sys.argv[2])).rate().level);"
        "print(sorted({'openai', 'instructor'} & set(sys.modules)))"
    )
    rated = subprocess.run([sys.executable, "-c", script, server.url, judging.cache], capture_output=True, text=True)
    assert (rated.stdout.splitlines(), rated.stderr) == (["few", imported], "")


def test_no_more_answers_than_the_concurrency_are_ever_missing_from_the_cache(judging, server):
    missing = []

    def count_and_answer(body):
        with VerdictCache(judging.cache) as cache:
            missing.append(len(server.completions) - len(list(cache.entries(Answer))))
        return completion(body, answer(body))

    server.always = count_and_answer
    judging.rate_all(map(case, range(30)), concurrency=4)
    assert len(missing) == 30 and max(missing) <= 4


def test_equal_requests_in_flight_are_sent_once(judging, server):
    server.latency = 0.05
    renamed = case().model_copy(update={"run": case().run.model_copy(update={"system": "beta", "origin": "/moved"})})
    first, second = judging.rate_all([case(), renamed])
    assert (first, len(server.completions)) == (second, 1)


def test_concurrency_is_bounded(judging, server):
    server.latency = 0.1
    judging.rate_all(map(case, range(9)), concurrency=3)
    assert server.most_in_flight == 3


@pytest.mark.parametrize(
    ("change", "is_another_judge"),
    [
        ({"model": "other"}, True),
        ({"temperature": 1}, True),
        ({"max_output_tokens": 99}, True),
        ({"reasoning_effort": "low"}, True),
        ({"samples": 2}, True),
        ({"concurrency": 2, "timeout": 5, "input_price": 1, "output_price": 1, "max_cost": 9}, False),
    ],
)
def test_only_what_can_change_an_answer_asks_again(judging, server, change, is_another_judge):
    judging.rate()
    before = judging.judge.identity
    judging.rate(**change)
    assert len(server.completions) == 1 + is_another_judge
    assert (judging.judge.identity != before) == is_another_judge


def test_another_endpoint_has_its_own_answers(judging):
    judging.rate()
    with ModelServer() as other:
        judging.rate(base_url=other.url)
        assert len(other.completions) == 1


def test_editing_one_rubric_asks_only_that_one_again(judging, server):
    other = RUBRIC.model_copy(update={"name": "haste", "question": "How hasty was the agent?"})
    judging.rate_all([case()], [RUBRIC, other])
    judging.rate_all([case()], [RUBRIC, other.model_copy(update={"guidance": "Be strict."})])
    assert len(server.completions) == 3
    assert "Be strict." in server.completions[-1]["messages"][1]["content"]


def test_another_model_behind_the_name_is_reported(judging, server):
    server.script = [lambda body: completion(body, answer(body), model="m-spring")]
    server.always = lambda body: completion(body, answer(body), model="m-autumn")
    assert judging.rate(case(1)).served_model == "m-spring"
    judging.rate_all([case(2), case(3)])
    assert [note.split(",")[0] for note in judging.notes] == ["the model behind m changed from m-spring to m-autumn"]


def test_the_answers_of_a_replaced_model_are_asked_again_once(judging, server):
    server.script = [lambda body: completion(body, answer(body), model="m-spring")]
    server.always = lambda body: completion(body, answer(body), model="m-autumn")
    judging.rate(case(1))
    judging.rate(case(2))
    for _ in range(2):
        assert [verdict.served_model for verdict in judging.rate_all([case(1), case(2)])] == ["m-autumn"] * 2
        assert len(server.completions) == 3


def test_samples_from_two_served_models_are_not_pooled(judging, server):
    server.script = [lambda body: completion(body, answer(body), model="m-spring")]
    assert "different models" in judging.rate(samples=2, concurrency=1).error
    assert judging.rate(samples=2).served_model == "m"


def scorer_process(server, cache, runs):
    code = (
        "import pathlib, sys; from tests.judging.model.harness import Harness, case;"
        f"Harness(sys.argv[1], pathlib.Path(sys.argv[2])).rate_all([case(number) for number in range({runs})])"
    )
    return subprocess.Popen([sys.executable, "-c", code, server.url, cache])


def test_two_scorers_on_one_cache_pay_once(judging, server):
    server.latency = 0.3
    with scorer_process(server, judging.cache, 12) as other:
        eventually(lambda: server.in_flight)
        verdicts = judging.rate_all([case(number) for number in range(12)])
    assert (other.returncode, {verdict.level for verdict in verdicts}, len(server.completions)) == (0, {"few"}, 12)


def test_a_killed_scorer_s_request_is_taken_over(judging, server):
    server.script = ["hang"]

    async def outlast(judge):
        rating = asyncio.create_task(judge.rate(case(0), RUBRIC, plan_questions(case(0), RUBRIC)))
        await asyncio.sleep(0.3)
        assert len(server.completions) == 1
        other.kill()
        return await rating

    with scorer_process(server, judging.cache, 1) as other:
        try:
            eventually(lambda: server.in_flight)
            assert judging.within(outlast).level == "few"
        finally:
            other.kill()


def test_answers_are_kept_when_the_run_is_cancelled(judging, server):
    server.script = ["ok", "hang"]

    async def work(judge):
        asked = [
            asyncio.create_task(judge.rate(one, RUBRIC, plan_questions(one, RUBRIC))) for one in (case(1), case(2))
        ]
        await asyncio.wait(asked, return_when=asyncio.FIRST_COMPLETED)
        asked[1].cancel()
        await asyncio.wait(asked)

    judging.within(work, concurrency=1)
    with VerdictCache(judging.cache) as cache:
        assert [entry.run_id for entry in cache.entries(Answer)] == ["alpha/shop-1"]


def test_a_cache_that_cannot_be_written_stops_the_run(judging, server):
    judging.rate()
    with closing(sqlite3.connect(judging.cache / "cache.db")) as db:
        db.execute("CREATE TRIGGER full BEFORE INSERT ON Cache BEGIN SELECT RAISE(FAIL, 'disk is full'); END")
    server.latency = 0.05
    with pytest.raises(JudgeStopped, match="cannot be written: disk is full"):
        judging.rate_all(map(case, range(2, 30)), concurrency=1)
    assert len(server.completions) < 10


@pytest.mark.parametrize("damage", ["substr(value, 1, 50)", "replace(value, 'basket total', 'invented words')"])
def test_a_damaged_answer_is_asked_again(judging, server, damage):
    verdict = judging.rate()
    tamper(judging.cache, f"UPDATE Cache SET value = {damage}")
    assert (judging.rate(), len(server.completions)) == (verdict, 2)


def test_nothing_is_unpickled(judging, server, monkeypatch):
    judging.rate()
    tamper(judging.cache, "UPDATE Cache SET mode = ?, value = ?", diskcache.core.MODE_PICKLE, pickle.dumps({}))
    with diskcache.Cache(judging.cache) as plain:
        plain["a", "pickled key"] = 1
    monkeypatch.setattr(pickle, "load", lambda _: pytest.fail("unpickled"))
    with VerdictCache(judging.cache) as cache:
        assert list(cache.entries(Answer)) == []
    assert (judging.rate().status, len(server.completions)) == ("rated", 2)


def test_nothing_is_evicted(judging, server):
    diskcache.Cache(judging.cache, size_limit=1).close()
    judging.rate_all(map(case, range(15)))
    with VerdictCache(judging.cache) as cache:
        assert len(list(cache.entries(Answer))) == 15


def test_a_cache_of_another_format_is_refused(tmp_path):
    with diskcache.Cache(tmp_path) as plain:
        plain["format"] = 2
    with pytest.raises(JudgeError, match="format 2"):
        VerdictCache(tmp_path)


def test_a_file_that_is_no_database_is_named(tmp_path):
    (tmp_path / "cache.db").write_text("not a database, though long enough to have a header" * 9)
    with pytest.raises(JudgeError, match="cannot be opened"):
        VerdictCache(tmp_path)
