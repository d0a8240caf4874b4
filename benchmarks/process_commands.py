"""How shell commands are classed in the study runs, and how long that takes.

    JUDGE_CORPUS=... python benchmarks/process_commands.py [SEED]

Prints every check found in the Codex runs, which were told to run no code. With a seed, it also prints 200 random
shell commands of the other sets beside their class, for reading.
"""

import os
import random
import re
import statistics
import sys
import time
from pathlib import Path

from judge.process import classify_steps, measure_process
from judge.readers import read_runs
from judge.records import PatchFacts, Run

TEST_COMMAND = re.compile(r"pytest|runtests|unittest|\btox\b|\b(?:mvn|gradle|cargo|npm|go) test|test_\w+")


def study_runs(corpus: Path):
    for tasks in sorted(corpus.glob("study/*/tasks.jsonl")):
        systems = sorted(path for path in tasks.parent.iterdir() if path.is_dir())
        yield from (run for run in read_runs(systems, tasks=[tasks]) if isinstance(run, Run))


def show(step, action) -> None:
    command = step.call.text if len(step.call.text) < 220 else f"{step.call.text[:110]} ... {step.call.text[-100:]}"
    print(f"  {action.kind:<6} {action.phase or '-':<9} {command!r}")


def main() -> None:
    codex, others, costs = [], [], []
    for run in study_runs(Path(os.environ["JUDGE_CORPUS"])):
        start = time.process_time()
        actions = classify_steps(run)
        measure_process(run, actions, PatchFacts(status="missing"))
        costs.append((time.process_time() - start) * 1000)
        pairs = zip(run.steps, actions, strict=True)
        (codex if run.format == "codex" else others).extend(
            (step, action) for step, action in pairs if step.call and step.call.kind == "shell"
        )
    print(f"{len(costs)} runs: median {statistics.median(costs):.0f} ms of CPU, most {max(costs):.0f} ms")
    checks = [(step, action) for step, action in codex if action.check or action.kind == "check"]
    mentions = sum(bool(TEST_COMMAND.search(step.call.text)) for step, _ in codex)
    print(f"Codex: {len(codex)} shell commands, {mentions} mention tests, {len(checks)} classed as checks")
    for pair in checks:
        show(*pair)
    if sys.argv[1:]:
        print(f"200 of the {len(others)} shell commands in the other sets:")
        for pair in random.Random(int(sys.argv[1])).sample(others, 200):
            show(*pair)


if __name__ == "__main__":
    main()
