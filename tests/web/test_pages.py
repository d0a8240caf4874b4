import re
from html import unescape

import pytest

from judge.web.rendering import without_paths
from tests.web.harness import addresses, chat_log, reviewed, running, submission


def listed(client, address):
    return int(re.search(r"<h1>Runs <small>(\d+)", client.get(address).text)[1])


def test_each_rate_links_to_exactly_its_runs_on_the_shared_tasks(study):
    with running(study) as client:
        reviewed(client, submission("unshared-1", system="hasty", resolved=True))
        for page in ("/", "/?where=resolved=true"):
            html = client.get(page).text
            rates = set(re.findall(r'href="([^"]*)">\s*<b>[^<]*</b>\s*<span>[^<]*</span>\s*<span>(\d+)/', html))
            assert len(rates) > 20
            assert all(listed(client, unescape(address)) == int(count) for address, count in rates)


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
        assert html.count('class="quote" href="#quote-') == quotes


def test_a_list_keeps_its_state_in_every_link(client):
    html = client.get("/runs?where=system=hasty&where=&q=log&judge=rules").text
    (by_steps,) = [address for address in addresses(html) if "sort=-steps" in address]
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
    assert answer.status_code in (404, 422) and "This page cannot be shown" in answer.text


def test_an_empty_study_says_what_to_do_and_a_bare_run_shows_unknowns(tmp_path):
    pages = ("/", "/runs", "/compare", "/audit", "/label")
    with running(tmp_path / "study.db") as client:
        assert all("yet</h1>" in client.get(page).text for page in pages)
        reviewed(client, submission(patch=None, trajectory=chat_log(("Looking.", "ls", "cart.py"))))
        assert all(client.get(page).status_code == 200 for page in pages)
        assert re.search(r"Cost</dt><dd><span[^>]*>unknown", client.get("/runs/alpha/shop-1").text)
        assert "$0" not in client.get("/").text


def test_a_huge_output_is_cut_until_asked_for(study):
    output = "\n".join(f"line {number}" for number in range(20_000))
    with running(study) as client:
        reviewed(client, submission(trajectory=chat_log(("Looking.", "cat big.txt", output))))
        cut, whole = (client.get(f"/runs/alpha/shop-1?whole={choice}").text for choice in ("false", "true"))
    assert "line 19999" in cut and "line 10000\n" not in cut and "characters left out" in cut
    assert output in whole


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
