"""What a released version stored opens whole in this one."""

import json
import shutil
from pathlib import Path

import pytest

from judge.study import Study, choose_judge, get_case, select_runs
from judge.study.jobs import job_run, waiting_jobs
from judge.study.labels import list_labels

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/study.db"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request, tmp_path):
    return shutil.copytree(request.param, tmp_path, dirs_exist_ok=True)


def assert_holds(now, then, place):
    """Later releases may add keys, but not drop or change any."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value, f"{place}.{key}")
    elif isinstance(then, list):
        for position, (new, old) in enumerate(zip(now, then, strict=True)):
            assert_holds(new, old, f"{place}[{position}]")
    else:
        assert now == (pytest.approx(then) if isinstance(then, float) else then), place


def test_there_is_a_release_to_test():
    assert RELEASES


def test_commands_read_what_they_read_then(cli, release):
    for reading in map(json.loads, (release / "readings.jsonl").read_text().splitlines()):
        assert reading["records"]
        assert_holds(cli(*reading["arguments"]).records, reading["records"], " ".join(reading["arguments"]))


def test_every_run_label_and_waiting_job_is_there(release):
    with Study(release / "study.db") as study:
        runs = list(select_runs(study, choose_judge(study)))
        assert [len(get_case(study, run.run_id).run.steps) for run in runs] == [run.figures["steps"] for run in runs]
        assert len(list_labels(study)) == len(runs) == 4
        assert [job_run(study, job).run_id for job in waiting_jobs(study, 9)] == ["hasty/tinyshop-11"]
