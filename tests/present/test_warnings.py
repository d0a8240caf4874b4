import shutil
import sqlite3
from pathlib import Path

import pytest

from judge.measure import measure
from judge.present.warnings import warning_lines
from judge.readers import read_runs
from judge.records import Run
from judge.study import Selection, Study, pack, put_run, remove_system, rename_system
from judge.study.warnings import in_parts, put_skipped
from tests.builders import make_run
from tests.readers.logs import OTHER_PATCH, PATCH, chat, lines, write

A, B, C = TASKS = [f"acme__shop-{number}" for number in (1, 2, 3)]
LOGS = {f"alpha/{task}.json": chat() for task in TASKS}


@pytest.fixture
def study(tmp_path_factory):
    with Study(tmp_path_factory.mktemp("study") / "study.db", create=True) as study:
        yield study


def score(study, path, tasks=()):
    found = list(read_runs([path], tasks=tasks))
    runs = [item for item in found if isinstance(item, Run)]
    for run in runs:
        put_run(study, pack(measure(run)))
    skipped = [item for item in found if not isinstance(item, Run)]
    put_skipped(study, [path], tasks, {run.run_id: run.origin for run in runs}, skipped)
    return warning_lines(study, Selection())


def test_ungraded_runs_are_counted_with_what_to_do(study, tmp_path):
    write(tmp_path, LOGS | {"alpha/r.json": {"resolved_ids": [A], "unresolved_ids": [], "error_ids": [B, C]}})
    assert score(study, tmp_path) == [
        "2 runs that the benchmark's harness failed to grade, so with no known outcome "
        f"(such as alpha/{B}). Grade them again, or mark them unresolved."
    ]
    assert warning_lines(study, Selection(where=["resolved=true"])) == []


@pytest.mark.parametrize(
    ("files", "trouble"),
    [
        ({f"alpha/{A}.json": lines(chat())[:-9]}, "1 run with a cut or damaged log"),
        ({"alpha/a.json": {"resolved": [A]}, "alpha/b.json": {"resolved": []}}, "1 run with reports that disagree"),
        ({"alpha/a.json": {A: {"resolved": "?"}, B: {"resolved": 1}}}, "1 run with an outcome that is neither"),
        ({f"alpha/{A}.patch": PATCH, f"alpha/{A}.diff": OTHER_PATCH}, "1 run with a patch or result file that went"),
        ({f"alpha/{A}.patch": "no diff"}, "1 run with a malformed patch"),
        ({f"alpha/{A}.gold.patch": "no diff"}, "1 run with a damaged gold patch"),
        (
            dict.fromkeys(list(LOGS)[:2], chat("DB_PASSWORD=hunter2 API_KEY=hunter3 ./run")),
            "4 secrets removed from 2 runs",
        ),
        ({"m.csv": f"task_id,trajectory,notes\nx,alpha/{A}.json,hi"}, "(m/x). Manifest columns not read: notes."),
    ],
)
def test_real_warnings_find_their_cause(study, tmp_path, files, trouble):
    (line,) = score(study, write(tmp_path, LOGS | files))
    assert trouble in line


def test_a_tasks_file_that_matches_no_run_is_named_until_it_is_dropped(study, tmp_path):
    write(tmp_path, LOGS | {"right.jsonl": [{"instance_id": task, "patch": PATCH} for task in TASKS]})
    write(tmp_path, {"wrong.jsonl": [{"instance_id": "other", "patch": PATCH}]})
    (line,) = score(study, tmp_path / "alpha", [tmp_path / "right.jsonl", tmp_path / "wrong.jsonl"])
    assert "wrong.jsonl matches no run" in line
    assert score(study, tmp_path / "alpha", [tmp_path / "right.jsonl"]) == []


def test_a_skipped_log_is_shown_with_its_system_until_it_is_repaired(study, tmp_path):
    write(tmp_path, LOGS | {"alpha/x.traj": "", "alpha/y.json": "{", f"beta/{A}.json": chat()})
    (line,) = score(study, tmp_path)
    assert line.startswith("2 logs skipped, and in no figure (2 of alpha).") and "x.traj: it is empty" in line
    assert warning_lines(study, Selection(systems=["beta"])) == []
    assert warning_lines(study, Selection(), skipped_logs=False) == []
    assert score(study, tmp_path / "beta") == [line]
    (write(tmp_path, {"alpha/y.json": chat()}) / "alpha/x.traj").unlink()
    assert score(study, tmp_path / "alpha") == []


def test_skipped_logs_follow_their_system(study, tmp_path):
    score(study, write(tmp_path, LOGS | {"alpha/x.traj": ""}))
    rename_system(study, "alpha", "gamma")
    assert "(1 of gamma)" in warning_lines(study, Selection())[0]
    remove_system(study, "gamma")
    assert warning_lines(study, Selection()) == []


def test_unlisted_warnings_are_grouped_by_their_words(study):
    for number, word in enumerate(["odd", "odd", "strange", "curious", "rare"]):
        put_run(study, pack(measure(make_run(task_id=str(number), warnings=(f"Row {number} is {word}.",)))))
    found = warning_lines(study, Selection())
    assert found[0] == "2 runs with a warning (such as alpha/0). Row 0 is odd."
    assert found[3:] == ["1 other warning; `judge show` gives a run's own."]


def test_a_study_of_the_last_release_has_its_warnings_summed_up(tmp_path):
    path = shutil.copy(Path(__file__).parents[1] / "released/0.1.0/study.db", tmp_path)
    with sqlite3.connect(path) as db:
        warning = "The log is damaged: it is cut off, and was read as far as it goes."
        db.execute("UPDATE run_details SET review = json_set(review, '$.warnings', json_array(?))", (warning,))
        (runs,) = db.execute("SELECT count(*) FROM runs").fetchone()
    db.close()
    with Study(Path(path)) as study:
        assert warning_lines(study, Selection())[-1].startswith(f"{runs} runs with a cut or damaged log")


def test_many_listed_runs_are_summed_up_in_parts_and_in_order_of_id(monkeypatch):
    monkeypatch.setattr("judge.study.warnings._RUNS_AT_ONCE", 2)
    parts = in_parts(Selection(systems=["alpha"], run_ids=["e", "a", "d", "c", "b"]))
    assert list(parts) == [Selection(systems=["alpha"], run_ids=ids) for ids in (["a", "b"], ["c", "d"], ["e"])]
