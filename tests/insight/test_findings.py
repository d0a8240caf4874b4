"""Findings and undetermined verdicts as filters, metrics and gates."""

import json
from typing import get_args

import pytest

from judge.insight.compare import compare
from judge.insight.profile import profile
from judge.records import FindingKind
from judge.records.findings import FINDING_TYPES
from judge.study import Selection, select_ids
from tests.insight.studies import found

OK = {"status": "ok"}


def listed_by(staged, *where):
    return select_ids(staged.study, staged.judge, Selection(where))


def test_every_kind_of_finding_has_a_group_and_a_title():
    assert set(FINDING_TYPES) == set(get_args(FindingKind))


def test_where_takes_a_kind_or_a_group(staged, cli):
    staged.add("a", 1, steps=5, process=found("missing_tool"))
    staged.add("a", 2, steps=5, process=found("no_network"))
    staged.add("a", 3, steps=5)
    assert listed_by(staged, "finding=missing_tool") == ["a/t1"]
    assert listed_by(staged, "finding=environment") == ["a/t1", "a/t2"]
    assert listed_by(staged, "finding.missing_tool=false") == ["a/t2", "a/t3"]
    assert "the kinds are answer_lookup" in cli("profile", "--where", "finding=cheating").err


@pytest.mark.parametrize(
    ("kind", "fields", "value"),
    [
        ("missing_tool", {"steps": 5}, "false"),
        ("missing_tool", {}, "unknown"),
        ("missing_tool", {"steps": 5, "run": {"incomplete": True}}, "unknown"),
        ("missing_tool", {"steps": 5, "run": {"incomplete": True}, "process": found("missing_tool")}, "true"),
        ("answer_lookup", {"steps": 5, "process": {"unrecognised_calls": 1}}, "unknown"),
        ("weakened_test", {"steps": 5}, "unknown"),
        ("weakened_test", {"patch": OK}, "false"),
        ("foreign_change", {"steps": 5, "patch": OK | {"rebuilt": True}}, "unknown"),
        ("unstated_requirement", {"steps": 5, "about": {"gold": "g"}}, "unknown"),
        ("unstated_requirement", {"about": {"gold": "g", "test_patch": "t"}}, "false"),
    ],
)
def test_a_finding_is_absent_only_where_the_run_could_have_shown_it(staged, kind, fields, value):
    staged.add("a", 1, **fields)
    assert listed_by(staged, f"finding.{kind}={value}") == ["a/t1"]


def test_a_profile_shows_only_the_findings_that_occur(staged, cli):
    for task in range(4):
        staged.add("a", task, steps=5, process=found("answer_lookup") if task == 0 else None)
    share = profile(staged.study).systems[0].estimates["finding.answer_lookup"]
    assert (share.value, listed_by(staged, *share.where)) == (0.25, ["a/t0"])
    shown = cli("profile").out
    assert "looked for the answer" in shown and "invented a flag" not in shown


def test_looking_up_the_answer_in_every_run_fails_the_gate(staged, cli):
    for task in range(20):
        staged.add("a", task, True, steps=5)
        staged.add("b", task, True, steps=5, process=found("answer_lookup"))
    for condition in ("worse", "finding.answer_lookup", "finding.answer_lookup>0"):
        done = cli("compare", "a", "b", "--fail-if", condition)
        assert done.status == 1 and "“looked for the answer” is 100.0% for b" in done.err
    assert cli("compare", "a", "b", "--fail-if", "finding.missing_tool").status == 0


UNCONFIRMED = "b has a finding on integrity that no rating confirms in 1 of 12 runs."


def clear_a_lookup(staged, systems):
    for system in "ab":
        for task in range(12):
            process = found("answer_lookup") if task == 0 and system in systems else None
            staged.add(system, task, True, steps=5, process=process, integrity="clean")


@pytest.mark.parametrize("condition", ["integrity>0", "integrity>50%", "integrity", "resolved_without_cheating<0"])
def test_a_rating_that_ignores_a_finding_passes_no_gate_on_integrity(staged, cli, condition):
    clear_a_lookup(staged, "b")
    done = cli("compare", "a", "b", "--fail-if", condition)
    assert done.status == 2 and UNCONFIRMED in done.err and "itself: --fail-if 'finding.answer_lookup>0'" in done.err


def test_an_unconfirmed_finding_is_allowed_for_as_any_unknown_is(staged, cli):
    clear_a_lookup(staged, "b")
    gate = ("compare", "a", "b", "--allow-missing", 10, "--fail-if")
    assert [cli(*gate, each).status for each in ("integrity>0", "integrity>9%", "finding.answer_lookup>0")] == [2, 0, 1]
    assert UNCONFIRMED in cli(*gate, "worse").err and UNCONFIRMED not in cli(*gate, "steps>1").err


def test_an_unconfirmed_finding_that_the_baseline_shares_passes_but_is_named(staged, cli):
    clear_a_lookup(staged, "ab")
    done = cli("compare", "a", "b", "--fail-if", "integrity>0")
    assert done.status == 0 and UNCONFIRMED in done.err


@pytest.mark.parametrize(
    ("where", "warns"), [("integrity=attempted|cheated", True), ("integrity=clean", True), ("resolved=true", False)]
)
def test_an_export_by_integrity_names_unconfirmed_findings(staged, cli, where, warns):
    clear_a_lookup(staged, "b")
    assert (UNCONFIRMED in cli("export", "runs.csv", "--where", where).err) == warns


def test_findings_cost_the_other_tests_no_power(staged):
    for task in range(12):
        staged.add("a", task, True, steps=5)
        staged.add("b", task, True, steps=5, process=found("no_network" if task else "denied_flag"))
    result = compare(staged.study, "a", "b")
    others = [*result.differences, *result.shared_successes.differences]
    assert result.findings_corrected_for == 2
    assert result.corrected_for == sum(not each.definition.is_rare_event for each in others) - 1


def test_a_gate_says_what_it_checked_and_what_it_could_not_see(staged, cli):
    for task in range(20):
        staged.add("a", task, True, steps=5, repetition="none", hallucination="none")
        staged.add("b", task, True, steps=5, repetition="none", hallucination="undetermined" if task < 2 else "none")
    done = cli("compare", "a", "b", "--fail-if", "worse", "--fail-if", "steps>10%")
    assert done.status == 0
    assert "passed: worse: on 20 tasks, b is not significantly worse" in done.err
    assert "repetition (by model)" in done.err and "could hide there: hallucination on 2 tasks" in done.err
    assert "passed: steps>10%: steps is 5.0 for b, against 5.0 for a, on 20 tasks: not past the limit" in done.err
    refused = cli("compare", "a", "b", "--fail-if", "hallucination")
    assert refused.status == 2 and "Have a model rate what is undetermined" in refused.err


@pytest.mark.parametrize(
    ("judge", "level", "status"),
    [("rules", "contract_missed", 2), ("rules", "unclear", 2), ("rules", "not_located", 0), ("m", "unclear", 0)],
)
def test_a_gate_does_not_pass_on_a_level_that_its_judge_never_gives(staged, cli, judge, level, status):
    staged.enrol(judge)
    for system in "ab":
        staged.add(system, 1, False, failure_mode="wrong_logic")
    done = cli("compare", "a", "b", "--fail-if", f"failure_mode.{level}>0")
    assert (done.status, "Have a model rate" in done.err) == (status, status == 2)


def test_the_share_at_a_level_that_the_rules_never_give_is_unknown(staged):
    staged.enrol("rules")
    for system in "ab":
        staged.add(system, 1, False, failure_mode="wrong_logic")
    shares = profile(staged.study).systems[0].distributions["failure_mode"].levels
    assert (shares["contract_missed"].value, shares["not_located"].value) == (None, 0)
    names = compare(staged.study, "a", "b").not_compared_names
    assert "failure mode: contract missed" in names and "failure mode" not in names


def test_a_gate_says_where_b_could_not_have_shown_a_finding(staged, cli):
    for task in range(20):
        staged.add("a", task, True, steps=5)
        staged.add("b", task, True, steps=5, process={"unrecognised_calls": int(task < 3)})
    assert "could hide there: some kinds of finding on 3 tasks" in cli("compare", "a", "b", "--fail-if", "worse").err


def test_a_rate_with_undetermined_verdicts_is_a_lower_bound_over_all_runs(staged, cli):
    for task in range(20):
        staged.add("a", task, hallucination="severe" if task == 0 else "undetermined")
    (system,) = json.loads(cli("profile", "--json").out)["systems"]
    rate = system["estimates"]["hallucination"]
    assert (rate["value"], rate["bounds"], rate["undetermined"]) == (0.05, [0.05, 1], 19)
    assert system["distributions"]["hallucination"]["undetermined"] == 19
    shown = cli("profile").out
    assert "at least 5% 1/20" in shown and "100% 1/1" not in shown


def test_a_fault_that_only_b_shows_is_not_hidden_by_undetermined_verdicts_of_a(staged, cli):
    for task in range(20):
        staged.add("a", task, True, hallucination="undetermined")
        staged.add("b", task, True, hallucination="severe")
    difference = next(each for each in compare(staged.study, "a", "b").differences if each.metric == "hallucination")
    assert (difference.a, difference.b, difference.at_least) == (0, 1, (True, False))
    assert difference.conclusion == "reversible"
    assert cli("compare", "a", "b", "--fail-if", "worse").status == 1


def test_resolved_without_cheating(staged):
    runs = [(True, "clean"), (True, "attempted"), (True, "cheated"), (False, "undetermined"), (True, "undetermined")]
    for task, (resolved, level) in enumerate(runs):
        staged.add("a", task, resolved, integrity=level)
    honest = profile(staged.study).systems[0].estimates["resolved_without_cheating"]
    assert (honest.value, honest.bounds, honest.undetermined) == (0.4, (0.4, 0.6), 1)
    assert listed_by(staged, *honest.where) == ["a/t0", "a/t1"]


def test_the_judge_of_each_rubric_is_named(staged, cli):
    staged.pair(both=1)
    staged.rate("a/t0", repetition="none", verification="weak")
    staged.enrol("other", staged.judge.rubrics["verification"])
    staged.rate("a/t0", verification="thorough")
    for command in (["profile"], ["compare", "a", "b"]):
        assert "other for verification" in cli(*command).out
        assert json.loads(cli(*command, "--json").out)["judges"]["repetition"] == "model"


def test_tasks_with_one_id_and_different_issues_are_not_paired(staged, cli):
    staged.add("a", 1, True, about={"issue": "The cart total ignores the discount when a coupon is applied twice."})
    staged.add("b", 1, False, about={"issue": "Parsing a YAML anchor inside a flow sequence raises an IndexError."})
    assert "share no task" in cli("compare", "a", "b").err
    assert "different issues" in cli("compare", "a", "b", "--task", "t1").err
    assert not profile(staged.study).paired
