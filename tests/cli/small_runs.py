"""Two short logs with their issues and patches, for the commands that take runs and a model."""

import json
from concurrent.futures import Future

from judge.pipeline.workers import LocalWorkers

PATCH = "--- a/shop.py\n+++ b/shop.py\n@@ -1 +1 @@\n-total = round(price) - {0}\n+total = round(price - {0})\n"


def work_inline(monkeypatch):
    """These tests run many commands, and starting a worker process would be most of the time of each."""

    def submit(_, function, *arguments):
        done = Future()
        done.set_result(function(*arguments))
        return done

    monkeypatch.setattr(LocalWorkers, "submit", submit)


def write_runs(folder):
    """Returns the manifest."""
    rows = []
    for number in (1, 2):
        messages = [
            {"role": "user", "content": "Fix the issue."},
            {"role": "assistant", "content": "The price is rounded before the discount.\n```bash\ncat shop.py\n```"},
            {"role": "user", "content": f"total = round(price) - {number}"},
        ]
        patch = PATCH.format(number)
        issue = f"The basket total is wrong for order {number}."
        texts = {"trajectory": json.dumps(messages), "patch": patch, "gold": patch, "issue": issue}
        names = {kind: f"{kind}-{number}.{'json' if kind == 'trajectory' else 'txt'}" for kind in texts}
        for kind, text in texts.items():
            (folder / names[kind]).write_text(text)
        rows.append(json.dumps({"system": "alpha", "task_id": f"shop-{number}", **names}) + "\n")
    manifest = folder / "runs.jsonl"
    manifest.write_text("".join(rows))
    return manifest
