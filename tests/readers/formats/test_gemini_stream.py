import pytest

from judge.measure import measure
from tests.readers.logs import counts, lines, read

INIT = {"type": "init", "timestamp": "2026-01-05T10:00:00Z", "session_id": "s", "model": "auto-gemini-3"}
ASKED = {"type": "message", "role": "user", "content": "The total is wrong."}
DONE = {"type": "result", "status": "success", "stats": {}}


def words(text):
    return {"type": "message", "role": "assistant", "content": text, "delta": True}


def call(tool, parameters, **result):
    return [
        {"type": "tool_use", "tool_name": tool, "tool_id": "c", "parameters": parameters},
        {"type": "tool_result", "tool_id": "c", "status": "success"} | result,
    ]


def stream(*rows):
    return read(lines([INIT, ASKED, *rows]))


def test_pieces_of_a_reply_are_joined_as_they_came():
    run = stream(words("I will lo"), words("ok "), words("first."), *call("glob", {"pattern": "*"}), words("No."), DONE)
    assert (run.format, run.prompt) == ("gemini-cli", "The total is wrong.")
    assert [step.text for step in run.steps] == ["I will look first.", "No."]


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ({"output": "1 failed"}, ("1 failed", None, False)),
        ({"output": "Output: 5\nTraceback"}, ("Output: 5\nTraceback", None, False)),
        ({"output": "Output: no\nExit Code: 2\nProcess Group PGID: 7"}, ("no", 2, False)),
        ({"output": ""}, ("", 0, False)),
        ({"output": "Command exited with code: 3"}, ("", 3, False)),
        ({"output": "Command terminated by signal: 9"}, ("Command terminated by signal: 9", None, True)),
        ({}, (None, None, False)),
        ({"status": "error", "error": {"message": "Denied by policy."}}, ("Denied by policy.", None, True)),
    ],
)
def test_a_command_has_an_exit_code_only_where_the_stream_shows_it(result, expected):
    (step,) = stream(*call("run_shell_command", {"command": "python check.py"}, **result), DONE).steps
    assert (step.output, step.exit_code, step.failed) == expected


def test_a_summary_is_not_what_the_model_read():
    said = "The file contains:\n```python\ndef total(price, quantity):\n    subtotal = price\n    return subtotal\n```"
    run = stream(
        *call("read_file", {"file_path": "cart.py"}, output=""),
        *call("grep_search", {"pattern": "total"}, output="Found 3 matches"),
        words(said),
        DONE,
    )
    assert [step.output for step in run.steps] == [None, None, None]
    assert measure(run).facts.process.findings == ()


def test_tokens_include_thinking_and_name_the_model_that_did_the_work():
    models = {
        "gemini-2.5-flash-lite": {"total_tokens": 110, "input_tokens": 100, "output_tokens": 10, "cached": 0},
        "gemini-2.5-pro": {"total_tokens": 1070, "input_tokens": 1000, "output_tokens": 20, "cached": 300},
    }
    run = stream(words("No."), DONE | {"stats": {"models": models}})
    assert (run.model, counts(run)) == ("gemini-2.5-pro", (1, 1100, 300, 80))


@pytest.mark.parametrize(
    ("ending", "ended_by"),
    [
        ([DONE], "submitted"),
        ([{"type": "error", "severity": "warning", "message": "A hook is slow."}, DONE], "submitted"),
        ([{"type": "error", "severity": "warning", "message": "Loop detected, stopping execution"}, DONE], "limit"),
        ([{"type": "result", "status": "error", "error": {"type": "FatalTurnLimitedError"}}], "limit"),
        ([{"type": "result", "status": "error", "error": {"type": "FatalCancellationError"}}], "interrupted"),
        ([{"type": "result", "status": "error", "error": {"type": "Error"}}], "error"),
        ([], None),
        ([DONE, INIT, ASKED], None),
    ],
)
def test_the_ending(ending, ended_by):
    run = stream(words("No."), *ending)
    assert (run.outcome.ended_by, run.incomplete) == (ended_by, ended_by is None)


def test_a_read_with_no_reply_is_repeated_unless_a_command_came_between():
    look, command = call("read_file", {"file_path": "out.log"}), call("run_shell_command", {"command": "make"})
    assert measure(stream(*look, *look, *look, *command, *look, DONE)).facts.process.repeated_reads == 2


@pytest.mark.parametrize("output", ["Command moved to background (PID: 7).", "Command cancelled by user."])
def test_a_script_that_has_not_ended_has_not_passed(output):
    run = stream(*call("run_shell_command", {"command": "python -c 'import shop; shop.go()'"}, output=output), DONE)
    assert measure(run).facts.actions[0].check.passed is None
