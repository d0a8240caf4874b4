import json

import pytest

from judge.errors import JudgeError
from tests.readers.logs import counts, kinds, read, runs, write


def span(second, trace="t1", **attributes):
    pairs = [
        {
            "key": key.replace("__", "."),
            "value": {"intValue": str(value)} if isinstance(value, int) else {"stringValue": value},
        }
        for key, value in attributes.items()
    ]
    times = {"startTimeUnixNano": f"17850000{second:02}000000000", "endTimeUnixNano": f"17850000{second:02}500000000"}
    return {"traceId": trace, "spanId": f"{trace}-{second}", "name": "span", "attributes": pairs, **times}


def export(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}


def reply(second, trace, request, words):
    messages = {
        f"gen_ai__{side}__messages": json.dumps([{"role": role, "parts": [{"type": "text", "content": text}]}])
        for side, role, text in (("input", "user", request), ("output", "assistant", words))
    }
    return span(second, trace, gen_ai__operation__name="chat", **messages)


def test_a_collectors_file_gives_a_run_for_each_trace_whatever_its_rows(tmp_path):
    rows = [
        export(reply(1, "t1", "Fix A.", "A is fixed."), span(1, "web", http__method="GET")),
        export(reply(2, "t2", "Fix B.", "B is fixed."), reply(3, "t1", "Sure?", "Yes.")),
    ]
    found = runs(write(tmp_path, {"agent/traces.jsonl": rows}))
    assert {
        run.task.task_id: (run.prompt, [(step.user, step.text) for step in run.steps]) for run in found.values()
    } == {
        "t1": ("Fix A.", [("", "A is fixed."), ("Sure?", "Yes.")]),
        "t2": ("Fix B.", [("", "B is fixed.")]),
    }


def test_the_older_numbered_attributes():
    common = {"gen_ai.request.model": "gpt-4.1", "gen_ai.usage.prompt_tokens": 100, "gen_ai.usage.completion_tokens": 5}
    common |= {
        "gen_ai.prompt.0.role": "user",
        "gen_ai.prompt.0.content": "Fix it.",
        "gen_ai.completion.0.role": "assistant",
    }
    call = {"id": "c", "name": "bash", "arguments": '{"command": "pytest"}'}
    first = common | {f"gen_ai.completion.0.tool_calls.0.{key}": value for key, value in call.items()}
    second = common | {"gen_ai.prompt.1.role": "assistant", "gen_ai.completion.0.content": "Done."}
    second |= {
        "gen_ai.prompt.2.role": "tool",
        "gen_ai.prompt.2.tool_call_id": "c",
        "gen_ai.prompt.2.content": "1 passed",
    }
    run = read(export(span(1, **first), span(2, **second)))
    assert (run.prompt, run.steps[0].call.text, run.steps[0].output) == ("Fix it.", "pytest", "1 passed")
    assert (kinds(run), counts(run), run.usage.seconds) == (["shell", "message"], (2, 200, None, 10), 1.5)


def test_a_call_whose_arguments_were_not_captured_is_unknown():
    assert kinds(read(export(span(1, gen_ai__operation__name="execute_tool", gen_ai__tool__name="bash")))) == [
        "unknown"
    ]


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [({"gen_ai.operation.name": "chat"}, "capture of content"), ({"http.method": "GET"}, "none of its spans")],
)
def test_spans_that_show_no_run_are_refused_with_the_cause(attributes, cause):
    with pytest.raises(JudgeError, match=cause):
        read(export(span(1, **attributes)))
