"""Folders as harnesses leave them."""

import pytest

from judge.errors import JudgeError
from judge.readers import discover
from tests.readers.logs import OTHER_PATCH, PATCH, chat, only, problems, runs, write

A, B = "acme__shop-1", "acme__shop-2"
SUMMARY = {"resolved_ids": [A], "unresolved_ids": [B]}


def outcomes(*paths):
    return {key: run.outcome.resolved for key, run in runs(*paths).items()}


def openhands(task_id, **fields):
    history = [{"id": 1, "source": "agent", "action": "run", "args": {"command": "ls"}}]
    return {"instance_id": task_id, "test_result": {"git_patch": PATCH}, "history": history, "error": None} | fields


def test_a_leaderboard_submission_by_folder_and_by_glob(tmp_path):
    files = {
        f"trajs/{A}.json": chat(),
        f"trajs/{A}.log": "Starting",
        f"logs/{A}/patch.diff": PATCH,
        "results/results.json": {"resolved": [A]},
        "results/resolved_by_repo.json": {"acme/shop": {"resolved": 1, "total": 2}},
        "README.md": "Notes",
    }
    home = write(tmp_path / "alpha", files)
    run = only(home)
    assert (run.run_id, run.outcome.resolved, run.patch) == (f"alpha/{A}", True, PATCH)
    assert only(*home.iterdir()) == run


@pytest.mark.parametrize(
    "results", [{f"logs/run_evaluation/r1/model/{A}/report.json": {A: {"resolved": True}}}, {"model.r1.json": SUMMARY}]
)
def test_results_outside_the_only_system(tmp_path, results):
    gold_check = {f"logs/run_evaluation/r0/gold/{B}/report.json": {B: {"resolved": True}}}
    write(tmp_path, {f"alpha/{A}.json": chat(), f"alpha/{B}.json": chat()} | results | gold_check)
    for found in outcomes(tmp_path), outcomes(*tmp_path.iterdir()):
        assert found[f"alpha/{A}"] and not found[f"alpha/{B}"]


def test_results_outside_several_systems_go_by_name_or_not_at_all(tmp_path):
    files = {f"trajs/{name}/{A}.json": chat() for name in ("alpha", "alpha-mini", "beta")}
    results = {"results/alpha-mini.json": SUMMARY, f"logs/beta/{A}/report.json": {"resolved": False}, "r.json": SUMMARY}
    write(tmp_path, files | results)
    assert outcomes(tmp_path) == {f"alpha/{A}": None, f"alpha-mini/{A}": True, f"beta/{A}": False}
    assert "r.json could belong to alpha or alpha-mini or beta" in runs(tmp_path)[f"alpha/{A}"].warnings[0]


def test_a_system_without_logs_keeps_its_results(tmp_path):
    others = dict.fromkeys(["full/beta/results/results.json", "lite/alpha/results/results.json"], SUMMARY)
    write(tmp_path, {f"full/alpha/trajs/{A}.json": chat()} | others)
    assert outcomes(tmp_path) == {f"alpha/{A}": None}
    with pytest.raises(JudgeError, match="beta holds no runs"):
        discover([tmp_path / "full/alpha", tmp_path / "full/beta"])


def test_the_copies_and_verdicts_beside_an_openhands_output(tmp_path):
    copy = [openhands(A, test_result={"git_patch": OTHER_PATCH})]
    files = {
        "output.jsonl": [openhands(A)],
        "output.swebench_eval.jsonl": [openhands(A, history=None, test_result={"report": {"resolved": True}})],
        f"llm_completions/{A}/call.json": {"messages": chat()},
        **dict.fromkeys(
            ["output.critic_attempt_1.jsonl", "output.with_completions.jsonl.gz", "output.jsonl.bak"], copy
        ),
    }
    home = write(tmp_path / "alpha", files)
    run = only(home)
    assert (run.run_id, run.outcome.resolved, run.patch) == (f"alpha/{A}", True, PATCH)
    assert only(*home.iterdir()) == run


def test_each_harbor_trial_has_its_own_report(tmp_path):
    job = tmp_path / "2026-01-05__12-30-45"
    for trial, reward in (("x1", 1), ("x2", 0)):
        result = {"task_name": A, "trial_name": f"{A}__{trial}", "verifier_result": {"rewards": {"reward": reward}}}
        report = {A: {"resolved": bool(reward)}}
        write(job / f"{A}__{trial}", {"agent/log.json": chat(), "result.json": result, "verifier/report.json": report})
    assert outcomes(job) == {f"{job.name}/{A}~x1": True, f"{job.name}/{A}~x2": False}
    assert discover([job]).reported()[job.name].model_dump() == {"resolved": 1, "total": 2}


@pytest.mark.parametrize(
    "name", ["{}_traj.json", "traj_{}.json", "gpt5.{}.json", "{}/2026-01-02/trajectory.json", "{}/output.jsonl"]
)
def test_the_task_is_found_anywhere_in_the_path(tmp_path, name):
    log = [openhands(A)] if name.endswith("jsonl") else chat()
    write(tmp_path / "alpha", {name.format(A): log, "results.json": {"resolved": [A]}})
    assert outcomes(tmp_path / "alpha") == {f"alpha/{A}": True}


@pytest.mark.parametrize("name", ["{}_{}", "{}/{}/trajectory"])
def test_attempts_by_file_or_folder(tmp_path, name):
    early, late = name.format(A, "early"), name.format(A, "late")
    found = runs(write(tmp_path / "alpha", {f"{early}.json": chat(), f"{late}.json": chat(), f"{late}.patch": PATCH}))
    assert {key: run.patch for key, run in found.items()} == {f"alpha/{A}~early": None, f"alpha/{A}~late": PATCH}


def test_a_model_name_is_no_task(tmp_path):
    assert only(write(tmp_path / "openai__gpt-5", {"sort.json": chat()})).run_id == "openai__gpt-5/sort"


def test_gold_goes_by_folder_and_not_by_the_repositorys_name(tmp_path):
    task = "acme__reference-1"
    run = only(write(tmp_path, {f"{task}.json": chat(), f"{task}.diff": PATCH, f"gold/{task}.diff": OTHER_PATCH}))
    assert (run.patch, run.task.gold) == (PATCH, OTHER_PATCH)


def test_session_trees(tmp_path):
    log = "sessions/2026/01/02/rollout-a.jsonl"
    write(tmp_path, {log: chat(), "sessions/idle.jsonl": [{"type": "summary", "summary": "Earlier work"}]})
    assert only(tmp_path / "sessions").run_id == only(tmp_path / log).run_id == "sessions/rollout-a"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("history.md", "\n# aider chat started at noon\n"),
        (f"{B}/trajectory.json", {"transitions": [{"name": "Search"}], "info": {"resolved": True}}),
        (f"trajs/{B}.yaml", "- role: user"),
        ("sort__x1/agent/other-agent.txt", '{"type": "step-start"}\n'),
        ("events/0.json", {"id": 0, "source": "agent", "action": "run", "args": {}}),
    ],
)
def test_logs_of_other_agents_are_named(tmp_path, name, content):
    (problem,) = problems(write(tmp_path, {f"{A}.json": chat(), name: content}))
    assert problem.place.endswith(name) and "manifest" in problem.cause


@pytest.mark.parametrize(
    ("results", "expected"),
    [
        ({A: True, B: False}, True),
        ({"results": [{"instance_id": A, "resolved": True}]}, True),
        ([{"instance_id": A, "model_patch": PATCH, "resolved": True}], True),
        ([{"instance_id": A, "run_id": "r1", "resolved": True}], True),
        ({"resolved": [A.upper()]}, True),
        ({"resolved": [], "not_resolved": [B]}, None),
    ],
)
def test_more_shapes_of_results(tmp_path, results, expected):
    assert only(write(tmp_path, {f"{A}.json": chat(), "results.json": results})).outcome.resolved is expected


def test_a_list_of_successes_does_not_fail_a_run_of_an_unknown_task(tmp_path):
    assert only(write(tmp_path, {"5d1c.json": chat(), "results.json": {"resolved": [A]}})).outcome.resolved is None


def test_failing_tests_without_groups(tmp_path):
    result = {"instance_id": A, "resolved": False, "failed_tests": ["test_total"]}
    run = only(write(tmp_path, {f"{A}.json": chat(), f"{A}_result.json": result}))
    assert (run.outcome.still_failing, run.outcome.tests_still_failing) == (("test_total",), None)
