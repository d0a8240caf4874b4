"""Which files make one run, and which runs make one system."""

import json
import sqlite3
from contextlib import closing

import pytest

from judge.fileio.files import zstd
from judge.readers import discover
from tests.readers.logs import OTHER_PATCH, PATCH, chat, lines, only, problems, runs, write

A = "acme__shop-1"


def rollout(session, *commands, model="gpt-5", request="Fix the total.", **meta):
    def row(kind, **payload):
        return {"timestamp": "2026-08-01T10:00:00Z", "type": kind, "payload": payload}

    rows = [row("session_meta", id=session, cwd="/srv/shop", **meta), row("turn_context", model=model)]
    rows.append(row("response_item", type="message", role="user", content=[{"type": "input_text", "text": request}]))
    for command in commands:
        arguments = json.dumps({"cmd": command})
        rows.append(
            row("response_item", type="function_call", name="exec_command", call_id=command, arguments=arguments)
        )
        rows.append(row("response_item", type="function_call_output", call_id=command, output="Exit code: 0"))
    return rows


def claude(model="claude-opus-4-5"):
    answer = {"role": "assistant", "id": "m", "model": model, "content": [{"type": "text", "text": "Done."}]}
    return [
        {"type": "user", "sessionId": "s", "uuid": "1", "message": {"role": "user", "content": "Fix the total."}},
        {"type": "assistant", "sessionId": "s", "uuid": "2", "message": answer},
    ]


def commands(run):
    return [step.call.text for step in run.steps if step.call]


def parts(*paths):
    """The names of each log's other files, by the log's name."""
    return {
        source.log.path.rpartition("/")[2]: sorted(part.file.path.rpartition("/")[2] for part in source.own)
        for source in discover(paths)
    }


def test_a_zstandard_log_reads_as_the_plain_one(tmp_path):
    packed = zstd.compress(lines(rollout("s", "ls")).encode())
    found = runs(write(tmp_path / "a", {"old.jsonl.zst": packed, "new.jsonl": rollout("s", "ls")}))
    assert found["a/old"].steps == found["a/new"].steps and commands(found["a/old"]) == ["ls"]


def test_a_broken_zstandard_log_is_reported(tmp_path):
    (problem,) = problems(write(tmp_path, {"a.json": chat(), "b.jsonl.zst": b"\x28\xb5\x2f\xfd" + b"\xff" * 40}))
    assert "cannot be read" in problem.cause


def test_subagents_join_their_topmost_ancestor_wherever_they_lie(tmp_path):
    files = {
        "2026/08/01/rollout-1.jsonl": rollout("1", "ls"),
        "2026/08/02/rollout-2.jsonl": rollout("2", "pwd", instructions="x" * 9000, parent_thread_id="1"),
        "2026/08/02/rollout-3.jsonl": rollout("3", "id", parent_thread_id="2"),
        "2026/08/03/rollout-4.jsonl": rollout("4", "who", parent_thread_id="deleted"),
    }
    home = write(tmp_path / "sessions", files)
    expected = {"rollout-1.jsonl": ["rollout-2.jsonl", "rollout-3.jsonl"], "rollout-4.jsonl": []}
    assert parts(home) == parts(*home.glob("*/*/*")) == parts(*home.rglob("*.jsonl")) == expected
    assert parts(home / next(iter(files))) == {"rollout-1.jsonl": expected["rollout-1.jsonl"]}


def test_subagents_that_name_each_other_stay_runs(tmp_path):
    files = {"1.jsonl": rollout("1", "ls", parent_thread_id="2"), "2.jsonl": rollout("2", "ls", parent_thread_id="1")}
    assert len(parts(write(tmp_path, files))) == 2


def test_a_subagent_joins_the_parent_in_its_own_system(tmp_path):
    for system in ("alpha", "beta"):
        files = {f"{system}.jsonl": rollout("1", "ls"), f"{system}-sub.jsonl": rollout("2", "id", parent_thread_id="1")}
        write(tmp_path / system, files)
    assert parts(tmp_path) == {"alpha.jsonl": ["alpha-sub.jsonl"], "beta.jsonl": ["beta-sub.jsonl"]}


def test_a_gemini_subagents_folder_is_no_system(tmp_path):
    said = {"id": "1", "type": "gemini", "content": "Done.", "model": "gemini-3-pro"}
    files = {
        "session-1.jsonl": [{"sessionId": "main", "projectHash": "p"}, said],
        "main/sub.jsonl": [{"sessionId": "sub", "projectHash": "p", "kind": "subagent"}, said],
    }
    write(tmp_path / ".gemini/tmp/shop/chats", files)
    assert parts(tmp_path / ".gemini") == {"session-1.jsonl": ["sub.jsonl"]}
    assert only(tmp_path / ".gemini/tmp").run_id == "gemini-cli_gemini-3-pro/session-1"


@pytest.mark.parametrize("folder", ["shop-1", "shop-1/events"])
def test_event_files_are_one_run_without_their_base_state(tmp_path, folder):
    events = [
        {"id": "a", "source": "user", "kind": "MessageEvent", "llm_message": {"role": "user", "content": "Fix it."}},
        {"id": "b", "source": "agent", "kind": "ActionEvent", "tool_name": "terminal", "action": {"command": "ls"}},
    ]
    write(tmp_path / "alpha" / folder, {f"event-0000{number}-x.json": event for number, event in enumerate(events)})
    run = only(tmp_path)
    assert (run.run_id, run.prompt, commands(run)) == ("alpha/shop-1", "Fix it.", ["ls"])


def trial(tmp_path, files, **record):
    result = {"task_name": "cart", "trial_name": "cart__x1", "verifier_result": {"rewards": {"reward": 1}}}
    write(tmp_path / "job/cart__x1", files | {"result.json": result | record})
    return only(tmp_path / "job")


@pytest.mark.parametrize(("native", "format_"), [(["ls", "pytest"], "codex"), (["ls"], "chat"), ([], "chat")])
def test_the_fuller_of_a_trials_logs_is_read(tmp_path, native, format_):
    run = trial(tmp_path, {"agent/trajectory.json": chat(), "agent/sessions/rollout-1.jsonl": rollout("1", *native)})
    assert (run.run_id, run.format, run.attended) == ("job/cart~x1", format_, False)


def test_a_trials_steps_are_one_run_in_the_order_of_its_record(tmp_path):
    files = {
        "steps/write/agent/log.jsonl": rollout("1", "touch a"),
        "steps/check/agent/log.jsonl": rollout("2", "pytest", request="Now test it."),
    }
    spent = {
        "agent_result": {"cost_usd": 0.25, "n_input_tokens": 100},
        "agent_execution": {"started_at": "2026-08-01T10:00:00", "finished_at": "2026-08-01T10:01:00"},
    }
    run = trial(tmp_path, files, step_results=[{"step_name": name} | spent for name in ("write", "check")])
    assert (run.run_id, run.outcome.resolved, commands(run)) == ("job/cart~x1", True, ["touch a", "pytest"])
    assert (run.prompt, run.steps[1].user) == ("Fix the total.", "Now test it.")
    assert (run.usage.cost_usd, run.usage.input_tokens, run.usage.seconds) == (0.5, 200, 120)


def test_a_resumed_step_is_not_counted_twice(tmp_path):
    files = {"steps/1/agent/log.jsonl": rollout("1", "ls"), "steps/2/agent/log.jsonl": rollout("1", "ls", "pytest")}
    assert commands(trial(tmp_path, files)) == ["ls", "pytest"]


def growing(rounds):
    return [*chat()[:1], *(message for number in range(rounds) for message in chat(f"ls {number}")[1:])]


@pytest.mark.parametrize(("folder", "task"), [(f"{A}_2026-04-06_13-51-50", A), ("fix-cart", "fix-cart")])
def test_snapshots_of_a_conversation_are_one_run(tmp_path, folder, task):
    home = write(tmp_path / "alpha" / folder, {f"conversation_round_{n}.json": growing(n) for n in range(12)})
    run = only(tmp_path / "alpha")
    assert (run.run_id, len(run.steps)) == (f"alpha/{task}", 11)
    assert len(only(*home.iterdir()).steps) == 11


@pytest.mark.parametrize(
    "files",
    [
        {"task-1.json": growing(1), "task-2.json": growing(2)},
        {"run_1.json": growing(1), "run_2.json": growing(2)},
        {"conversation_1.json": chat("pwd"), "conversation_2.json": growing(2)},
        {"conversation_1.json": chat(), "conversation_2.json": chat()},
    ],
)
def test_runs_that_only_look_like_snapshots_stay_apart(tmp_path, files):
    assert len(runs(write(tmp_path, files))) == 2


def test_checkpoints_are_a_run_for_each_session(tmp_path):
    files = {
        "a1/b2c3/0/full.jsonl": rollout("1", "ls"),
        "a1/b2c3/1/full.jsonl": rollout("2", "ls"),
        "ff/0011/0/full.jsonl": rollout("3", "ls"),
        "0e/7788/0/full.jsonl": rollout("1", "ls", "pytest"),
    }
    assert {key: len(run.steps) for key, run in runs(write(tmp_path, files)).items()} == {
        "codex_gpt-5/0e-7788-0": 2,
        "codex_gpt-5/a1-b2c3-1": 1,
        "codex_gpt-5/ff-0011-0": 1,
    }


@pytest.mark.parametrize(("inner", "names"), [("run-agent", ["large", "small"]), ("gen", ["large-gen", "small-gen"])])
def test_experiments_with_one_inner_name_keep_their_own_outcomes(tmp_path, inner, names):
    for name in ("small", "large"):
        report = {f"run-eval/logs/run_evaluation/r/m/{A}/report.json": {A: {"resolved": name == "large"}}}
        write(tmp_path / name, {f"{inner}/{A}/{A}.json": chat(name)} | report)
    assert {run.system: run.outcome.resolved for run in runs(tmp_path).values()} == {names[0]: True, names[1]: False}


def test_one_name_on_different_tasks_is_one_system(tmp_path):
    write(tmp_path, {"lite/alpha/shop-1.json": chat(), "java/alpha/cart-1.json": chat("pwd")})
    assert sorted(runs(tmp_path)) == ["alpha/cart-1", "alpha/shop-1"]


def test_the_only_results_are_not_passed_over_in_silence(tmp_path):
    write(tmp_path, {f"alpha/{A}.json": chat(), "harness/out.json": {"resolved": [A]}})
    assert "out.json could belong to alpha" in only(tmp_path).warnings[0]
    assert only(tmp_path, system="alpha").outcome.resolved


@pytest.mark.parametrize("path", ["", ".claude", ".claude/projects", ".claude/projects/-home-me-blog"])
def test_everyday_sessions_are_named_after_harness_and_model(tmp_path, path):
    files = {
        "projects/-home-me-blog/1.jsonl": claude(),
        "projects/-home-me-blog/2.jsonl": claude("vendor/small model"),
        "projects/-home-me-blog/never-answered.jsonl": claude()[:1],
        "projects/-home-me-blog/notes.json": {"topics": []},
        "todos/1.json": [{"content": "Write"}],
    }
    write(tmp_path / ".claude", files)
    assert list(runs(tmp_path / path)) == ["claude-code_claude-opus-4-5/1", "claude-code_small-model/2"]
    assert list(runs(tmp_path / path, system="mine"))[:2] == ["mine/1", "mine/2"]


@pytest.mark.parametrize("folder", ["-home-me-blog", "C--Users-me-blog", "sessions"])
def test_copied_sessions_are_named_so_too(tmp_path, folder):
    assert only(write(tmp_path / folder, {"1.jsonl": claude()})).system == "claude-code_claude-opus-4-5"


def test_no_name_starts_with_a_dash(tmp_path):
    assert only(write(tmp_path / "-old", {"1.json": chat()})).system == "old"


def test_hidden_sessions_beside_other_logs_stay_private(tmp_path):
    write(tmp_path, {"alpha/shop-1.json": chat(), ".claude/projects/-home-me/1.jsonl": claude()})
    assert list(runs(tmp_path)) == ["alpha/shop-1"]


def test_a_benchmarks_sessions_keep_their_folders_name(tmp_path):
    assert only(write(tmp_path / "sessions", {f"{A}.jsonl": claude()})).run_id == f"sessions/{A}"


def test_two_dated_folders_of_snapshots_are_attempts_with_their_own_patches(tmp_path):
    for day, rounds, patch in ((1, 2, PATCH), (2, 3, OTHER_PATCH)):
        snapshots = {f"round_{number}.json": growing(number) for number in range(rounds)}
        write(tmp_path / f"alpha/{A}_2026-04-0{day}", snapshots | {"model.patch": patch})
    assert [(run.task.task_id, run.patch) for run in runs(tmp_path).values()] == [(A, PATCH), (A, OTHER_PATCH)]


def test_a_folder_with_results_is_a_benchmarks_and_keeps_a_run_that_did_nothing(tmp_path):
    files = {"sort.jsonl": claude()[:1], "results.json": [{"task_id": "sort", "resolved": False}]}
    assert only(write(tmp_path / "tasks", files)).run_id == "tasks/sort"


def test_a_session_resumed_with_another_model_stays_the_same_run(tmp_path):
    resumed = claude("claude-haiku-4-5")[1] | {"uuid": "3"}
    resumed["message"]["id"] = "later"
    assert only(write(tmp_path / "sessions", {"1.jsonl": [*claude(), resumed]})).system == "claude-code_claude-opus-4-5"


def test_a_fork_is_a_run_that_is_given_its_original(tmp_path):
    write(tmp_path, {"1.jsonl": rollout("1", "ls"), "2.jsonl": rollout("2", "ls", "pwd", forked_from_id="1")})
    assert parts(tmp_path) == {"1.jsonl": [], "2.jsonl": ["1.jsonl"]}
    assert parts(tmp_path / "2.jsonl") == {"2.jsonl": ["1.jsonl"]}
    before = only(tmp_path / "2.jsonl")
    write(tmp_path, {"1.jsonl": lines(rollout("1", "ls", "id"))[:-9]})
    assert only(tmp_path / "2.jsonl") == before


def test_each_session_in_opencodes_store_is_a_run_and_a_new_one_is_noticed(tmp_path):
    def add_session(session):
        said = {"role": "assistant", "modelID": "gpt-5", "sessionID": session}
        store.execute("INSERT INTO session VALUES (?, NULL, '/srv/shop', '1.0', 1)", (session,))
        store.execute("INSERT INTO message VALUES (?, ?, 1, ?)", (session, session, json.dumps(said)))
        part = json.dumps({"type": "text", "text": "Done."})
        store.execute("INSERT INTO part VALUES (?, ?, ?, ?)", (session, session, session, part))

    with closing(sqlite3.connect(tmp_path / "opencode.db", isolation_level=None)) as store:
        store.executescript(
            "PRAGMA journal_mode = WAL; CREATE TABLE session (id, parent_id, directory, version, time_created);"
            "CREATE TABLE message (id, session_id, time_created, data);"
            "CREATE TABLE part (id, message_id, session_id, data);"
        )
        add_session("ses_1")
        (before,) = discover([tmp_path])
        add_session("ses_2")
        (after,) = discover([tmp_path])
        assert before.stamp != after.stamp
        assert list(runs(tmp_path)) == ["opencode_gpt-5/ses_1", "opencode_gpt-5/ses_2"]
