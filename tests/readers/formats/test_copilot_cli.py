import pytest

from tests.readers.logs import counts, read


def event(kind, **data):
    return {"type": kind, "data": data}


def sitting(request, calls_so_far):
    usage = {"inputTokens": 100 * calls_so_far, "outputTokens": 10 * calls_so_far, "cacheReadTokens": 0}
    return [
        event("user.message", content=request),
        event("user.message", content="How to plan.", source="skill-planning"),
        event("assistant.message", content="Done.", outputTokens=10),
        event("session.shutdown", modelMetrics={"gpt-5": {"requests": {"count": calls_so_far}, "usage": usage}}),
    ]


@pytest.mark.parametrize("second_total", [1, 2], ids=["totals start again", "totals run on"])
def test_the_totals_of_a_resumed_session_count_each_call_once(second_total):
    run = read([*sitting("Fix it.", 1), *sitting("Again.", second_total)])
    assert (counts(run), [step.user for step in run.steps]) == ((2, 200, 0, 20), ["", "Again."])


def test_totals_from_before_the_last_replies_are_not_used():
    assert counts(read([*sitting("Fix it.", 1), *sitting("Again.", 2)[:-1]])) == (2, None, None, 20)
