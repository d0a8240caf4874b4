"""The search of the logs, through the API, and when its time runs out on the list of runs."""

import json
import re
import shutil
import subprocess

import pytest

from tests.web.harness import EXAMPLES, addresses, drained, running, submission


def test_the_route_gives_the_lines_of_judge_grep_a_page_at_a_time(client, shared_study, cli):
    printed = cli("grep", "pytest|Error", "--where", "system=hasty", "--json", "--study", shared_study).records
    asked, pages = {"pattern": "pytest|Error", "where": "system=hasty", "limit": 1, "start": ""}, []
    while asked["start"] is not None:
        pages.append(client.get("/api/search", params=asked).json())
        asked["start"] = pages[-1]["next_start"]
    assert [match for page in pages for match in page["matches"]] == printed
    assert len(pages) == len({match["run_id"] for match in printed}) > 2


def test_a_bad_pattern_is_refused_with_its_cause(client):
    answer = client.get("/api/search", params={"pattern": "(?<=a)b"})
    assert answer.status_code == 422 and "no look-around" in answer.json()["detail"]


def test_a_search_that_runs_out_of_time_says_so_and_can_go_on(client, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr("judge.web.pages.run_lists.SEARCH_SECONDS", 0)
        html = client.get("/runs?q=git+show+next").text
    assert "ran out of time" in html and "No run matches" not in html
    (onward,) = [address for address in addresses(html) if "start=" in address]
    assert "/runs/hasty/confstack-5?" in client.get(onward).text


@pytest.mark.skipif(not (shutil.which("jq") and shutil.which("curl")), reason="jq and curl are not on PATH")
@pytest.mark.parametrize("is_jsonl", [False, True])
def test_the_manual_s_command_sends_a_run(tmp_path, is_jsonl):
    manual = (EXAMPLES.parent / "docs/service.md").read_text()
    command = re.search(r"^jq .*\n.*/api/runs", manual, re.MULTILINE)[0]
    messages = submission()["trajectory"]
    log = "".join(json.dumps(message) + "\n" for message in messages) if is_jsonl else json.dumps(messages, indent=2)
    (tmp_path / "run.traj.json").write_text(log)
    with running(tmp_path / "study.db") as client:
        command = command.replace("http://127.0.0.1:8000", f"--noproxy '*' {client.base_url}")
        subprocess.run(command, shell=True, cwd=tmp_path, check=True, capture_output=True)
        drained(client)
        assert client.get("/api/reviews/mine/shop-11").json()["efficiency"]["steps"] == 2
