from tests.readers.logs import counts, kinds, read

HEADER = {"sessionId": "s", "projectHash": "p"}
REPLY = {"id": "g", "type": "gemini", "tokens": {"input": 100, "cached": 60, "output": 10, "thoughts": 5}}


def shell(output):
    result = [{"functionResponse": {"response": {"output": output}}}]
    return {"name": "run_shell_command", "args": {"command": "make"}, "status": "success", "result": result}


def test_a_rewritten_message_counts_once_and_thoughts_are_output():
    calls = [shell("Output: (empty)\nExit Code: 2\nProcess Group PGID: 7"), shell("Output: ok\nProcess Group PGID: 8")]
    run = read(
        [HEADER, {"id": "u", "type": "user", "content": "Go."}, REPLY, REPLY | {"toolCalls": calls}, {"$rewindTo": "g"}]
    )
    assert [(step.output, step.exit_code) for step in run.steps] == [("", 2), ("ok", 0)]
    assert counts(run) == (1, 100, 60, 15)


def test_the_single_object_layout():
    run = read(HEADER | {"messages": [REPLY | {"content": "Done."}]})
    assert (run.format, kinds(run)) == ("gemini-cli", ["message"])


def test_history_that_is_recorded_again_under_new_ids_counts_once():
    def request(key, text="Fix it."):
        return {"id": key, "type": "user", "content": [{"text": text}]}

    def reply(key, text):
        return {"id": key, "type": "gemini", "content": text, "model": "gemini-2.5-pro", "tokens": {"input": 9}}

    again = [request("u2"), {"id": "m2", "type": "gemini", "content": [{"text": "Done."}]}]
    header = {"sessionId": "s", "projectHash": "p"}
    rows = [
        request("u1"),
        reply("m1", "Done."),
        request("u3", "Sure?"),
        *again,
        request("u4", "Sure?"),
        {"$set": {"messages": again}},
        reply("m3", "Yes."),
    ]
    run = read([header, *rows])
    assert ([(step.user, step.text) for step in run.steps], run.usage.model_calls) == (
        [("", "Done."), ("Sure?", "Yes.")],
        2,
    )
