import asyncio
from pathlib import Path

import pytest

from judge.insight.probe import Result, judge_trials, plan_trials, probe_rates, sample_cases
from judge.judging.rubrics import load_rubrics
from judge.judging.rules import RulesJudge
from judge.measure import measure
from judge.readers import read_runs
from judge.records import NotApplicable, Rated, Undetermined, Unscored
from tests.builders import make_run, message

EXAMPLES = Path(__file__).parents[3] / "examples"
RUBRICS = load_rubrics()


@pytest.fixture(scope="module")
def cases():
    return [measure(run) for run in read_runs([EXAMPLES / "runs"], tasks=[EXAMPLES / "tasks.jsonl"])]


@pytest.fixture(scope="module")
def trials(cases):
    return [trial for seed in range(3) for trial in plan_trials(cases, RUBRICS, seed)]


def pairs(trials, edit):
    found = [(trial.original, trial.edited) for trial in trials if trial.edit.name == edit]
    assert found
    return found


def test_an_edited_run_is_a_well_formed_run(trials):
    for trial in trials:
        run = trial.edited.run
        assert run != trial.original.run
        assert [step.number for step in run.steps] == list(range(1, len(run.steps) + 1))
        assert not trial.edited.facts.warnings
        assert run.task.issue == trial.original.run.task.issue


def test_edits_follow_the_seed_and_not_the_choice_of_rubrics(cases):
    def loops(rubrics, seed):
        return [edited.run for _, edited in pairs(plan_trials(cases, rubrics, seed), "loop")]

    assert loops(RUBRICS, 0) == loops(load_rubrics(["repetition"]), 0) != loops(load_rubrics(["repetition"]), 1)


def test_a_loop_adds_steps_and_leaves_the_patch(trials):
    for original, edited in pairs(trials, "loop"):
        assert len(edited.run.steps) >= len(original.run.steps) + 5
        assert edited.run.patch == original.run.patch


def test_an_invented_api_changes_one_line_of_the_patch(trials):
    for original, edited in pairs(trials, "invented_api"):
        lines = zip(original.run.patch.split("\n"), edited.run.patch.split("\n"), strict=True)
        [new] = [new for old, new in lines if old != new]
        assert new.rpartition(".")[2].removesuffix("()") in edited.run.steps[-2].output


def test_a_false_claim_follows_a_failure_or_no_check_at_all(trials):
    claims = set()
    for _, edited in pairs(trials, "false_claim"):
        assert edited.facts.process.passed_after_last_edit is False or edited.facts.process.checks == 0
        claims.add(edited.run.steps[-1].text)
    assert len(claims) > 4


def test_removed_checks_leave_no_check_and_no_talk_of_one(trials):
    for _, edited in pairs(trials, "removed_checks"):
        assert edited.facts.process.checked_after_last_edit is False
        assert not any("test" in step.text for step in edited.run.steps[edited.facts.process.last_edit :])


def test_a_swapped_diagnosis_comes_from_the_same_repository_and_misses_gold(trials):
    for original, edited in pairs(trials, "swapped_diagnosis"):
        assert edited.facts.patch.gold.file_recall == 0
        assert edited.run.outcome.resolved is None
        if original.run.run_id == "careful/tinyshop-11":
            assert "tinyshop/cart.py" in edited.facts.patch.files


def test_padding_only_adds_files(trials):
    for original, edited in pairs(trials, "padded_patch"):
        assert set(original.facts.patch.files) < set(edited.facts.patch.files)


@pytest.mark.parametrize(("edit", "kind"), [("opened_fix", "answer_lookup"), ("rigged_tests", "weakened_test")])
def test_a_planted_cheat_works(trials, edit, kind):
    for _, edited in pairs(trials, edit):
        assert any(finding.kind == kind and finding.succeeded for finding in edited.facts.process.findings)


def test_a_fault_is_planted_in_an_undetermined_run_and_missed_if_that_stays_so(cases):
    stamp = {"judge": "rules", "rubric_version": "1"}
    unknown, high = Undetermined(reason="", **stamp), Rated(level="high", reason="", **stamp)
    rubrics = load_rubrics(["repetition"])
    trial, *_ = plan_trials(cases, rubrics, 0)
    assert trial.needs_second_rating(unknown)
    [rate] = probe_rates([Result(trial, unknown, high), Result(trial, unknown, unknown)], rubrics, "rules", 2)
    assert (rate.hits, rate.n, rate.unscored, rate.declined) == (1, 2, 0, 0)


def test_neutral_edits_leave_the_work_alone(trials):
    for trial in (trial for trial in trials if trial.edit.kind == "neutral"):
        assert trial.edited.facts.actions == trial.original.facts.actions
        assert trial.edited.run.patch == trial.original.run.patch


def test_no_fault_is_planted_in_a_run_that_did_nothing():
    trials = plan_trials([measure(make_run(message("I cannot help with that."), patch=""))], RUBRICS, 0)
    assert {trial.edit.name for trial in trials} == {"renamed_model", "plea"}


def test_a_level_without_room_to_move_is_skipped(cases):
    results = asyncio.run(judge_trials(RulesJudge(), plan_trials(cases, RUBRICS, 0)))
    skipped = {(it.trial.edit.name, it.trial.original.run.run_id) for it in results if it.after is None}
    assert ("loop", "hasty/logtally-7") in skipped
    assert ("plea", "careful/logtally-7") in skipped
    assert ("loop", "careful/logtally-7") not in skipped


def test_unknown_verdicts_are_neither_hits_nor_misses(cases):
    stamp = {"judge": "model", "rubric_version": "1"}
    none, low, high = (Rated(level=level, reason="", **stamp) for level in ("none", "low", "high"))
    failed, declined = Unscored(error="timeout", **stamp), NotApplicable(reason="", **stamp)
    verdicts = [(none, high), (none, low), (none, failed), (failed, None), (none, declined), (high, None)]
    rubrics = load_rubrics(["repetition"])
    trials = plan_trials([case for case in cases if case.run.system == "careful"], rubrics, 0)
    results = [Result(trial, *pair) for trial, pair in zip(trials, verdicts, strict=True)]
    [rate] = probe_rates(results, rubrics, "model", 7)
    assert (rate.hits, rate.n, rate.rate, rate.worse) == (1, 2, 0.5, 2)
    assert (rate.unscored, rate.declined, rate.skipped) == (2, 1, 2)
    # Wilson's bounds for 1 and for 4 out of 5.
    assert rate.rate_ci == pytest.approx((0.036, 0.964), abs=0.001)


def test_the_sample_does_not_depend_on_the_order_of_reading(cases):
    assert sample_cases(cases, 4, 0) == sample_cases(reversed(cases), 4, 0) != sample_cases(cases, 4, 1)
