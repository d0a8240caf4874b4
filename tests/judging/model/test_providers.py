"""The presets, and the faults of particular providers, each played by a server on loopback."""

import json
import re
import shlex
from pathlib import Path

import pytest

from judge.errors import JudgeError
from judge.judging.model import providers
from judge.judging.model.providers import provider_for
from judge.judging.model.providers.base import Provider
from judge.judging.model.providers.presets import PRESETS
from judge.judging.model.settings import ModelSettings
from judge.judging.planned_question import PlannedQuestion
from judge.judging.prompts.questions import Question
from judge.records import JudgeIdentity
from tests.cli.small_runs import work_inline, write_runs
from tests.judging.model.harness import RUBRIC, Harness, case
from tests.model_server import FAULTS, Response, completion, error, prompt_tokens

LONG = RUBRIC.model_copy(update={"views": ("transcript",)})
MANUAL = (Path(__file__).parents[3] / "docs/judges.md").read_text()
ADDRESSES = {
    "anthropic": "https://api.anthropic.com/v1",
    "gemini": "https://generativelanguage.googleapis.com/v1beta/openai",
    "openrouter": "https://openrouter.ai/api/v1",
    "deepseek": "https://api.deepseek.com/v1",
    "groq": "https://api.groq.com/openai/v1",
    "ollama": "http://localhost:11434/v1",
}


def resolved(model, **settings):
    return provider_for(ModelSettings(model=model, **settings)).settings


def chats(server):
    return [request for request in server.received if request.is_chat]


@pytest.mark.parametrize("name", PRESETS)
def test_each_provider_s_line_in_the_manual_runs(cli, server, tmp_path, monkeypatch, name):
    line = re.search(rf"^judge (score) runs/ (--model {name}:(\S+))$", MANUAL, re.M)
    row = re.search(rf"^\| `{name}` \| `(\w+)`.*\| `(\w+)`", MANUAL, re.M)
    assert row[2] == PRESETS[name].root_variable
    work_inline(monkeypatch)
    monkeypatch.setenv(row[1], "its-own-key")
    monkeypatch.setenv(row[2], server.url.removesuffix("/v1"))
    monkeypatch.setenv("OPENAI_API_KEY", "another-key")
    scored = cli(line[1], write_runs(tmp_path), *shlex.split(line[2]), "--rubric", "patch_excess", "--json")
    assert {review["verdicts"]["patch_excess"]["judge"] for review in scored.records} == {line[3]}
    assert {(sent.path, sent.headers["authorization"], sent.body["model"]) for sent in chats(server)} == {
        (f"{PRESETS[name].path}/chat/completions", "Bearer its-own-key", line[3])
    }
    assert scored.status == 0


@pytest.mark.parametrize("name", ADDRESSES)
def test_a_preset_has_its_provider_s_address(name):
    assert resolved(f"{name}:m").base_url == ADDRESSES[name]


@pytest.mark.parametrize(
    ("name", "given", "address"),
    [
        ("ollama", "127.0.0.1", "http://127.0.0.1:11434/v1"),
        ("ollama", "127.0.0.1:9", "http://127.0.0.1:9/v1"),
        ("groq", "http://127.0.0.1:9/openai/v1/", "http://127.0.0.1:9/openai/v1"),
        ("openrouter", "http://127.0.0.1:9/api", "http://127.0.0.1:9/api/v1"),
        ("openrouter", "http://127.0.0.1:9/api/v1/chat/completions", "http://127.0.0.1:9/api/v1"),
        *(
            ("azure", f"http://127.0.0.1:9{given}", f"http://127.0.0.1:9{path}")
            for given, path in {
                "/?api-version=2024-10-21": "/openai/deployments/m?api-version=2024-10-21",
                "/openai?api-version=preview": "/openai/v1?api-version=preview",
                "/openai/v1/?api-version=preview": "/openai/v1?api-version=preview",
                "/gateway/d/chat/completions?api-version=2024-10-21": "/gateway/d?api-version=2024-10-21",
            }.items()
        ),
    ],
)
def test_a_preset_s_address_is_taken_as_users_write_it(monkeypatch, name, given, address):
    monkeypatch.setenv(PRESETS[name].root_variable, given)
    assert resolved(f"{name}:m").base_url == address


def test_a_preset_shares_the_answers_and_identity_of_its_address(judging, server, monkeypatch):
    verdict = judging.rate()
    identity = judging.judge.identity
    monkeypatch.setenv("DEEPSEEK_BASE_URL", server.url)
    assert judging.rate(model="deepseek:m", base_url=None) == verdict
    assert (judging.judge.identity, len(server.completions)) == (identity, 1)


@pytest.mark.parametrize(
    ("model", "name", "address", "key"),
    [
        (
            "gpt-5-mini",
            "gpt-5-mini",
            "https://api.openai.com/v1",
            "d65a2217e2562c261db8fdfc006b84760a1e4af3a75f9f2717295110f0409deb",
        ),
        (
            "deepseek:deepseek-chat",
            "deepseek-chat",
            ADDRESSES["deepseek"],
            "a98ed93d1fd67cfc60cbe69280332ee8dc0e7565a3bb8cbb4c2283e27d8c7cac",
        ),
    ],
)
def test_a_request_keeps_the_key_and_judge_that_the_first_release_gave_it(tmp_path, model, name, address, key):
    judge = Harness(None, tmp_path).open(model=model)
    question = Question(rubric="r", system="Rate.", user="A run: é", reply_schema={"type": "object"})
    with judge.cache:
        assert [request.key for request in judge.requests(case(), RUBRIC, (PlannedQuestion.of(question),))] == [key]
        assert judge.identity == JudgeIdentity(
            name=name, settings={"base_url": address, "temperature": 0, "samples": 1}
        )


def test_only_a_known_prefix_without_a_base_url_is_a_preset():
    assert resolved("groq:m", base_url="http://127.0.0.1:9/v1").model == "groq:m"
    assert resolved("ft:gpt-4o:mine").model == "ft:gpt-4o:mine"


def test_what_a_preset_lacks_is_named(judging, server, monkeypatch):
    with pytest.raises(JudgeError, match="AZURE_OPENAI_ENDPOINT is not set"):
        resolved("azure:m")
    with pytest.raises(JudgeError, match="needs the model's name"):
        resolved("groq:")
    monkeypatch.setenv("GROQ_BASE_URL", server.url.removesuffix("/v1"))
    with pytest.raises(JudgeError, match="GROQ_API_KEY is not set"):
        judging.rate(model="groq:m", base_url=None)


def test_a_provider_with_no_address_is_given_none(tmp_path, monkeypatch):
    class InProcess(Provider):
        serves = staticmethod(lambda settings: settings.model.startswith("toy:"))
        send = context_window = close = None

    monkeypatch.setattr(providers, "PROVIDERS", (InProcess, *providers.PROVIDERS))
    judge = Harness(None, tmp_path).open(model="toy:m")
    with judge.cache:
        assert (judge.identity.settings["base_url"], judge.answers.source) == ("", "")


def test_azure_s_versioned_url_is_used_as_given(judging, server, monkeypatch):
    monkeypatch.setenv("JUDGE_API_KEY", "azure-key")
    route = "/openai/deployments/mine/chat/completions?api-version=2025-01-01-preview"
    assert judging.rate(base_url=server.url.removesuffix("/v1") + route).level == "few"
    assert [(sent.path, sent.headers["api-key"]) for sent in chats(server)] == [(route, "azure-key")]
    with pytest.raises(JudgeError, match="base URL"):
        ModelSettings(model="m", base_url=f"{server.url}?api-version=1&key=secret")


def test_slots_that_share_a_context_lower_the_concurrency_and_keep_the_prompts(judging, server):
    full = error(500, "Context size has been exceeded.", code=500, type="server_error")
    server.latency, server.always = 0.03, lambda body: (full if server.in_flight else FAULTS["ok"])(body)
    verdicts = judging.rate_all([case(number, steps=20) for number in range(10)], [LONG])
    assert {verdict.level for verdict in verdicts} == {"few"}
    assert len({json.dumps(body) for body in server.completions}) == 10
    assert "lowered to 1" in judging.notes[-1]


def groq(body):
    requested = prompt_tokens(body) + body["max_tokens"]
    words = (
        f"Request too large for model `m` on tokens per minute (TPM): Limit 8000, Requested {requested}, please reduce."
    )
    return (error(413, words, type="tokens", code="rate_limit_exceeded") if requested > 8000 else FAULTS["ok"])(body)


@pytest.mark.parametrize("steps", [2, 70])
def test_a_limit_by_the_minute_lowers_the_output_limit_and_keeps_the_prompt(judging, server, steps):
    server.always = groq
    assert judging.rate(case(steps=steps), LONG).level == "few"
    refused, answered = server.completions
    assert refused["messages"] == answered["messages"]


def test_a_prompt_that_alone_passes_the_limit_by_the_minute_is_shortened(judging, server):
    server.always = groq
    assert judging.rate(case(steps=150), LONG).level == "few"
    assert 4000 < prompt_tokens(server.completions[-1]) < 7000


def test_the_cause_that_openrouter_passes_on_is_acted_on(judging, server):
    raw = json.dumps({"error": {"message": "json_schema is not supported by this model"}})
    server.script = [error(400, "Provider returned error", code=400, metadata={"raw": raw, "provider_name": "P"})]
    assert judging.rate().level == "few"
    assert [body["response_format"]["type"] for body in server.completions] == ["json_schema", "json_object"]


@pytest.mark.parametrize("fields", [{"error": {"code": 502, "message": "Upstream went away"}}, {}])
def test_an_outage_in_a_choice_is_retried_unchanged(judging, server, fields):
    choice = {"finish_reason": "error", "message": {"content": '{"evid'}, **fields}
    server.script = [lambda body: Response(completion(body, "") | {"choices": [choice], "usage": None})] * 3
    assert judging.rate(input_price=1, output_price=1).level == "few"
    assert server.completions == [server.completions[0]] * 4
    assert judging.judge.spend.cost_usd > 0


@pytest.mark.parametrize(
    ("model", "effort", "is_sent"),
    [
        ("gpt-5.1", None, True),
        ("gpt-5.2-2025-12-11", None, True),
        ("gpt-5.5", "none", True),
        ("gpt-5.5", None, False),
        ("gpt-5.1", "low", False),
        ("gpt-5.1-codex", None, False),
        ("gpt-5-mini", None, False),
    ],
)
def test_a_reasoning_model_gets_a_temperature_where_it_takes_one(judging, server, model, effort, is_sent):
    judging.rate(model=model, reasoning_effort=effort)
    assert ("temperature" in server.completions[0]) == is_sent
    assert any("takes no temperature" in note for note in judging.notes) != is_sent
