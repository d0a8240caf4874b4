"""How often a step's phase agrees with the category that the authors of sola-st/llm-agents-study gave it.

    JUDGE_CORPUS=... python benchmarks/process_phases.py

Exits with 1 under 92%. A step with no phase counts as a disagreement.
"""

import csv
import json
import os
import sys
from collections import Counter
from pathlib import Path

from judge.process import classify_steps
from judge.readers import read_runs

PHASES = {
    **dict.fromkeys(("Explore", "Search", "Locate"), "explore"),
    **dict.fromkeys(("Generate Fix", "Refactor"), "implement"),
    **dict.fromkeys(("Reproduce", "Run tests"), "verify"),
}


def labelled_steps(folder: Path):
    """Each labelled step with its action and the phase of its label."""
    with (folder / "categories.csv").open(newline="") as file:
        labels = {(row["task_id"], row["call_id"]): PHASES[row["category"]] for row in csv.DictReader(file)}
    for run in read_runs([folder / "openhands"]):
        messages = json.loads((folder / "openhands" / f"{run.task.task_id}.json").read_text())
        call_ids = [call["id"] for message in messages for call in message.get("tool_calls") or ()]
        calls = [(step, action) for step, action in zip(run.steps, classify_steps(run), strict=True) if step.call]
        for call_id, (step, action) in zip(call_ids, calls, strict=True):
            if label := labels.get((run.task.task_id, call_id)):
                yield step, action, label


def main() -> int:
    pairs = Counter(
        (label, action.phase) for _, action, label in labelled_steps(Path(os.environ["JUDGE_CORPUS"], "phases"))
    )
    agreed = sum(count for (label, phase), count in pairs.items() if label == phase)
    print(f"phases agree on {agreed} of {pairs.total()} steps ({agreed / pairs.total():.1%})")
    for (label, phase), count in pairs.most_common():
        print(f"  labelled {label:<9}  measured {phase or 'none':<9}  {count:>4}")
    return int(agreed < 0.92 * pairs.total())


if __name__ == "__main__":
    sys.exit(main())
