import re
import shutil
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.web.harness import EXAMPLES, JUDGE, running

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="session")
def scored_examples(tmp_path_factory):
    path = tmp_path_factory.mktemp("examples") / "study.db"
    flags = ["--tasks", EXAMPLES / "tasks.jsonl", "--study", path, "--workers", "1"]
    subprocess.run([*JUDGE, "score", EXAMPLES / "runs", *flags], check=True, capture_output=True)
    return path


@pytest.fixture
def study(scored_examples, tmp_path):
    """A copy of the study of the examples."""
    return shutil.copyfile(scored_examples, tmp_path / "study.db")


@pytest.fixture(scope="module")
def shared_study(scored_examples, tmp_path_factory):
    return shutil.copyfile(scored_examples, tmp_path_factory.mktemp("served") / "study.db")


@pytest.fixture(scope="module")
def client(shared_study):
    """One service over the examples for all of a module's tests."""
    with running(shared_study) as opened:
        yield opened


# Not for the session: while Playwright is open, no other test could start an event loop.
@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[*OFFLINE, "--no-first-run"])


def is_fault(line):
    # A page that explains a wrong filter comes with this status.
    return line.type == "error" and "status of 422" not in line.text


@pytest.fixture
def page(browser):
    """Fails the test on a script error, a breach of the policy or a request to elsewhere."""
    faults = []
    with browser.new_page(viewport={"width": 1280, "height": 800}, ignore_https_errors=True) as opened:
        opened.on("pageerror", lambda error: faults.append(error))
        opened.on("console", lambda line: is_fault(line) and faults.append(line.text))
        opened.on("request", lambda sent: re.match("https?://127.0.0.1:|file:|data:", sent.url) or faults.append(sent))
        yield opened
    assert not faults
