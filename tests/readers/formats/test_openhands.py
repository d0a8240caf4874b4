from tests.readers.logs import OTHER_PATCH, PATCH, counts, kinds, only, read, runs, write


def action(key, kind, response, **arguments):
    metadata = {"model_response": {"id": response, "usage": {"prompt_tokens": 100, "completion_tokens": 10}}}
    return {"id": key, "source": "agent", "action": kind, "args": arguments, "tool_call_metadata": metadata}


def output_row(task_id="acme__shop-1", command="pytest"):
    history = [
        {"id": 0, "source": "user", "action": "message", "args": {"content": "<issue>Bad total</issue> Be brief."}},
        action(1, "run", "r1", command=command, thought="Testing."),
        action(2, "edit", "r1", path="/w/a.py", command="str_replace", old_str="1", new_str="2", content=""),
        {
            "source": "agent",
            "observation": "run",
            "cause": 1,
            "content": "no",
            "extras": {"metadata": {"exit_code": 1}},
        },
        {"source": "agent", "observation": "edit", "cause": 2, "content": "ERROR:\nNo replacement was performed"},
        {"source": "agent", "observation": "error", "content": "Missing required argument"},
        action(3, "finish", "r2"),
    ]
    return {
        "instance_id": task_id,
        "history": history,
        "metrics": {"accumulated_cost": 0.4},
        "test_result": {"git_patch": PATCH},
        "instance": {"patch": OTHER_PATCH},
        "report": {"resolved": False},
        "error": "Agent reached maximum iteration.",
    }


def test_output_rows(tmp_path):
    run = only(write(tmp_path, {"alpha/output.jsonl": [output_row()]}) / "alpha/output.jsonl")
    assert (run.run_id, kinds(run)) == ("alpha/acme__shop-1", ["shell", "edit", "rejected", "submit"])
    assert (run.steps[0].exit_code, run.steps[1].failed, run.steps[1].call.edits[0].kind) == (1, True, "replace")
    assert (counts(run), run.usage.cost_usd) == ((2, 200, None, 20), 0.4)
    assert (run.task.issue, run.patch, run.task.gold) == ("Bad total", PATCH, OTHER_PATCH)
    assert (run.outcome.resolved, run.outcome.ended_by) == (False, "limit")


def test_only_a_repeated_task_gets_attempts(tmp_path):
    rows = [output_row(), output_row("acme__shop-2"), output_row(command="ls")]
    found = runs(write(tmp_path, {"output.jsonl": rows}))
    assert [run.attempt is None for run in found.values()] == [False, True, False]
    assert found.keys() == runs(write(tmp_path, {"output.jsonl": rows[::-1]})).keys()


def test_an_sdk_conversation_is_one_run(tmp_path):
    def metrics(sent, cost):
        usage = {"prompt_tokens": sent, "completion_tokens": 5, "cache_read_tokens": 90, "cache_write_tokens": 30}
        return {"accumulated_cost": cost, "token_usages": [usage]}

    stats = {"usage_to_metrics": {"default": metrics(100, 0.25), "condenser": metrics(200, 0.5)}}
    called = {"kind": "ActionEvent", "source": "agent", "tool_name": "terminal", "tool_call_id": "a"}
    seen = {"content": [{"text": "a.py"}], "metadata": {"exit_code": 0}}
    files = {
        "talk/base_state.json": {"id": "talk", "agent": {}, "max_iterations": 9, "stats": stats},
        "talk/events/event-00000-x.json": called | {"action": {"command": "ls"}},
        "talk/events/event-00001-y.json": called | {"kind": "ObservationEvent", "observation": seen},
    }
    run = only(write(tmp_path, files))
    assert (run.task.task_id, run.steps[0].output, run.usage.cost_usd) == ("talk", "a.py", 0.75)
    # The first call's 100 cannot hold 90 read and 30 written, so its cache writes were left out.
    assert counts(run) == (2, 330, 180, 10)


def test_sdk_observations_find_their_actions_by_id():
    action = {"kind": "ActionEvent", "source": "agent", "tool_name": "terminal", "action": {"command": "ls"}}
    seen = {"kind": "ObservationEvent", "source": "environment"}
    events = [action | {"id": key} for key in "ab"]
    events += [seen | {"action_id": key, "observation": {"content": [{"text": key}]}} for key in "ab"]
    assert [step.output for step in read(events).steps] == ["a", "b"]


def test_an_acp_call_is_one_step_however_often_it_is_logged():
    def acp(key, kind, **more):
        return {"kind": "ACPToolCallEvent", "source": "agent", "tool_call_id": key, "tool_kind": kind, **more}

    diff = {"type": "diff", "path": "a.py", "old_text": "a", "new_text": "b"}
    output = {"stdout": "1 failed", "stderr": "", "exit_code": 1}
    edit, check = read(
        [
            acp("1", "edit", title="Edit a.py", status="completed", content=[diff]),
            acp("2", "execute", title="Run", status="in_progress", raw_input={"command": ["bash", "-lc", "pytest"]}),
            acp("2", "execute", title="Run", status="failed", raw_input=None, raw_output=output),
        ]
    ).steps
    assert [(change.path, change.old, change.new) for change in edit.call.edits] == [("a.py", "a", "b")]
    assert (check.call.text, check.output, check.exit_code, check.failed) == ("pytest", "1 failed", 1, False)


def test_the_iteration_limit_is_a_limit_and_no_error():
    error = {"kind": "ConversationErrorEvent", "source": "environment", "code": "MaxIterationsReached"}
    state = {"id": "x", "agent": {}, "max_iterations": 2, "execution_status": "error", "history": [error]}
    assert read(state).outcome.ended_by == "limit"
