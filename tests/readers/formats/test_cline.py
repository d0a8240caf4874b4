import json

import pytest

from tests.readers.logs import counts, kinds, only, read, write

DETAILS = "<environment_details>\n# Current Working Directory (/w/shop) Files\ncart.py\n</environment_details>"


def user(*texts):
    return {"role": "user", "content": [{"type": "text", "text": text} for text in (*texts, DETAILS)]}


def model(text):
    return {"role": "assistant", "content": [{"type": "text", "text": text}]}


def edits(step):
    return [(edit.path, edit.kind, edit.old, edit.new) for edit in step.call.edits]


def test_calls_written_as_elements_with_the_usage_beside_them(tmp_path):
    diff = "------- SEARCH\na < b\n=======\na <= b\n+++++++ REPLACE\n"
    history = [
        user("<task>\nFix it.\n</task>"),
        model(
            f"<thinking>Hm.</thinking>Editing.\n<replace_in_file><path>a.py</path><diff>\n{diff}</diff></replace_in_file>"
        ),
        user(
            "[replace_in_file for 'a.py'] Result:",
            "The tool execution failed with the following error:\n<error>x</error>",
        ),
        model("<write_to_file>\n<path>b.html</path>\n<content>\n<content>x</content>\n</content>\n</write_to_file>"),
        user("[write_to_file for 'b.html'] Result:", "The content was successfully saved."),
        model("<attempt_completion><result>Done.</result></attempt_completion>"),
        user("[attempt_completion] Result:", "The user has provided feedback.\n<feedback>\nTest it.\n</feedback>"),
        model("<execute_command><command>cd a &&\npytest</command></execute_command>"),
        user("[execute_command for 'cd a &&\npytest'] Result:", "Command failed with exit code 1.\nOutput:\n1 failed"),
    ]
    spent = {"tokensIn": 10, "tokensOut": 5, "cacheReads": 90, "cacheWrites": 0, "cost": 0.25}
    shown = [
        {"ts": 1785000000000, "say": "api_req_started", "text": json.dumps(spent)},
        {"ts": 1785000010000, "say": "completion_result"},
        {"ts": 1785000500000, "say": "user_feedback"},
        {"ts": 1785000505000, "say": "api_req_started", "text": json.dumps(spent)},
    ]
    files = {"api_conversation_history.json": history, "ui_messages.json": shown, "task_metadata.json": {"files": []}}
    run = only(write(tmp_path / "tasks/1785000000000", files))
    failed, written, _, check = run.steps
    assert (run.format, run.prompt, run.root, kinds(run)) == (
        "cline",
        "Fix it.",
        "/w/shop",
        ["edit", "edit", "submit", "shell"],
    )
    assert (failed.thinking, failed.text, failed.failed) == ("Hm.", "Editing.", True)
    assert edits(failed) + edits(written) == [
        ("a.py", "replace", "a < b", "a <= b"),
        ("b.html", "write", None, "<content>x</content>\n"),
    ]
    assert (check.user, check.output, check.exit_code) == ("Test it.", "1 failed", 1)
    assert (counts(run), run.usage.cost_usd, run.usage.active_seconds) == ((2, 200, 180, 10), 0.5, 15)


def test_roo_code_with_native_calls():
    diff = "<<<<<<< SEARCH\n:start_line:3\n-------\na\n=======\nb\n>>>>>>> REPLACE"
    calls = [
        {"type": "tool_use", "id": "1", "name": "apply_diff", "input": {"path": "a.py", "diff": diff}},
        {"type": "tool_use", "id": "2", "name": "execute_command", "input": {"command": "pytest"}},
    ]
    denied = json.dumps({"status": "denied", "message": "The user denied this operation.", "feedback": "Use make."})
    results = [
        {"type": "tool_result", "tool_use_id": key, "content": text} for key, text in (("1", "Saved."), ("2", denied))
    ]
    run = read(
        [
            user("<user_message>\nFix it.\n</user_message>"),
            {"role": "assistant", "content": calls},
            {"role": "user", "content": [*results, {"type": "text", "text": DETAILS}]},
            model("I will."),
        ]
    )
    assert (edits(run.steps[0]), run.steps[0].failed) == ([("a.py", "replace", "a", "b")], False)
    assert (run.steps[1].failed, run.steps[2].user) == (True, "Use make.")


def test_roo_code_reads_several_files_in_one_call():
    files = "<file><path>a.py</path></file><file><path>b.py</path></file>"
    run = read([user("<task>Fix it.</task>"), model(f"<read_file><args>{files}</args></read_file>")])
    assert [step.call.path for step in run.steps] == ["a.py", "b.py"]


def test_a_task_in_a_tag_is_not_enough_to_be_clines():
    assert read([{"role": "user", "content": "<task>Fix it.</task>"}, model("Done.")]).format == "chat"


def roo_steps(call, *replies):
    return read([user("<task>Fix it.</task>"), model(call), user(*replies), model("Done.")]).steps


APPLY = "<apply_diff><path>a.py</path><diff>\n<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE\n</diff></apply_diff>"
PYTEST = "<execute_command><command>pytest</command></execute_command>"


def test_roo_code_runs_a_command_that_the_user_approved_with_a_note():
    heading = "[execute_command for 'pytest'] Result:"
    note = "The user approved this operation and provided the following context:\n<feedback>\nBe quick.\n</feedback>"
    ended = "Command executed in terminal  within working directory '/w'. Exit code: 2\nOutput:\nno luck"
    check, answer = roo_steps(PYTEST, heading, note, heading, ended)
    assert (check.output, check.exit_code, answer.user) == ("no luck", 2, "Be quick.")


@pytest.mark.parametrize(
    "reply",
    [
        "<error_details>\nThe two texts are the same.\n</error_details>",
        "File does not exist at path: /w/a.py",
        "Access to a.py is blocked by the .rooignore file settings.",
    ],
)
def test_an_edit_that_roo_code_refused_has_failed(reply):
    assert roo_steps(APPLY, "[apply_diff for 'a.py'] Result:", reply)[0].failed


def test_an_edit_that_was_applied_in_part_has_no_known_text():
    step, _ = roo_steps(APPLY, "[apply_diff for 'a.py'] Result:", "But unable to apply all diff parts to file: a.py")
    assert (edits(step), step.failed) == ([("a.py", "change", None, None)], False)


def test_each_file_of_one_read_gets_its_own_text():
    call = "<read_file><args><file><path>a.py</path></file><file><path>b.py</path></file></args></read_file>"
    reply = (
        '<files>\n<file><path>a.py</path>\n<content lines="1-1">\n1 | x = 1\n</content>\n</file>\n'
        "<file><path>b.py</path><error>Not found</error></file>\n</files>"
    )
    found, missing, _ = roo_steps(call, "[read_file for 'a.py', 'b.py'] Result:", reply)
    assert (found.output, found.failed, missing.failed) == ("     1\tx = 1", False, True)


def test_what_the_user_says_on_leaving_plan_mode_is_kept():
    reply = "[The user has switched to ACT MODE.]\n\n<user_message>\nGo on.\n</user_message>"
    call = "<plan_mode_respond><response>A plan.</response></plan_mode_respond>"
    assert roo_steps(call, "[plan_mode_respond] Result:", reply)[1].user == "Go on."


def test_roo_code_names_its_model_among_the_details():
    details = DETAILS.replace("cart.py", "<model>glm-4.6</model>")
    assert read([{"role": "user", "content": f"<task>Fix it.</task>\n{details}"}, model("Done.")]).model == "glm-4.6"
