"""Labelling, settling and the audit, in a browser."""

import re
import shutil
import subprocess

import pytest
from playwright.sync_api import expect

from judge.study import Study
from judge.study.labels import amend_label, list_labels, put_label
from judge.web.report import write_report
from tests.insight.studies import RUBRICS, Staged
from tests.model_server import ModelServer
from tests.web.harness import HOSTILE, JUDGE, running

pytestmark = pytest.mark.browser
REPETITION = RUBRICS["repetition"]
SYSTEMS = "careful|hasty|scripted"


def begin(page, client, name, rubric="repetition"):
    page.goto(f"{client.base_url}/label/start")
    page.get_by_label("Your name").fill(name)
    page.get_by_label("Rubric").select_option(rubric)
    page.get_by_role("button", name="Start").click()
    # A key that is pressed before the next page is there is lost.
    page.locator("#answers").wait_for()


def press(page, key):
    page.wait_for_load_state()
    with page.expect_navigation():
        page.keyboard.press(key)


def click(page, name):
    with page.expect_navigation():
        page.locator("main").locator("a, button").get_by_text(name, exact=True).locator("visible=true").first.click()


def stored(study):
    with Study(study) as opened:
        return list_labels(opened)


@pytest.fixture
def split(tmp_path):
    """A study in which two raters each flag 4 of 11 runs, and tie on 4. The judge flags what the first does."""
    staged = Staged(tmp_path / "split.db")
    with staged.study:
        for task in range(11):
            run_id = staged.add("a", task, repetition="high" if task < 4 else "none")
            for rater, flagged in (("Ann", (0, 1, 2, 3)), ("Bo", (0, 1, 4, 5))):
                put_label(staged.study, run_id, REPETITION, "high" if task in flagged else "none", rater, draw=0)
    return staged.study.path


def test_labelling_by_keys_stays_blind_and_feeds_the_audit(page, study):
    with running(study) as client:
        page.goto(f"{client.base_url}/audit")
        click(page, "Label a random sample")
        page.get_by_label("Your name").fill("one")
        click(page, "Start")
        for done, key in enumerate("1331", 1):
            press(page, key)
            expect(page.locator("main")).to_contain_text(f"labelled {done} run")
            assert not re.search(SYSTEMS, page.content() + page.url)
        for rubric in ("Patch excess", "Verification"):
            click(page, rubric)
            expect(page.locator("#to-label .steps > li").first).to_be_visible()
            expect(page.locator("#to-label").locator(".tag, .level, .outcome, .timeline, mark")).to_have_count(0)
        click(page, "See the audit")
        expect(page.locator(".trust")).to_contain_text(re.compile(r"Too early to say.*on \d of 4 runs.*20 more", re.S))
        cell = page.locator(".confusion a").last
        count = int(cell.text_content())
        cell.click()
        expect(page.locator(".runs tbody tr")).to_have_count(count)
    assert sorted(label.run_id.partition("/")[0] for label in stored(study)) == ["careful"] * 2 + ["hasty"] * 2


def test_the_name_is_remembered_and_is_one_rater_in_any_letter_case(page, study):
    with running(study) as client:
        begin(page, client, "Zoë Li")
        press(page, "1")
        begin(page, client, " ZOË li ")
        press(page, "2")
        page.goto(f"{client.base_url}/runs")
        page.get_by_role("link", name="Label", exact=True).click()
        expect(page.locator("main")).to_contain_text("Zoë Li has labelled 2 runs")
        expect(page.locator("h1")).to_contain_text("repetition")


def test_an_answer_and_a_skip_can_be_undone_and_a_label_withdrawn(page, study):
    with running(study) as client:
        begin(page, client, "one")
        first = page.locator("#to-label").text_content()
        for key in "2us":
            press(page, key)
        press(page, "1")
        click(page, "Your labels")
        expect(page.locator(".own-labels b")).to_have_text(["none", "skipped"])
        assert not re.search(SYSTEMS, page.content())
        click(page, "Withdraw")
        expect(page.locator(".own-labels b").first).to_have_text("none, withdrawn")
        click(page, "Undo skip")
        assert page.locator("#to-label").text_content() == first
        expect(page.locator("main")).to_contain_text("labelled 0 runs, with 11 to go")
        click(page, "Your labels")
        click(page, "Restore")
    assert [(label.label, label.withdrawn) for label in stored(study)] == [("none", False)]


def test_once_its_verdict_is_seen_a_run_is_no_longer_labelled_blind(page, study):
    with running(study) as client:
        begin(page, client, "one")
        press(page, "3")
        click(page, "Your labels")
        click(page, "Correct")
        page.get_by_label(re.compile(r"^\s*Very high")).check()
        click(page, "Correct my label")
        expect(page.locator("#labels")).to_contain_text("moderate, then very high after seeing the verdict")
        page.goto(f"{client.base_url}/label?rubric=repetition")
        expect(page.locator("#saved")).to_have_count(0)
        click(page, "Verification")
        expect(page.locator("#seen")).to_be_visible()
        press(page, "1")
        expect(page.locator("#seen")).to_have_count(0)
        for run in client.get("/api/reviews").json()["reviews"]:
            page.goto(f"{client.base_url}/runs/{run['run_id']}")
        page.goto(f"{client.base_url}/label")
        expect(page.locator("#seen")).to_be_visible()
    assert [(label.label, label.revised) for label in stored(study)] == [("moderate", "very_high"), (None, "none")]


def test_ties_count_half_until_they_are_settled_and_a_correction_is_shown_apart(page, split):
    with running(split) as client:
        page.goto(f"{client.base_url}/audit")
        expect(page.locator(".trust")).to_contain_text("agreed with people on 9 of 11 runs")
        expect(page.locator(".corrected div:has-text('Labels alone') b")).to_have_text("36%")
        expect(page.locator(".slices tr:has-text('Ann')")).to_contain_text("11 of 11")
        expect(page.locator(".slices tr:has-text('Bo')")).to_contain_text("7 of 11")
        expect(page.get_by_text("Krippendorff's alpha")).to_be_hidden()
        page.get_by_text("4 disagreements").click()
        click(page, "a/t2")
        expect(page.locator("#labels li")).to_have_text(["Ann: high", "Bo: none"])
        expect(page.locator("#verdict")).to_contain_text("It looks high")
        page.get_by_label(re.compile(r"^\s*High")).check()
        page.get_by_label("Note").fill("Steps 4 to 9 loop.")
        page.get_by_label("Your name").fill("Cy")
        click(page, "Settle for everyone")
        expect(page.locator("#labels")).to_contain_text("settled it as high")
        click(page, "Next")
        page.get_by_label(re.compile(r"^\s*High")).check()
        page.get_by_label("Your name").fill("bo")
        click(page, "Correct my label")
        click(page, "Back to the audit")
        expect(page.locator(".trust")).to_contain_text("on 9.5 of 11 runs")
        expect(page.locator(".coverage")).to_contain_text(re.compile("tie on 3 runs.*1 tie.*1 label.*10 of 11"))
        click(page, "Count the corrections")
        expect(page.locator(".trust")).to_contain_text("on 10 of 11 runs")


def test_posted_labels_are_no_random_sample_and_a_coarse_one_regroups_nothing(page, study):
    with running(study) as client:
        for place, run in enumerate(client.get("/api/reviews").json()["reviews"]):
            label = {"run_id": run["run_id"], "rubric": "root_cause", "rater": "script"}
            client.post("/api/labels", json=label | {"label": "identified" if place else "partial|identified"})
        begin(page, client, "one", "root_cause")
        for key in "33":
            press(page, key)
        click(page, "See the audit")
        expect(page.locator(".confusion tbody th[scope=row]")).to_have_text(["missed", "partial", "identified"])
        expect(page.locator(".corrected")).to_have_count(0)
        expect(page.locator(".correction")).to_contain_text("needs 6 random labels of each system. Label 10 more runs")
        assert not re.search("--|`", page.locator("main").text_content())


def test_labels_are_downloaded_and_uploaded_with_their_corrected_rates(page, split, tmp_path):
    empty = shutil.copyfile(split, tmp_path / "empty.db")
    with running(split) as client:
        page.goto(f"{client.base_url}/audit")
        before = page.locator("main").text_content()
        click(page, "Upload or download labels")
        with page.expect_download() as download:
            page.get_by_role("link", name="Excel").click()
        download.value.save_as(tmp_path / "labels.xlsx")
    with running(empty) as client:
        for rater in ("Ann", "Bo"):
            client.delete("/api/labels", params={"rater": rater})
        refused = client.post("/labels/import", files={"file": ("mine.csv", "run_id,repetition\na/t1,lots\n")})
        assert refused.status_code == 422 and "Nothing was stored. mine.csv: row 2" in refused.text
        page.goto(f"{client.base_url}/audit")
        click(page, "Upload a label file")
        page.get_by_label("Label file").set_input_files(tmp_path / "labels.xlsx")
        click(page, "Upload")
        expect(page.get_by_role("status")).to_contain_text("22 new")
        click(page, "See the audit")
        assert page.locator("main").text_content() == before and "Corrected for bias" in before


def test_a_model_judge_is_audited_beside_the_rules_with_its_quotes_and_failures(page, study):
    with ModelServer() as server:
        server.script = ["bad_request"]
        flags = ["--model", "m", "--base-url", server.url, "--rubric", "hallucination", "--workers", "1"]
        subprocess.run([*JUDGE, "score", "--study", study, *flags], capture_output=True)
    with running(study) as client:
        for run in client.get("/api/reviews").json()["reviews"]:
            label = {"run_id": run["run_id"], "rubric": "hallucination", "rater": "one", "label": "severe"}
            client.post("/api/labels", json=label)
        page.goto(f"{client.base_url}/audit")
        expect(page.locator(".trust li:has-text('m against people')")).to_contain_text(
            "0 of 11 runs (0%), and failed on 1"
        )
        expect(page.locator(".trust li:has-text('rules against people')")).to_contain_text("could not tell on")
        model = page.locator("section.audit:has(h2:has-text('m against people'))")
        model.get_by_text("11 disagreements").click()
        model.locator(".disagreements a").first.click()
        expect(page.locator("#verdict")).to_contain_text(re.compile("Judge m.*As quoted", re.S))
        expect(page.locator("#verdict .quote")).to_have_count(1)
        expect(page.get_by_label("Disagreements")).to_contain_text("1 of 11")


def test_a_report_has_the_verdict_and_each_raters_label_and_note(page, split, tmp_path):
    with Study(split) as opened:
        amend_label(opened, "a/t2", REPETITION, "Bo", revised="high", note="I missed the loop.")
        page.goto(write_report(opened, tmp_path / "report.html")[0].as_uri() + "#audit")
    expect(page.locator(".trust")).to_contain_text("on 9 of 11 runs")
    page.get_by_text("4 disagreements").click()
    expect(page.locator(".disagreements > li").first).to_contain_text(re.compile("none, then high.*I missed", re.S))
    click(page, "a/t2")
    expect(page.locator("h1").locator("visible=true")).to_contain_text("t2")


def test_notes_and_names_stay_text_and_no_page_is_wider_than_a_phone(page, study):
    page.set_viewport_size({"width": 380, "height": 700})
    rater = "<img src=x onerror=window.ran=1>" * 3
    with running(study) as client:
        for rubric, level in (("repetition", "none"), ("failure_mode", "unclear")):
            label = {"run_id": "hasty/logtally-7", "rubric": rubric, "rater": rater, "label": level}
            assert client.post("/api/labels", json=label | {"note": HOSTILE + "</textarea>"}).status_code == 201
        begin(page, client, rater)
        settle = "/settle?run=hasty/logtally-7&rubric=repetition"
        for address in ("/label", "/label/start", "/labels", "/audit", settle, "/labels/import"):
            page.goto(f"{client.base_url}{address}")
            page.evaluate("document.querySelectorAll('main details').forEach((fold) => (fold.open = true))")
            found = page.evaluate("[window.ran, document.images.length, document.documentElement.scrollWidth]")
            assert found == [None, 0, 380], address


def test_the_labels_that_a_correction_needs_are_counted_over_all_systems(page, study):
    with running(study) as client:
        begin(page, client, "Ann")
        press(page, "1")
        page.goto(f"{client.base_url}/audit")
        expect(page.locator(".correction")).to_contain_text("no run has a label.")
        expect(page.locator(".correction")).to_contain_text("Label 11 more runs in the random order.")
