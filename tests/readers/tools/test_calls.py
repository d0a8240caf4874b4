import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judge.readers.tools import ToolReply, shell_call, to_call, unwrap
from judge.readers.tools.shell import split_words

SUBMIT = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("Grep", {"pattern": "a", "path": "src"}, {"kind": "search", "query": "a", "path": "src"}),
        ("read_file", {"file_path": "a", "offset": 10, "limit": 5}, {"kind": "read", "lines": (11, 15)}),
        ("mcp__files__read_file", {"path": "a"}, {"kind": "read", "path": "a"}),
        ("str_replace_editor", {"command": "view", "path": "a", "view_range": "[2, 4]"}, {"lines": (2, 4)}),
        ("execute_ipython_cell", {"code": "!pytest"}, {"kind": "shell", "text": "pytest"}),
        ("execute_bash", {"command": "C-c", "is_input": "true"}, {"kind": "other"}),
        ("shell", {"command": ["apply_patch", "*** Begin Patch"]}, {"kind": "edit"}),
        ("think", {"thought": "Hmm."}, {"kind": "note", "text": "think thought=Hmm."}),
        ("WebFetch", "{broken", {"kind": "other"}),
    ],
)
def test_tools_in_neutral_terms(tool, arguments, expected):
    assert to_call(tool, arguments).model_dump(include=set(expected)) == expected


def edits(tool, arguments):
    return [(edit.path, edit.kind, edit.old, edit.new) for edit in to_call(tool, arguments).edits]


def test_edits():
    assert edits("Write", {"file_path": "a", "content": "x"}) == [("a", "write", None, "x")]
    twice = {"file_path": "a", "edits": [{"old_string": "1", "new_string": "2"}, {"old_string": "3"}]}
    assert edits("MultiEdit", twice) == [("a", "replace", "1", "2"), ("a", "replace", "3", "")]
    patch = "*** Add File: a\n+x\n*** Update File: b\n@@ def f\n k\n-1\n+2\n*** Delete File: c\n*** End Patch"
    assert edits("apply_patch", patch) == [
        ("a", "write", None, "x\n"),
        ("b", "replace", "k\n1", "k\n2"),
        ("c", "delete", None, None),
    ]


def test_a_submit_with_other_work_stays_a_shell_command():
    assert shell_call("bash", f"{SUBMIT} && cat patch.txt").kind == "submit"
    assert shell_call("bash", f"rm scratch.py\n{SUBMIT}").kind == "shell"


def test_a_terminals_echo_and_prompt_are_no_output():
    prompt = "[Python Interpreter: /bin/python]\nroot@box:/w # "
    seen = f"OBSERVATION:\nls\r\na.py\r\n{prompt}\n[Command finished with exit code 1]"
    assert unwrap(shell_call("bash", "ls"), ToolReply(seen)) == ToolReply("a.py", 1, False)


def test_a_file_that_starts_with_an_error_is_no_failed_read():
    assert not unwrap(to_call("read_file", {"path": "build.log"}), ToolReply("1\tError: no disk")).failed


@given(st.lists(st.text(), min_size=1))
def test_words_survive_quoting(words):
    assert split_words(shlex.join(words)) == words


@given(st.text(min_size=1))
def test_a_wrapped_script_is_recovered(script):
    assert shell_call("shell", ["bash", "-lc", script]).text == script
