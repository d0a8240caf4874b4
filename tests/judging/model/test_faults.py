"""Each way in which a server can fail, against a real one that does."""

import asyncio
import json
import pickle
import sys
import threading
from email.utils import formatdate
from types import SimpleNamespace

import pytest

from judge.judging.model.failures import RequestFailed, failure_in, failure_of
from judge.judging.model.sender import JudgeStopped
from judge.judging.planned_question import PlannedQuestion, plan_questions
from judge.judging.prompts.questions import build_questions
from tests.judging.model.harness import RUBRIC, Harness, case
from tests.model_server import FAULTS, ModelServer, answer, completion, error, says

ASKED_AGAIN = [
    "invented_quote",
    "no_evidence",
    "unknown_level",
    "prose",
    "empty",
    "two_answers",
    "draft_in_thinking",
    "unfinished_thinking",
    "answer_in_reasoning",
]
NOT_REPEATED = ["length", "refusal", "content_filter", "bad_request"]
RETRIED = ["server_error", "no_choices", "error_in_200", "html", "drop"]
FATAL = {"bad_key": "key was refused", "no_quota": "no quota", "unknown_model": "not served", "redirect": "307"}


@pytest.mark.parametrize(
    ("fault", "requests"),
    [(fault, count) for faults, count in ((ASKED_AGAIN, 2), (NOT_REPEATED, 1), (RETRIED, 5)) for fault in faults],
)
def test_a_lasting_fault_is_unscored_and_left_for_the_next_run(judging, server, fault, requests):
    server.always = fault
    verdict = judging.rate()
    assert (verdict.status, verdict.level, len(server.completions)) == ("unscored", None, requests)
    server.always = "ok"
    assert judging.rate().status == "rated"
    assert len(server.completions) == requests + 1


@pytest.mark.parametrize("fault", [*ASKED_AGAIN, *RETRIED, "rate_limit"])
def test_a_passing_fault_costs_one_more_request(judging, server, fault):
    server.script = [fault]
    assert judging.rate().level == "few"
    assert judging.judge.spend.requests == len(server.completions) == 2


def test_the_second_request_gives_the_reason_and_survives_a_server_error(judging, server):
    server.script = ["invented_quote", "server_error"]
    assert judging.rate().status == "rated"
    first, second, third = (body["messages"] for body in server.completions)
    assert second == third
    assert second[:2] == first
    assert "This quote is not in the run" in second[-1]["content"]


@pytest.mark.parametrize("second", ["invented_quote", "prose", "refusal"])
def test_an_unproven_level_is_kept_as_a_claim(judging, server, second):
    server.script = ["invented_quote", second]
    verdict = judging.rate()
    assert (verdict.level, verdict.claimed_level) == (None, "few")


@pytest.mark.parametrize("fault", ["hang", "drip"])
def test_the_timeout_covers_the_whole_reply(judging, server, fault):
    server.always = fault
    assert "--timeout" in judging.rate(timeout=0.3).error


@pytest.mark.parametrize(("fault", "cause"), FATAL.items())
def test_a_fatal_fault_stops_every_request(judging, server, fault, cause):
    server.always = fault

    def work(judge):
        asked = [judge.rate(one, RUBRIC, plan_questions(one, RUBRIC)) for one in map(case, range(6))]
        return asyncio.gather(*asked, return_exceptions=True)

    errors = judging.within(work, concurrency=1)
    assert all(isinstance(error, JudgeStopped) and cause in str(error) for error in errors)
    assert len(server.completions) == 1
    assert not any(request.path == "/elsewhere" for request in server.received)


def test_one_forbidden_request_among_answered_ones_stops_nothing(judging, server):
    server.script = ["ok", error(403, "Blocked by the firewall.")]
    verdicts = judging.rate_all(map(case, range(3)), concurrency=1)
    assert [verdict.status for verdict in verdicts] == ["rated", "unscored", "rated"]
    server.always = error(403, "Blocked by the firewall.")
    assert judging.rate_all(map(case, range(3))) == verdicts
    with pytest.raises(JudgeStopped, match="firewall"):
        judging.rate_all(map(case, range(3, 20)))


def test_an_unreachable_endpoint_stops_the_run(tmp_path):
    with ModelServer() as server:
        judging = Harness(server.url, tmp_path)
    with pytest.raises(JudgeStopped, match="cannot reach"):
        judging.rate()


def test_a_server_that_fails_everything_stops_being_retried(judging, server):
    server.always = "server_error"

    async def work(judge):
        return [await judge.rate(one, RUBRIC, plan_questions(one, RUBRIC)) for one in map(case, range(12))]

    assert {verdict.status for verdict in judging.within(work)} == {"unscored"}
    assert len(server.completions) == 8 * 5 + 4


def test_retry_after_holds_back_every_request(judging, server):
    server.script = [error(429, retry_after=0.3)]
    assert {verdict.status for verdict in judging.rate_all(map(case, range(3)), concurrency=1)} == {"rated"}
    first, *later = (request.at for request in server.received if request.method == "POST")
    assert min(later) - first >= 0.3


def test_rate_limits_lower_the_concurrency(judging, server):
    server.latency = 0.02
    server.always = lambda body: FAULTS["rate_limit" if server.in_flight >= 3 else "ok"](body)
    assert {verdict.status for verdict in judging.rate_all(map(case, range(40)), concurrency=16)} == {"rated"}
    assert len(server.completions) < 100


def test_a_very_long_retry_after_stops_the_run(judging, server):
    server.always = error(429, retry_after=86400)
    with pytest.raises(JudgeStopped, match="86,400 s"):
        judging.rate()


def test_a_failing_server_is_given_up_before_it_has_had_every_request(judging, server):
    server.always = error(429, retry_after=0.001)
    with pytest.raises(JudgeStopped):
        judging.rate_all(map(case, range(30)), concurrency=2)
    assert len(server.completions) <= 2 * 10 + 1


def test_a_rate_limit_that_admits_nothing_for_long_is_not_waited_out(judging, server, monkeypatch):
    monkeypatch.setattr("judge.judging.model.sender.SECONDS_TO_FIRST_ADMISSION", 0)
    server.always = "rate_limit"
    with pytest.raises(JudgeStopped, match="429"):
        judging.rate()
    assert len(server.completions) == 2


def test_a_server_that_never_replies_stops_the_run(judging, server):
    server.always = "hang"
    with pytest.raises(JudgeStopped, match="--timeout"):
        judging.rate_all(map(case, range(30)), timeout=0.1)
    assert len(server.completions) <= 3 * 8


def test_a_rate_limit_that_never_lifts_stops_the_run(judging, server):
    server.always = error(429, "Slow down.", retry_after=0.001)
    with pytest.raises(JudgeStopped, match="Slow down"):
        judging.rate()


@pytest.mark.parametrize(
    "template",
    [
        "<think>Maybe ANSWER, or not.</think>\nANSWER",
        "Maybe ANSWER, or not.</think>\nANSWER",
        "```json\nANSWER\n```",
        "The code has `d = {1: [2]}`, so: ANSWER See [3].",
    ],
)
def test_the_answer_is_found_among_thinking_and_prose(judging, server, template):
    server.always = says(template)
    assert (judging.rate().level, len(server.completions)) == ("few", 1)


def test_a_step_written_as_text_costs_no_second_request(judging, server):
    server.always = lambda body: completion(body, answer(body).replace('"step": 0', '"step": "0"'))
    assert (judging.rate().level, len(server.completions)) == ("few", 1)


def test_a_prompt_is_sent_as_it_is_and_never_run_as_a_template(judging, server):
    [question] = build_questions(case(), RUBRIC)
    question = question.model_copy(update={"user": question.user + "{{ 7*7 }} {% url %} ${#a[@]}\r\n   {# x #}"})
    server.script = ["prose"]
    judging.within(lambda judge: judge.rate(case(), RUBRIC, (PlannedQuestion.of(question),)))
    assert [body["messages"][1]["content"] for body in server.completions] == [question.user] * 2


@pytest.mark.parametrize(
    ("status", "body", "kind", "window"),
    [
        (400, {"error": {"code": "context_length_exceeded", "message": "Too much."}}, "overflow", None),
        (400, {"message": "This model's maximum context length is 4096 tokens.", "code": 400}, "overflow", 4096),
        (
            400,
            {"error": {"type": "exceed_context_size_error", "n_prompt_tokens": 9000, "n_ctx": 8192}},
            "overflow",
            8192,
        ),
        (400, {"error": {"message": "prompt is too long: 210000 tokens > 200000 maximum"}}, "overflow", 200000),
        (400, [{"error": {"message": "The input token count (9) exceeds the maximum"}}], "overflow", None),
        (413, "<html>Too big</html>", "overflow", None),
        (400, [{"error": {"message": "API key not valid."}}], "fatal", None),
        (400, {"error": {"message": "Your credit balance is too low."}}, "fatal", None),
        (402, {}, "fatal", None),
        (429, {"error": {"message": "You exceeded your current quota. Retry in 5s."}}, "rate_limit", None),
        (503, {"error": {"message": "Loading model"}}, "server_error", None),
    ],
)
def test_each_provider_s_wording_is_understood(status, body, kind, window):
    failure = failure_of(status, json.dumps(body))
    assert (failure.kind, failure.window) == (kind, window)


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "7"}, 7),
        ({"retry-after": "7", "retry-after-ms": "250"}, 0.25),
        ({"retry-after": formatdate(0, usegmt=True)}, 0),
        ({"retry-after": "soon"}, None),
        ({}, None),
    ],
)
def test_retry_after_is_read_in_each_form(headers, seconds):
    assert failure_of(429, "", headers).retry_after == seconds


def test_an_error_without_a_status_is_shown_without_one():
    assert str(failure_in({"code": "batch_expired", "message": "Too late."})) == "the server's error: Too late."


def test_a_failure_can_cross_processes():
    failure = RequestFailed("overflow", "too long", retry_after=2, window=4096)
    assert vars(pickle.loads(pickle.dumps(failure))) == vars(failure)


def test_a_second_asking_gives_the_reason_in_one_sentence(judging, server):
    server.script = ["two_answers"]
    assert judging.rate().status == "rated"
    reason = server.completions[1]["messages"][-1]["content"]
    assert "exactly one JSON object" in reason and len(reason) < 300


def test_the_first_bad_reply_holds_up_no_other_request_while_instructor_is_imported(judging, server, monkeypatch):
    name, importers = "judge.judging.model.correcting", {}
    noting = SimpleNamespace(find_spec=lambda module, *_: importers.update({module: threading.current_thread()}))
    monkeypatch.delitem(sys.modules, name, raising=False)
    monkeypatch.setattr(sys, "meta_path", [noting, *sys.meta_path])
    server.script = ["prose"]
    assert judging.rate().level == "few"
    assert importers[name] is not threading.current_thread()
