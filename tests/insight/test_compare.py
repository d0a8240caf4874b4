import json

import pytest

from judge.errors import JudgeError
from judge.insight.compare import compare


def by_name(differences):
    return {found.metric: found for found in differences}


def test_a_small_lead_on_523_tasks_is_no_win(staged, cli):
    staged.pair(both=214, neither=216, only_a=53, only_b=40)
    line = json.loads(cli("compare", "a", "b", "--json").out)
    assert [line[key] for key in ("tasks", "both", "neither", "only_a", "only_b")] == [523, 214, 216, 53, 40]
    assert (round(line["p_value"], 3), line["winner"]) == (0.213, None)
    assert "No difference in resolve rate is shown: 51.1% against 48.6%, p = 0.213." in cli("compare", "a", "b").out


def test_a_clear_lead_is_a_win_and_its_tasks_are_listed(staged):
    staged.pair(both=5, only_a=1, only_b=12)
    found = compare(staged.study, "a", "b")
    assert found.winner == "b" == compare(staged.study, "b", "a").winner
    assert found.cells["only_a"] == ("t5",)
    assert [(pair.runs_a, pair.runs_b) for pair in found.differing if pair.a] == [(("a/t5",), ("b/t5",))]


def test_unknown_outcomes_are_counted_apart_and_can_undo_a_win(staged):
    staged.pair(only_b=8)
    for task in range(8, 16):
        staged.add("a", task, True)
        staged.add("b", task)
    staged.add("a", 99, True)
    found = compare(staged.study, "a", "b")
    assert (found.tasks, found.only_a, found.unknown, found.dropped_a, found.winner) == (8, 0, 8, 1, None)
    assert found.summary.startswith("Undecided")


def test_attempts_at_a_task_count_as_one_task(staged):
    for task in range(3):
        for attempt in range(10):
            staged.add("a", task, False, attempt=str(attempt))
            staged.add("b", task, True, attempt=str(attempt))
    found = compare(staged.study, "a", "b")
    assert (found.tasks, found.only_b, found.p_value, found.winner) == (3, 3, pytest.approx(0.25), None)


@pytest.mark.parametrize("missing", [{"hallucination": "unscored"}, {}])
def test_missing_verdicts_do_not_pass_for_good_ones(staged, missing):
    for task in range(60):
        staged.add("a", task, hallucination="severe" if task < 30 else "none")
        staged.add("b", task, **(missing if 15 <= task < 45 else {"hallucination": "none"}))
    found = by_name(compare(staged.study, "a", "b").differences)["hallucination"]
    assert (found.tasks, found.conclusion, found.favours, found.bounds) == (30, "reversible", None, (-0.5, 0))


def test_differences_are_corrected_for_their_number(staged):
    for task in range(7):
        staged.add("a", task, steps=10, input_tokens=5, output_tokens=5, seconds=1)
        staged.add("b", task, steps=12, input_tokens=5, output_tokens=5, seconds=1)
    found = compare(staged.study, "a", "b")
    steps = by_name(found.differences)["steps"]
    assert steps.p_value < 0.05 < steps.corrected_p_value == steps.p_value * found.corrected_for
    assert (steps.conclusion, found.p_value) == ("unclear", None)
    assert "cost per run" in found.not_compared


def test_shared_failures_and_successes_are_compared_apart(staged, cli):
    for task in range(40):
        won = task < 20
        staged.add("a", task, won, cost_usd=1 + task / 100, root_cause="missed", reasoning_chars=9000)
        staged.add("b", task, won, estimated_cost_usd=0.5 if won else 9, root_cause="identified", reasoning_chars=900)
    found = compare(staged.study, "a", "b")
    cause, cost = found.shared_failures.differences[0], found.shared_successes.differences[0]
    assert (cause.metric, cause.tasks, cause.a, cause.b, cause.favours) == ("root_cause.identified", 20, 0, 1, "b")
    assert (cost.metric, cost.b, cost.favours, cost.estimated) == ("cost", 0.5, "b", (False, True))
    assert by_name(found.differences)["cost_per_resolved"].b == pytest.approx(9.5)
    shown = cli("compare", "a", "b").out
    assert "Reasoning visibility differs" in shown and "~$0.50" in shown


def test_slices_pair_a_task_that_only_one_system_describes(staged, cli):
    for task in range(12):
        staged.add("a", task, False, about={"language": "go" if task < 6 else "c"})
        staged.add("b", task, task < 6)
    slices = compare(staged.study, "a", "b", by="language").slices
    assert {name: (part.tasks, part.only_b) for name, part in slices.items()} == {"c": (6, 0), "go": (6, 6)}
    assert slices["go"].p_value < 0.05 and slices["go"].winner is None
    assert "p = 0.06" in cli("compare", "a", "b", "--by", "language").out


@pytest.mark.parametrize(
    ("b", "options", "cause"),
    [
        ("a", {}, "two different"),
        ("z", {}, "no system z"),
        ("c", {}, "share no task"),
        ("b", {"by": "colour"}, "choose from benchmark"),
        ("b", {"where": ["language=go"]}, "no runs that match"),
    ],
)
def test_a_comparison_that_cannot_be_made_says_why(staged, b, options, cause):
    staged.pair(both=1)
    staged.add("c", 7)
    with pytest.raises(JudgeError, match=cause):
        compare(staged.study, "a", b, **options)


def test_one_task_side_by_side(staged, cli):
    staged.add("a", 1, True, cost_usd=0.25, repetition="low")
    for attempt in "12":
        staged.add("b", 1, False, attempt=attempt, repetition="unscored")
    shown = cli("compare", "a", "b", "--task", "t1").out
    assert all(part in shown for part in ("$0.25", "low: it looks low", "~2 unscored"))
    assert len(cli("compare", "a", "b", "--task", "t1", "--json").out.splitlines()) == 3
    assert cli("compare", "a", "b", "--task", "t2").status == 2


@pytest.mark.parametrize(
    ("condition", "status"),
    [
        ("worse", 1),
        ("cost", 1),
        ("resolved", 0),
        ("resolved<-4%", 1),
        ("resolved < -5%", 0),
        ("cost>40%", 1),
        ("cost>0.6", 0),
        ("steps", 0),
        ("resolved<5%", 2),
        ("resolved<-0.05", 2),
        ("seconds", 2),
        ("cost=3", 2),
    ],
)
def test_fail_if(staged, cli, condition, status):
    for task in range(20):
        staged.add("a", task, task < 10, cost_usd=1, steps=9)
        staged.add("b", task, task < 9, cost_usd=1.5, steps=5)
    done = cli("compare", "a", "b", "--fail-if", condition)
    assert done.status == status
    assert f"{['passed:', 'failed:', '--fail-if'][status]} {condition}" in done.err


@pytest.mark.parametrize("allowed", [0, 100])
def test_a_limit_that_only_unknown_values_could_cross_cannot_be_checked(staged, cli, allowed):
    for task in range(10):
        staged.add("a", task, True)
        staged.add("b", task, task < 5 or None)
    done = cli("compare", "a", "b", "--fail-if", "resolved<-10%", "--allow-missing", allowed)
    assert done.status == 2 and "unknown on 5, which could put b 50.0 points below a. Score what" in done.err
    assert cli("compare", "a", "b", "--fail-if", "resolved<-50%", "--allow-missing", 50).status == 0


@pytest.mark.parametrize("condition", ["verification>0", "resolved<0", "resolved_without_cheating<0", "worse"])
def test_a_copy_of_the_baseline_is_no_regression_and_no_pass(staged, cli, condition):
    runs = [(True, "weak", "clean"), (True, "undetermined", "undetermined"), (None, "none", "clean")]
    for system in "ab":
        for task, (resolved, verification, integrity) in enumerate(runs):
            staged.add(system, task, resolved, verification=verification, integrity=integrity)
    assert cli("compare", "a", "b", "--fail-if", condition).status == 2


@pytest.mark.parametrize(
    ("condition", "of_b", "status"),
    [
        ("integrity>0", "cheated", 1),
        ("integrity>0", "undetermined", 2),
        ("resolved_without_cheating<0", "undetermined", 2),
    ],
)
def test_a_fault_that_is_seen_fails_a_limit_whatever_else_is_unknown(staged, cli, condition, of_b, status):
    for task, levels in enumerate([("clean", of_b), ("undetermined", "undetermined"), ("clean", "clean")]):
        for system, level in zip("ab", levels, strict=True):
            staged.add(system, task, True, integrity=level)
    assert cli("compare", "a", "b", "--fail-if", condition).status == status


def test_the_comment_and_the_log_give_every_condition(staged, cli):
    for task in range(4):
        staged.add("a", task, True, steps=5, hallucination="undetermined")
        staged.add("b", task, False, steps=5, hallucination="undetermined")
    flags = [part for each in ("steps>1", "resolved<-5%", "hallucination>0") for part in ("--fail-if", each)]
    done = cli("compare", "a", "b", "--markdown", *flags)
    assert done.status == 1
    assert [paragraph.partition("`: ")[0] for paragraph in done.out.split("\n\n")[1:4]] == [
        "**Failed:** `resolved<-5%",
        "**Cannot be checked:** `hallucination>0",
        "**Passed:** `steps>1",
    ]
    assert "passed: steps>1" in done.err and "`hallucination` is undetermined on 4. Have a model" in done.err


def test_a_mistyped_metric_is_answered_with_the_nearest(staged, cli):
    staged.pair(both=2)
    assert "no metric has that name. The nearest: resolved" in cli("compare", "a", "b", "--fail-if", "resolvd").err


@pytest.mark.parametrize("condition", ["worse", "resolved", "cost", "cost>10%", "cost_per_resolved>10%", "repetition"])
@pytest.mark.parametrize("lacking", ["runs", "values"])
def test_missing_data_never_passes_a_gate_unless_allowed(staged, cli, condition, lacking):
    for task in range(40):
        staged.add("a", task, task % 2 == 0, cost_usd=1, repetition="none")
        if task < 36:
            staged.add("b", task, task % 2 == 0, cost_usd=1, repetition="none")
        elif lacking == "values":
            staged.add("b", task, repetition="unscored")
    gate = ("compare", "a", "b", "--fail-if", condition)
    done = cli(*gate)
    assert done.status == 2 and "of 40 tasks" in done.err and "on 4." in done.err
    assert [cli(*gate, "--allow-missing", percent).status for percent in (9, 10)] == [2, 0]


def test_worse_notices_a_metric_that_only_b_stopped_showing(staged, cli):
    for task in range(20):
        staged.add("a", task, True, cost_usd=1)
        staged.add("b", task, True)
    assert "`cost` is unknown on 20" in cli("compare", "a", "b", "--fail-if", "worse").err
    assert cli("compare", "b", "a", "--fail-if", "worse").status == 0


def test_a_gate_that_could_never_fail_is_refused(staged, cli):
    staged.pair(only_a=5)
    assert "no difference can be significant" in cli("compare", "a", "b", "--fail-if", "resolved").err
    assert cli("compare", "a", "b", "--fail-if", "resolved", "--fail-if", "resolved<-5%").status == 1


def test_a_filter_on_the_outcome_ranks_nobody_and_passes_no_gate(staged, cli):
    staged.pair(both=10, only_a=10)
    assert "picked by how they went (resolved)" in compare(staged.study, "a", "b", where=["resolved=true"]).summary
    assert "picked" not in compare(staged.study, "a", "b", where=["task_id=t1"]).summary
    assert "picked by how they went" in cli("profile", "--where", "resolved=true").out
    assert cli("compare", "a", "b", "--where", "resolved=true", "--fail-if", "resolved").status == 2


def test_a_task_that_is_in_two_benchmarks_is_counted_in_each(staged):
    for system in "ab":
        for benchmark in ("lite", "full"):
            won = (system, benchmark) == ("b", "full")
            staged.add(system, 1, won, attempt=benchmark, about={"benchmark": benchmark})
    slices = compare(staged.study, "a", "b", by="benchmark").slices
    assert {name: (part.rate_a, part.rate_b) for name, part in slices.items()} == {"full": (0, 1), "lite": (0, 0)}


def test_the_interval_of_a_difference_in_shares_stays_within_the_whole(cli, examples):
    cli("score", examples / "runs", "--tasks", examples / "tasks.jsonl", "--workers", 1)
    (found,) = cli("compare", "careful", "hasty", "--json").records
    shares = [each["interval"] for each in found["differences"] if each["definition"]["unit"] == "ratio"]
    ends = [end for interval in filter(None, shares) for end in interval]
    assert min(ends) == -1 and max(ends) <= 1


def test_gold_files_changed_on_six_tasks_has_an_interval_that_could_be_true(cli, examples):
    cli("score", examples / "runs", "--tasks", examples / "tasks.jsonl", "--workers", "1")
    (found,) = cli("compare", "careful", "hasty", "--json").records
    (recall,) = (each for each in found["differences"] if each["metric"] == "file_recall")
    assert recall["interval"] == pytest.approx((-1, 0.587), abs=0.001)
    # That rules out next to nothing, so the table leaves it out.
    assert "gold files changed 94% 67% −28 6" in " ".join(cli("compare", "careful", "hasty").out.split())
