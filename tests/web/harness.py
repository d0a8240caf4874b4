"""A real service on loopback, and logs to send it."""

import re
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from html import unescape
from pathlib import Path

import httpx

from judge.pipeline import Setup
from judge.study import Study
from judge.web.report import write_report
from judge.web.server import new_server
from judge.web.service import Service, Settings
from judge.web.worker import Worker

EXAMPLES = Path(__file__).parents[2] / "examples"
JUDGE = [sys.executable, "-m", "judge"]
HOSTILE = "<script>window.ran=1</script><img src=x onerror=window.ran=1>\"'></pre>{{7*7}}\x1b]0;title\x07\x1b[2J\u202e"
PATCH = """\
diff --git a/cart.py b/cart.py
--- a/cart.py
+++ b/cart.py
@@ -1,2 +1,2 @@
 def total():
-    return 1
+    return 2
"""


def chat_log(*turns, issue="The cart total is wrong for an empty cart."):
    """A chat log of (words, command, output) turns."""
    messages = [{"role": "system", "content": "Reply with one bash code block."}, {"role": "user", "content": issue}]
    for words, command, output in turns:
        messages.append({"role": "assistant", "content": f"{words}\n\n```bash\n{command}\n```"})
        messages.append({"role": "user", "content": f"<returncode>0</returncode>\n<output>\n{output}\n</output>"})
    return messages


def submission(task_id="shop-1", words="I will read the cart module first.", **fields):
    log = chat_log((words, "cat cart.py", "def total():"), ("Now the fix.", "sed -i s/1/2/ cart.py", ""))
    return {"system": "alpha", "task_id": task_id, "trajectory": log, "patch": PATCH} | fields


def hostile_submission(system):
    diff = PATCH.replace("return 2", f"return 2  # {HOSTILE}")
    turns = [(HOSTILE, f"grep -r {HOSTILE!r} .", HOSTILE)] * 4 + [("Done.", "sed -i s/1/2/ cart.py", "")]
    texts = {"trajectory": chat_log(*turns), "issue": HOSTILE, "patch": diff, "gold": diff}
    return submission("<img src=x onerror=window.ran=1>?#&%41", system=system, resolved=False, **texts)


def client_for(url):
    return httpx.Client(base_url=url, trust_env=False, timeout=60)


@contextmanager
def running(study, setup=None, **settings):
    """A client of a service in this process."""
    chosen = Settings(Setup(study, workers=1, **setup or {}), **settings)
    with socket.create_server(("127.0.0.1", 0)) as listener, Worker(chosen.setup) as worker:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        server = new_server(Service(chosen, worker))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with client_for(f"http://127.0.0.1:{listener.getsockname()[1]}") as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def serving(study, *flags):
    """`judge serve` as a process of its own, and a client of it."""
    command = [*JUDGE, "serve", "--port", "0", "--workers", "1", "--study", study, *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            with client_for(re.search(r"http://[\d.:]+", process.stderr.readline())[0]) as client:
                yield process, client
        finally:
            process.kill()


def eventually(find):
    deadline = time.monotonic() + 120
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.03)
    return found


def drained(client):
    eventually(lambda: client.get("/healthz").json()["queued"] == 0)


def reviewed(client, sent):
    answer = client.post("/api/runs", json=sent)
    assert answer.status_code == 202, answer.text
    drained(client)
    return client.get(answer.headers["location"]).json()


def addresses(html):
    return [unescape(address) for address in re.findall(r'href="([^"]*)"', html)]


def shown(page, selector):
    return page.locator(selector).locator("visible=true")


def report_of(study, out, **options):
    with Study(study) as opened:
        return write_report(opened, out, **options)[0].as_uri()


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)
