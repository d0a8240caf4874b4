"""From a drawn sheet to corrected rates."""

import csv
import io
from pathlib import Path

import pytest
from openpyxl import load_workbook

from judge.insight.audit import audit, draw_sheet, write_sheet
from judge.study.labels import label_queue, put_label
from tests.insight.studies import RUBRICS

REPETITION = RUBRICS["repetition"]


@pytest.fixture
def biased(staged):
    """People would flag a fifth of each system's runs. The judge flags those and as many again."""
    for task in range(100):
        for system in "ab":
            staged.add(system, task, task < 50, repetition="high" if task % 5 < 2 else "none")
    return staged


def truth(run_id):
    return "high" if int(run_id.partition("/t")[2]) % 5 == 0 else "none"


def sheet(biased, size=80, **options):
    rows = draw_sheet(biased.study, size, rubrics=["repetition"], **options)
    return [row._replace(label=truth(row.run_id)) for row in rows]


def corrected(biased, rows, name="labels.csv", **options):
    path = biased.study.path.with_name(name)
    write_sheet(rows, path)
    return audit(biased.study, path, **options).lines[0].corrected


@pytest.mark.parametrize("name", ["labels.csv", "labels.xlsx"])
def test_a_filled_sheet_corrects_the_judges_bias(biased, cli, name):
    for rate in corrected(biased, sheet(biased, seed=3)[::-1], name):
        assert (rate.judge_rate, rate.labels, rate.skipped) == (0.4, 40, 0)
        assert rate.interval[0] < 0.2 < rate.interval[1] < 0.4
    assert "labels alone" in cli("audit", name).out


def test_the_web_queue_is_the_same_draw(biased):
    queue = label_queue(biased.study, biased.judge, REPETITION, "first")[:80]
    for run_id in queue:
        put_label(biased.study, run_id, REPETITION, truth(run_id), "first", draw=0)
    assert audit(biased.study).lines[0].corrected == corrected(biased, sheet(biased))


def test_labels_from_no_draw_correct_nothing(biased):
    for rate in corrected(biased, [row._replace(draw="") for row in sheet(biased)]):
        assert rate.rate is None and "not known to be random" in rate.undefined


@pytest.mark.parametrize("picked", ["flagged", "filtered", "wrong seed", "tired"])
def test_a_claimed_draw_is_checked(biased, picked):
    rows = {
        "flagged": lambda: [row for row in sheet(biased, 200) if row.label == "high"],
        "filtered": lambda: sheet(biased, where=["repetition=high"]),
        "tired": lambda: [row for n, row in enumerate(sheet(biased, 200)) if n < 24 or n % 6 < 3],
        "wrong seed": lambda: [row._replace(draw="seed 8") for row in sheet(biased)],
    }[picked]()
    assert [rate.rate for rate in corrected(biased, rows)] == [None, None]


def test_a_filtered_draw_corrects_the_filtered_rate(biased):
    rates = corrected(biased, sheet(biased, 40, where=["resolved=false"]), where=["resolved=false"])
    assert [(rate.runs, rate.labels) for rate in rates] == [(50, 20), (50, 20)]


def test_skipped_rows_widen_the_interval(biased):
    rows = sheet(biased)
    hard = [row for row in rows if row.label == "high" and row.run_id[0] == "a"][:3]
    whole, _ = corrected(biased, rows, "whole.csv")
    gappy, _ = corrected(biased, [row._replace(label="") if row in hard else row for row in rows])
    assert gappy.skipped == 3
    assert gappy.interval[0] < whole.interval[0] and gappy.interval[1] == pytest.approx(whole.interval[1])


def test_a_sheet_knows_its_logs(biased):
    rows = sheet(biased, 4)
    system, _, task = rows[0].run_id.partition("/t")
    biased.add(system, int(task), log="changed", repetition="none")
    write_sheet(rows, path := biased.study.path.with_name("labels.csv"))
    (line,) = audit(biased.study, path).lines
    assert (line.n, line.stale) == (3, 1)


def test_a_sheet_does_not_depend_on_the_judges_answers(biased, cli):
    drawn = cli("audit", "--sample", 10).out
    rows = list(csv.DictReader(io.StringIO(drawn)))
    assert sorted(run_id[0] for run_id in {row["run_id"] for row in rows}) == list("aaaaabbbbb")
    assert not any(row["label"] for row in rows)
    biased.rate(rows[0]["run_id"], repetition="very_high")
    assert cli("audit", "--sample", 10).out == drawn


def test_a_sheet_never_replaces_a_file(biased, cli):
    assert cli("audit", "--sample", 4, "sheet.xlsx").status == 0
    assert load_workbook("sheet.xlsx").active.data_validations.count > 1
    before = Path("sheet.xlsx").read_bytes()
    assert "may hold labels" in cli("audit", "--sample", 6, "sheet.xlsx").err
    assert Path("sheet.xlsx").read_bytes() == before
