from tests.readers.logs import counts, read

USAGE = {"input": 10, "output": 5, "cacheRead": 90, "cacheWrite": 0, "cost": {"total": 0.25}}


def entry(second, role, content, **more):
    return {
        "type": "message",
        "timestamp": f"2026-01-01T00:00:{second:02}Z",
        "message": {"role": role, "content": content, **more},
    }


def header(second, **more):
    return {"type": "session", "id": "s", "cwd": "/w", "timestamp": f"2026-01-01T00:00:{second:02}Z", **more}


EDIT = {"type": "toolCall", "id": "c", "name": "edit", "arguments": {"path": "a.py", "oldText": "a", "newText": "b"}}
ROWS = [
    entry(1, "user", "Fix it."),
    entry(2, "assistant", [EDIT], usage=USAGE, stopReason="aborted", errorMessage="Request was aborted"),
    entry(8, "user", "Just explain."),
    entry(9, "assistant", "It adds.", usage=USAGE, stopReason="stop"),
]


def test_the_calls_of_an_aborted_reply_changed_nothing():
    run = read([header(0), *ROWS])
    assert (run.steps[0].rejected, run.steps[1].user, run.usage.cost_usd) == (True, "Just explain.", 0.5)


def test_a_forks_copy_of_its_parent_is_not_its_work():
    run = read([header(5, parentSession="old.jsonl"), *ROWS])
    assert (run.prompt, len(run.steps), counts(run)) == ("Just explain.", 1, (1, 100, 90, 5))
