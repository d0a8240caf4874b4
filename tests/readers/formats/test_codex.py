import json

from judge.readers import read_submission
from tests.readers.logs import PATCH, counts, kinds, lines, read


def item(kind, **payload):
    return {"type": "response_item", "payload": {"type": kind, **payload}}


def call(key, tool, output, **arguments):
    return [
        item("function_call", name=tool, arguments=json.dumps(arguments), call_id=key),
        item("function_call_output", call_id=key, output=output),
    ]


def spent(sent, cached, output):
    usage = {"input_tokens": sent, "cached_input_tokens": cached, "output_tokens": output}
    return {"type": "event_msg", "payload": {"type": "token_count", "info": {"total_token_usage": usage}}}


def rollout(*rows):
    opening = [
        {"type": "session_meta", "payload": {"cwd": "/w"}},
        item("message", role="user", content=[{"text": "<environment_context>/w</environment_context>"}]),
        item("message", role="user", content=[{"text": "The issue is in PROBLEM.md."}]),
    ]
    return lines([*opening, *rows, {"type": "event_msg", "payload": {"type": "task_complete"}}])


def test_rollout_counts_running_totals_once():
    patch = "*** Begin Patch\n*** Update File: repo/shop/cart.py\n@@\n x\n-a = 1\n+a = 2\n*** End Patch"
    log = rollout(
        item("message", role="assistant", content=[{"text": "Reading."}]),
        {"type": "event_msg", "payload": {"type": "agent_message", "message": "Reading."}},
        *call(
            "a", "exec_command", "Wall time: 0 seconds\nProcess exited with code 0\nOutput:\nBad", cmd="cat PROBLEM.md"
        ),
        spent(100, 0, 10),
        spent(100, 0, 10),
        item("custom_tool_call", name="apply_patch", input=patch, call_id="b"),
        item("custom_tool_call_output", call_id="b", output="Exit code: 0\nWall time: 0 seconds\nOutput:\nSuccess."),
        spent(250, 90, 30),
    )
    run = read_submission(system="alpha", task_id="shop-1", trajectory=log, patch=PATCH)
    assert (kinds(run), counts(run)) == (["shell", "edit"], (2, 250, 90, 30))
    assert (run.steps[0].text, run.steps[0].exit_code, run.steps[1].output) == ("Reading.", 0, "Success.")
    assert (run.task.issue, run.root, run.outcome.ended_by) == ("Bad", "/w/repo", "submitted")


def test_polled_output_reaches_its_command():
    started = "Wall time: 9 seconds\nProcess running with session ID 7\nOutput:\ncollecting"
    ended = "Wall time: 2 seconds\nProcess exited with code 1\nOutput:\n1 failed"
    run = read(
        rollout(*call("a", "exec_command", started, cmd="pytest"), *call("b", "write_stdin", ended, session_id=7))
    )
    assert kinds(run) == ["shell", "other"]
    assert (run.steps[0].output, run.steps[0].exit_code) == ("collecting\n1 failed", 1)


def test_the_older_shell_tool():
    output = json.dumps({"output": "no", "metadata": {"exit_code": 3}})
    (step,) = read(rollout(*call("a", "shell", output, command=["bash", "-lc", "ls 'a b'"], workdir="sub"))).steps
    assert (step.call.text, step.call.cwd, step.output, step.exit_code) == ("ls 'a b'", "/w/sub", "no", 3)


def test_exec_json():
    command = {"type": "command_execution", "command": "/bin/bash -lc 'ls -a'", "aggregated_output": "no"}
    rows = [
        {"type": "thread.started"},
        {"type": "item.completed", "item": {"type": "todo_list", "items": []}},
        {"type": "item.started", "item": command},
        {"type": "item.completed", "item": command | {"exit_code": 2, "status": "failed"}},
        {"type": "item.completed", "item": {"type": "file_change", "changes": [{"path": "/w/a.py", "kind": "update"}]}},
        {"type": "item.completed", "item": {"type": "agent_message", "text": "Done."}},
        {"type": "turn.completed", "usage": {"input_tokens": 900, "cached_input_tokens": 600, "output_tokens": 50}},
    ]
    run = read("Reading prompt from stdin...\n" + lines(rows))
    assert (kinds(run), counts(run)) == (["note", "shell", "edit", "message"], (None, 900, 600, 50))
    assert (run.steps[1].call.text, run.steps[1].exit_code, run.steps[1].failed) == ("ls -a", 2, False)


def test_exec_json_may_open_with_an_error():
    rows = [{"type": "error", "message": "Reconnecting"}, {"type": "thread.started"}, {"type": "turn.failed"}]
    assert read(lines(rows)).format == "codex-exec"


def test_a_rollout_that_ends_with_its_answer_is_whole():
    started = {"type": "event_msg", "payload": {"type": "task_started"}}
    words = [
        item("message", role="assistant", content=[{"text": "Done."}], phase=phase)
        for phase in ("commentary", "final_answer")
    ]
    assert [read([started, last]).incomplete for last in words] == [True, False]
