import pickle

import pytest

from judge.errors import JudgeError
from judge.readers import discover, load
from tests.readers.logs import OTHER_PATCH, PATCH, chat, only, problems, runs, write

A, B = "acme__shop-1", "acme__shop-2"
LAYOUTS = [
    "{id}.json",
    "trajs/{id}.json",
    "trajs/{id}/{id}.traj.json",
    "{id}/trajectory.json",
    "{id}/transcripts/first.jsonl.gz",
]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_way_to_name_the_logs_gives_the_same_runs(tmp_path, monkeypatch, layout):
    logs = [f"{system}/{layout.format(id=task)}" for system in ("alpha", "beta") for task in (A, B)]
    sides = {f"alpha/logs/{A}/report.json": {"resolved": True}, "beta/preds.json": {B: {"model_patch": PATCH}}}
    write(tmp_path, dict.fromkeys(logs, chat()) | sides)
    found = runs(tmp_path)
    assert {key: (run.outcome.resolved, run.patch) for key, run in found.items()} == {
        f"alpha/{A}": (True, None),
        f"alpha/{B}": (None, None),
        f"beta/{A}": (None, None),
        f"beta/{B}": (None, PATCH),
    }
    assert runs(tmp_path / "beta", tmp_path / "alpha", tmp_path) == found
    assert runs(*(tmp_path / log for log in logs)) == found
    monkeypatch.chdir(tmp_path / "alpha")
    assert runs(".", "../beta") == found


def test_task_folders_with_any_names(tmp_path):
    write(
        tmp_path,
        {"alpha/sort/trajectory.json": chat(), "alpha/sort/model.patch": PATCH, "alpha/tax/trajectory.json": chat()},
    )
    found = runs(tmp_path / "alpha")
    assert {key: run.patch for key, run in found.items()} == {"alpha/sort": PATCH, "alpha/tax": None}
    assert runs(*tmp_path.glob("alpha/*/trajectory.json")) == found


def test_two_logs_of_a_task_are_attempts_with_their_own_files(tmp_path):
    files = {"one.json": chat(), "two.json": chat(), "solution_one.patch": PATCH, "report.json": {"resolved": True}}
    found = runs(write(tmp_path / "alpha" / A, files).parent)
    assert {key: run.patch for key, run in found.items()} == {f"alpha/{A}~one": PATCH, f"alpha/{A}~two": None}
    assert all(run.outcome.resolved is None and "report.json could belong" in run.warnings[0] for run in found.values())


def test_two_patches_that_fit_are_both_named(tmp_path):
    run = only(write(tmp_path, {f"{A}/trajectory.json": chat(), f"{A}/a.patch": PATCH, f"{A}/b.patch": OTHER_PATCH}))
    assert run.patch is None
    assert "a.patch and" in run.warnings[0] and "b.patch" in run.warnings[0]


def test_gold_and_test_patches_are_not_the_agents(tmp_path):
    run = only(write(tmp_path / A, {"trajectory.json": chat(), "gold.patch": PATCH, "test.patch": OTHER_PATCH}))
    assert (run.patch, run.task.gold) == (None, PATCH)


def test_one_systems_report_is_not_anothers(tmp_path):
    rows = [{"instance_id": A, "messages": chat()}]
    write(tmp_path, {"alpha.jsonl": rows, "beta.jsonl": rows, "alpha.results.json": {"resolved": [A]}})
    found = runs(tmp_path / "alpha.jsonl", tmp_path / "beta.jsonl")
    assert {run.system: run.outcome.resolved for run in found.values()} == {"alpha": True, "beta": None}


def test_only_files_that_may_be_logs_or_results_are_reported(tmp_path):
    files = {
        f"{A}.json": chat(),
        "config.json": {"model": "m"},
        "tasks.jsonl": [{"instance_id": A, "problem_statement": "Bad"}],
        "notes.txt": "Hello",
        f"{B}.json": {"moves": []},
        "results.json": "{oops",
    }
    unknown, broken = problems(write(tmp_path, files))
    assert unknown.place.endswith(f"{B}.json") and "manifest" in unknown.cause
    assert broken.place.endswith("results.json")


@pytest.mark.parametrize(
    ("path", "options", "message"),
    [
        ("gone", {}, "does not exist"),
        ("empty", {}, "holds no runs"),
        ("empty/a.patch", {}, "patch file"),
        ("odd", {}, "x.json.*manifest"),
        ("good", {"system": "a/b"}, "cannot name a system"),
        ("good", {"tasks": ["gone.jsonl"]}, "gone.jsonl: there is no such file"),
    ],
)
def test_what_stops_the_work_is_raised_at_once(tmp_path, path, options, message):
    write(tmp_path, {"empty/a.patch": PATCH, "odd/x.json": {"moves": []}, "good/a.json": chat()})
    with pytest.raises(JudgeError, match=message):
        discover([tmp_path / path], **options)


def test_a_stamp_changes_with_whatever_the_run_is_built_from(tmp_path):
    def source(**options):
        (found,) = discover([tmp_path / "alpha"], tasks=[tmp_path / "tasks.jsonl"], **options)
        return found

    write(tmp_path, {f"alpha/{A}.json": chat(), "tasks.jsonl": [{"instance_id": A, "patch": PATCH}]})
    first = source()
    assert source() == first and load(pickle.loads(pickle.dumps(first))) == load(first)
    stamps = {first.stamp, source(benchmark="b").stamp}
    for change in (
        {f"alpha/{A}.json": chat("pwd")},
        {f"alpha/{A}.patch": PATCH},
        {"alpha/results.json": {"resolved": []}},
        {"tasks.jsonl": [{"instance_id": A, "patch": PATCH + "\n"}]},
    ):
        write(tmp_path, change)
        stamps.add(source().stamp)
    assert (len(stamps), source().place) == (6, first.place)


def test_a_link_to_a_parent_folder_ends(tmp_path):
    (write(tmp_path, {"a.json": chat()}) / "loop").symlink_to(tmp_path)
    assert len(runs(tmp_path)) == 1
