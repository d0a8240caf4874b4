"""`judge labels`."""

from pathlib import Path

import pytest

from judge.study.labels import amend_label, label_queue, list_labels, put_label
from tests.insight.studies import RUBRICS

REPETITION = RUBRICS["repetition"]


@pytest.fixture
def labelled(staged):
    for task in range(14):
        staged.add("a", task, repetition="high" if task % 2 else "none")
    queue = label_queue(staged.study, staged.judge, REPETITION, "Zoë")
    for place, run_id in enumerate(queue[:12]):
        put_label(staged.study, run_id, REPETITION, None if place == 7 else "high" if place % 3 else "low", "Zoë", 0)
    amend_label(staged.study, queue[0], REPETITION, "Zoë", revised="none", note='=SUM(1), "quoted"\nsecond line')
    amend_label(staged.study, queue[1], REPETITION, "bo", settled="high|very_high")
    amend_label(staged.study, queue[2], REPETITION, "Zoë", withdrawn=True)
    return staged


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.jsonl", "out.json"])
def test_a_round_trip_keeps_every_label_and_corrected_rate(labelled, cli, name):
    labels, lines = list_labels(labelled.study), cli("audit", "--json").records
    assert lines[0]["corrected"][0]["rate"] is not None
    assert cli("labels", "export", name).status == 0
    assert cli("audit", name, "--json").records == lines
    assert "13 already stored" in cli("labels", "import", name).err
    assert "Removed 13 labels" in cli("labels", "remove", "--all").err
    assert "13 new" in cli("labels", "import", name).err
    assert (list_labels(labelled.study), cli("audit", "--json").records) == (labels, lines)


def test_an_export_replaces_no_file_unless_told_to(labelled, cli):
    Path("out.csv").write_text("mine")
    assert "--force" in cli("labels", "export", "out.csv").err and Path("out.csv").read_text() == "mine"
    assert cli("labels", "export", "out.csv", "--force", "--rater", "BO").status == 0
    assert len(Path("out.csv").read_text().splitlines()) == 2


def test_removal_needs_a_choice_and_takes_only_that(labelled, cli):
    assert "say which" in cli("labels", "remove").err
    assert "its raters are" in cli("labels", "remove", "--rater", "nobody").err
    assert cli("labels", "remove", "--rater", "ZOË").status == 0
    assert [label.rater for label in list_labels(labelled.study)] == ["bo"]


def test_a_half_filled_sheet_stores_its_labels_and_no_skips(staged, cli):
    for task in range(4):
        staged.add("a", task, repetition="none")
    sheet = cli("audit", "--sample", 4, "--rubric", "repetition").out
    Path("sheet.csv").write_text(sheet.replace("repetition,,", "repetition,Low,", 2))
    assert cli("labels", "import", "sheet.csv", "--rater", "ann").status == 0
    assert [(each.rater, each.label, each.draw) for each in list_labels(staged.study)] == [("ann", "low", 0)] * 2
    assert len(label_queue(staged.study, staged.judge, REPETITION, "ann")) == 2
    assert cli("labels").out.split()[-6:] == ["ann", "repetition", "2", "2", "0", "0"]


def test_a_draw_that_names_no_seed_is_mentioned(staged, cli):
    staged.add("a", 1)
    Path("in.csv").write_text("run_id,rubric,label,draw\na/t1,Repetition.,low,first batch\n")
    said = cli("labels", "import", "in.csv").err
    assert "names no seed in 1 row, such as row 2" in said and "1 new" in said


def test_what_cannot_be_stored_is_named(staged, cli):
    staged.add("a", 1)
    Path("in.csv").write_text("run_id,rubric,label\na/t1,repetition,low\na/t9,repetition,low\na/t1,tone,polite\n")
    said = cli("labels", "import", "in.csv").err
    assert all(text in said for text in ("no rubric tone", "such as a/t9", "1 new and 2 not stored"))
    Path("in.csv").write_text("run_id,rubric,label\nt1,repetition,low\n")
    assert cli("labels", "import", "in.csv").status == 2


@pytest.mark.parametrize(
    ("typed", "draw"), [("0", 0), ("7.0", 7), ("1.2E+01", 12), ("Seed 7", 7), ("NA", None), ("", None)]
)
def test_a_draw_is_read_as_a_sheet_the_api_or_a_data_frame_writes_it(staged, cli, typed, draw):
    staged.add("a", 1)
    Path("in.csv").write_text(f"run_id,rubric,label,draw\na/t1,repetition,low,{typed}\n")
    cli("labels", "import", "in.csv")
    assert list_labels(staged.study)[0].draw == draw
