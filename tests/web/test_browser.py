import re

import pytest
from playwright.sync_api import expect

from tests.web.harness import (
    HOSTILE,
    chat_log,
    drained,
    hostile_submission,
    report_of,
    reviewed,
    running,
    serving,
    shown,
    submission,
)

pytestmark = pytest.mark.browser


@pytest.mark.parametrize("place", ["service", "report.html", "folder"])
def test_from_the_overview_to_a_run_to_a_quote(page, client, shared_study, tmp_path, place):
    page.goto(str(client.base_url) if place == "service" else report_of(shared_study, tmp_path / place))
    shown(page, "tr:has-text('Repetition: high') a.figure").last.click()
    expect(shown(page, ".runs tbody tr")).to_have_count(1)
    shown(page, ".runs tbody th a").click()
    expect(shown(page, "h1")).to_contain_text("logtally-7")
    quote = shown(page, ".verdict:has-text('Repetition') .quote").last
    words = quote.locator("q").text_content()
    quote.press("Enter")
    expect(page.locator("mark:target")).to_be_in_viewport()
    expect(page.locator("mark:target")).to_contain_text(words)


def test_a_quote_unfolds_the_long_text_that_holds_it(page, study):
    script = "python - <<'END'\n" + "print('checking the cart total')\n" * 30 + "END"
    with running(study) as client:
        log = chat_log(("Fix.", "sed -i s/1/2/ cart.py", ""), ("Check.", script, "ok"))
        reviewed(client, submission(trajectory=log))
        page.goto(f"{client.base_url}/runs/alpha/shop-1")
        folded = page.locator("details mark").first
        expect(folded).to_be_hidden()
        page.locator(f".quote[href='#{folded.get_attribute('id')}']").first.click()
        expect(folded).to_be_in_viewport()


def test_filters_search_and_order_live_in_the_address(page, client):
    page.goto(f"{client.base_url}/runs")
    page.get_by_label("System").select_option("system=hasty")
    page.get_by_role("searchbox").fill("logtally")
    page.keyboard.press("Enter")
    page.wait_for_url("**q=logtally**")
    page.get_by_role("link", name="Steps").click()
    page.wait_for_url("**sort=-steps**")
    page.reload()
    expect(page.locator(".runs tbody th")).to_have_text(["logtally-7", "logtally-9"])
    page.get_by_role("link", name="Clear").click()
    page.get_by_role("link", name="Resolved, never checked").click()
    expect(page.locator(".runs tbody tr")).to_have_count(1)


def test_a_report_searches_and_sorts_without_a_server(page, shared_study, tmp_path):
    page.goto(report_of(shared_study, tmp_path / "report.html") + "#runs")
    page.get_by_role("searchbox").fill("hasty logtally")
    page.get_by_role("button", name="Steps").click()
    expect(page.locator(".runs tbody th")).to_have_text(["logtally-9", "logtally-7"])


def test_a_browser_signs_in_with_the_token(page, shared_study):
    with running(shared_study, token="a-long-test-token") as client:
        page.goto(f"{client.base_url}/runs?q=tinyshop")
        page.get_by_label("Token").fill("a-long-test-token")
        page.keyboard.press("Enter")
        expect(page.locator(".runs tbody tr")).to_have_count(4)


def test_no_page_is_wider_than_a_phone(page, client):
    page.set_viewport_size({"width": 380, "height": 700})
    pair = "/pair?a=careful/logtally-7&b=hasty/logtally-7"
    for address in ("/", "/runs", "/runs/hasty/logtally-7", "/compare", pair, "/audit", "/label?rater=one"):
        page.goto(f"{client.base_url}{address}")
        assert page.evaluate("document.documentElement.scrollWidth") == 380, address


def test_hostile_logs_stay_text_on_every_page_and_in_the_terminal(page, tmp_path, cli):
    path, markup = tmp_path / "study.db", HOSTILE.partition("\x1b")[0]

    def check():
        assert page.evaluate("[window.ran, document.querySelectorAll('img, main script').length]") == [None, 0]
        assert not re.search("[\x1b\x07\u202e]", page.content())

    with serving(path) as (process, client):
        ids = [client.post("/api/runs", json=hostile_submission(name)).json()["run_id"] for name in ("<i>a", '"b')]
        drained(client)
        client.post("/api/labels", json={"run_id": ids[0], "rubric": "repetition", "label": "none", "rater": "<img>"})
        for address in ("/", "/compare", "/audit", "/label?rater=<img>", "/runs?q=<img src=x>", "/runs"):
            page.goto(f"{client.base_url}{address}")
            check()
        for link in (".runs tbody a", "text=side by side"):
            page.locator(link).first.click()
            expect(page.locator(".steps").first).to_contain_text(markup)
            check()
        client.get("/runs/%1b[2J")
        process.terminate()
        terminal = process.stderr.read()
    page.goto(report_of(path, tmp_path / "report.html"))
    assert markup in page.locator("body").text_content()
    check()
    assert not re.search("[\x1b\x07\u202e]", terminal + cli("show", ids[0]).out)
