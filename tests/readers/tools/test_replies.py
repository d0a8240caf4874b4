import json

import pytest

from judge.readers.tools import ToolReply, to_call, unwrap

QWEN = "Command: make\nDirectory: (root)\nOutput: {}\nError: (none)\nExit Code: {}\nSignal: {}\nProcess Group PGID: 7"
ROO = "Command executed in terminal within working directory '/w'. "


@pytest.mark.parametrize(
    ("tool", "logged", "expected"),
    [
        (
            "run_shell_command",
            "<untrusted_context>\nOutput: no\nExit Code: 2\nProcess Group PGID: 7\n</untrusted_context>",
            ("no", 2, False),
        ),
        (
            "run_shell_command",
            '<untrusted_context source="x">\nOutput: (empty)\nProcess Group PGID: 7\n</untrusted_context>',
            ("", 0, False),
        ),
        ("run_shell_command", QWEN.format("no", 2, "(none)"), ("no", 2, False)),
        ("run_shell_command", QWEN.format("ok", 0, 0), ("ok", 0, False)),
        ("run_shell_command", QWEN.format("half", "(none)", 9), ("half", None, False)),
        ("bash", "no\n\nCommand exited with code 2", ("no", 2, False)),
        ("bash", "ok\n<exited with exit code 0>", ("ok", 0, False)),
        ("bash", "no\n<shellId: build-1 completed with exit code 2>", ("no", 2, False)),
        ("bash", '{"error": "a program printed this"}', ('{"error": "a program printed this"}', None, False)),
        ("execute_command", "Command executed.\nOutput:\nok", ("ok", None, False)),
        ("execute_command", "Command executed successfully (exit code 0).\nOutput:\nok", ("ok", 0, False)),
        ("execute_command", "Command failed with exit code 2.\nOutput:\nno", ("no", 2, False)),
        ("execute_command", f"{ROO}Exit code: 0\nOutput:\nok", ("ok", 0, False)),
        (
            "execute_command",
            f"{ROO}Command execution was not successful, inspect it.\nExit code: 2\nOutput:\nno",
            ("no", 2, False),
        ),
        ("execute_command", "The user denied this operation.", ("The user denied this operation.", None, True)),
        (
            "run_commands",
            json.dumps([{"query": "make", "result": "[Command exited with code 2]\n\nno", "success": False}]),
            ("no", 2, False),
        ),
        ("shellToolCall", json.dumps({"failure": {"exitCode": 2, "stdout": "no", "stderr": ""}}), ("no", 2, False)),
        ("shellToolCall", json.dumps({"rejected": {"reason": "Not allowed"}}), ("Not allowed", None, True)),
        (
            "apply_diff",
            json.dumps({"status": "error", "message": "It failed", "error": "No match"}),
            ("It failed\nNo match", None, True),
        ),
    ],
)
def test_a_harnesss_wrapping_gives_the_exit_code_and_is_removed(tool, logged, expected):
    assert unwrap(to_call(tool, {"command": "make", "path": "a"}), ToolReply(logged)) == expected


@pytest.mark.parametrize(
    ("tool", "arguments", "cwd", "expected"),
    [
        ("PowerShell", {"command": "dir"}, "/w", ("dir", "powershell")),
        ("Bash", {"command": "ls"}, "C:\\w", ("ls", "posix")),
        ("shell_command", {"command": "dir"}, "C:\\w", ("dir", "powershell")),
        ("exec_command", {"cmd": "dir", "shell": "C:\\Windows\\cmd.exe"}, "C:\\w", ("dir", "cmd")),
        ("shell", {"command": ["pwsh.exe", "-NoProfile", "-Command", "dir a\\b"]}, None, ("dir a\\b", "powershell")),
        ("shell", {"command": ["cmd.exe", "/d", "/c", "type a"]}, None, ("type a", "cmd")),
        ("shell", {"command": "\"C:\\\\Program Files\\\\pwsh.exe\" -Command 'dir a'"}, None, ("dir a", "powershell")),
        ("shell", {"command": ["bash", "-lc", "ls"]}, "C:\\w", ("ls", "posix")),
    ],
)
def test_a_script_has_the_language_of_its_shell(tool, arguments, cwd, expected):
    call = to_call(tool, arguments, cwd)
    assert (call.text, call.shell) == expected


@pytest.mark.parametrize(
    ("tool", "shown"),
    [
        ("read", "<path>a</path>\n<type>file</type>\n<content>\n9: if a:\n10:     b\n</content>"),
        ("read", "<file>\n00009| if a:\n00010|     b\n</file>"),
        ("read_files", " 9 | if a:\n10 |     b"),
        ("view", "9. if a:\n10.     b"),
    ],
)
def test_every_tools_line_numbers_get_one_form(tool, shown):
    assert unwrap(to_call(tool, {"path": "a"}), ToolReply(shown)).output == "     9\tif a:\n    10\t    b"


def test_a_numbered_list_in_a_file_stays():
    notes = "1. Install\n2. Run\nThat is all."
    assert unwrap(to_call("view", {"path": "a"}), ToolReply(notes)).output == notes
