"""What goes over the wire, and whose key goes with it."""

import pickle

import pytest

from judge.errors import JudgeError
from judge.judging.model.providers import provider_for
from judge.judging.model.sender import JudgeStopped
from judge.judging.model.settings import ModelSettings
from tests.model_server import error


@pytest.fixture
def openai_variables(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret-of-openai")
    monkeypatch.setenv("OPENAI_ADMIN_KEY", "secret-of-admin")
    monkeypatch.setenv("OPENAI_ORG_ID", "secret-organization")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "secret-project")


def keys_sent(server):
    return {request.headers["authorization"] for request in server.received}


def test_llama_cpp_tells_its_window_in_its_properties(judging, server):
    server.window, server.owner = 4096, "llamacpp"
    assert judging.within(lambda judge: judge.answers.window, model="any name") == 4096


def test_the_request_has_a_strict_schema_with_the_levels(judging, server):
    judging.rate()
    [body] = server.completions
    wanted = body["response_format"]["json_schema"]
    assert (body["model"], body["temperature"], wanted["strict"]) == ("m", 0, True)
    assert wanted["schema"]["properties"]["level"]["enum"] == ["no", "few", "some", "many"]
    assert [message["role"] for message in body["messages"]] == ["system", "user"]


def test_another_endpoint_gets_nothing_of_openai_s(judging, server, openai_variables, monkeypatch):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: secret-header\nauthorization: Bearer secret-custom")
    assert judging.rate().status == "rated"
    assert "secret" not in str([request.headers for request in server.received])


def test_another_endpoint_gets_its_own_key(judging, server, openai_variables, monkeypatch):
    monkeypatch.setenv("JUDGE_API_KEY", "meant-for-this\n")
    judging.rate()
    assert keys_sent(server) == {"Bearer meant-for-this"}


def test_the_openai_variables_go_together(judging, server, openai_variables, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url + "/")
    monkeypatch.setenv("JUDGE_API_KEY", "meant-for-another")
    judging.rate(base_url=None)
    assert keys_sent(server) == {"Bearer secret-of-openai"}
    assert ModelSettings(model="m", base_url="https://api.openai.com/v1").key_variable == "JUDGE_API_KEY"


def test_a_refusal_names_the_way_to_send_openai_s_variable(judging, server, openai_variables):
    server.script = ["bad_key"]
    with pytest.raises(JudgeStopped, match=r"JUDGE_API_KEY, which is not set.* add --api-key-env OPENAI_API_KEY"):
        judging.rate()
    judging.rate(api_key_env="OPENAI_API_KEY")
    headers = server.received[-1].headers
    assert [value for value in headers.values() if "secret" in value] == ["Bearer secret-of-openai"]
    assert headers["content-type"] == "application/json"


def test_a_named_variable_must_be_set(judging, server, monkeypatch):
    with pytest.raises(JudgeStopped, match="MY_KEY is not set"):
        judging.rate(api_key_env="MY_KEY")
    monkeypatch.setenv("MY_KEY", "my-own-key")
    judging.rate(api_key_env="MY_KEY")
    assert keys_sent(server) == {"Bearer my-own-key"}


@pytest.mark.parametrize("status", [200, 400])
def test_a_key_is_never_shown_or_stored(judging, server, monkeypatch, status):
    monkeypatch.setenv("JUDGE_API_KEY", "very-secret-key")
    server.always = error(status, "Cannot serve very-secret-key today.")
    assert "Cannot serve [key] today" in judging.rate().error
    server.always = "ok"
    judging.rate()
    kept = [file.read_bytes() for file in judging.cache.iterdir()]
    kept.append(pickle.dumps((judging.judge.settings, judging.judge.identity)))
    assert not any(b"very-secret" in content for content in kept)


@pytest.mark.parametrize("url", ["http://me:secret@127.0.0.1/v1", "http://127.0.0.1/v1?key=secret", "localhost:8080"])
def test_an_address_must_be_plain(url):
    with pytest.raises(JudgeError, match="base URL") as refusal:
        ModelSettings(model="m", base_url=url)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("given", "embedded", "name"),
    [
        ({"model": "local"}, True, "local"),
        ({"model": "models/small.gguf"}, True, "small.gguf"),
        ({"model": "hf:owner/repo/small.gguf"}, True, "hf:owner/repo/small.gguf"),
        ({"model": "owner/large"}, False, "owner/large"),
        ({"model": "small.gguf", "base_url": "http://127.0.0.1:1/v1"}, False, "small.gguf"),
    ],
)
def test_a_file_s_name_is_a_served_model_s_only_with_a_base_url(given, embedded, name):
    settings = ModelSettings.model_validate_json(ModelSettings(**given).model_dump_json())
    assert (not provider_for(settings).is_remote, provider_for(settings).judge_name) == (embedded, name)
