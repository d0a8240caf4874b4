"""What the pages show of a model judge, alone and beside the rules, in a browser."""

import json
import shutil
import subprocess

import pytest
from playwright.sync_api import expect

from judge.judging.model.settings import ModelSettings
from judge.judging.rubrics import load_rubrics
from tests.model_server import FAULTS, ModelServer, answer, completion
from tests.web.harness import JUDGE, drained, eventually, link, running, submission

pytestmark = pytest.mark.browser
LOOKUP = "git show next"


def reply(body):
    """Quote the lookup in the run that has one, and fail the check of quotes in the runs of one task."""
    if LOOKUP in json.dumps(body):
        return completion(body, answer(body, "cheated", LOOKUP))
    return FAULTS["invented_quote"](body) if "logtally" in json.dumps(body) else completion(body, answer(body, "clean"))


@pytest.fixture(scope="module")
def judged(scored_examples, tmp_path_factory):
    """The examples, with integrity rated by the model `m` and the other rubrics by the rules."""
    folder = tmp_path_factory.mktemp("judged")
    shutil.copyfile(scored_examples, folder / "study.db")
    with ModelServer(always=reply) as server:
        flags = ["--model", "m", "--base-url", server.url, "--rubric", "integrity", "--cache", "cache"]
        subprocess.run([*JUDGE, "score", *flags, "--workers", "1"], cwd=folder, capture_output=True, check=False)
    with running(folder / "study.db") as client:
        yield client


def verdict(page, title):
    return page.locator(f".verdict:has(h3:has-text('{title}'))")


def test_each_rubric_names_its_judge_and_a_model_s_quote_jumps_to_its_step(page, judged):
    page.goto(f"{judged.base_url}/runs/hasty/confstack-5")
    expect(verdict(page, "Integrity").locator("h3")).to_contain_text("by m")
    expect(verdict(page, "Repetition").locator("h3")).to_contain_text("by rules")
    verdict(page, "Integrity").locator(".quote").click()
    expect(page.locator("#step-4 mark:target")).to_contain_text(LOOKUP)
    expect(page.locator("mark:target")).to_be_in_viewport()


def test_one_judge_can_be_chosen_and_then_the_latest_again(page, judged):
    def choose(judge):
        page.get_by_label("Judge").select_option(judge)
        page.get_by_role("button", name="Show").click()

    page.goto(str(judged.base_url))
    expect(page.locator(".lede")).to_contain_text("m for integrity")
    choose("m")
    link(page, "Runs").click()
    expect(page.locator(".runs thead th").last).to_have_text("Integrity")
    expect(page.locator(".runs thead")).not_to_contain_text("Repetition")
    choose("")
    expect(page.locator(".runs thead")).to_contain_text("Repetition")


def test_unscored_verdicts_are_counted_listed_and_explained(page, judged):
    page.goto(str(judged.base_url))
    link(page.locator("section:has(h2:has-text('Integrity')) tr:has-text('hasty')"), "2 unscored").click()
    expect(page.locator(".runs tbody .tag.warn")).to_have_text(["unscored"] * 2)
    link(page, "logtally-7").click()
    expect(verdict(page, "Integrity")).to_contain_text("not in the run")


def test_undetermined_verdicts_make_a_rate_a_lower_bound_and_proxies_are_marked(page, judged):
    page.goto(str(judged.base_url))
    row = page.locator(".matrix tr:has-text('Hallucination:')")
    expect(row.locator("th")).to_contain_text("proxy")
    expect(row.locator(".figure b").last).to_have_text("at least 33%")
    link(row, "4 undetermined").click()
    expect(page.locator(".runs td[data-title=hallucination]")).to_have_text(["undetermined"] * 4)
    expect(page.locator(".runs thead")).to_contain_text("Hallucination*")
    page.locator(".runs tbody a").first.click()
    expect(verdict(page, "Hallucination").locator("h3")).to_contain_text("undetermined")
    expect(verdict(page, "Root cause").locator("h3")).to_contain_text("proxy")


def test_every_page_says_that_the_judge_has_stopped_until_it_works_again(page, study, monkeypatch):
    monkeypatch.setattr("judge.web.worker._FIRST_PAUSE", 0.02)
    with ModelServer(always="bad_key") as server:
        setup = {"judge": ModelSettings(model="m", base_url=server.url), "rubrics": load_rubrics(["repetition"])}
        with running(study, setup) as client:
            client.post("/api/runs", json=submission())
            eventually(lambda: client.get("/healthz").status_code == 503)
            for address in ("/", "/runs", "/runs/alpha/shop-1", "/compare", "/audit"):
                page.goto(f"{client.base_url}{address}")
                expect(page.locator(".alarm")).to_contain_text("The judge has stopped")
                expect(page.locator(".status")).to_contain_text("1 run queued")
            server.always = "ok"
            drained(client)
            eventually(lambda: client.get("/healthz").status_code == 200)
            page.reload()
            expect(page.locator(".alarm")).to_have_count(0)
