import json

from tests.readers.logs import counts, kinds, only, problems, read, write

INFO = {"id": "ses_1", "version": "1.0.0", "directory": "/w", "time": {"created": 1785000000000}}
TOKENS = {"input": 10, "output": 5, "reasoning": 3, "cache": {"read": 90, "write": 0}}


def message(number, role, *parts, **more):
    info = {"id": f"msg_{number}", "sessionID": "ses_1", "role": role, "time": {"created": 1785000000000 + number}}
    owner = {"sessionID": "ses_1", "messageID": info["id"]}
    return {
        "info": info | more,
        "parts": [{"id": f"prt_{number}{index}"} | owner | part for index, part in enumerate(parts)],
    }


MESSAGES = [
    message(
        1, "user", {"type": "text", "text": "Fix it."}, {"type": "text", "text": "Called Read.", "synthetic": True}
    ),
    message(
        2,
        "assistant",
        {"type": "tool", "tool": "bash", "state": {"status": "completed", "input": {"command": "ls"}, "output": "a"}},
        tokens=TOKENS,
    ),
    message(3, "assistant", {"type": "text", "text": "So far: ls."}, summary=True, tokens=TOKENS, finish="stop"),
    message(4, "assistant", {"type": "text", "text": "Done."}, tokens=TOKENS | {"total": 108}, finish="stop"),
]


def test_an_export_is_one_run_whatever_its_suffix(tmp_path):
    run = only(write(tmp_path, {"full.jsonl": json.dumps({"info": INFO, "messages": MESSAGES}, indent=2)}))
    assert (run.prompt, kinds(run), counts(run)) == ("Fix it.", ["shell", "message"], (3, 300, 270, 18))


def test_the_older_store_of_files(tmp_path):
    files = {"session/project/ses_1.json": INFO}
    for item in MESSAGES:
        files[f"message/ses_1/{item['info']['id']}.json"] = item["info"]
        files |= {f"part/{part['messageID']}/{part['id']}.json": part for part in item["parts"]}
    assert only(write(tmp_path / "storage", files)).steps == read({"info": INFO, "messages": MESSAGES}).steps


def test_a_forks_copy_of_its_parent_is_not_its_work():
    run = read({"info": INFO | {"time": {"created": 1785000000004}}, "messages": MESSAGES})
    assert (kinds(run), counts(run)) == (["message"], (1, 100, 90, 8))


def test_a_store_that_is_no_database_is_reported(tmp_path):
    write(tmp_path, {"opencode.db": "not a database" * 20, "ses_1.json": {"info": INFO, "messages": MESSAGES}})
    (problem,) = problems(tmp_path)
    assert "OpenCode's store" in problem.cause
