"""How much of a run the questions send, and how long they take to build.

python -m benchmarks.prompt_size PATH... [--tasks FILE] [--half tuning|held_out] [--output-share SHARE]...

--half keeps only the runs of that half of the whole-log reference. Each --output-share gives the size of the
hallucination prompt with that share of the output. For what each finds, rate with a copy of the rubric that has that
`output_share`, and give `python -m benchmarks.reference` the judge as NAME@VERSION.
"""

import argparse
import statistics
import time
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.reference import HALVES, readings
from judge.judging.prompts.questions import build_questions
from judge.judging.rubrics import load_rubrics, why_not_applicable
from judge.measure import measure
from judge.readers import read_runs
from judge.records import Run

OTHER_MAIN_RUBRICS = ("root_cause", "repetition", "verification")
TARGET_SHARE = 1.2


def transcript_chars(run: Run) -> int:
    """The issue and every step, once. The harness's own prompt and wrapping are not counted."""
    texts = [run.task.issue]
    for step in run.steps:
        texts += [step.user, step.text, step.thinking, step.call.text if step.call else None, step.output]
    return sum(len(text or "") for text in texts)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--tasks", action="append", type=Path, default=[])
    parser.add_argument("--half", choices=HALVES)
    parser.add_argument("--output-share", action="append", type=float, default=[])
    arguments = parser.parse_args()
    runs = [run for run in read_runs(arguments.paths, tasks=arguments.tasks) if isinstance(run, Run)]
    if arguments.half:
        wanted = readings(arguments.half)
        runs = [run for run in runs if run.run_id in wanted]

    rubrics = {rubric.name: rubric for rubric in load_rubrics()}
    sizes, seconds, by_share = defaultdict(list), Counter(), Counter()
    # As in a scoring, a run's rubrics are planned together, straight after it is measured.
    for case in map(measure, runs):
        for name, rubric in rubrics.items():
            if not why_not_applicable(case, rubric):
                start = time.process_time()
                sizes[name] += [question.chars for question in build_questions(case, rubric)]
                seconds[name] += time.process_time() - start
        for share in arguments.output_share if case.run.steps else ():
            resized = rubrics["hallucination"].model_copy(update={"output_share": share})
            by_share[share] += sum(question.chars for question in build_questions(case, resized))

    print(f"{'rubric':14}{'questions':>10}{'mean chars':>12}{'most chars':>12}{'CPU ms a run':>14}")
    for name, chars in sizes.items():
        each = 1000 * seconds[name] / len(runs)
        print(f"{name:14}{len(chars):10}{statistics.mean(chars):12,.0f}{max(chars):12,}{each:14.1f}")
    whole = sum(map(transcript_chars, runs))
    others = sum(sum(sizes[name]) for name in OTHER_MAIN_RUBRICS)
    sent = (others + sum(sizes["hallucination"])) / whole
    print(f"\n{len(runs)} runs of {whole / len(runs):,.0f} characters on average")
    print(f"All of a run's questions take {1000 * seconds.total() / len(runs):.1f} ms of CPU")
    print(f"The four main rubrics send {sent:.1%} of the transcript (target: at most {TARGET_SHARE:.0%})")
    for share, chars in by_share.items():
        print(f"With output_share {share}: hallucination {chars / whole:.1%}, all four {(others + chars) / whole:.1%}")
    return int(sent > TARGET_SHARE)


if __name__ == "__main__":
    raise SystemExit(main())
