import json

import pytest

from judge.readers.formats.chat_export import chat_row
from judge.records import FileEdit, Run, Step, Task, ToolCall
from tests.readers.logs import kinds, only, read, runs, write

EDIT = FileEdit(path="cart.py", kind="replace", old="a", new="b", lines=(3, 4))
STEPS = (
    Step(
        number=1, thinking="Where?", call=ToolCall(tool="Read", kind="read", text="Read x", path="cart.py"), output="a"
    ),
    Step(number=2, output="Write one command.", rejected=True),
    Step(number=3, call=ToolCall(tool="Edit", kind="edit", text="Edit x", edits=(EDIT,)), output="No.", failed=True),
    Step(number=4, text="Use <function=bash> here."),
    Step(
        number=5,
        user="Test it.",
        call=ToolCall(tool="PowerShell", kind="shell", text="pytest", shell="powershell", cwd="C:\\shop"),
        output="Exit code 1\n1 failed",
        exit_code=1,
    ),
    Step(number=6, call=ToolCall(tool="acme.deploy", kind="unknown", text="acme.deploy to=prod")),
)
RUN = Run(system="alpha", task=Task(task_id="shop-1"), format="x", origin="", log_hash="", prompt="Fix.", steps=STEPS)


def test_a_row_reads_back_as_the_same_steps(tmp_path):
    write(tmp_path, {"set.jsonl": [chat_row(RUN)]})
    back = only(tmp_path / "set.jsonl")
    assert (back.steps, back.prompt, back.task.task_id) == (STEPS, "Fix.", "shop-1")


def test_the_messages_are_plain_chat_messages():
    row = chat_row(RUN)
    assert row["run_id"] == "alpha/shop-1"
    assert {key for message in row["messages"] for key in message} == {
        "role", "content", "reasoning_content", "tool_calls", "tool_call_id",
    }  # fmt: skip
    functions = [call["function"] for message in row["messages"] for call in message.get("tool_calls", ())]
    assert [function["name"] for function in functions] == ["read_file", "edit_file", "powershell", "acme_deploy"]
    assert json.loads(functions[2]["arguments"]) == {"command": "pytest", "cwd": "C:\\shop"}


def test_the_messages_alone_keep_the_calls_and_exit_codes():
    back = read(chat_row(RUN)["messages"])
    assert kinds(back) == ["read", "edit", "message", "shell", "unknown"]
    assert (back.steps[1].call.edits[0].new, back.steps[3].exit_code, back.steps[3].user) == ("b", 1, "Test it.")


def test_a_row_whose_messages_were_cut_is_read_from_its_messages():
    row = chat_row(RUN)
    assert kinds(read(row | {"messages": row["messages"][:3]})) == ["read"]


@pytest.mark.corpus
@pytest.mark.parametrize("folder", ["formats", "sessions", "study/java", "study/verified", "lookups"])
def test_every_real_run_reads_back_as_the_same_steps(corpus, folder):
    for run in runs(corpus / folder).values():
        if run.steps:
            assert read(json.dumps(chat_row(run))).steps == run.steps, run.run_id
