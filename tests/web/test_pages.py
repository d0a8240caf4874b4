import re
import shutil
from html import unescape

import pytest

from judge.web.rendering import without_paths
from tests.web.harness import EXAMPLES, addresses, chat_log, reviewed, running, submission


def listed(client, address):
    return int(re.search(r"<h1>Runs <small>(\d+)", client.get(address).text)[1])


def test_each_number_links_to_exactly_its_runs_on_the_shared_tasks(study):
    with running(study) as client:
        reviewed(client, submission("unshared-1", system="hasty", resolved=True))
        # Its cost, outcome, gold and patch are unknown, so it is behind few of the means.
        reviewed(client, submission("logtally-7", system="hasty", attempt=2, patch=None))
        for page in ("/", "/?where=resolved=true", "/?where=repetition=none|high"):
            html = client.get(page).text
            figures = re.findall(r'href="([^"]*)">\s*<b>[^<]*</b>\s*<span>[^<]*</span>\s*<span>(?:n=)?(\d+)', html)
            counts = re.findall(r'href="(/runs\?[^"]*)">(\d+)(?: n/a)?<', html)
            assert len(figures) > 40 and len(counts) > 10
            assert all(listed(client, unescape(address)) == int(count) for address, count in {*figures, *counts})


def test_what_limits_a_figure_is_said_beside_it(study):
    unplaced = "--- a/cart.py\n+++ b/cart.py\n@@ -40 +40 @@\n-        a = 1\n+        a = 2\n"
    with running(study) as client:
        for system, resolved in (("alpha", True), ("beta", None)):
            reviewed(client, submission("shop-1", system=system, resolved=resolved, patch=unplaced))
            reviewed(client, submission("shop-2", system=system, resolved=True))
        caveat = client.get("/api/profile?where=resolved=true").json()["caveat"]
        assert caveat in unescape(client.get("/?where=resolved=true").text)
        compared = client.get("/compare?a=alpha&b=beta").text
        assert "1 unknown</a>" in compared and re.search("Too little is known.*cost per run", compared)
        assert "symbols unknown" in client.get("/runs/alpha/shop-1").text
        for run_id, label in (("alpha/shop-1", "missed|partial"), ("alpha/shop-2", "partial|identified")):
            reviewed(client, submission(run_id.partition("/")[2], patch=None, gold=unplaced))
            client.post("/api/labels", json={"run_id": run_id, "rubric": "root_cause", "rater": "one", "label": label})
        assert "1 undetermined and 1 with too coarse a label" in re.sub("<[^>]*>", "", client.get("/audit").text)


def runs_behind(client, html):
    """The ids on each list that a page links to, by the link's text and address."""
    links = re.findall(r'href="(/runs\?[^"]*)">(\d[^<]*)</a>', html)
    lists = {(text, unescape(address)): client.get(unescape(address)).text for address, text in links}
    return {link: set(re.findall(r'<th><a href="/runs/([^"?#]*)', page)) for link, page in lists.items()}


def test_each_count_in_a_warning_opens_its_runs_on_unshared_tasks_too(study):
    with running(study) as client:
        for system, task in (("hasty", "alone-1"), ("hasty", "alone-2"), ("other", "alone-1")):
            reviewed(client, submission(task, system=system, patch="no diff"))
        reviewed(client, submission("alone-3", system="careful", words="Run it with API_KEY=hunter2 set."))
        malformed, secret = {"hasty/alone-1", "hasty/alone-2"}, {"careful/alone-3"}
        for page, expected in {
            "/compare?a=careful&b=hasty": [malformed, secret],
            "/": [malformed | {"other/alone-1"}, secret],
            "/?system=hasty&system=other&where=system=hasty": [malformed],
        }.items():
            warnings = re.search(r'(?s)aria-label="Warnings">.*?</section>', client.get(page).text)[0]
            found = runs_behind(client, warnings)
            assert list(found.values()) == expected
            assert all(len(run_ids) == int(text.split()[0]) for (text, _), run_ids in found.items())
            assert "/runs/hasty/alone-1" in warnings


def test_the_count_of_outdated_runs_opens_them(tmp_path):
    study = shutil.copyfile(EXAMPLES.parent / "tests/released/0.1.0/study.db", tmp_path / "study.db")
    with running(study) as client:
        sentence = re.search("An earlier release measured .*? here", client.get("/").text)[0]
        (((text, _), run_ids),) = runs_behind(client, sentence).items()
        assert int(text.split()[0]) == len(run_ids) == client.get("/api/reviews").json()["total"]


@pytest.mark.parametrize("revised", [False, True])
def test_each_count_in_an_audit_opens_its_runs(study, revised):
    with running(study) as client:
        for review in client.get("/api/reviews").json()["reviews"]:
            is_logtally = "logtally" in review["run_id"]
            given = {
                "repetition": "high" if is_logtally else "none",
                "verification": "weak",
                "failure_mode": "incomplete",
            }
            for rubric, label in given.items():
                sent = {"run_id": review["run_id"], "rubric": rubric, "rater": "one", "label": label}
                client.post("/api/labels", json=sent | ({"revised": "none"} if label == "high" else {}))
        found = runs_behind(client, client.get(f"/audit?revised={revised}").text)
    assert all(len(run_ids) == int(text.split()[0]) for (text, _), run_ids in found.items())
    by_name = {
        "/".join(re.findall(r"(?:audit|counted)=(\w+)", address)): run_ids for (_, address), run_ids in found.items()
    }
    assert by_name[f"repetition/{'false_alarms' if revised else 'caught'}"] == {"hasty/logtally-7"}
    assert by_name.keys() >= {
        "repetition/agreed",
        "repetition/higher",
        "repetition/passed",
        "verification/undetermined",
    }


def test_each_cell_of_the_paired_table_lists_both_runs_of_its_tasks(client):
    cells = re.findall(r'href="([^"]*outcome=[^"]*)"><b>(\d+)', client.get("/compare").text)
    assert sum(int(count) for _, count in cells) == 6
    assert all(listed(client, unescape(address)) == 2 * int(count) for address, count in cells)


def test_every_link_within_a_run_has_its_target(client):
    for review in client.get("/api/reviews").json()["reviews"]:
        html = client.get(f"/runs/{review['run_id']}").text
        ids = re.findall(r' id="([^"]*)"', html)
        assert len(ids) == len(set(ids))
        assert {address[1:] for address in addresses(html) if address.startswith("#")} <= set(ids)
        quotes = sum(len(verdict.get("evidence", ())) for verdict in review["verdicts"].values())
        assert html.count('class="quote" href="#quote-') == html.count('class="quote"') >= quotes


def test_a_list_keeps_its_state_in_every_link(client):
    html = client.get("/runs?where=system=hasty&where=&q=logtally&judge=rules").text
    (by_steps,) = [address for address in addresses(html) if address.startswith("/runs?") and "sort=-steps" in address]
    assert listed(client, by_steps) == 2 and "judge=rules" in by_steps


def test_the_next_page_follows_on(study, monkeypatch):
    monkeypatch.setattr("judge.web.pages.runs._PER_PAGE", 5)
    with running(study) as client:
        pages = [client.get(f"/runs?page={number}").text for number in (1, 2, 99)]
    assert len({address for html in pages for address in addresses(html) if address.startswith("/runs/")}) == 12
    assert ['rel="next"' in html for html in pages] == [True, True, False]


@pytest.mark.parametrize(
    "address",
    [
        "/runs?where=colour=red",
        "/runs?sort=colour",
        "/runs?page=0",
        "/runs?outcome=both",
        "/runs?compared=cost",
        "/runs?unknown=colour",
        "/runs?q=(&regex=true",
        "/runs?audit=repetition",
        f"/runs?q={'a+' * 500}",
        "/runs/no/run",
        "/?system=none",
        "/pair?a=hasty/logtally-7",
        "/audit?judge=none",
        "/label?rubric=none",
    ],
)
def test_a_wrong_address_gets_a_page_that_says_why(client, address):
    answer = client.get(address)
    assert answer.status_code in (404, 422) and re.search('cannot be shown|role="alert"', answer.text)


def test_an_empty_study_says_what_to_do_and_a_bare_run_shows_unknowns(tmp_path):
    pages = ("/", "/runs", "/compare", "/audit", "/label")
    with running(tmp_path / "study.db") as client:
        assert all("yet</h1>" in client.get(page).text for page in pages)
        reviewed(client, submission(patch=None, trajectory=chat_log(("Looking.", "ls", "cart.py"))))
        assert all(client.get(page).status_code == 200 for page in pages)
        assert re.search(r"Unknown: [^<]*cost", client.get("/runs/alpha/shop-1").text)
        assert "$0" not in client.get("/").text


def test_a_huge_output_is_cut_until_asked_for(study):
    output = "\n".join(f"line {number}" for number in range(20_000))
    with running(study) as client:
        reviewed(client, submission(trajectory=chat_log(("Looking.", "cat big.txt", output))))
        cut, whole = (client.get(f"/runs/alpha/shop-1?whole={choice}").text for choice in ("false", "true"))
    assert "line 19999" in cut and "line 10000\n" not in cut and "characters left out" in cut
    assert output in re.sub("<[^>]*>", "", whole)


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("The patch in /home/me/My Runs/a/preds.json differs.", "The patch in preds.json differs."),
        ("/a/b/one.json and /a/c/two.json disagree", "one.json and two.json disagree"),
        (r"in C:\runs\a\report.json", "in report.json"),
        ("src/cart.py and/or 3/4", "src/cart.py and/or 3/4"),
    ],
)
def test_messages_lose_their_folders(message, shown):
    assert without_paths(message) == shown
