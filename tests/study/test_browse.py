import pytest

from judge.judging.rubrics import load_rubrics
from judge.measure import measure
from judge.records import JudgeIdentity, Rated, Usage
from judge.study import Selection, Study, choose_judge, enrol_judge, pack, put_run, put_verdicts, select_ids
from judge.study.queries import judge_of_run, overlaps
from tests.builders import make_run, shell

(RUBRIC,) = load_rubrics(["repetition"])
PATCH = "--- a/price_list.py\n+++ b/price_list.py\n@@ -1 +1 @@\n-a = 1\n+a = 2\n"


@pytest.fixture
def study(tmp_path):
    rows = [("a", "t1", 2.0, "high", PATCH), ("a", "t2", None, None, None), ("b", "t1", 10.0, "low", None)]
    with Study(tmp_path / "study.db", create=True) as opened:
        enrol_judge(opened, JudgeIdentity(name="m"), [RUBRIC])
        for system, task, cost, level, patch in rows:
            run = make_run(shell("ls"), system=system, task_id=task, usage=Usage(cost_usd=cost), patch=patch)
            put_run(opened, packed := pack(measure(run)))
            if level:
                verdict = Rated(judge="m", rubric_version=RUBRIC.version, level=level, reason="so")
                put_verdicts(opened, packed.run_id, packed.inputs_hash, "m", {RUBRIC.name: verdict})
        yield opened


@pytest.mark.parametrize(
    ("sort", "order"),
    [("cost", "a/t1 b/t1 a/t2"), ("-cost", "b/t1 a/t1 a/t2"), ("repetition", "b/t1 a/t1 a/t2")],
)
def test_levels_sort_by_their_scale_and_unknowns_come_last(study, sort, order):
    assert select_ids(study, choose_judge(study), Selection(), sort) == order.split()


@pytest.mark.parametrize(
    ("selection", "found"),
    [
        (Selection(search="T1 a/"), "a/t1"),
        (Selection(search="price_list"), "a/t1"),
        (Selection(search="t_"), ""),
        (Selection(search="%"), ""),
        (Selection(search="efficiency"), ""),
        (Selection(shared=["a", "b"]), "a/t1 b/t1"),
        (Selection(shared=["a", "b"], shared_where=["repetition=high"]), ""),
        (Selection(where=["system=a"], task_ids=["t2"]), "a/t2"),
        (Selection(known=["cost"]), "a/t1 b/t1"),
        (Selection(run_ids=[]), ""),
    ],
)
def test_selections(study, selection, found):
    assert select_ids(study, choose_judge(study), selection) == found.split()


def test_overlaps_count_the_tasks_that_match(study):
    assert overlaps(study, choose_judge(study), []) == [("a", "b", 1)]
    assert overlaps(study, choose_judge(study), ["task_id=t2"]) == []


def test_a_run_is_shown_with_a_judge_that_rated_it(study):
    enrol_judge(study, JudgeIdentity(name="later"), [RUBRIC])
    assert [judge_of_run(study, "a/t1", name).name for name in (None, "later")] == ["m", "later"]
