from tests.readers.logs import counts, kinds, only, read, write

INIT = {"type": "system", "subtype": "init", "apiKeySource": "login", "cwd": "/w", "session_id": "s", "model": "Auto"}


def said(role, *blocks, **more):
    content = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
    return {"message": {"content": content}} | (more | {"type": role} if more else {"role": role})


def use(tool, **arguments):
    return {"type": "tool_use", "name": tool, "input": arguments}


def streamed(key, tool, arguments, result):
    row = {"type": "tool_call", "call_id": key, "session_id": "s"}
    return [
        row | {"subtype": "started", "tool_call": {tool: {"args": arguments}}},
        row | {"subtype": "completed", "tool_call": {tool: {"args": arguments, "result": result}}},
    ]


def test_a_transcript_has_calls_but_no_results(tmp_path):
    files = {
        "one.jsonl": [
            said("user", "<user_query>\nFix it.\n</user_query>"),
            said("assistant", "Editing.", use("StrReplace", path="/w/a.py", old_string="a", new_string="b")),
            said("assistant", use("Task", prompt="Test it."), use("Delete", path="/w/b.py")),
            said("assistant", "Done."),
            {"type": "turn_ended", "status": "success"},
        ],
        "subagents/two.jsonl": [
            said("user", "<user_query>Test it.</user_query>"),
            said("assistant", use("Shell", command="pytest")),
        ],
    }
    run = only(write(tmp_path / "agent-transcripts/one", files))
    assert (run.format, run.prompt, run.outcome.ended_by, run.warnings) == ("cursor", "Fix it.", "submitted", ())
    assert kinds(run) == ["edit", "other", "edit", "shell", "message"]
    assert (run.steps[3].output, run.steps[3].exit_code, counts(run)) == (None, None, (4, None, None, None))


def test_the_stream_of_the_cli():
    changed = {"beforeFullFileContent": "a\n", "afterFullFileContent": "b\n", "message": "Edited."}
    usage = {"inputTokens": 10, "outputTokens": 5, "cacheReadTokens": 90, "cacheWriteTokens": 0}
    rows = [
        INIT,
        said("user", "Fix it.", session_id="s"),
        *({"type": "thinking", "subtype": "delta", "text": text} for text in ("Hm", "m.")),
        *(said("assistant", text, session_id="s") for text in ("Edit", "ing.", "Editing.")),
        *streamed("1", "editToolCall", {"path": "a.py", "streamContent": "b"}, {"success": changed}),
        *streamed("2", "shellToolCall", {"command": "pytest"}, {"failure": {"exitCode": 1, "stdout": "1 failed"}}),
        *streamed("3", "readToolCall", {"path": "b.py"}, {"error": {"errorMessage": "File not found"}}),
        {"type": "result", "subtype": "success", "duration_ms": 1500, "usage": usage, "session_id": "s"},
    ]
    run = read(rows)
    edit, check, missing = run.steps
    assert (edit.thinking, edit.text, edit.call.edits[0].old, edit.call.edits[0].new) == (
        "Hmm.",
        "Editing.",
        "a\n",
        "b\n",
    )
    assert (check.call.text, check.output, check.exit_code, check.failed) == ("pytest", "1 failed", 1, False)
    assert (missing.call.path, missing.failed) == ("b.py", True)
    assert (run.format, counts(run), run.usage.seconds, run.incomplete) == ("cursor", (None, 100, 90, 5), 1.5, False)
    assert read(rows[:-1]).incomplete


def test_a_transcript_that_opens_with_a_failed_turn_and_that_the_user_stops():
    patch = {"type": "tool_use", "name": "ApplyPatch", "input": {"path": "a.py", "patch": "@@ -1 +1 @@\n-a\n+b"}}
    run = read(
        [
            {"type": "turn_ended", "status": "error", "error": "No credit"},
            {"role": "user", "message": {"content": "<user_query>Fix it.</user_query>"}},
            {"role": "assistant", "message": {"content": [patch]}},
            {"type": "turn_ended", "status": "error", "error": "User aborted request"},
        ]
    )
    assert (run.format, run.prompt, run.outcome.ended_by) == ("cursor", "Fix it.", "interrupted")
    assert [(edit.path, edit.kind) for edit in run.steps[0].call.edits] == [("a.py", "change")]
