"""Finding runs and reading one, in a browser."""

import pytest
from playwright.sync_api import expect

from tests.web.harness import PATCH, chat_log, link, report_of, reviewed, running, shown, submission

pytestmark = pytest.mark.browser
FRAMES = '  File "cart.py", line 3, in total\n    import prices\n' * 40
CRASH = f"Traceback (most recent call last):\n{FRAMES}ModuleNotFoundError: No module named 'prices'"


def tasks(page):
    return shown(page, ".runs tbody th")


def open_run(page, client, **fields):
    reviewed(client, submission(**fields))
    page.goto(f"{client.base_url}/runs/alpha/shop-1")


@pytest.fixture
def service(tmp_path):
    with running(tmp_path / "study.db") as client:
        yield client


@pytest.mark.parametrize("place", ["service", "report.html"])
def test_a_search_finds_the_logs_that_hold_an_error_and_opens_each_at_its_step(page, service, tmp_path, place):
    for number in (1, 2, 3):
        turns = [("Look.", f"ls folder{each}", "cart.py") for each in range(10 * number)]
        last = ("Run it.", "python cart.py", "fine" if number == 2 else CRASH)
        reviewed(service, submission(f"shop-{number}", trajectory=chat_log(*turns, last)))
    is_live = place == "service"
    page.goto(f"{service.base_url}/runs" if is_live else report_of(tmp_path / "study.db", tmp_path / place) + "#runs")
    page.get_by_role("searchbox").fill("modulenotfounderror")
    page.keyboard.press("Enter")
    expect(tasks(page)).to_have_text(["shop-1", "shop-3"])
    expect(shown(page, ".hit").first).to_contain_text("No module named 'prices'")
    link(page, "shop-1").click()
    expect(shown(page, "li:target .number")).to_have_text("11")
    link(page, "Next").click()
    expect(shown(page, "li:target .number")).to_have_text("31")
    if is_live:
        expect(page.locator("li:target mark")).to_be_in_viewport()
    link(page, "← Back to the list").click()
    expect(tasks(page)).to_have_text(["shop-1", "shop-3"])


@pytest.mark.parametrize("place", ["service", "report.html", "folder"])
def test_previous_next_and_back_follow_the_list_that_a_run_was_opened_from(page, client, shared_study, tmp_path, place):
    page.goto(str(client.base_url) if place == "service" else report_of(shared_study, tmp_path / place))
    shown(page, ".systems tr:has-text('hasty') a.figure").first.click()
    expect(tasks(page)).to_have_count(2)
    first, second = tasks(page).all_text_contents()
    link(page, first).click()
    expect(shown(page, "[data-position]")).to_have_text("1 of 2")
    expect(shown(page, "[rel=prev][href]")).to_have_count(0)
    page.wait_for_load_state()
    page.keyboard.press("n")
    expect(shown(page, "h1")).to_contain_text(second)
    expect(shown(page, "[rel=next][href]")).to_have_count(0)
    link(page, "Previous").click()
    expect(shown(page, "h1")).to_contain_text(first)
    link(page, "← Back to the list").click()
    expect(tasks(page)).to_have_text([first, second])


def test_a_chip_keeps_the_reader_s_filters_and_a_menu_narrows_a_chip(page, client):
    def expect_runs(*where):
        total = client.get("/api/reviews", params={"where": where}).json()["total"]
        expect(tasks(page)).to_have_count(total)
        return total

    page.goto(f"{client.base_url}/runs?where=resolved=false")
    link(page, "Flagged: verification").click()
    flagged = expect_runs("resolved=false", "verification=none|weak")
    page.get_by_label("Verification").select_option("verification=none")
    page.get_by_role("button", name="Apply").click()
    assert expect_runs("resolved=false", "verification=none") < flagged
    link(page, "Flagged: verification").click()
    expect_runs("resolved=false")


def test_a_typed_filter_narrows_the_list_and_a_faulty_one_can_be_taken_off(page, client):
    page.goto(f"{client.base_url}/runs?where=task_id=logtally-7")
    for clause in ("system!=careful", "stepz>3"):
        page.get_by_label("Another filter").fill(clause)
        page.keyboard.press("Enter")
        expect(page.get_by_label(clause)).to_be_checked()
    expect(page.get_by_role("alert")).to_contain_text("Did you mean steps?")
    page.get_by_label("stepz>3").uncheck()
    page.get_by_role("button", name="Apply").click()
    expect(page.locator(".system-name")).to_have_text(["hasty"])


def test_show_everything_goes_on_from_the_cut(page, service):
    output = "\n".join(f"line {number}" for number in range(5000))
    many = "".join(f"+row {number}\n" for number in range(600))
    patch = (
        PATCH.replace("return 2", "x" * 3000 + "THE END") + f"--- /dev/null\n+++ b/rows.txt\n@@ -0,0 +1,600 @@\n{many}"
    )
    open_run(page, service, patch=patch, trajectory=chat_log(("Look.", "cat big.txt", output)))
    for cut, hidden in enumerate(("THE END", "row 399", "line 2500")):
        page.goto(f"{service.base_url}/runs/alpha/shop-1")
        page.get_by_role("button", name="Unfold all").click()
        expect(page.locator("main")).not_to_contain_text(hidden)
        link(page, "show everything").nth(cut).click()
        expect(page.locator(":has(> .cut:target)")).to_contain_text(hidden if cut != 1 else "row 398")
        page.wait_for_function(
            "(top => 0 < top && top < 800)(document.querySelector(':target').getBoundingClientRect().top)"
        )


def test_why_a_run_failed_is_in_view_at_once_also_on_a_phone(page, client):
    for width in (1280, 390):
        page.set_viewport_size({"width": width, "height": 700})
        page.goto(f"{client.base_url}/runs/hasty/logtally-7")
        expect(page.get_by_text("Why it failed:")).to_be_in_viewport(ratio=1)
    expect(page.locator(".verdict h3").first).to_contain_text("Failure mode")


def test_a_fold_shows_the_error_and_no_return_shows(page, service):
    issue = "The total is wrong.\r\n" + "It should be 2.\r\r\n" * 20
    open_run(page, service, issue=issue, trajectory=chat_log(("Run it.", "python cart.py", CRASH)))
    expect(page.locator(".output .preview")).to_have_text("ModuleNotFoundError: No module named 'prices'")
    expect(page.locator("#issue .preview").first).to_have_text("The total is wrong.")
    assert "␍" not in page.content()
    run_id = page.url.partition("/runs/")[2]
    page.goto(f"{service.base_url}/settle?run={run_id}&rubric=verification")
    expect(page.locator(".output .preview")).to_have_text("ModuleNotFoundError: No module named 'prices'")
    assert "␍" not in page.content()


def test_a_line_of_90_characters_fits_a_patch_and_its_quote_marks_the_added_line(page, service):
    line = "return add_up(prices, " + "x" * 67 + ")"
    patch = PATCH.replace("return 1", f"{line} + 1").replace("return 2", line)
    open_run(page, service, patch=patch, gold=patch, resolved=True, issue=f"Why not write {line} there?")
    added = page.locator("#patch .add").first
    assert added.bounding_box()["height"] < 25
    page.locator(".verdict:has-text('Root cause') .quote").click()
    expect(added.locator(":target")).to_be_attached()
    expect(page.locator(".del.quoted")).to_have_count(0)


def test_a_session_shows_the_user_s_messages_and_that_its_patch_was_rebuilt(page, service):
    def said(role, content):
        return {"type": role, "sessionId": "s", "cwd": "/shop", "message": {"role": role, "content": content}}

    write = {
        "type": "tool_use",
        "id": "1",
        "name": "Write",
        "input": {"file_path": "/shop/cart.py", "content": "n = 2\n"},
    }
    log = [
        said("user", "Write the cart."),
        said("assistant", [{"type": "text", "text": "Which total do you want?"}]),
        said("user", "Make the total two, please."),
        said("assistant", [write]),
        said("user", [{"type": "tool_result", "tool_use_id": "1", "content": "File created successfully at: cart.py"}]),
    ]
    open_run(page, service, trajectory=log, patch=None)
    expect(page.locator("#issue")).to_contain_text("Write the cart.")
    expect(page.locator("#step-2 .user")).to_contain_text("Make the total two, please.")
    expect(page.locator("#patch")).to_contain_text("rebuilt from the edits")
    expect(page.locator("#patch .add")).to_contain_text("n = 2")


def test_a_finding_s_quote_jumps_to_its_step(page, client):
    page.goto(f"{client.base_url}/runs/hasty/confstack-5")
    expect(page.locator(".headline")).to_contain_text("Integrity: cheated")
    quote = page.locator(".verdict:has(h3:has-text('Looked for the answer')) .quote").last
    quote.click()
    expect(page.locator("mark:target")).to_contain_text(quote.locator("q").text_content())
