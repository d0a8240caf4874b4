import json

import pytest

from tests.readers.logs import PATCH, chat, counts, kinds, only, read, runs, write


def test_anthropic_blocks():
    edit = {"command": "str_replace", "path": "/repo/a.py", "old_str": "1", "new_str": "2"}
    blocks = [
        {"type": "thinking", "thinking": "Hmm."},
        {"type": "text", "text": "Fixing."},
        {"type": "tool_use", "id": "t", "name": "str_replace_based_edit_tool", "input": edit},
    ]
    run = read(
        [
            {"role": "user", "content": "Fix it."},
            {"role": "assistant", "content": blocks, "usage": {"input_tokens": 5, "cache_read_input_tokens": 20}},
            {
                "role": "user",
                "content": [{"type": "tool_result", "tool_use_id": "t", "content": "No", "is_error": True}],
            },
            {"role": "assistant", "content": "Try:\n```bash\nls\n```"},
        ]
    )
    assert kinds(run) == ["edit", "message"]
    assert (run.steps[0].thinking, run.steps[0].text, run.steps[0].failed) == ("Hmm.", "Fixing.", True)
    assert (counts(run), run.root) == ((2, 25, 20, None), "/repo")


def test_calls_without_ids_are_answered_in_order():
    calls = [{"function": {"name": "bash", "arguments": {"command": command}}} for command in ("ls", "pwd")]
    answers = [{"role": "tool", "content": text} for text in ("a.py", "/repo")]
    run = read([{"role": "user", "content": "Go."}, {"role": "assistant", "tool_calls": calls}, *answers])
    assert [step.output for step in run.steps] == ["a.py", "/repo"]


@pytest.mark.parametrize(
    "written",
    [
        "<function=bash>\n<parameter=command>ls -a</parameter>\n</function>",
        '<tool_call>{"name": "bash", "arguments": {"command": "ls -a"}}</tool_call>',
        "<execute_bash>\nls -a\n</execute_bash>",
        "```\nls -a\n```",
    ],
)
def test_calls_written_as_text(written):
    messages = [("user", "Go.\nbash-$"), ("ai", f"Look.\n{written}"), ("user", "OBSERVATION:\na.py")]
    (step,) = read({"trajectory": [{"role": role, "text": text} for role, text in messages]}).steps
    assert (step.text, step.call.text, step.output) == ("Look.", "ls -a", "a.py")


def test_a_bare_list_knows_no_usage_or_outcome():
    run = read(chat())
    assert (counts(run), run.usage.cost_usd, run.patch, run.outcome.resolved) == (
        (1, None, None, None),
        None,
        None,
        None,
    )


def test_a_row_gives_its_outcome_and_patch(tmp_path):
    row = {"instance_id": "acme__shop-1_7", "messages": json.dumps(chat()), "target": True, "generated_patch": PATCH}
    run = only(write(tmp_path, {"rows.jsonl": [row]}) / "rows.jsonl")
    assert (run.system, run.task.task_id, run.outcome.resolved, run.patch) == ("rows", "acme__shop-1", True, PATCH)


def test_a_patch_from_another_row_is_left_out(tmp_path):
    rows = [
        {"instance_id": name, "messages": chat(command), "patch": PATCH}
        for name, command in (("own", "sed -i s/1/2/ shop/cart.py"), ("other", "ls"))
    ]
    own, other = runs(write(tmp_path, {"rows.jsonl": rows})).values()
    assert (own.patch, own.task.gold, other.patch) == (PATCH, None, None)
    assert "does not match" in other.warnings[0]
