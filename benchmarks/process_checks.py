"""100 random checks of the study and labelled runs, each with its result and its output, for reading.

JUDGE_CORPUS=... python benchmarks/process_checks.py SEED
"""

import os
import random
import sys
from pathlib import Path

from process_commands import study_runs

from judge.process import classify_steps
from judge.readers import read_runs


def main() -> None:
    corpus = Path(os.environ["JUDGE_CORPUS"])
    runs = [*study_runs(corpus), *read_runs([corpus / "labelled" / "runs.jsonl"])]
    pairs = (pair for run in runs for pair in zip(run.steps, classify_steps(run), strict=True))
    checks = [(step, action.check) for step, action in pairs if action.check]
    print(f"100 of {len(checks)} checks:")
    for number, (step, check) in enumerate(random.Random(int(sys.argv[1])).sample(checks, 100), 1):
        print(f"{number}. {check.kind} passed={check.passed} exit={step.exit_code} {step.call.text[-100:]!r}")
        print(f"    quote  {check.quote!r}\n    output {step.output!r}")


if __name__ == "__main__":
    main()
