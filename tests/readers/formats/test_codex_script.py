import json

import pytest

from tests.readers.formats.test_codex import call, item, rollout
from tests.readers.logs import kinds, read

PATCH = json.dumps("*** Begin Patch\n*** Update File: cart.py\n@@\n-a\n+b\n*** End Patch")
BOTH = 'const rs = await Promise.all([tools.exec_command({cmd: "pytest"}), tools.exec_command({cmd: "ls"})]);'


def script(source, *printed, status="completed", records=(), key="s"):
    output = [{"text": text} for text in (f"Script {status}\nWall time 0.1 seconds\nOutput:\n", *printed)]
    events = [{"type": "event_msg", "payload": {"type": "item_completed", "item": record}} for record in records]
    return [
        item("custom_tool_call", name="exec", call_id=key, input=source),
        *events,
        item("custom_tool_call_output", call_id=key, output=output),
    ]


def ran(command, output, code=0):
    return {
        "type": "CommandExecution",
        "command": ["bash", "-lc", command],
        "aggregated_output": output,
        "exit_code": code,
    }


def result(output, **more):
    return {"wall_time_seconds": 0.1, "output": output, **more}


def commands(*rows):
    return [(step.call.text, step.output, step.exit_code) for step in read(rollout(*rows)).steps]


@pytest.mark.parametrize(
    "printed",
    [
        [json.dumps(result("1 failed", exit_code=1)), json.dumps(result("cart.py", exit_code=0))],
        [json.dumps([result("1 failed", exit_code=1), result("cart.py", exit_code=0)], indent=2)],
        [json.dumps([{"value": result("1 failed", exit_code=1)}, {"value": result("cart.py", exit_code=0)}])],
        [json.dumps(result("1 failed", exit_code=1)) + "\n" + json.dumps(result("cart.py", exit_code=0))],
    ],
)
def test_each_command_gets_its_own_result(printed):
    assert commands(*script(BOTH, *printed)) == [("pytest", "1 failed", 1), ("ls", "cart.py", 0)]


def test_one_printed_text_for_each_command_is_its_output():
    assert commands(*script(BOTH, "1 failed", "cart.py")) == [("pytest", "1 failed", None), ("ls", "cart.py", None)]


def test_commands_whose_output_cannot_be_divided_are_one_step():
    assert commands(*script(BOTH, "1 failed\ncart.py")) == [("pytest\nls", "1 failed\ncart.py", None)]


def test_what_codex_recorded_counts_before_what_the_script_printed():
    rows = script(BOTH, "done", records=[ran("ls", "cart.py"), ran("pytest", "1 failed", 1)])
    assert commands(*rows) == [("pytest", "1 failed", 1), ("ls", "cart.py", 0)]


def test_a_command_that_the_script_computes_is_unknown_unless_codex_recorded_it():
    source = 'text(await tools.exec_command({cmd: load("next")}));'
    assert kinds(read(rollout(*script(source, "ok")))) == ["unknown"]
    assert commands(*script(source, "ok", records=[ran("make", "built")])) == [("make", "built", 0)]


def test_a_computed_patch_is_taken_from_the_recorded_change():
    change = {"type": "FileChange", "changes": {"/w/a.py": {"type": "update", "unified_diff": "@@ -1 +1 @@\n-a\n+b\n"}}}
    (step,) = read(rollout(*script('await tools.apply_patch(load("p"));', records=[change]))).steps
    assert [(edit.path, edit.old, edit.new) for edit in step.call.edits] == [("/w/a.py", "a", "b")]


def test_a_refused_patch_ends_the_script():
    source = f'await tools.apply_patch({PATCH}); text(await tools.exec_command({{cmd: "pytest"}}));'
    error = "Script error:\napply_patch verification failed: Failed to find expected lines in cart.py"
    (step,) = read(rollout(*script(source, error, status="failed"))).steps
    assert (step.call.kind, step.failed) == ("edit", True)
    edit, check = read(rollout(*script(source, "{}", "3 passed"))).steps
    assert (edit.failed, check.output) == (False, "3 passed")


def test_a_script_with_a_syntax_error_did_nothing():
    (step,) = read(rollout(*script("await tools.x({", "Script error:\nSyntaxError: Unexpected", status="failed"))).steps
    assert (step.call.kind, step.failed) == ("other", True)


def test_a_command_that_goes_on_gets_its_later_output():
    start = script('text(await tools.exec_command({cmd: "pytest"}))', json.dumps(result("..", session_id=7)))
    poll = script(
        "text(await tools.write_stdin({session_id: 7}))", json.dumps(result("2 passed", exit_code=0)), key="p"
    )
    assert commands(*start, *poll)[0] == ("pytest", "..\n2 passed", 0)


def test_a_script_that_goes_on_gets_its_later_output():
    start = script('text((await tools.exec_command({cmd: "pytest"})).output)', status="running with cell ID 4")
    wait = call("w", "wait", "Script completed\nWall time 9 seconds\nOutput:\n2 passed", cell_id="4")
    assert commands(*start, *wait)[0] == ("pytest", "2 passed", None)


def test_a_record_that_comes_after_the_script_still_gives_the_exit_code():
    start = script('text((await tools.exec_command({cmd: "pytest"})).output)', "..")
    poll = script("await tools.write_stdin({session_id: 7})", records=[ran("pytest", "..F\n1 failed", 1)], key="p")
    assert commands(*start, *poll)[0] == ("pytest", "..F\n1 failed", 1)


def test_a_notice_from_a_script_is_not_its_result():
    start, end = script('notify("Testing"); text((await tools.exec_command({cmd: "pytest"})).output)', "2 passed")
    notice = item("custom_tool_call_output", name="exec", call_id="s", output="Testing")
    assert commands(start, notice, end) == [("pytest", "2 passed", None)]
