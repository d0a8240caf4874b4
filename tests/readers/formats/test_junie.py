from tests.readers.logs import counts, kinds, read


def event(kind, **fields):
    return {"kind": "SessionA2uxEvent", "event": {"agentEvent": {"kind": kind, **fields}}}


def test_blocks_keep_their_first_place_and_last_state():
    usage = {"cost": 0.25, "inputTokens": 2, "cacheInputTokens": 80, "cacheCreateTokens": 18, "outputTokens": 9}
    change = {"afterRelativePath": "a.py", "beforeContent": {"text": "1"}, "afterContent": {"text": "2"}}
    run = read(
        [
            {"kind": "UserPromptEvent", "prompt": "Fix it."},
            event("TerminalBlockUpdatedEvent", stepId="t", status="IN_PROGRESS", command="make"),
            event(
                "ViewFilesBlockUpdatedEvent", stepId="v", files=[{"relativePath": "a.py", "lineFrom": 1, "lineTo": 9}]
            ),
            event("FileChangesBlockUpdatedEvent", stepId="f", status="COMPLETED", changes=[change]),
            event("TerminalBlockUpdatedEvent", stepId="t", status="FAILED", command="make", output="no", exitCode=2),
            event("ResultBlockUpdatedEvent", stepId="r", result="Done."),
            {"kind": "TaskState", "state": "COMPLETED"},
            event("LlmResponseMetadataEvent", modelUsage=[usage, usage]),
        ]
    )
    assert kinds(run) == ["shell", "read", "edit", "message"]
    assert (run.steps[0].exit_code, run.steps[0].failed, run.steps[1].call.lines) == (2, False, (1, 9))
    assert (counts(run), run.usage.cost_usd, run.outcome.ended_by) == ((2, 200, 160, 18), 0.5, "submitted")
