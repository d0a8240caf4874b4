"""The Overview, Compare and the two-run page, in a browser."""

import shlex
import subprocess

import pytest
from playwright.sync_api import expect

from tests.insight.studies import Staged
from tests.web.harness import JUDGE, PATCH, chat_log, link, report_of, reviewed, running, shown, submission

pytestmark = pytest.mark.browser
LONG = "a-system-with-quite-a-long-name"


def count_of(page):
    return shown(page, "h1 small")


@pytest.fixture(scope="module")
def two_benchmarks(tmp_path_factory):
    """Systems a and b share 30 tasks, c and LONG share 20 others, and all four share one."""
    path = tmp_path_factory.mktemp("groups") / "study.db"
    staged = Staged(path)
    for task in range(30):
        failure = "not_applicable" if task == 29 else "wrong_logic"
        staged.add("a", task, task < 27, steps=0, cost_usd=0.9, **({"failure_mode": failure} if task >= 27 else {}))
        staged.add("b", task, None if task >= 28 else task < 7, steps=0, cost_usd=None if task < 6 else 1.0)
    for task in range(29, 49):
        staged.add("c", task, task % 2 == 0, steps=0, cost_usd=1.0)
        staged.add(LONG, task, True, steps=0, cost_usd=2.0)
    staged.study.close()
    with running(path) as client:
        yield client


def test_the_commands_on_an_empty_study_fill_that_study(page, tmp_path):
    (tmp_path / "my studies").mkdir()
    with running(tmp_path / "my studies/new.db") as client:
        page.goto(str(client.base_url))
        score, demo = (shlex.split(command) for command in page.locator("pre").all_text_contents())
        assert score[-2:] == demo[-2:]
        subprocess.run([*JUDGE, *demo[1:]], cwd=tmp_path, check=True, capture_output=True)
        page.reload()
        expect(page.locator(".lede")).to_contain_text("2 systems, 12 runs")


@pytest.mark.parametrize("place", ["service", "report.html"])
@pytest.mark.parametrize("tab", ["Overview", "Compare"])
def test_the_answer_comes_first_and_its_figures_open_their_runs(page, client, shared_study, tmp_path, place, tab):
    page.goto(str(client.base_url) if place == "service" else report_of(shared_study, tmp_path / place))
    for label, figure, runs in (("Resolved", "83%", "5"), ("Cheating", "1", "1"), ("Change first", "5 of 6 runs", "5")):
        link(page, tab).click()
        expect(shown(page, ".answer dt").first).to_be_in_viewport()
        link(shown(page, f".answer dl > div:has(dt:text-is('{label}'))"), figure).click()
        expect(count_of(page)).to_have_text(runs)
    link(page, tab).click()
    link(shown(page, ".answer"), "1 task").click()
    expect(page.locator("section:target")).to_contain_text("confstack-5")
    link(shown(page, ".answer"), "hasty/confstack-5, step 4").click()
    expect(page.locator("li:target")).to_contain_text("git show next")


def test_counts_of_tasks_and_of_rated_runs_in_sentences_open_those_runs(page, tmp_path):
    staged = Staged(tmp_path / "study.db")
    for task in range(32):
        staged.add("a", task, task < 20, steps=0, cost_usd=1.0, integrity="clean")
    for task in range(20):
        staged.add("b", task, None if task < 2 else task < 6, steps=0, cost_usd=1.0)
    staged.study.close()
    with running(tmp_path / "study.db") as client:
        for label, figure, runs in (
            ("Resolved", "18 shared tasks", "36"),
            ("Cheating", "20 runs", "20"),
            ("Not alike", "0% of 12 tasks", "12"),
        ):
            page.goto(str(client.base_url))
            link(page.locator(f".answer dl > div:has(dt:text-is('{label}'))"), figure).first.click()
            expect(count_of(page)).to_have_text(runs)
        page.goto(str(client.base_url))
        link(page.locator(".traits"), "18 shared tasks").first.click()
        expect(count_of(page)).to_have_text("36")
        page.goto(str(client.base_url))
        link(page.locator(".answer dd:has-text('without a rating')"), "20 runs").last.click()
        expect(page.locator(".runs tbody tr")).to_have_count(20)
        expect(page.locator(".runs tbody a[href^='/runs/a/']")).to_have_count(0)


def test_a_recurring_error_opens_its_runs_at_their_steps(page, client):
    page.goto(str(client.base_url))
    link(page.locator("#errors li:has-text('No module named pytest')"), "2 of 6 runs").click()
    expect(page.locator(".runs tbody th")).to_have_text(["confstack-5", "logtally-9"])
    link(page, "logtally-9").click()
    expect(page.locator("li:target mark").first).to_contain_text("No module named pytest")


def test_systems_that_share_one_task_are_grouped_and_never_charted_together(page, two_benchmarks):
    page.goto(str(two_benchmarks.base_url))
    expect(page.locator("main")).to_contain_text("Only 1 task was run by all 4 systems.")
    expect(page.locator(".scatter")).to_have_count(0)
    expect(page.locator(".groups h2")).to_contain_text(["2 systems on 30 shared tasks", "2 systems on 20 shared tasks"])
    expect(page.locator(".groups section").last.locator(".figure b")).to_have_text(["100%", "$2.00", "50%", "$2.00"])
    link(page, "Compare them").last.click()
    expect(page.get_by_label("A, the baseline")).to_have_value(LONG)


def test_the_chosen_systems_stay_between_tabs(page, two_benchmarks):
    page.goto(str(two_benchmarks.base_url))
    page.get_by_text("Choose systems and tasks").click()
    for system in "ab":
        page.get_by_label(system, exact=True).uncheck()
    page.get_by_role("button", name="Apply").click()
    expect(page.locator(".scatter")).to_contain_text("cost per resolved task")
    link(page, "Runs").click()
    expect(count_of(page)).to_have_text("40")
    link(page, "Audit").click()
    link(page, "Compare").click()
    expect(page).to_have_title(f"{LONG} against c · judge")
    link(page, "Overview").click()
    link(page, "Show all systems.").click()
    expect(page.locator(".lede")).to_contain_text("4 systems")


def test_a_count_of_unknowns_opens_those_runs_and_a_lead_its_own(page, two_benchmarks):
    for where, name, runs in (
        (".matrix tr:has-text('Cost per run')", "6 unknown", "6"),
        (".matrix tr:has-text('Cost per resolved')", "8 unknown", "8"),
        # Of the 28 tasks on which both outcomes are known.
        (".answer dd:has-text('a leads b')", "96%", "27"),
        (".traits li:has-text('Resolves fewer tasks than a ')", "25%", "7"),
        ("section:has(h2:has-text('Failure mode'))", "1 with nothing to rate", "1"),
        ("section:has(h2:has-text('Failure mode'))", "2 with no outcome, left out", "2"),
    ):
        page.goto(str(two_benchmarks.base_url))
        link(page.locator(where), name).click()
        expect(count_of(page)).to_have_text(runs)


@pytest.mark.parametrize("address", ["/?", "/compare?"])
def test_a_filter_that_matches_nothing_keeps_its_form(page, client, address):
    page.goto(f"{client.base_url}{address}where=benchmark=none&where=steps>900")
    expect(page.get_by_role("alert")).to_contain_text("match the filter")
    for clause in ("benchmark=none", "steps>900"):
        page.get_by_label(clause).uncheck()
    page.locator("main button.primary").click()
    expect(page.locator(".answer")).to_be_visible()


def test_the_table_of_shared_tasks_is_readable_on_a_phone(page, two_benchmarks):
    page.set_viewport_size({"width": 390, "height": 700})
    page.goto(str(two_benchmarks.base_url))
    assert page.locator(".overlap tbody th", has_text=LONG).bounding_box()["height"] < 60
    assert page.evaluate("document.documentElement.scrollWidth") == 390


@pytest.mark.parametrize("place", ["service", "folder"])
def test_a_task_that_differs_opens_attempts_that_show_it_and_says_where_they_part(page, tmp_path, place):
    both = ("Look.", "ls", "cart.py"), ("Read.", "cat cart.py", "def total():")
    extra = PATCH.replace("cart.py", "basket.py")
    with running(tmp_path / "study.db") as client:
        for system, outcomes in (("old", (True, False, False)), ("new", (False, True, True))):
            for attempt, resolved in enumerate(outcomes, 1):
                log = chat_log(*both, (f"Fix by {system} {attempt}.", f"sed -i s/1/2/ cart.py # {system}", ""))
                fields = {"patch": PATCH if resolved else extra + PATCH, "gold": PATCH, "resolved": resolved}
                reviewed(client, submission(system=system, attempt=attempt, trajectory=log, **fields))
        page.goto(str(client.base_url) if place == "service" else report_of(tmp_path / "study.db", tmp_path / place))
        link(page, "Compare").click()
        link(page.locator(".verdict:has-text('new did better')"), "shop-1").click()
        expect(page.locator(".stages thead th")).to_have_text(["Anew~2", "Bold~2"])
        expect(page.locator(".stages td > .outcome")).to_have_text(["✓ resolved", "✗ unresolved"])
        parting = "same 2 calls. They part at the files changed: A changed cart.py; B changed basket.py, cart.py."
        expect(page.locator(".headline")).to_contain_text(parting)
        ours, theirs = (each.bounding_box() for each in page.locator(".diff-pair .name:has-text('cart.py')").all())
        assert ours["y"] == theirs["y"] and ours["x"] < theirs["x"]
        page.locator(".timeline rect.implement").last.click()
        expect(page.locator("li:target")).to_contain_text("Fix by old 2.")


def test_two_runs_name_their_failing_tests_and_a_marker_has_one_meaning(page, client):
    page.goto(f"{client.base_url}/pair?a=careful/logtally-7&b=hasty/logtally-7")
    expect(page.locator(".stages td[data-title=B]").first).to_contain_text("Still failing: tests/")
    markers = [
        (each.locator(".key").inner_text(), each.inner_text())
        for each in page.locator(".milestones li:has(.key)").all()
    ]
    assert len(markers) > 4
    for letters, text in markers:
        assert set(letters) == {word[0].upper() for word in ("gold", "edit", "check") if word in text}


def test_warnings_are_summed_up_by_cause_without_paths(page, tmp_path, examples):
    (log,) = (examples / "runs/hasty").rglob("logtally-7*.traj.json")
    log.write_text("{ not a log")
    flags = ["--tasks", examples / "tasks.jsonl", "--workers", "1"]
    subprocess.run([*JUDGE, "score", examples / "runs", *flags], cwd=tmp_path, check=False, capture_output=True)
    with running(tmp_path / "study.db") as client:
        for address in (f"{client.base_url}/compare", report_of(tmp_path / "study.db", tmp_path / "report.html")):
            page.goto(address)
            expect(shown(page, ".warnings")).to_contain_text("1 log skipped, and in no figure (1 of hasty)")
            assert str(tmp_path) not in page.content()
