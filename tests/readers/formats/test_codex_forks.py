import pytest

from tests.readers.formats.test_codex import call, item, spent
from tests.readers.logs import counts, read, runs, write

OLD_TURN, THREAD, NEW_TURN = (f"01a2cbe3-{time}-7000-8000-000000000000" for time in ("1000", "2000", "3000"))


def meta(thread, **more):
    return {"type": "session_meta", "payload": {"id": thread, "cwd": "/w", "cli_version": "1", **more}}


def turn(request, command, total, turn_id=None):
    return [
        {"type": "event_msg", "payload": {"type": "task_started", "turn_id": turn_id}},
        item("message", role="user", content=[{"text": request}]),
        *call(command, "exec_command", "ok", cmd=command),
        spent(total, 0, total // 10),
        {"type": "event_msg", "payload": {"type": "task_complete"}},
    ]


def timed(rows, pause_at=None):
    return [
        row
        | {
            "ordinal": index,
            "timestamp": f"2026-01-01T00:00:{index if pause_at is None else 9 * (index >= pause_at):02}Z",
        }
        for index, row in enumerate(rows)
    ]


def fork(header, old_turn=None, new_turn=None):
    return [header, meta("parent"), *turn("First.", "ls", 1000, old_turn), *turn("Second.", "pwd", 3000, new_turn)]


def own_work(run):
    return run.prompt, [step.call.text for step in run.steps], counts(run)


@pytest.mark.parametrize(
    "rows",
    [
        timed(fork(meta("child", forked_from_id="parent", subagent_history_start_ordinal=8))),
        timed(fork(meta(THREAD, forked_from_id="parent"), OLD_TURN, NEW_TURN)),
        timed(fork(meta("child", forked_from_id="parent")), pause_at=8),
    ],
    ids=["ordinal", "turn ids", "pause"],
)
def test_a_forks_copy_of_its_parent_is_not_its_work(rows):
    assert own_work(read(rows)) == ("Second.", ["pwd"], (1, 2000, 0, 200))


def test_the_parents_own_file_shows_what_was_copied(tmp_path):
    parent = timed([meta("parent"), *turn("First.", "ls", 1000)])
    write(tmp_path, {"a/parent.jsonl": parent, "a/child.jsonl": timed(fork(meta("child", forked_from_id="parent")))})
    assert {run.task.task_id: own_work(run) for run in runs(tmp_path).values()} == {
        "parent": ("First.", ["ls"], (1, 1000, 0, 100)),
        "child": ("Second.", ["pwd"], (1, 2000, 0, 200)),
    }


def test_a_fork_without_a_copy_still_starts_from_its_parents_total():
    rows = [meta("child", forked_from_id="parent"), *turn("Second.", "pwd", 3000), *turn("Third.", "id", 3500)]
    rows[5]["payload"]["info"]["last_token_usage"] = {"input_tokens": 2000, "output_tokens": 200}
    assert counts(read(rows)) == (2, 2500, 0, 250)


def test_a_reviewer_of_approvals_costs_tokens_but_makes_no_steps(tmp_path):
    helper = [meta("helper", parent_thread_id="parent", source={"subagent": {"other": "guardian"}})]
    files = {"a/1.jsonl": [meta("parent"), *turn("First.", "ls", 1000)], "a/2.jsonl": helper + turn("Safe?", "id", 500)}
    (run,) = runs(write(tmp_path, files)).values()
    assert own_work(run) == ("First.", ["ls"], (2, 1500, 0, 150))
