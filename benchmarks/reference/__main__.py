"""Hold a judge against the whole-log reference.

    python -m benchmarks.reference STUDY [--judge NAME] [--half tuning|held_out]

STUDY is a study in which the judge has rated the corpus's `study/` and `labelled/` runs or just the reference's.
Each figure is of the runs on which the two readings agree whether the run is flagged.
"""

import argparse
import warnings

from sklearn.metrics import cohen_kappa_score

import judge
from benchmarks.reference import HALVES, readings
from judge.judging.rubrics import load_rubrics


def kappa(pairs):
    if len({value for pair in pairs for value in pair}) < 2:
        return "undefined"
    return f"{cohen_kappa_score(*zip(*pairs, strict=True)):.2f}"


def share(count, total):
    return f"{count}/{total} ({count / total:.0%})" if total else "none"


def compare(rubric, reference, reviews):
    """Return one row of the table. An unordered rubric is compared level by level."""

    def category(level):
        return level in rubric.problem_levels if rubric.good else level

    both = {
        run_id: [category(reading[rubric.name]["level"]) for reading in two]
        for run_id, two in reference.items()
        if all(rubric.name in reading for reading in two)
    }
    agreed = {run_id: first for run_id, (first, second) in both.items() if first == second}
    verdicts = {run_id: reviews[run_id].verdicts.get(rubric.name) for run_id in both}
    rated = {run_id: category(verdict.level) for run_id, verdict in verdicts.items() if verdict and verdict.level}
    pairs = [(agreed[run_id], rated[run_id]) for run_id in rated if run_id in agreed]
    row = [rubric.name, share(len(rated), len(both)), kappa(pairs), kappa(list(both.values()))]
    if not rubric.good:
        return [*row, "", "", ""]
    cleared = [flagged for flagged, said in pairs if not said]
    accused = [flagged for flagged, said in pairs if said]
    found = share(sum(accused), sum(agreed.values()))
    return [*row, found, share(sum(accused), len(accused)), share(sum(cleared), len(cleared))]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("study")
    parser.add_argument("--judge")
    parser.add_argument("--half", choices=HALVES, default="tuning")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    reference = readings(arguments.half)
    reviews = {run_id: judge.review(run_id, study=arguments.study, judge=arguments.judge) for run_id in reference}
    header = ["rubric", "rated", "kappa", "two readings", "flagged runs found", "flags right", "cleared but flagged"]
    for row in [header, *(compare(rubric, reference, reviews) for rubric in load_rubrics())]:
        print(f"{row[0]:15}" + "".join(f"{cell:>21}" for cell in row[1:]))


if __name__ == "__main__":
    main()
