"""How much of a run the questions send, and how long they take to build.

python benchmarks/prompt_size.py PATH... [--tasks FILE]
"""

import argparse
import statistics
import time
from pathlib import Path

from judge.judging.prompts.questions import build_questions
from judge.judging.rubrics import load_rubrics, why_not_applicable
from judge.measure import measure
from judge.readers import read_runs
from judge.records import Run

MAIN_RUBRICS = ("root_cause", "hallucination", "repetition", "verification")
TARGET_SHARE = 0.6


def transcript_chars(run: Run) -> int:
    """The issue and every step, once. The harness's own prompt and wrapping are not counted."""
    texts = [run.task.issue]
    for step in run.steps:
        texts += [step.text, step.thinking, step.call.text if step.call else None, step.output]
    return sum(len(text or "") for text in texts)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--tasks", action="append", type=Path, default=[])
    arguments = parser.parse_args()
    cases = [measure(run) for run in read_runs(arguments.paths, tasks=arguments.tasks) if isinstance(run, Run)]

    sent = {}
    print(f"{'rubric':14}{'questions':>10}{'mean chars':>12}{'most chars':>12}{'CPU ms each':>13}")
    for rubric in load_rubrics():
        start = time.process_time()
        applicable = [case for case in cases if not why_not_applicable(case, rubric)]
        sizes = [question.chars for case in applicable for question in build_questions(case, rubric)]
        seconds = time.process_time() - start
        sent[rubric.name] = sum(sizes)
        if sizes:
            mean, each = statistics.mean(sizes), 1000 * seconds / len(sizes)
            print(f"{rubric.name:14}{len(sizes):10}{mean:12,.0f}{max(sizes):12,}{each:13.1f}")

    whole = sum(transcript_chars(case.run) for case in cases)
    share = sum(sent[name] for name in MAIN_RUBRICS) / whole
    print(f"\n{len(cases)} runs of {whole / len(cases):,.0f} characters on average")
    print(f"The four main rubrics send {share:.1%} of that (target: at most {TARGET_SHARE:.0%})")
    return int(share > TARGET_SHARE)


if __name__ == "__main__":
    raise SystemExit(main())
