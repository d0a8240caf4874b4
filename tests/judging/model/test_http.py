"""Proxies, certificates and connection failures, with and without a proxy in the environment."""

import gzip
import json
import os
import ssl
import subprocess
import sys

import pytest

from judge.errors import JudgeError
from judge.judging.model.batch_api import submit
from judge.judging.model.sender import JudgeStopped
from tests.judging.model.harness import RUBRIC, Harness, case
from tests.model_server import FAULTS, ModelServer, Response


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith("SSL_CERT_"):
            monkeypatch.delenv(name)


@pytest.fixture
def proxy():
    """It answers what it is asked to pass on, and refuses to open a tunnel."""
    with ModelServer() as running:
        running.address = f"127.0.0.1:{running.port}"
        yield running


@pytest.fixture(params=["no proxy is set", "the proxy is bypassed"])
def either_client(request, monkeypatch, proxy):
    if request.param == "the proxy is bypassed":
        monkeypatch.setenv("ALL_PROXY", proxy.address)
        monkeypatch.setenv("NO_PROXY", "127.0.0.0/8")
    yield
    assert not proxy.received


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    flags = ["-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    files = ["-keyout", folder / "key.pem", "-out", folder / "certificate.pem"]
    subprocess.run(["openssl", "req", *flags, *files], check=True, capture_output=True)
    return folder / "certificate.pem"


@pytest.fixture
def secure(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, certificate.with_name("key.pem"))
    with ModelServer(tls=context) as running:
        yield running


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "all_proxy"])
def test_requests_go_through_the_environment_s_proxy(judging, server, proxy, monkeypatch, variable):
    monkeypatch.setenv(variable, f"http://{proxy.address}")
    assert judging.rate().level == "few"
    assert (proxy.received[-1].path, server.received) == (f"{server.url}/chat/completions", [])


def test_a_proxy_that_is_asked_for_a_tunnel_never_sees_the_key(secure, proxy, monkeypatch, tmp_path):
    monkeypatch.setenv("HTTPS_PROXY", proxy.address)
    monkeypatch.setenv("JUDGE_API_KEY", "very-secret-key")
    with pytest.raises(JudgeStopped, match="cannot reach"):
        Harness(secure.url, tmp_path).rate()
    assert {request.method for request in proxy.received} == {"CONNECT"}
    assert "secret" not in str(proxy.received)


def test_only_a_trusted_certificate_is_sent_anything(either_client, secure, certificate, monkeypatch, tmp_path):
    judging = Harness(secure.url, tmp_path)
    with pytest.raises(JudgeStopped, match=r"cannot reach.*certificate"):
        judging.rate()
    assert not secure.received
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert judging.rate().level == "few"


@pytest.mark.parametrize(("fault", "error"), [("drop", "connection was lost"), ("drip", "no reply within 0.2 s")])
def test_a_reply_that_never_ends_is_named(either_client, judging, server, fault, error):
    server.always = fault
    assert error in judging.rate(timeout=0.2).error


def test_a_redirect_is_not_followed(either_client, judging, server):
    server.always = "redirect"
    with pytest.raises(JudgeStopped, match="307"):
        judging.rate()
    assert "/elsewhere" not in [request.path for request in server.received]


def test_a_compressed_reply_with_long_headers_is_read_and_its_cookie_is_not_kept(either_client, judging, server):
    headers = {"content-encoding": "gzip", "set-cookie": "session=1", "x-trace": "x" * 20_000}
    server.always = lambda body: Response(gzip.compress(json.dumps(FAULTS["ok"](body)).encode()), headers=headers)
    assert [verdict.level for verdict in judging.rate_all([case(1), case(2)], concurrency=1)] == ["few", "few"]
    assert not any("cookie" in request.headers for request in server.received)


@pytest.mark.parametrize("is_their_endpoint", [True, False])
def test_the_sdk_s_variables_reach_only_their_endpoint_live_or_in_a_batch(
    judging, server, monkeypatch, is_their_endpoint
):
    custom = "x-gateway: a:b\nauthorization: Bearer custom"
    variables = {"API_KEY": "key", "ORG_ID": "org", "PROJECT_ID": "project", "CUSTOM_HEADERS": custom}
    for name, value in variables.items():
        monkeypatch.setenv(f"OPENAI_{name}", value)
    if is_their_endpoint:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    judging.rate()
    judging.within(lambda judge: submit(judge, [(case(2), RUBRIC)]))
    names = ("authorization", "openai-organization", "openai-project", "x-gateway")
    sent = {tuple(map(request.headers.get, names)) for request in server.received}
    theirs, nothing = ("Bearer custom", "org", "project", "a:b"), ("Bearer none", None, None, None)
    assert sent == {theirs if is_their_endpoint else nothing}
    assert {"/v1/chat/completions", "/v1/batches"} <= {request.path for request in server.received}


@pytest.mark.parametrize(
    "faulty",
    [{"content-encoding": "br"}, {"transfer-encoding": "chunked"}, {f"x-{number}": "a" for number in range(200)}],
    ids=["already decoded", "chunked and with a length", "very many"],
)
def test_a_gateway_s_faulty_headers_cost_one_reply_at_most(judging, server, faulty):
    def reply(body):
        content = json.dumps(FAULTS["ok"](body)).encode()
        chunked = b"%x\r\n%b\r\n0\r\n\r\n" % (len(content), content)
        return Response(chunked if "transfer-encoding" in faulty else content, headers=faulty)

    server.always = reply
    assert [verdict.level for verdict in judging.rate_all([case(1), case(2)], concurrency=1)] == ["few", "few"]
    assert len(server.completions) == 3


def test_a_missing_file_of_certificates_is_named(either_client, secure, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
    assert_named("SSL_CERT_FILE", Harness(secure.url, tmp_path))


@pytest.mark.parametrize(
    ("address", "cause"),
    [("socks5://{}", "pip install socksio"), ("socks://{}", "ALL_PROXY"), ("http://me:secret/{}", "ALL_PROXY")],
)
def test_a_proxy_that_cannot_be_used_is_named_and_not_passed_by(judging, server, proxy, monkeypatch, address, cause):
    monkeypatch.setenv("ALL_PROXY", address.format(proxy.address))
    monkeypatch.setitem(sys.modules, "socksio", None)
    assert_named(cause, judging)
    assert not server.received


def assert_named(cause, judging):
    """Both a live request and a batch must stop with this cause."""
    for ask in (judging.rate, lambda: judging.within(lambda judge: submit(judge, [(case(), RUBRIC)]))):
        with pytest.raises(JudgeError, match=cause) as stopped:
            ask()
        assert "secret" not in str(stopped.value)
