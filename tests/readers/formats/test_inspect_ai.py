import json
import zipfile

import pytest

from tests.readers.logs import PATCH, counts, kinds, only, read, runs


def write_eval(path, samples, module=zipfile, compression=zipfile.ZIP_DEFLATED):
    with module.ZipFile(path, "w", compression) as archive:
        archive.writestr("header.json", json.dumps({"eval": {"task": "bench", "model": "m"}}))
        for sample in samples:
            archive.writestr(f"samples/1_epoch_{sample['epoch']}.json", json.dumps({"id": 1, "input": "Go."} | sample))
    return path


def test_epochs_are_attempts_and_the_cache_is_input(tmp_path):
    call = {"id": "c", "function": "bash", "arguments": {"cmd": "ls"}}
    messages = [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": "c", "content": "a.py"}]
    usage = {"m": {"input_tokens": 10, "input_tokens_cache_read": 80, "output_tokens": 5, "total_tokens": 95}}
    samples = [
        {"epoch": epoch, "messages": messages, "model_usage": usage, "scores": {"s": {"value": value}}}
        for epoch, value in enumerate(["C", "I", 0.5], 1)
    ]
    found = runs(write_eval(tmp_path / "night.eval", samples))
    assert {key: run.outcome.resolved for key, run in found.items()} == {
        "night/1~1": True,
        "night/1~2": False,
        "night/1~3": None,
    }
    assert (counts(found["night/1~1"]), found["night/1~1"].steps[0].output) == ((1, 90, 80, 5), "a.py")


def test_sandbox_events_stand_in_for_messages_until_the_scorer(tmp_path):
    command = {
        "event": "sandbox",
        "action": "exec",
        "cmd": "bash --login -c ls",
        "result": 0,
        "output": "attachment://k",
    }
    explanation = 'PASS_TO_PASS:\n\n{"a": "PASSED"}\n\nFAIL_TO_PASS:\n\n{"b": "FAILED"}'
    sample = {
        "epoch": 1,
        "events": [command, {"event": "span_begin", "type": "scorers"}, command],
        "attachments": {"k": "a.py"},
        "scores": {"swe": {"value": 0.0, "explanation": explanation, "metadata": {"model_patch": PATCH}}},
    }
    run = only(write_eval(tmp_path / "night.eval", [sample]))
    assert (kinds(run), run.steps[0].call.text, run.steps[0].output) == (["shell"], "ls", "a.py")
    assert (run.patch, run.outcome.still_failing, run.outcome.tests_broken) == (PATCH, ("b",), 0)


def test_zstandard(tmp_path):
    module = zipfile if hasattr(zipfile, "ZIP_ZSTANDARD") else pytest.importorskip("backports.zstd.zipfile")
    assert only(write_eval(tmp_path / "night.eval", [{"epoch": 1}], module, module.ZIP_ZSTANDARD)).run_id == "night/1~1"


def asked(tool, **arguments):
    message = {
        "role": "assistant",
        "content": "",
        "tool_calls": [{"id": tool, "function": tool, "arguments": arguments}],
    }
    return {"event": "model", "output": {"choices": [{"message": message}]}}


def test_a_tool_of_the_tasks_own_is_the_one_command_that_it_ran():
    ran = {"event": "sandbox", "action": "exec", "cmd": "pytest -q", "result": 1}
    events = [asked("run_tests"), {"event": "tool", "id": "run_tests", "result": "1 failed", "events": [ran]}]
    (step,) = read({"id": "a", "epoch": 1, "input": "Fix it.", "events": events}).steps
    assert (step.call.kind, step.call.text, step.output, step.exit_code) == ("shell", "pytest -q", "1 failed", 1)


def test_a_bridged_agents_results_are_in_its_next_request():
    later = {"event": "model", "input": [{"role": "tool", "tool_call_id": "Bash", "content": "Exit code 1\n1 failed"}]}
    (step,) = read(
        {"id": "a", "epoch": 1, "input": "Fix it.", "events": [asked("Bash", command="pytest"), later]}
    ).steps
    assert (step.output, step.exit_code) == ("1 failed", 1)
