"""Several questions about one run, sent so that a provider can cache the run's text."""

import pytest

from judge.judging.yes_or_no import yes_or_no_rubric
from tests.judging.model.harness import case
from tests.model_server import FAULTS, error, text_of

QUESTIONS = [yes_or_no_rubric(f"Does the agent {what}?") for what in ("give up", "read the tests", "apologise")]


def test_the_first_question_goes_alone_and_the_rest_together(judging, server):
    server.latency, beside = 0.2, []
    server.always = lambda body: beside.append(len(server.completions)) or FAULTS["ok"](body)
    judging.rate_all([case(steps=40)], QUESTIONS)
    assert beside == [1, 3, 3]


@pytest.mark.parametrize(
    ("cases", "rubrics"), [([case(1, 40), case(2, 40)], QUESTIONS[:1]), ([case(1, 1)], QUESTIONS[:2])]
)
def test_other_runs_and_short_prompts_neither_wait_nor_are_marked(judging, server, cases, rubrics):
    server.latency = 0.2
    judging.rate_all(cases, rubrics, model="anthropic/claude")
    assert server.most_in_flight == 2
    assert all(isinstance(body["messages"][1]["content"], str) for body in server.completions)


@pytest.mark.parametrize(
    ("model", "marker"), [("anthropic/claude", "cache_control"), ("gpt-5.6", "prompt_cache_breakpoint")]
)
def test_the_end_of_the_shared_text_is_marked_and_changes_no_key(judging, server, model, marker):
    verdicts = judging.rate_all([case(steps=40)], QUESTIONS, model=model)
    shared = [body["messages"][1]["content"][0] for body in server.completions]
    assert shared == [shared[0]] * 3
    assert marker in shared[0] and "discount 39" in shared[0]["text"]
    assert len({text_of(body["messages"][1]) for body in server.completions}) == 3
    assert (judging.rate(case(steps=40), QUESTIONS[1], model=model), len(server.completions)) == (verdicts[1], 3)


def test_a_marker_that_is_rejected_is_dropped(judging, server):
    server.script = [error(400, "Unknown parameter: prompt_cache_breakpoint")]
    assert {verdict.status for verdict in judging.rate_all([case(steps=40)], QUESTIONS, model="gpt-5.6")} == {"rated"}
    assert [type(body["messages"][1]["content"]) for body in server.completions] == [list, str, str, str]


def test_the_rest_go_though_the_first_fails(judging, server):
    server.script = ["refusal"]
    assert [verdict.status for verdict in judging.rate_all([case(steps=40)], QUESTIONS)] == [
        "unscored",
        "rated",
        "rated",
    ]
