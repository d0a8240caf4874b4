import pytest

from judge.errors import JudgeError
from judge.judging.model.budget import Prices
from judge.judging.model.completions import BilledTokens, tokens_used
from judge.judging.model.settings import ModelSettings
from judge.judging.planned_question import plan_questions
from judge.judging.protocol import Spend
from tests.judging.model.harness import RUBRIC, case
from tests.model_server import FAULTS, answer, completion, prompt_tokens

PRICED = {"input_price": 10, "output_price": 100, "max_output_tokens": 100}


def costliest(body):
    """An answer that used a token for each byte and all of its output limit."""
    read = sum(len(message["content"].encode()) for message in body["messages"])
    return completion(body, answer(body)) | {"usage": {"prompt_tokens": read, "completion_tokens": body["max_tokens"]}}


def test_spend_is_what_the_server_counted(judging, server):
    usage = {"prompt_tokens": 1000, "completion_tokens": 20, "prompt_tokens_details": {"cached_tokens": 600}}
    server.script = [lambda body, fault=fault: FAULTS[fault](body) | {"usage": usage} for fault in ("prose", "ok")]
    judging.rate(**PRICED)
    assert judging.judge.spend == Spend(2, 0, 2000, 1200, 40, pytest.approx(0.024))


def test_what_is_not_known_is_not_zero(judging, server):
    judging.rate()
    assert judging.judge.spend.input_tokens > 0
    assert judging.judge.spend.cost_usd is None
    server.always = lambda body: FAULTS["ok"](body) | {"usage": None}
    assert judging.rate(case(2), **PRICED).status == "rated"
    assert str(judging.judge.spend) == "1 request, 0 cache hits, tokens unknown, cost unknown"


@pytest.mark.parametrize("cap", [0, 0.05, 0.2, 0.5])
def test_the_cap_holds_with_many_requests_in_flight(judging, server, cap):
    server.latency, server.always, server.script = 0.01, costliest, ["invented_quote"] * 3
    verdicts = judging.rate_all(map(case, range(40)), max_cost=cap, concurrency=32, **PRICED)
    assert cap - 0.05 <= judging.judge.spend.cost_usd <= cap
    assert any("--max-cost" in verdict.error for verdict in verdicts if verdict.status == "unscored")
    assert len(judging.notes) == 1


@pytest.mark.parametrize("fault", ["drop", lambda body: FAULTS["ok"](body) | {"usage": None}])
def test_a_request_of_unknown_cost_counts_in_full(judging, server, fault):
    server.always = fault
    judging.rate_all(map(case, range(10)), max_cost=0.1, **PRICED)
    most = Prices(judging.judge.settings).most(server.completions[0])
    assert len(server.completions) == 0.1 // most


def test_a_small_cap_lowers_the_output_limit_before_it_refuses(judging, server):
    server.always = costliest
    verdicts = judging.rate_all(map(case, range(4)), max_cost=0.2, input_price=10, output_price=30)
    assert verdicts[0].status == "rated"
    assert judging.judge.spend.cost_usd <= 0.2
    assert judging.rate(case(0), max_cost=0, input_price=10, output_price=30) == verdicts[0]


def test_the_cap_holds_when_a_server_bills_past_the_output_limit(judging, server):
    usage = {"prompt_tokens": 1000, "completion_tokens": 3000}
    server.latency, server.always = 0.01, lambda body: FAULTS["ok"](body) | {"usage": usage}
    judging.rate_all(map(case, range(20)), max_cost=1, **PRICED)
    assert judging.judge.spend.cost_usd == pytest.approx(3 * 0.31)


def test_cached_verdicts_are_served_at_the_cap(judging, server):
    first = judging.rate(case(2), **PRICED)
    uncached, cached = judging.rate_all([case(1), case(2)], max_cost=0, **PRICED)
    assert (uncached.status, cached, len(server.completions)) == ("unscored", first, 1)


def test_a_cap_needs_a_price(judging, server):
    with pytest.raises(JudgeError, match="--input-price"):
        judging.rate(max_cost=1)
    assert server.received == []


def test_a_listed_price_belongs_to_the_provider_s_own_address():
    listed = Prices(ModelSettings(model="gpt-4o"))
    assert 0 < listed.cost(BilledTokens(1000, 10, cached=900)) < listed.cost(BilledTokens(1000, 10))
    assert Prices(ModelSettings(model="gpt-4o", base_url="http://127.0.0.1:1/v1")).cost(BilledTokens(1000, 10)) is None


def test_an_estimate_counts_what_a_run_then_sends(judging, server):
    judging.rate(case(1), samples=2, **PRICED)
    cases = [case(1), case(2), case(2), case(3)]
    server.received.clear()
    estimate = judging.within(
        lambda judge: sum((judge.estimate(one, RUBRIC, plan_questions(one, RUBRIC)) for one in cases), Spend()),
        samples=2,
        **PRICED,
    )
    assert server.received == []
    judging.rate_all(cases, samples=2, **PRICED)
    spend = judging.judge.spend
    assert (estimate.requests, estimate.cache_hits) == (spend.requests, spend.cache_hits) == (4, 4)
    assert estimate.input_tokens == pytest.approx(spend.input_tokens, rel=0.2)
    assert estimate.cost_usd > 0


@pytest.mark.parametrize(
    "usage",
    [
        {"prompt_tokens": 100, "cache_read_input_tokens": 600, "cache_creation_input_tokens": 300},
        {"prompt_tokens": 1000, "prompt_tokens_details": {"cached_tokens": 600, "cache_write_tokens": 300}},
        {
            "prompt_tokens": 1000,
            "prompt_tokens_details": {"cached_tokens": 600},
            "cache_read_input_tokens": 600,
            "cache_creation_input_tokens": 300,
        },
        {"prompt_tokens": 1000, "prompt_cache_hit_tokens": 600, "cache_creation_input_tokens": 300},
    ],
    ids=["beside", "within", "under both names", "deepseek"],
)
def test_cached_tokens_are_counted_once_wherever_they_are_reported(usage):
    assert tokens_used({"usage": usage | {"completion_tokens": 20}}) == BilledTokens(1000, 20, 600, 300)


def test_a_server_that_reports_cached_tokens_beside_the_count_is_believed_and_capped(judging, server):
    def caching(body):
        usage = {"prompt_tokens": 3, "cache_creation_input_tokens": prompt_tokens(body), "completion_tokens": 50}
        return completion(body, answer(body)) | {"usage": usage}

    server.always = caching
    verdicts = judging.rate_all([case(number) for number in range(40)], max_cost=0.25, **PRICED)
    billed = sum((3 + prompt_tokens(body)) * 10 + 50 * 100 for body in server.completions) / 1e6
    assert 0.1 < billed <= 0.25
    assert judging.judge.spend.cost_usd == pytest.approx(billed)
    assert sum(verdict.status == "rated" for verdict in verdicts) == len(server.completions)


def test_a_count_that_is_not_believed_releases_nothing(judging, server):
    judging.rate(case(0))
    server.always = lambda body: completion(body, answer(body), tokens=3)
    with pytest.raises(JudgeError, match="counted only 3 tokens"):
        judging.rate_all([case(number) for number in range(1, 20)], max_cost=1, **PRICED)
    [_, body] = server.completions
    assert judging.judge.budget_left == pytest.approx(1 - Prices(judging.judge.settings).most(body))
    assert judging.judge.spend.cost_usd is None


def test_cached_tokens_have_their_own_price():
    given = Prices(ModelSettings(model="m", input_price=10, output_price=100, cached_price=1))
    assert given.cost(BilledTokens(1000, 10, cached=600)) == pytest.approx((400 * 10 + 600 + 10 * 100) / 1e6)
    listed = Prices(ModelSettings(model="openrouter:anthropic/claude-sonnet-4.5"))
    plain, read, written = (listed.cost(BilledTokens(1000, 0, *cache)) for cache in [(0, 0), (1000, 0), (0, 1000)])
    assert read < plain < written
