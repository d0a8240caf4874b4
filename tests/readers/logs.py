"""Small logs for the readers' tests, and ways to put them on disk and read them back."""

import gzip
import json

from judge.readers import read_runs, read_submission
from judge.records import Unreadable

PATCH = (
    "diff --git a/shop/cart.py b/shop/cart.py\n--- a/shop/cart.py\n+++ b/shop/cart.py\n@@ -1 +1 @@\n-a = 1\n+a = 2\n"
)
OTHER_PATCH = PATCH.replace("a = 2", "a = 3")


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = lines(content) if ".jsonl" in name else json.dumps(content)
        if isinstance(content, str):
            content = gzip.compress(content.encode()) if name.endswith(".gz") else content.encode()
        path.write_bytes(content)
    return folder


def chat(command="ls", output="cart.py"):
    call = {"id": "c1", "type": "function", "function": {"name": "bash", "arguments": json.dumps({"command": command})}}
    return [
        {"role": "user", "content": "The total is wrong."},
        {"role": "assistant", "content": "Looking.", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": output},
    ]


def read(log):
    return read_submission(system="alpha", task_id="shop-1", trajectory=log)


def runs(*paths, **options):
    """By id. Fails on anything unreadable, and on an id that comes twice."""
    found = list(read_runs(paths, **options))
    assert not [item for item in found if isinstance(item, Unreadable)]
    assert len({run.run_id for run in found}) == len(found)
    return {run.run_id: run for run in found}


def only(*paths, **options):
    (run,) = runs(*paths, **options).values()
    return run


def problems(*paths):
    return [item for item in read_runs(paths) if isinstance(item, Unreadable)]


def kinds(run):
    return [step.call.kind if step.call else "rejected" if step.rejected else "message" for step in run.steps]


def counts(run):
    return run.usage.model_calls, run.usage.input_tokens, run.usage.cached_tokens, run.usage.output_tokens
