import json

import pytest
from rich.console import Console

from judge.cli.render.profile import profile_text
from judge.insight.profile import profile
from judge.study import Selection, select_runs
from judge.wording import quantity


def only(staged, **options):
    (system,) = profile(staged.study, **options).systems
    return system


def test_systems_are_profiled_on_the_tasks_that_they_share(staged):
    staged.pair(both=2, only_a=2)
    staged.add("a", 9, False)
    found = profile(staged.study)
    assert (found.paired, found.shared_tasks) == (True, 4)
    assert [(s.dropped_tasks, s.estimates["resolved"].value) for s in found.systems] == [(1, 1), (0, 0.5)]


def test_with_few_shared_tasks_each_system_has_its_own(staged, cli):
    for task in range(10):
        staged.add("a", task, True)
        staged.add("b", task + 8, False)
    found = profile(staged.study)
    assert (found.paired, found.overlap[0].tasks, [system.tasks for system in found.systems]) == (False, 2, [10, 10])
    assert not any(system.traits for system in found.systems)
    assert "unpaired" in cli("profile").out


def test_unknown_outcomes_and_missing_verdicts_widen_a_rate(staged):
    for task, level in enumerate(["severe", "none", "unscored", "not_applicable"]):
        staged.add("a", task, [True, False, False, None][task], hallucination=level)
    staged.add("a", 4, True)
    system = only(staged)
    resolved, rated = system.estimates["resolved"], system.estimates["hallucination"]
    assert (resolved.count, resolved.runs, resolved.unknown, resolved.bounds) == (2, 4, 1, (0.4, 0.6))
    assert (rated.value, rated.bounds) == (0.5, (0.25, 0.75))
    spread = system.distributions["hallucination"]
    assert (spread.rated, spread.unscored, spread.not_asked, spread.not_applicable) == (2, 1, 1, 1)
    assert system.distributions["failure_mode"].not_asked == 2


def test_cost_counts_failures_and_marks_estimates(staged, cli):
    staged.add("a", 1, True, cost_usd=1, estimated_cost_usd=50)
    staged.add("a", 2, False, estimated_cost_usd=3)
    staged.add("a", 3, True)
    cost, per_resolved = (only(staged).estimates[name] for name in ("cost", "cost_per_resolved"))
    assert (cost.value, cost.runs, cost.unknown, cost.estimated, per_resolved.value) == (2, 2, 1, 1, 4)
    assert "~$2.00 n=2" in cli("profile").out


def test_each_task_weighs_the_same(staged):
    staged.add("a", 1, True)
    for attempt in "123":
        staged.add("a", 2, False, attempt=attempt)
    assert only(staged).estimates["resolved"].value == 0.5


def test_every_rate_leads_to_the_runs_that_it_counts(staged):
    for task in range(9):
        staged.add("a", task, task % 2 == 0, checks=task % 3, repetition=["none", "high", "very_high"][task // 3])
    estimates = only(staged, where=["repetition=none|high"]).estimates
    assert (estimates["no_check"].count, estimates["resolved_unchecked"].count) == (2, 1)
    for name in ("resolved", "no_check", "resolved_unchecked", "repetition"):
        assert (
            len(list(select_runs(staged.study, staged.judge, Selection(estimates[name].where))))
            == estimates[name].count
        )
    failures = only(staged, where=["resolved=false"]).estimates["resolved"]
    assert not list(select_runs(staged.study, staged.judge, Selection(failures.where)))


def test_traits_rest_on_supported_differences_and_name_runs(staged):
    for task in range(30):
        staged.add("a", task, task < 16, steps=10 + task, checks=0)
        staged.add("b", task, task < 14, steps=10 + task + task % 3 - 1)
    a, b = profile(staged.study).systems
    assert [(trait.sentence, trait.good) for trait in a.traits] == [
        ("Skips all executable checks more often than b (100% against 0% on 30 shared tasks).", False)
    ]
    assert b.traits[0].good and all(run_id.startswith("b/") for run_id in b.traits[0].examples)


def test_slices(staged, cli):
    for task in range(6):
        for system in "ab":
            staged.add(system, task, task < 2, about={"repository": "x/y" if task < 4 else None})
    slices = json.loads(cli("profile", "--by", "repository", "--json").out)["slices"]
    assert {name: part["systems"][0]["estimates"]["resolved"]["value"] for name, part in slices.items()} == {
        "unknown": 0,
        "x/y": 0.5,
    }
    assert "repository=x/y" in cli("profile", "--by", "repository").out


def test_a_system_that_the_filter_empties_is_still_shown(staged, cli):
    staged.pair(only_a=3)
    found = profile(staged.study, ["a", "b"], where=["resolved=true"])
    assert [(system.runs, system.estimates["resolved"].value) for system in found.systems] == [(3, 1), (0, None)]
    assert cli("profile", "a", "b", "--where", "resolved=true").status == 0


def test_judges_are_never_pooled_and_proxies_are_marked(staged, cli):
    run_id = staged.add("a", 1, False, root_cause="missed", failure_mode="not_located")
    staged.enrol("rules")
    staged.rate(run_id, proxy=True, root_cause="identified")
    assert only(staged).estimates["root_cause"].value == 0
    assert "root_cause*" in cli("profile").out
    shown = cli("profile", "--judge", "model").out
    assert "root_cause*" not in shown and "Help it to navigate" in shown


@pytest.mark.parametrize("width", [80, 120])
@pytest.mark.parametrize("systems", [1, 5, 9])
def test_no_number_is_cut_to_fit_the_terminal(staged, systems, width):
    for system in range(systems):
        for task in range(3):
            staged.add(
                f"a-long-name-[red]\x1b{system}", task, True, cost_usd=0.004 * task, input_tokens=10 ** (task + 4)
            )
    console = Console(width=width, markup=False)
    with console.capture() as shown:
        console.print(profile_text(profile(staged.study), width))
    assert shown.get().count("100% 3/3") == systems and "…" not in shown.get()


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (0.999, "rate", "99.9%"),
        (0.00004, "rate", "0.004%"),
        (1, "rate", "100%"),
        (0.0042, "usd", "$0.0042"),
        (-1.5, "usd", "−$1.50"),
        (999_999, "count", "1.0M"),
        (None, "count", "?"),
    ],
)
def test_numbers_are_rounded_without_misleading(value, unit, text):
    assert quantity(value, unit) == text


def test_a_run_with_no_edit_does_not_pass_for_one_that_checked_its_edit(staged, cli):
    for task, checked in enumerate([False, True, None, None]):
        staged.add("a", task, checked=checked)
    found = profile(staged.study).systems[0].estimates["unchecked_edit"]
    assert (found.value, found.runs, found.unknown) == (0.5, 2, 0)
    assert "Patch" not in cli("profile").out


def test_repeated_attempts_give_pass_at_k_and_the_tasks_that_flip(staged, cli):
    for task, passes in enumerate([3, 1, 0]):
        for attempt in range(3):
            staged.add("a", task, attempt < passes, attempt=str(attempt))
            staged.add("b", task, True, attempt=str(attempt))
    system = profile(staged.study).systems[0]
    values = {name: found.value for name, found in system.estimates.items() if name.startswith("pass")}
    expected = {"pass@1": 4 / 9, "pass^1": 4 / 9, "pass@2": 5 / 9, "pass^2": 1 / 3, "pass@3": 2 / 3, "pass^3": 1 / 3}
    assert values == pytest.approx(expected)
    assert system.estimates["pass@2"].interval[0] < 5 / 9 < system.estimates["pass@2"].interval[1]
    assert [(task.task_id, task.resolved, task.attempts) for task in system.flipping] == [("t1", 1, 3)]
    assert "t1 (1/3)" in cli("profile").out and "pass^3" in cli("compare", "a", "b").out


def test_systems_stay_in_the_order_given(staged):
    for system in ("v10", "v2", "v1"):
        staged.add(system, 1, True)
    found = profile(staged.study, ["v2", "v10", "v1"])
    assert [system.system for system in found.systems] == list(found.opening[0].rates) == ["v2", "v10", "v1"]


def test_steps_to_a_milestone_are_of_the_runs_that_reach_it(staged):
    staged.add("a", 1, checked=True, process={"first_edit": 4, "first_check": 2, "phase_switches": 5})
    staged.add("a", 2, checks=0, process={"phase_switches": 0})
    staged.add("a", 3, checks=None, process={"unseen": "part of the log is lost"})
    estimates = only(staged).estimates
    shown = {name: (estimates[name].value, estimates[name].unknown) for name in ("first_edit", "first_check")}
    assert shown == {"first_edit": (4, 1), "first_check": (2, 1)}
    assert estimates["phase_switches"].value == 2.5


def test_the_root_cause_is_counted_among_the_tasks_that_all_failed(staged, cli):
    for task, level in enumerate(["partial", "identified", "missed", "missed"]):
        staged.add("a", task, False, root_cause=level)
        staged.add("b", task, task == 3, root_cause="missed")
    assert [system.root_cause_found.value for system in profile(staged.study).systems] == pytest.approx([2 / 3, 0])
    assert "found fully or partly 67% 0%" in " ".join(cli("compare", "a", "b").out.split())


def test_a_mean_that_one_run_carries_has_its_median_and_no_empty_interval(staged, cli):
    for task, steps in enumerate([2, 3, 400]):
        staged.add("a", task, steps=steps, seconds=[1, 60, 90][task])
    shown = " ".join(cli("profile").out.split())
    assert "steps 135 median 3.0 time 50s Process" in shown


@pytest.mark.parametrize(("field", "names"), [("project", ["blog", "shop"]), ("week", ["2026-W01", "2026-W06"])])
def test_slices_by_project_and_week_keep_each_run_in_its_own(staged, field, names):
    staged.add("a", 1, True, run={"project": "blog", "started_at": "2026-01-02T09:00:00Z"})
    staged.add("b", 1, False, run={"project": "shop", "started_at": "2026-02-02T09:00:00Z"})
    slices = profile(staged.study, by=field).slices
    assert {name: [system.runs for system in part.systems] for name, part in slices.items()} == {
        names[0]: [1, 0],
        names[1]: [0, 1],
    }
    where = slices[names[0]].systems[0].estimates["resolved"].where
    assert [run.run_id for run in select_runs(staged.study, staged.judge, Selection(where))] == ["a/t1"]


def test_a_slice_has_columns_only_for_the_systems_that_are_in_it(staged, cli):
    staged.add("first", 1, steps=3, run={"project": "shop"})
    staged.add("second", 2, steps=4, run={"project": "a-project-with-a-long-name"})
    lines = [line.split() for line in cli("profile", "--by", "project").out.splitlines()]
    assert lines[lines.index(["project=shop"]) + 1] == ["first"]
    assert lines[lines.index(["project=a-project-with-a-long-name"]) + 1] == ["second"]
