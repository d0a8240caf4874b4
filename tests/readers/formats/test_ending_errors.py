import pytest

from tests.readers.logs import read

ERROR = "The server is overloaded"
ASKED = {"type": "user", "sessionId": "s", "message": {"role": "user", "content": "Fix it."}}
NOTICE = {"role": "assistant", "model": "<synthetic>", "content": [{"type": "text", "text": ERROR}]}
LOGS = {
    "claude-code": [ASKED, {"type": "assistant", "sessionId": "s", "isApiErrorMessage": True, "message": NOTICE}],
    "codex": [
        {"type": "session_meta", "payload": {"id": "s"}},
        {"type": "event_msg", "payload": {"type": "task_started"}},
        {"type": "event_msg", "payload": {"type": "error", "message": ERROR}},
        {"type": "event_msg", "payload": {"type": "task_complete"}},
    ],
    "codex exec": [
        {"type": "thread.started", "thread_id": "s"},
        {"type": "turn.started"},
        {"type": "turn.failed", "error": {"message": ERROR}},
    ],
    "swe-agent": {"trajectory": [{"action": "ls", "observation": ""}], "info": {"exit_status": "exit_error"}},
}


@pytest.mark.parametrize("harness", LOGS)
def test_a_run_keeps_the_error_that_ended_it(harness):
    run = read(LOGS[harness])
    assert (run.outcome.ended_by, run.error) == ("error", "exit_error" if harness == "swe-agent" else ERROR)
