import json

from judge.readers import discover
from tests.readers.logs import counts, kinds, only, read, runs, write


def step(command, **fields):
    return {
        "source": "agent",
        "message": "Executed Bash c",
        "tool_calls": [{"tool_call_id": "c", "function_name": "Bash", "arguments": {"command": command}}],
        "observation": {"results": [{"source_call_id": "c", "content": "ok\n\n[stdout]\nok"}]},
        "metrics": {"prompt_tokens": 100, "completion_tokens": 10, "cached_tokens": 50},
    } | fields


def atif(*steps, **fields):
    return {"schema_version": "ATIF-v1.7", "agent": {}, "steps": list(steps)} | fields


def test_converters_additions_are_dropped():
    words = {"source": "agent", "message": "Listing.", "metrics": {"prompt_tokens": 0}}
    run = read(atif({"source": "user", "message": "Fix it."}, words, step("ls")))
    assert [(step.text, step.output) for step in run.steps] == [("Listing.", "ok")]
    assert counts(run) == (1, 100, 50, 10)


def test_a_continuation_joins_its_run_without_the_copied_context(tmp_path):
    start = atif(step("ls"), continued_trajectory_ref="trajectory.cont-1.json")
    assert "was not found" in read(start).warnings[0]
    totals = {"total_prompt_tokens": 700, "total_completion_tokens": 60, "total_cached_tokens": 100}
    rest = atif(step("ls", is_copied_context=True), step("pwd"), final_metrics=totals)
    rest["agent"] = {"extra": {"continuation_index": 1}}
    run = only(write(tmp_path, {"t/trajectory.json": start, "t/trajectory.cont-1.json": rest}))
    assert ([step.call.text for step in run.steps], counts(run), run.warnings) == (["ls", "pwd"], (2, 700, 100, 60), ())


def test_an_embedded_subagent_adds_its_steps():
    spawn = step("ls", observation={"results": [{"subagent_trajectory_ref": [{"trajectory_id": "kid"}]}]})
    run = read(atif(spawn, subagent_trajectories=[atif(step("pwd"), trajectory_id="kid")]))
    assert (len(run.steps), counts(run)) == (2, (2, 200, 100, 20))


def test_terminus_keystrokes_are_one_script():
    reply = {"analysis": "So.", "commands": [{"keystrokes": "cd a\n"}, {"keystrokes": "ls\n"}], "task_complete": True}
    screen = {"results": [{"content": "New Terminal Output:\nb.py"}]}
    run = read(atif({"source": "agent", "message": json.dumps(reply), "observation": screen}))
    assert (kinds(run), run.steps[0].call.text, run.steps[0].output) == (["shell", "submit"], "cd a\nls", "b.py")


def test_a_harbor_job(tmp_path):
    def trial(name, reward, exception=None):
        return {
            "task_name": "sort",
            "trial_name": name,
            "source": "bench",
            "verifier_result": None if reward is None else {"rewards": {"reward": reward}},
            "exception_info": {"exception_type": exception},
        }

    start = json.dumps({"type": "system", "subtype": "init", "session_id": "s"}) + "\n"
    files = {
        "result.json": {"n_total_trials": 3},
        "config.json": {"job_name": "job"},
        "sort__aaa/result.json": trial("sort__aaa", 1.0),
        "sort__aaa/agent/trajectory.json": atif(step("ls")),
        "sort__aaa/agent/claude-code.txt": start + json.dumps({"type": "result", "total_cost_usd": 0.3}),
        "sort__bbb/result.json": trial("sort__bbb", 0.0, "AgentTimeoutError"),
        "sort__bbb/agent/claude-code.txt": start,
        "sort__bbb/verifier/ctrf.json": {"results": {"tests": [{"name": "test_order", "status": "failed"}]}},
        "sort__ccc/result.json": trial("sort__ccc", None, "EnvironmentStartTimeoutError"),
    }
    found = runs(write(tmp_path / "job", files))
    assert list(found) == ["job/sort~aaa", "job/sort~bbb"]
    good, late = found.values()
    assert (good.outcome.resolved, good.usage.cost_usd, good.task.benchmark) == (True, 0.3, "bench")
    assert (late.outcome.resolved, late.outcome.ended_by, late.outcome.still_failing) == (
        False,
        "timeout",
        ("test_order",),
    )
    assert discover([tmp_path]).reported()["job"].model_dump() == {"resolved": 1, "total": 3}
