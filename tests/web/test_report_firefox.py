"""The report, opened from disk in Firefox. Playwright cannot drive a stock Firefox, so Marionette does."""

import shutil
import socket
import subprocess

import pytest
from marionette_driver.marionette import Marionette

from tests.web.harness import eventually, report_of

pytestmark = pytest.mark.browser
# Firefox is to reach nothing but the files: it looks up no name, and its proxy is a port of ours that accepts nothing.
OFFLINE = """\
user_pref("marionette.port", 0);
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 1);
user_pref("network.proxy.failover_direct", false);
user_pref("network.proxy.socks", "127.0.0.1");
user_pref("network.proxy.socks_port", {port});
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
"""
VISIBLE = "[...document.querySelectorAll(arguments[0])].filter((each) => each.checkVisibility())"


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("firefox-esr is not on PATH")
    profile = tmp_path_factory.mktemp("firefox")
    port_file = profile / "MarionetteActivePort"
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile, "about:blank"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "env": {"HOME": str(profile)}}
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        (profile / "user.js").write_text(OFFLINE.format(port=closed.getsockname()[1]))
        with subprocess.Popen(command, **quiet) as process:
            try:
                port = eventually(lambda: port_file.exists() and port_file.read_text())
                driver = Marionette("127.0.0.1", port=int(port))
                driver.start_session()
                yield driver
                driver.delete_session()
            finally:
                process.terminate()


def texts(driver, selector):
    return driver.execute_script(f"return {VISIBLE}.map((each) => each.textContent.trim())", [selector]) or []


def visible(driver, selector, text=""):
    find = f"return {VISIBLE}.find((each) => each.textContent.includes(arguments[1]))"
    return eventually(lambda: driver.execute_script(find, [selector, text]))


@pytest.mark.parametrize("place", ["report.html", "folder"])
def test_from_the_answer_through_its_runs_to_a_quote_and_to_two_runs(firefox, shared_study, tmp_path, place):
    firefox.navigate(report_of(shared_study, tmp_path / place))
    assert texts(firefox, "h1") == ["Overview"]
    assert visible(firefox, ".answer dt").value_of_css_property("font-weight") == "650"
    visible(firefox, ".answer a", "5 of 6 runs").click()
    visible(firefox, "[data-scope]", "system=hasty")
    visible(firefox, "input[type=search]").send_keys("confstack")
    assert texts(firefox, ".runs tbody th") == ["confstack-3", "confstack-5"]
    visible(firefox, ".runs tbody a", "confstack-5").click()
    visible(firefox, "h1", "confstack-5")
    assert texts(firefox, "[data-position]") == ["2 of 2"]
    visible(firefox, "[rel=prev]").click()
    visible(firefox, "h1", "confstack-3")
    visible(firefox, ".quote", "Step").click()
    top = "return arguments[0].getBoundingClientRect().top / innerHeight"
    assert 0 < firefox.execute_script(top, [visible(firefox, "mark:target")]) < 1
    visible(firefox, ".bar nav a", "Compare").click()
    visible(firefox, ".tasks a", "logtally-7").click()
    visible(firefox, "h1", "side by side")
    assert len(texts(firefox, ".steps")) == 2
