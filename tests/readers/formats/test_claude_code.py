from judge.readers.transcript import NO_ENDING
from tests.readers.logs import counts, kinds, only, read, write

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
        assert (kinds(run), counts(run), run.warnings) == (["other", "search"], (2, 250, 200, 14), (NO_ENDING,))
