import json

import pytest

from tests.readers.logs import PATCH, counts, kinds, read

SUBMIT = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"


def reply(text, created=1000):
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "prompt_tokens_details": {"cached_tokens": 40}}
    response = {"model": "gpt-4o", "created": created, "usage": usage}
    return {"role": "assistant", "content": text, "extra": {"response": response}}


def user(text):
    return {"role": "user", "content": text}


def trajectory(*messages, status="Submitted", submission=PATCH, cost=0.5):
    prompt = "<pr_description>\nConsider the following PR description:\nBad total\n</pr_description>\nFollow the rules."
    return {
        "info": {"exit_status": status, "submission": submission, "model_stats": {"instance_cost": cost}},
        "messages": [{"role": "system", "content": "Help."}, user(prompt), *messages],
        "trajectory_format": "mini-swe-agent-1",
    }


def test_text_commands_with_a_rejected_reply():
    run = read(
        trajectory(
            reply("Look.\n```bash\nls\n```"),
            user("<returncode>2</returncode>\n<output>\ncart.py\n</output>"),
            reply("```bash\nrm a\n```\n```bash\nrm b\n```"),
            user("Please always provide EXACTLY ONE action in triple backticks, found 2 actions."),
            reply(f"```bash\n{SUBMIT} && git add -A && git diff --cached\n```", created=1030),
            user(PATCH),
        )
    )
    assert kinds(run) == ["shell", "rejected", "submit"]
    first = run.steps[0]
    assert (first.text, first.call.text, first.output, first.exit_code) == ("Look.", "ls", "cart.py\n", 2)
    assert counts(run) == (3, 300, 120, 30)
    assert (run.usage.cost_usd, run.usage.estimated_cost_usd, run.usage.seconds) == (0.5, None, 30)
    assert (run.task.issue, run.patch, run.outcome.ended_by) == ("Bad total", PATCH, "submitted")


def test_a_reworded_complaint_still_rejects():
    assert kinds(read(trajectory(reply("No command."), user("One block, please.")))) == ["rejected"]


def test_long_output_keeps_its_truncation_marker_and_a_timeout_fails():
    long = (
        "<returncode>0</returncode>\n<warning>\nToo long.\n</warning><output_head>\nstart\n</output_head>\n"
        "<elided_chars>\n90 characters elided\n</elided_chars>\n<output_tail>\nend\n</output_tail>"
    )
    late = "The last command <command>serve</command> timed out and has been killed.\n <output>\nup\n</output>\nRetry."
    run = read(trajectory(reply("```bash\ncat a\n```"), user(long), reply("```bash\nserve\n```"), user(late)))
    assert run.steps[0].output == "start\n[90 characters elided]\nend"
    assert (run.steps[1].output, run.steps[1].failed) == ("up\n[The command timed out.]", True)


def test_a_cost_of_zero_is_unknown_and_estimated():
    usage = read(trajectory(reply("```bash\nls\n```"), cost=0.0)).usage
    # gpt-4o costs $2.50 a million fresh tokens, $1.25 cached and $10 written.
    assert (usage.cost_usd, usage.estimated_cost_usd) == (None, pytest.approx((60 * 2.5 + 40 * 1.25 + 100) / 1e6))


@pytest.mark.parametrize(
    ("command", "status", "submission", "patch", "ended_by"),
    [
        (f"{SUBMIT} && git diff", "Submitted", "", "", "submitted"),
        (SUBMIT, "Submitted", "", None, "submitted"),
        ("ls", "LimitsExceeded", "", None, "limit"),
        ("ls", "RetryError", "The server is down", None, "error"),
    ],
)
def test_only_a_submitted_diff_is_the_patch(command, status, submission, patch, ended_by):
    run = read(trajectory(reply(f"```bash\n{command}\n```"), status=status, submission=submission))
    assert (run.patch, run.outcome.ended_by) == (patch, ended_by)


def test_parallel_tool_calls_are_one_model_call():
    both = reply("Both.")
    both["extra"]["actions"] = [{"command": "ls", "tool_call_id": "a"}, {"command": "pwd", "tool_call_id": "b"}]
    answers = [
        {"role": "tool", "tool_call_id": key, "content": json.dumps({"returncode": 0, "output": key})} for key in "ba"
    ]
    run = read(trajectory(both, *answers))
    assert [(step.text, step.call.text, step.output) for step in run.steps] == [("Both.", "ls", "a"), ("", "pwd", "b")]
    assert counts(run) == (1, 100, 40, 10)


def test_responses_api():
    usage = {"input_tokens": 500, "output_tokens": 70, "input_tokens_details": {"cached_tokens": 300}}
    output = [
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hmm."}]},
        {"type": "message", "content": [{"type": "output_text", "text": "Listing."}]},
    ]
    extra = {"actions": [{"command": "ls", "tool_call_id": "a"}]}
    run = read(
        trajectory(
            {"object": "response", "output": output, "usage": usage, "extra": extra},
            {
                "type": "function_call_output",
                "call_id": "a",
                "output": "<returncode>0</returncode>\n<output>\nx</output>",
            },
            user("Call a tool.") | {"extra": {"interrupt_type": "FormatError", "response": {"usage": usage}}},
        )
    )
    assert kinds(run) == ["shell", "rejected"]
    assert (run.steps[0].text, run.steps[0].thinking, run.steps[0].output) == ("Listing.", "Hmm.", "x")
    assert counts(run) == (2, 1000, 600, 140)


def test_a_log_without_extra_keeps_its_calls():
    call = {"id": "c", "function": {"name": "bash", "arguments": '{"command": "pytest"}'}}
    messages = [
        {"role": "user", "content": "Fix it."},
        {"role": "assistant", "content": "Testing.", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": "<returncode>1</returncode>\n<output>\n1 failed</output>"},
    ]
    run = read({"info": {"mini_version": "2.0.0", "exit_status": "LimitsExceeded"}, "messages": messages})
    (step,) = run.steps
    assert (step.call.text, step.output, step.exit_code) == ("pytest", "1 failed", 1)
    assert (run.harness_version, run.incomplete) == ("2.0.0", False)
    assert read({"info": {"mini_version": "2.0.0"}, "messages": messages}).incomplete
