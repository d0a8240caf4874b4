import json
import os
import zipfile

import pytest

from tests.readers.logs import PATCH, chat, lines, only, problems, read, write


@pytest.mark.parametrize(
    "log",
    [
        {"trajectory_format": "mini-swe-agent-1.1", "messages": 7, "info": {"exit_status": "Submitted"}},
        {"trajectory_format": "mini-swe-agent-1.1"},
        {"schema_version": "ATIF-v1.2", "steps": "none"},
        {"task": "Fix it", "agent_steps": [3]},
        {"trajectory": 5, "history": [], "info": {}},
        [{"role": "user", "parts": ["Fix it"]}, {"role": "model", "parts": ["Done"]}],
    ],
)
def test_a_log_of_the_wrong_shape_is_no_run(tmp_path, log):
    (problem,) = problems(write(tmp_path, {"a.json": log}))
    assert "not a list of objects" in problem.cause or "no step" in problem.cause


@pytest.mark.parametrize("name", ["b.json", "b.traj", "b.eval", "b.parquet"])
def test_a_pipe_is_never_opened(tmp_path, name):
    os.mkfifo(write(tmp_path, {"a.json": chat()}) / name)
    (problem,) = problems(tmp_path)
    assert "not a file" in problem.cause


def test_a_damaged_member_of_an_archive(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.eval", "w") as archive:
        archive.writestr("samples/1_epoch_1.json", '{"id": "marked"}')
    path.write_bytes(path.read_bytes().replace(b"marked", b"marred"))
    (problem,) = problems(path)
    assert "CRC" in problem.cause


@pytest.mark.parametrize(("name", "encode", "patch"), [("preds.jsonl", lines, PATCH), ("preds.json", json.dumps, None)])
def test_cut_off_predictions_cost_no_run(tmp_path, name, encode, patch):
    rows = [{"instance_id": f"acme__shop-{number}", "model_patch": PATCH} for number in range(200)]
    run = only(write(tmp_path, {"acme__shop-1.json": chat(), name: encode(rows)[:-20]}))
    assert (run.patch, any(name in warning for warning in run.warnings)) == (patch, True)


def test_a_cut_is_no_ending():
    rows = [{"sessionId": "s", "projectHash": "p"}, {"id": "1", "type": "gemini", "content": "Looking."}]
    assert read(lines(rows)).outcome.ended_by == "submitted"
    assert read(lines(rows) + '{"id": "1", "toolC').outcome.ended_by is None


@pytest.mark.parametrize("cost", [float("nan"), float("inf"), -1, 10**400, True])
def test_an_impossible_cost_is_unknown(cost):
    assert read(json.dumps({"messages": chat(), "cost": cost})).usage.cost_usd is None


def test_terminal_escapes_are_dropped():
    run = read(chat(output="\x1b]0;title\x07\x1b[?2004l\x1b[1;31mFAILED\x1b(B\x1b[m test_total [100%]"))
    assert run.steps[0].output == "FAILED test_total [100%]"


def test_a_cut_or_damaged_log_is_incomplete():
    whole = lines(chat() + chat())
    damaged = whole.replace('"Looking."', '"Looking', 1)
    assert [read(log).incomplete for log in (whole, whole[:-9], damaged)] == [False, True, True]
