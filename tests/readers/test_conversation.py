"""What every reader shares: the user's messages, waits, and tools that are not known."""

import pytest

from judge.readers.user_messages import typed_by_user
from tests.readers.formats.test_claude_code import result, row, use
from tests.readers.logs import chat, kinds, read


def at(time, entry):
    return entry | {"timestamp": f"2026-01-0{time}Z", "uuid": time, "cwd": "C:\\Users\\pat\\shop\\.worktrees\\2"}


def answer(text="Done."):
    return row(0, "assistant", [{"type": "text", "text": text}], id=text, stop_reason="end_turn")


@pytest.mark.parametrize(
    ("message", "typed"),
    [
        ("Fix it.\n<system-reminder>Be brief.</system-reminder>", "Fix it."),
        ("<ide_opened_file>cart.py</ide_opened_file>\nFix it.", "Fix it."),
        ("<timestamp>Monday</timestamp>\n<user_query>\nFix it.\n</user_query>", "Fix it."),
        ('<user_input mode="act">Fix it.</user_input>', "Fix it."),
        (
            "<command-message>review</command-message><command-name>/review</command-name><command-args>7</command-args>",
            "/review 7",
        ),
        ("<command-name>/exit</command-name><command-message>exit</command-message>", ""),
        ("<task-notification>done</task-notification>", ""),
        ("<subagent_notification>{}</subagent_notification>", ""),
        ("Please continue working on the task on whatever approach you think is suitable.", ""),
        ("Why does <system-reminder> show up here?", "Why does <system-reminder> show up here?"),
        ("System: Ubuntu 24.04. The build fails.", "System: Ubuntu 24.04. The build fails."),
    ],
)
def test_the_users_words_are_told_from_the_harnesss(message, typed):
    assert typed_by_user(message) == typed


def test_a_later_request_goes_with_the_next_step_and_the_night_is_no_work():
    run = read(
        [
            at("1T09:00:00", row(0, "user", "Fix it.")),
            at("1T09:00:10", answer()),
            at("1T09:05:00", row(0, "user", "<local-command-stdout>Bye</local-command-stdout>")),
            at("2T09:00:00", row(0, "user", "It still fails.")),
            at("2T09:00:20", answer("Now it is done.")),
        ]
    )
    assert [(step.user, step.text) for step in run.steps] == [("", "Done."), ("It still fails.", "Now it is done.")]
    assert (run.usage.seconds, run.usage.active_seconds) == (86420, 30)
    assert run.root == "C:\\Users\\pat\\shop\\.worktrees\\2"
    assert (run.started_at, run.project) == ("2026-01-01T09:00:00Z", "shop")


@pytest.mark.parametrize(
    ("tool", "answered", "active"),
    [("AskUserQuestion", "1T09:10:05", 10), ("Bash", "1T09:10:05", 610), ("Bash", "1T12:10:05", 10)],
    ids=["a question", "a long command", "an approval left waiting"],
)
def test_waits_for_the_user_within_a_turn(tool, answered, active):
    rows = [
        at("1T09:00:00", row(0, "user", "Fix it.")),
        at("1T09:00:05", use(0, "m", "a", tool, command="make")),
        at(answered, result(0, "a", "Yes.")),
        at(answered.replace(":05", ":10"), answer()),
    ]
    assert read(rows).usage.active_seconds == active


@pytest.mark.parametrize(
    ("tool", "output", "kind"),
    [
        ("mcp__acme__rewrite_module", "ok", "unknown"),
        ("mcp__serena__find_and_replace", "ok", "unknown"),
        ("mcp__ci__get_and_run_tests", "ok", "unknown"),
        ("mcp__tracker__get_issue", "ok", "other"),
        ("mcp__tracker__create_comment", "ok", "other"),
        ("WebFetch", "ok", "other"),
        ("rewrite", "Error: No such tool available: rewrite", "other"),
    ],
)
def test_a_tool_that_may_have_done_anything_is_unknown(tool, output, kind):
    messages = chat(output=output)
    messages[1]["tool_calls"][0]["function"]["name"] = tool
    assert kinds(read(messages)) == [kind]


@pytest.mark.parametrize(("agent", "kind"), [("general-purpose", "unknown"), ("Explore", "other")])
def test_a_subagent_whose_log_is_missing_may_have_edited_unless_it_only_looks(agent, kind):
    run = read([use(1, "m", "a", "Task", subagent_type=agent), result(2, "a", "Found."), answer()])
    assert (kinds(run), "subagent" in run.warnings[0]) == ([kind, "message"], True)
