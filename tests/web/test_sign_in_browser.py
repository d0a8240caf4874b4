"""Signing in and out, directly and behind a TLS proxy on loopback."""

import shutil
import ssl
import subprocess
import threading
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.web.harness import link, running

pytestmark = pytest.mark.browser


@contextmanager
def tls_proxy(port, folder):
    """The address of a proxy that ends TLS, with a certificate of its own, and passes every header on."""
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    flags = ["-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(["openssl", "req", *flags], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)

    class Forward(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            with closing(HTTPConnection("127.0.0.1", port)) as service:
                service.request(self.command, self.path, body, dict(self.headers))
                answer = service.getresponse()
                self.send_response_only(answer.status)
                for header in answer.getheaders():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(answer.read())

        def do_POST(self):
            self.do_GET()

    with ThreadingHTTPServer(("127.0.0.1", 0), Forward) as proxy:
        proxy.socket = context.wrap_socket(proxy.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield f"https://127.0.0.1:{proxy.server_port}"
        finally:
            proxy.shutdown()


def sign_in(page, address, token):
    page.goto(address)
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not on PATH")
def test_signing_in_and_out_behind_a_tls_proxy(page, shared_study, tmp_path):
    with running(shared_study, token="a-test-token") as client, tls_proxy(client.base_url.port, tmp_path) as address:
        sign_in(page, f"{address}/runs?q=tinyshop", "a-test-token")
        assert page.url == f"{address}/runs?q=tinyshop"
        assert [(cookie["secure"], cookie["httpOnly"]) for cookie in page.context.cookies()] == [(True, True)]
        link(page, "tinyshop-11").first.click()
        page.get_by_role("button", name="Sign out").click()
        expect(page.locator("h1")).to_have_text("Sign in")
        assert page.context.cookies() == []
        page.goto(f"{address}/runs")
        expect(page).to_have_url(f"{address}/login?next=%2Fruns")


def test_two_services_on_one_host_keep_their_own_sessions(page, shared_study, study):
    with running(shared_study, token="the-first") as first, running(study, token="the-second") as second:
        sign_in(page, f"{first.base_url}/runs", "the-first")
        sign_in(page, f"{second.base_url}/runs", "the-second")
        page.goto(f"{first.base_url}/runs")
        page.get_by_role("button", name="Sign out").click()
        expect(page.locator("h1")).to_have_text("Sign in")
        page.goto(f"{second.base_url}/runs")
        expect(page.locator("h1")).to_contain_text("Runs")
