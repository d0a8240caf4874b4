from collections import Counter

import pytest

from judge.errors import JudgeError
from judge.study import Selection, remove_system, rename_system, select_runs
from judge.study.labels import label_queue, list_labels, put_label
from judge.study.sampling import random_order, sample
from tests.insight.studies import RUBRICS, Staged

REPETITION = RUBRICS["repetition"]


@pytest.fixture
def staged(tmp_path):
    made = Staged(tmp_path / "study.db")
    for task in range(8):
        made.add("a", task, task < 5)
        made.add("b", task)
    with made.study:
        yield made


def queue(staged, rubric=REPETITION, rater="first", **options):
    return label_queue(staged.study, staged.judge, rubric, rater, **options)


def test_a_new_label_replaces_the_raters_old_one_but_a_skip_does_not(staged):
    for label in ("low", "high|very_high", None):
        put_label(staged.study, "a/t1", REPETITION, label, "first", draw=0 if label == "low" else None)
    put_label(staged.study, "a/t1", REPETITION, "none", "second")
    found = [(label.rater, label.label, label.draw) for label in list_labels(staged.study, "a/t1")]
    assert found == [("first", "high|very_high", 0), ("second", "none", None)]


@pytest.mark.parametrize(("run_id", "label", "cause"), [("a/t1", "huge", "choose from"), ("a/t99", "low", "no run")])
def test_a_label_needs_a_level_and_a_run(staged, run_id, label, cause):
    with pytest.raises(JudgeError, match=cause):
        put_label(staged.study, run_id, REPETITION, label, "first")


def test_labels_follow_a_rename_and_outlive_a_removal(staged):
    put_label(staged.study, "a/t1", REPETITION, "low", "first")
    rename_system(staged.study, "a", "c")
    remove_system(staged.study, "c")
    assert [label.run_id for label in list_labels(staged.study)] == ["c/t1"]


def test_the_queue_takes_the_systems_in_turn_in_no_fixed_order(staged):
    order = queue(staged)
    assert all(Counter(run_id[0] for run_id in order[:end])["a"] == end // 2 for end in range(0, 17, 2))
    assert len({run_id[0] for run_id in order[::2]}) == 2
    assert queue(staged) == order != queue(staged, seed=1)


def test_the_order_is_the_same_in_every_release(staged):
    order = random_order(select_runs(staged.study, staged.judge, Selection(["system=a"])))
    everything = list(select_runs(staged.study, staged.judge))
    assert all(sample(everything, size, 3) == random_order(everything, 3)[:size] for size in (1, 2, 5, 999))
    assert "".join(run.task_id[1] for run in order) == "06251473"


def test_a_systems_order_survives_a_rename_and_a_filter(staged):
    before = [run_id[1:] for run_id in queue(staged) if run_id[0] == "a"]
    rename_system(staged.study, "a", "z")
    assert [run_id[1:] for run_id in queue(staged, where=["system=z"])] == before


def test_the_queue_leaves_out_what_is_done_until_its_log_changes(staged):
    put_label(staged.study, "a/t1", REPETITION, "low", "first")
    put_label(staged.study, "a/t2", REPETITION, None, "first")
    assert set(queue(staged, rater="second")) - set(queue(staged)) == {"a/t1", "a/t2"}
    staged.add("a", 1, log="changed")
    assert "a/t1" in queue(staged)


def test_the_queue_holds_only_runs_that_the_rubric_applies_to(staged):
    staged.rate("a/t7", failure_mode="not_applicable")
    assert sorted(queue(staged, RUBRICS["failure_mode"])) == ["a/t5", "a/t6"]
