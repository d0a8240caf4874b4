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
    assert "root_cause*" not in shown and "Better navigation" in shown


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
