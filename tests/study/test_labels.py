import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from judge.errors import JudgeError
from judge.study import Selection, Study, remove_system, rename_system, select_runs
from judge.study.labels import (
    amend_label,
    answer_draw,
    label_queue,
    list_labels,
    list_raters,
    put_label,
    record_seen,
    reopen,
)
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
        put_label(staged.study, "a/t1", REPETITION, label, "first")
    put_label(staged.study, "a/t1", REPETITION, "none", "second")
    found = [(label.rater, label.label) for label in list_labels(staged.study, "a/t1")]
    assert found == [("first", "high|very_high"), ("second", "none")]


def test_a_change_to_a_drawn_label_is_kept_beside_it(staged):
    put_label(staged.study, "a/t1", REPETITION, "low", "first", draw=0)
    changed = put_label(staged.study, "a/t1", REPETITION, "high", "first")
    assert (changed.label, changed.revised, changed.draw) == ("low", "high", 0)
    assert put_label(staged.study, "a/t1", REPETITION, "low", "first").revised is None


def test_a_name_in_another_letter_case_is_the_same_rater(staged):
    put_label(staged.study, "a/t1", REPETITION, "low", "Élise Roy")
    put_label(staged.study, "a/t2", REPETITION, "low", "élise  ROY")
    assert list_raters(staged.study) == ["Élise Roy"]
    assert len(queue(staged, rater="ÉLISE ROY")) == 14


def test_only_the_last_answer_can_be_undone_and_only_before_a_verdict_is_seen(staged):
    for run_id in ("a/t1", "a/t2", "a/t3"):
        answer_draw(staged.study, run_id, REPETITION, "low", "first", 0)
    first, _, last = list_labels(staged.study)
    with pytest.raises(JudgeError, match="no longer"):
        reopen(staged.study, first)
    reopen(staged.study, last)
    assert "a/t3" in queue(staged)
    answer_draw(staged.study, "a/t3", REPETITION, "none", "first", 0)
    answer_draw(staged.study, "a/t3", REPETITION, "moderate", "first", 0)
    record_seen(staged.study, "FIRST")
    answer_draw(staged.study, "a/t3", REPETITION, "high", "first", 0)
    assert [(label.label, label.revised) for label in list_labels(staged.study, "a/t3")] == [("moderate", "high")]


def test_a_run_has_one_settlement(staged):
    amend_label(staged.study, "a/t1", REPETITION, "first", settled="low")
    amend_label(staged.study, "a/t1", REPETITION, "second", settled="high")
    assert [(label.rater, label.settled) for label in list_labels(staged.study)] == [("second", "high")]
    amend_label(staged.study, "a/t1", REPETITION, "third", settled=None)
    assert list_labels(staged.study) == []


def test_the_last_releases_two_spellings_of_a_name_become_one_rater(tmp_path):
    path = shutil.copyfile(Path(__file__).parents[1] / "released/0.1.0/study.db", tmp_path / "old.db")
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("DELETE FROM labels")
        rows = [("r1", "Ann", "low"), ("r1", "ann", "high"), ("r2", "ANN", None), ("r2", "ann", "none")]
        db.executemany("INSERT INTO labels VALUES (?, 'repetition', ?, 'hash', ?, 0)", [*rows, ("r1", "Bo", "low")])
    with Study(path) as study:
        found = [(label.run_id, label.rater, label.label, label.revised) for label in list_labels(study)]
    assert found == [("r1", "Ann", "low", "high"), ("r1", "Bo", "low", None), ("r2", "Ann", "none", None)]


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
    put_label(staged.study, "a/t2", REPETITION, None, "first", draw=0)
    assert set(queue(staged, rater="second")) - set(queue(staged)) == {"a/t1", "a/t2"}
    staged.add("a", 1, log="changed")
    assert "a/t1" in queue(staged)


def test_the_queue_holds_only_runs_that_the_rubric_applies_to(staged):
    staged.rate("a/t7", failure_mode="not_applicable")
    assert sorted(queue(staged, RUBRICS["failure_mode"])) == ["a/t5", "a/t6"]
