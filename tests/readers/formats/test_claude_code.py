import pytest

from judge.readers import read_runs
from tests.readers.logs import counts, kinds, lines, only, read, runs, write

USAGE = {"input_tokens": 5, "cache_read_input_tokens": 100, "cache_creation_input_tokens": 20, "output_tokens": 7}


def row(second, kind, content, **message):
    stamp = f"2026-01-01T00:00:{second:02}Z"
    return {
        "type": kind,
        "sessionId": "s",
        "uuid": stamp,
        "timestamp": stamp,
        "message": {"content": content, **message},
    }


def use(second, reply, key, tool, **arguments):
    return row(
        second, "assistant", [{"type": "tool_use", "id": key, "name": tool, "input": arguments}], id=reply, usage=USAGE
    )


def result(second, key, text, is_error=False):
    return row(second, "user", [{"type": "tool_result", "tool_use_id": key, "content": text, "is_error": is_error}])


def test_a_reply_split_over_rows_is_counted_once():
    rows = [
        {"type": "queue-operation", "sessionId": "s"},
        row(0, "user", "Fix it."),
        row(1, "assistant", [{"type": "text", "text": "Testing."}], id="m1", usage=USAGE),
        use(2, "m1", "a", "Bash", command="pytest"),
        result(3, "a", "Exit code 1\n1 failed", is_error=True),
        result(4, "b", "3\tx"),
        use(5, "m1", "b", "Read", file_path="/w/a.py", offset=3, limit=2),
        row(9, "assistant", [{"type": "text", "text": "Done."}], id="m2", usage=USAGE, stop_reason="end_turn"),
    ]
    run = read([*rows, *rows[2:5]])
    assert (kinds(run), counts(run)) == (["shell", "read", "message"], (2, 250, 200, 14))
    assert (run.steps[0].output, run.steps[0].exit_code, run.steps[0].failed) == ("1 failed", 1, False)
    assert (run.steps[1].call.lines, run.steps[1].output) == ((3, 4), "3\tx")
    assert (run.usage.seconds, run.outcome.ended_by) == (9, "submitted")


def test_a_reused_call_id_answers_the_latest_call():
    run = read(
        [use(1, "m1", "a", "Bash", command="ls"), use(2, "m2", "a", "Bash", command="pwd"), result(3, "a", "/w")]
    )
    assert [step.output for step in run.steps] == [None, "/w"]


def test_the_result_row_of_a_stream_has_the_totals():
    spent = {"inputTokens": 10, "cacheReadInputTokens": 300, "cacheCreationInputTokens": 40, "outputTokens": 90}
    end = {"type": "result", "subtype": "error_max_turns", "total_cost_usd": 0.2, "modelUsage": {"m": spent}}
    run = read([{"type": "system", "subtype": "init", "session_id": "s"}, use(1, "m1", "a", "Bash", command="ls"), end])
    assert (counts(run), run.usage.cost_usd, run.outcome.ended_by) == ((1, 350, 300, 90), 0.2, "limit")


def test_a_subagent_is_part_of_its_session(tmp_path):
    main = [use(1, "m1", "a", "Agent", prompt="Look."), result(5, "a", "Found.") | {"toolUseResult": {"agentId": "x"}}]
    write(tmp_path, {"s1.jsonl": main})
    assert "subagent" in only(tmp_path).warnings[0]
    write(
        tmp_path, {"s1/subagents/agent-x.jsonl": [use(2, "m2", "b", "Grep", pattern="total") | {"isSidechain": True}]}
    )
    for run in (only(tmp_path), only(tmp_path / "s1.jsonl")):
        assert (kinds(run), counts(run), run.warnings) == (["other", "search"], (2, 250, 200, 14), ())


def test_cache_writes_that_last_an_hour_cost_twice_the_input():
    usage = {"input_tokens": 0, "output_tokens": 0, "cache_creation_input_tokens": 100_000}
    costs = [
        read([row(1, "assistant", "Done.", id="m", model="claude-sonnet-4-5", usage=usage | {"cache_creation": split})])
        for split in ({"ephemeral_5m_input_tokens": 100_000}, {"ephemeral_1h_input_tokens": 100_000})
    ]
    assert [run.usage.estimated_cost_usd for run in costs] == [0.375, 0.6]


def test_output_tokens_from_the_start_of_a_reply_are_not_reported():
    usage = {"input_tokens": 1000, "output_tokens": 1}
    run = read([row(1, "assistant", "word " * 800, id="m", model="claude-sonnet-4-5", usage=usage)])
    # The estimate takes the 4,000 characters for 1,000 tokens.
    assert (run.usage.output_tokens, run.usage.estimated_cost_usd, "too few" in run.warnings[0]) == (None, 0.018, True)


def test_what_the_user_says_during_a_turn_is_kept():
    refusal = (
        "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\nUse make."
    )
    queued = {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "And be brief."}}
    run = read(
        [use(1, "m1", "a", "Bash", command="ls"), result(2, "a", refusal, True), queued, row(3, "assistant", "OK.")]
    )
    assert run.steps[1].user == "Use make.\n\nAnd be brief."


def test_a_subagent_is_read_from_the_progress_of_its_call():
    inner = [use(2, "m2", "b", "Bash", command="pytest"), result(3, "b", "1 passed")]
    progress = [
        {"type": "progress", "data": {"type": "agent_progress", "agentId": "x", "message": row}} for row in inner
    ]
    run = read([use(1, "m1", "a", "Task"), *progress, result(4, "a", "They pass."), row(5, "assistant", "Done.")])
    assert (kinds(run), run.steps[1].output, run.warnings) == (["other", "shell", "message"], "1 passed", ())


PROJECT = ".claude/projects/-w-shop"


def says(second, reply, text):
    return row(second, "assistant", [{"type": "text", "text": text}], id=reply, usage=USAGE, stop_reason="end_turn")


def with_uuids(rows, **fields):
    return [it | {"uuid": f"00000000-0000-4000-8000-0000000000{it['timestamp'][-3:-1]}"} | fields for it in rows]


FIRST = [row(0, "user", "Fix it."), use(1, "m1", "a", "Bash", command="ls"), result(2, "a", ""), says(3, "m2", "Done.")]
SECOND = [row(10, "user", "Add tax."), says(11, "m3", "Added.")]


def test_a_helper_of_the_harness_costs_its_own_tokens_and_takes_no_step(tmp_path):
    replay = [*FIRST, *SECOND, row(20, "user", "Sum up."), says(21, "m4", "A summary.")]
    helper = [it | {"isSidechain": True, "agentId": "acompact-1"} for it in replay]
    run = only(write(tmp_path, {"s.jsonl": FIRST + SECOND, "s/subagents/agent-acompact-1.jsonl": helper}))
    assert [(step.user, step.subagent) for step in run.steps] == [("", None), ("", None), ("Add tax.", None)]
    assert (run.prompt, counts(run)) == ("Fix it.", (4, 500, 400, 28))


in_any_project = pytest.mark.parametrize("project", [PROJECT, f"{PROJECT}-worktree"])


@in_any_project
def test_what_a_new_file_copied_from_a_session_is_counted_once(tmp_path, project):
    files = {
        f"{PROJECT}/first.jsonl": with_uuids(FIRST),
        f"{project}/resumed.jsonl": with_uuids(FIRST + SECOND, sessionId="t"),
        f"{PROJECT}/forked.jsonl": with_uuids([*FIRST, row(30, "user", "Undo."), says(31, "m5", "Undone.")]),
        f"{PROJECT}/unused.jsonl": with_uuids(FIRST, sessionId="u"),
        f"{PROJECT}/empty.jsonl": "",
    }
    found = runs(write(tmp_path, files) / ".claude/projects").values()
    assert {run.task.task_id: (run.prompt, run.usage.model_calls) for run in found} == {
        "first": ("Fix it.", 2),
        "resumed": ("Add tax.", 1),
        "forked": ("Undo.", 1),
    }


def test_an_old_backup_of_a_session_takes_nothing_from_it(tmp_path):
    files = {f"old/{PROJECT}/s.jsonl": with_uuids(FIRST), f"new/{PROJECT}/s.jsonl": with_uuids(FIRST + SECOND)}
    home = write(tmp_path, files)
    found = read_runs([home / "new/.claude/projects", home / "old/.claude/projects"])
    assert [run.usage.model_calls for run in found] == [3, 2]


def compaction(second):
    boundary = row(second, "system", "Conversation compacted") | {"subtype": "compact_boundary"}
    return [boundary, row(second + 1, "user", "What happened so far. " * 900) | {"isCompactSummary": True}]


THIRD = [row(30, "user", "Round it."), says(31, "m5", "Rounded.")]
FOURTH = [row(40, "user", "Test it."), says(41, "m6", "Tested.")]


@pytest.mark.parametrize(
    ("copy", "own_calls"),
    [
        ([*compaction(5), *SECOND], None),
        ([*compaction(5), *SECOND, *FOURTH], 1),
        ([compaction(5)[1], *SECOND, *FOURTH], 1),
        ([*compaction(20), *THIRD, *FOURTH], 1),
        # The compaction is the copy's own, and keeps the last messages.
        ([*compaction(35), *THIRD, *FOURTH], 1),
        ([*compaction(35), *FOURTH], 1),
    ],
)
@in_any_project
def test_a_copy_that_starts_at_a_compaction_is_counted_once(tmp_path, copy, own_calls, project):
    whole = [*FIRST, *compaction(5), *SECOND, *compaction(20), *THIRD]
    files = {f"{PROJECT}/whole.jsonl": with_uuids(whole), f"{project}/copy.jsonl": with_uuids(copy, sessionId="t")}
    found = {run.task.task_id: run for run in runs(write(tmp_path, files) / ".claude/projects").values()}
    assert (found["whole"].usage.model_calls, len(found["whole"].steps)) == (4, 4)
    assert (found.get("copy") and found["copy"].usage.model_calls) == own_calls
    assert not own_calls or (found["copy"].prompt, len(found["copy"].steps)) == ("Test it.", 1)


def test_a_session_that_stops_in_the_agents_own_folder_was_interrupted(tmp_path):
    rows = [*FIRST, SECOND[0], use(11, "m3", "b", "Bash", command="pytest")]
    write(tmp_path, {f"{PROJECT}/s.jsonl": rows, f"{PROJECT}/cut.jsonl": lines(rows)[:-20], "copy/s.jsonl": rows})
    own, cut, copy = (only(tmp_path / name) for name in (f"{PROJECT}/s.jsonl", f"{PROJECT}/cut.jsonl", "copy"))
    assert (own.incomplete, own.outcome.ended_by, own.warnings) == (False, "interrupted", ())
    assert cut.incomplete and copy.incomplete
