import pytest

from judge.errors import JudgeError
from judge.judging.rubrics import load_rubrics
from judge.measure import measure
from judge.records import JudgeIdentity, Rated, Task, Unscored
from judge.study import (
    RunConflict,
    Selection,
    Study,
    choose_judge,
    enrol_judge,
    get_case,
    get_review,
    list_systems,
    pack,
    put_run,
    put_verdicts,
    remove_system,
    rename_system,
    select_runs,
)
from tests.builders import make_run, shell

(RUBRIC,) = load_rubrics(["repetition"])
MODEL = JudgeIdentity(name="m", settings={"temperature": 0})


@pytest.fixture
def study(tmp_path):
    with Study(tmp_path / "study.db", create=True) as opened:
        yield opened


def store(study, command="ls", level=None, identity=MODEL, rubric=RUBRIC, served=None, **fields):
    packed = pack(measure(make_run(shell(command), **fields)))
    put_run(study, packed)
    if level:
        common = {"judge": identity.name, "rubric_version": rubric.version}
        rated = Rated(level=level, reason="so", served_model=served, **common)
        verdict = Unscored(error="no", **common) if level == "unscored" else rated
        judge = enrol_judge(study, identity, [rubric])
        put_verdicts(study, packed.run_id, packed.inputs_hash, judge.name, {rubric.name: verdict})


def levels(study, judge=None):
    """By run; checked to be the same in whole reviews and in summaries."""
    chosen = choose_judge(study, judge)
    found = {run.run_id: [rating.level for rating in run.ratings.values()] for run in select_runs(study, chosen)}
    for run_id, expected in found.items():
        assert [verdict.level for verdict in get_review(study, run_id, chosen).verdicts.values()] == expected
    return found


def test_a_case_comes_back_as_it_was_stored(study):
    case = measure(make_run(shell("pytest", "1 failed \x00 ✗", 1), issue="Totals are off.", patch=""))
    put_run(study, pack(case))
    assert get_case(study, "alpha/shop-1") == case


def test_a_changed_log_at_the_same_place_replaces_its_run_and_sets_its_verdicts_aside(study):
    store(study, "ls", "low")
    store(study, "pwd")
    assert get_case(study, "alpha/shop-1").run.steps[0].call.text == "pwd"
    assert levels(study) == {"alpha/shop-1": []}


def test_verdicts_stand_again_when_their_inputs_return(study):
    store(study, level="low", issue="Totals are off.")
    store(study)
    assert levels(study) == {"alpha/shop-1": []}
    store(study, issue="Totals are off.")
    assert levels(study) == {"alpha/shop-1": ["low"]}


def test_a_different_log_from_another_place_is_refused(study):
    store(study, "ls", "low")
    with pytest.raises(RunConflict, match=r"/logs/alpha/shop-1.*--system"):
        store(study, "pwd", origin="/elsewhere")
    assert levels(study) == {"alpha/shop-1": ["low"]}


def test_a_moved_log_keeps_its_verdicts(study):
    store(study, level="low")
    store(study, origin="/moved")
    assert levels(study) == {"alpha/shop-1": ["low"]}


def test_a_failure_never_replaces_a_rating_but_a_rating_replaces_a_failure(study):
    store(study, level="unscored")
    assert levels(study) == {"alpha/shop-1": [None]}
    store(study, level="low")
    store(study, level="unscored")
    assert levels(study) == {"alpha/shop-1": ["low"]}


def test_one_model_with_other_settings_is_another_judge(study):
    store(study, level="low")
    store(study, level="high", identity=JudgeIdentity(name="m", settings={"temperature": 1}))
    latest = choose_judge(study)
    assert latest.name.startswith("m~")
    assert get_review(study, "alpha/shop-1", latest).verdicts["repetition"].judge == latest.name
    assert levels(study) == {"alpha/shop-1": ["high"]}
    assert levels(study, "m") == {"alpha/shop-1": ["low"]}


def test_versions_of_a_rubric_are_never_pooled(study):
    store(study, level="low", task_id="shop-1")
    store(study, level="high", task_id="shop-2", rubric=RUBRIC.model_copy(update={"question": "Reworded?"}))
    assert levels(study) == {"alpha/shop-1": [], "alpha/shop-2": ["high"]}
    assert levels(study, f"m@{RUBRIC.version}") == {"alpha/shop-1": ["low"], "alpha/shop-2": []}


def test_served_models_under_one_name_are_never_pooled(study):
    store(study, level="low", task_id="shop-1", served="m-may")
    store(study, level="high", task_id="shop-2", served="m-june")
    assert levels(study) == {"alpha/shop-1": [], "alpha/shop-2": ["high"]}
    assert list(select_runs(study, choose_judge(study), Selection(["repetition=low"]))) == []
    store(study, level="none", task_id="shop-1", served="m-june")
    assert levels(study) == {"alpha/shop-1": ["none"], "alpha/shop-2": ["high"]}
    assert levels(study, "m@m-may") == {"alpha/shop-1": ["low"], "alpha/shop-2": []}


def test_each_rubric_is_shown_by_the_judge_that_last_rated_it(study):
    store(study, level="low")
    store(study, level="weak", identity=JudgeIdentity(name="n"), rubric=load_rubrics(["verification"])[0])
    judge = choose_judge(study)
    assert judge.by_rubric == {"repetition": "m", "verification": "n"}
    assert levels(study) == {"alpha/shop-1": ["low", "weak"]}
    assert levels(study, "n") == {"alpha/shop-1": ["weak"]}
    assert len(list(select_runs(study, judge, Selection(["repetition=low", "verification=weak"])))) == 1


def test_runs_are_found_by_project_week_and_harness_version(study):
    store(study, project="shop", started_at="2027-01-01T09:30:00Z", harness_version="2.1")
    store(study, task_id="shop-2")
    where = ["project=shop", "week=2026-W53", "harness_version=2.1"]
    (run,) = select_runs(study, choose_judge(study), Selection(where))
    assert (run.task_id, run.started_at) == ("shop-1", "2027-01-01T09:30:00Z")


def test_an_unknown_judge_is_refused_with_the_choices(study):
    store(study, level="low")
    with pytest.raises(JudgeError, match="it has: m"):
        choose_judge(study, "n")


def test_renaming_takes_the_verdicts_along_and_never_merges(study):
    store(study, level="low")
    store(study, system="beta")
    with pytest.raises(JudgeError, match="never merged"):
        rename_system(study, "alpha", "beta")
    assert rename_system(study, "alpha", "gamma") == 1
    assert levels(study) == {"beta/shop-1": [], "gamma/shop-1": ["low"]}
    assert get_case(study, "gamma/shop-1").run.run_id == "gamma/shop-1"
    assert get_review(study, "gamma/shop-1", choose_judge(study)).system == "gamma"


def test_removing_a_system_leaves_the_others(study):
    store(study, level="low")
    store(study, system="beta", level="high", resolved=True)
    assert remove_system(study, "alpha") == 1
    assert [(found.system, found.resolved, found.with_outcome) for found in list_systems(study)] == [("beta", 1, 1)]
    assert study.db.execute("SELECT count(*) FROM verdicts").fetchone() == (1,)


def test_what_one_system_knows_of_a_task_selects_the_others_runs_of_it(study):
    store(study, task=Task(task_id="a", language="go"))
    store(study, system="beta", task_id="a")
    store(study, system="beta", task_id="b")
    assert [run.run_id for run in select_runs(study, choose_judge(study), Selection(["language=Go"]))] == [
        "alpha/a",
        "beta/a",
    ]


@pytest.fixture
def three_runs(study):
    store(study, "pytest", "very_high", task_id="a", resolved=True)
    store(study, level="low", task_id="b", resolved=False)
    store(study, level="unscored", task_id="c")
    return study


@pytest.mark.parametrize(
    ("where", "tasks"),
    [
        ([], "abc"),
        (["resolved=true"], "a"),
        (["resolved=No"], "b"),
        (["resolved=unknown"], "c"),
        (["task_id=a|c"], "ac"),
        (["task_id=a", "task_id=b", "checks=0"], "b"),
        (["repetition=Very high"], "a"),
        (["repetition=unscored"], "c"),
        (["benchmark=unknown"], "abc"),
        (["system=alpha' OR '1"], ""),
    ],
)
def test_where(three_runs, where, tasks):
    assert "".join(run.task_id for run in select_runs(three_runs, choose_judge(three_runs), Selection(where))) == tasks


@pytest.mark.parametrize(
    ("clause", "message"),
    [
        ("resolved", "FIELD=VALUE"),
        ("colour=red", "no such field"),
        ("repetition=lots", "very_high"),
        ("steps=many", "give a number"),
        ("steps=nan", "give a number"),
    ],
)
def test_a_mistyped_where_is_refused(three_runs, clause, message):
    with pytest.raises(JudgeError, match=message):
        select_runs(three_runs, choose_judge(three_runs), Selection([clause]))
