"""Fitting requests to a server, and giving the same verdicts from the cache afterwards."""

import pytest

from judge.judging.model.sender import JudgeStopped
from tests.judging.model.harness import RUBRIC, case
from tests.model_server import FAULTS, answer, completion, error, prompt_tokens

LONG = RUBRIC.model_copy(update={"views": ("transcript",)})
SPLIT = LONG.model_copy(update={"split": True})


def rejecting(test, fault):
    return lambda body: fault(body) if test(body) else FAULTS["ok"](body)


def too_long_over(tokens, fault):
    return rejecting(lambda body: prompt_tokens(body) > tokens, fault)


def cutting_at(tokens):
    return too_long_over(tokens, lambda body: completion(body, answer(body, "many"), tokens=tokens))


def format_of(body):
    return body.get("response_format", {}).get("type")


def assert_replayed(judging, server, verdicts, cases, rubric=RUBRIC, **settings):
    server.received.clear()
    assert judging.rate_all(cases, [rubric], **settings) == verdicts
    assert server.received == []


OVERFLOWS = {
    "window told": too_long_over(2000, error(400, "This model's maximum context length is 2800 tokens.")),
    "window not told": too_long_over(2000, FAULTS["overflow"]),
    "silently cut": cutting_at(2000),
}


@pytest.mark.parametrize("rubric", [LONG, SPLIT], ids=["whole", "split"])
@pytest.mark.parametrize("behaviour", OVERFLOWS)
def test_an_overflow_shrinks_the_prompt(judging, server, behaviour, rubric):
    server.always = OVERFLOWS[behaviour]
    cases = [case(number, steps=60) for number in range(5)]
    verdicts = judging.rate_all(cases, [rubric], concurrency=1)
    assert {verdict.level for verdict in verdicts} == {"few"}
    assert len([body for body in server.completions if prompt_tokens(body) > 2000]) <= 3
    assert_replayed(judging, server, verdicts, cases, rubric)


def test_a_prompt_that_never_fits_is_unscored_and_leaves_no_mark(judging, server):
    server.always = "overflow"
    assert judging.rate(case(steps=60), LONG).status == "unscored"
    sizes = [prompt_tokens(body) for body in server.completions]
    assert sizes == sorted(set(sizes), reverse=True)
    server.always = "ok"
    assert judging.rate(case(steps=60), LONG).status == "rated"
    assert prompt_tokens(server.completions[-1]) == sizes[0]


@pytest.mark.parametrize("count", [1, 42, 512])
def test_a_count_that_no_window_explains_stops_the_run_at_once(judging, server, count):
    server.always = lambda body: completion(body, answer(body), tokens=count)
    with pytest.raises(JudgeStopped, match=f"counted only {count} tokens"):
        judging.rate_all([case(number, steps=60) for number in range(5)], [LONG], concurrency=1)
    assert len(server.completions) == 1


def test_a_count_that_is_too_low_for_a_shortened_prompt_too_stops_the_run(judging, server):
    server.always = "truncated"
    with pytest.raises(JudgeStopped, match="counted only"):
        judging.rate(case(steps=200), LONG)
    assert len(server.completions) == 2


def test_a_false_count_after_a_true_one_yields_no_rating(judging, server):
    server.script, server.always = ["ok"], cutting_at(100)
    verdicts = judging.rate_all([case(number, steps=60) for number in range(2)], [LONG], concurrency=1)
    assert [verdict.level for verdict in verdicts] == ["few", None]


def test_the_server_s_window_bounds_prompt_and_reply(judging, server):
    server.window = 4096
    verdicts = [judging.rate(case(steps=60), LONG)]
    [body] = server.completions
    assert prompt_tokens(body) + body["max_tokens"] < 4096
    assert_replayed(judging, server, verdicts, [case(steps=60)], LONG)


def test_an_overflow_that_the_output_limit_caused_keeps_the_whole_prompt(judging, server):
    too_long = error(400, "This model's maximum context length is 8192 tokens.")
    server.always = rejecting(lambda body: prompt_tokens(body) + body["max_tokens"] > 8192, too_long)
    assert judging.rate().status == "rated"
    first, second = server.completions
    assert first["messages"] == second["messages"]


def test_a_larger_window_undoes_a_shrink(judging, server):
    server.script = ["overflow"]
    judging.rate(case(steps=60), LONG)
    judging.rate(case(steps=60), LONG, context_window=100_000)
    whole, shrunk, again = server.completions
    assert whole == again != shrunk


@pytest.mark.parametrize("read", [4096, 4095, 2050, 2051, 2061])
def test_even_a_slight_cut_by_ollama_is_noticed(judging, server, read):
    server.window, server.owner = 4096, "library"
    cutting = too_long_over(4096, lambda body: completion(body, answer(body, "many"), tokens=read))
    server.always = lambda body: cutting(body) | {"system_fingerprint": "fp_ollama"}
    assert judging.rate(case(steps=46), LONG).level == "few"
    assert 4096 < prompt_tokens(server.completions[0]) < 4096 * 1.2
    assert prompt_tokens(server.completions[1]) > 1500


def test_a_given_window_is_not_asked_for(judging, server):
    judging.rate(context_window=4096)
    assert [request.method for request in server.received] == ["POST"]


def test_a_window_that_has_changed_is_respected_and_reported(judging, server):
    server.window = 32768
    judging.rate()
    server.window = 4096
    assert judging.rate(case(2, steps=60), LONG).status == "rated"
    assert prompt_tokens(server.completions[1]) + server.completions[1]["max_tokens"] < 4096
    assert any("4,096" in note for note in judging.notes)


def test_a_reasoning_model_s_rejections_are_learned_once(judging, server):
    def reasoning_model(body):
        if "max_tokens" in body:
            return error(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")(body)
        return error(400, "Unsupported.", param="temperature")(body) if "temperature" in body else FAULTS["ok"](body)

    server.always = reasoning_model
    cases = [case(number) for number in range(8)]
    verdicts = judging.rate_all(cases, concurrency=4, reasoning_effort="low")
    assert {verdict.status for verdict in verdicts} == {"rated"}
    assert len(server.completions) <= 8 + 2 * 4
    assert server.completions[-1]["max_completion_tokens"] == 8192
    assert server.completions[-1]["reasoning_effort"] == "low"
    assert len([note for note in judging.notes if "temperature" in note]) == 1
    assert_replayed(judging, server, verdicts, cases, reasoning_effort="low")


@pytest.mark.parametrize(("taken", "requests"), [("json_object", 2), (None, 3)])
def test_a_server_without_schemas_gets_a_weaker_format(judging, server, taken, requests):
    server.always = rejecting(lambda body: format_of(body) != taken, error(400, "response_format is unavailable"))
    verdicts = [judging.rate()]
    assert (verdicts[0].level, len(server.completions)) == ("few", requests)
    assert_replayed(judging, server, verdicts, [case()])


@pytest.mark.parametrize("complaint", ["response_format", "max_tokens", "temperature"])
def test_a_complaint_that_nothing_satisfies_ends_unscored(judging, server, complaint):
    server.always = error(400, f"Something about {complaint}.")
    assert judging.rate().status == "unscored"
    assert len(server.completions) <= 3


@pytest.mark.parametrize(
    ("complaint", "flag"),
    [("Unknown parameter reasoning_effort", "--reasoning-effort"), ("max_tokens is too large", "--max-output-tokens")],
)
def test_a_setting_that_cannot_be_dropped_stops_the_run(judging, server, complaint, flag):
    server.always = error(400, complaint)
    with pytest.raises(JudgeStopped, match=flag):
        judging.rate(reasoning_effort="high")
