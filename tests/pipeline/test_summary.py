"""What a scoring prints when it ends."""

import json
from collections import Counter

import pytest

from judge.judging.rubrics import load_rubrics
from judge.present.scoring import _rating_cells
from judge.present.warnings import warning_lines
from judge.study import Selection, Study

LOG = "runs/careful/logtally-7/logtally-7.traj.json"


def score_rows(cli, examples, rows):
    manifest = examples / "runs.jsonl"
    manifest.write_text("".join(json.dumps({"system": "s", "trajectory": LOG} | row) + "\n" for row in rows))
    result = cli("score", manifest, "--workers", 1)
    return " ".join((result.out + result.err).split())


def test_ungraded_runs_count_in_the_total(cli, examples):
    (examples / LOG).with_name("report.json").unlink()
    printed = score_rows(cli, examples, [{"task_id": "a", "resolved": True}, {"task_id": "b"}, {"task_id": "c"}])
    assert "s 3 1/3 ≥33% (2 unknown)" in printed


def test_many_systems_share_one_row_a_rubric_and_one_line_on_how_to_get_a_rating(cli, examples):
    printed = score_rows(cli, examples, [{"system": f"s{number}", "task_id": "a"} for number in range(6)])
    assert "all 6 systems rubric counted by rules no level root_cause" in printed
    assert (printed.count("repetition high"), printed.count("judge score --model NAME")) == (1, 1)


@pytest.mark.parametrize(
    ("counts", "cells"),
    [
        ({"none": 3, "severe": 1}, ["1/4  25%", ""]),
        ({"severe": 1, "undetermined": 19}, ["1/20 at least 5%", "19 undetermined"]),
        ({"undetermined": 2, "not_applicable": 1}, ["unknown", "2 undetermined, 1 n/a"]),
    ],
)
def test_undetermined_verdicts_make_a_rate_a_lower_bound(counts, cells):
    (rubric,) = load_rubrics(["hallucination"])
    assert _rating_cells(rubric, Counter(counts))[1:] == cells


def test_a_skipped_log_is_remembered_until_it_is_repaired(score, examples, tmp_path):
    def skipped():
        with Study(tmp_path / "study.db") as study:
            return [line for line in warning_lines(study, Selection()) if "skipped" in line]

    whole = (examples / LOG).read_text()
    (examples / LOG).write_text('{"trajectory_format": "mini-swe-agent-1.1", "messages": 7}')
    score()
    assert ["1 of careful" in line for line in skipped()] == [True]
    (examples / LOG).write_text(whole)
    score()
    assert skipped() == []
