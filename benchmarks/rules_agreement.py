"""How well the rules judge agrees with the corpus's labels, beside trivial baselines.

    JUDGE_CORPUS=... python benchmarks/rules_agreement.py

Each task's runs are rated with the threshold that does best on all the other tasks.
"""

import csv
import os
import sys
from functools import partial
from pathlib import Path

import numpy as np

from judge.judging.rubrics import load_rubrics
from judge.judging.rules.repetition import rate_repetition
from judge.judging.rules.root_cause import rate_root_cause
from judge.judging.rules.ruling import Ruling
from judge.judging.rules.verification import rate_verification
from judge.pipeline import RunInputs, cases
from judge.records import Unreadable
from judge.stats.agreement import agreement_intervals, cohen_kappa, tally

# For each rubric: the rule under each candidate threshold, the shipped one first; then its baseline.
RULES = {
    "root_cause": {"by symbol": rate_root_cause, "by file": partial(rate_root_cause, by_symbol=False)},
    "repetition": {f"stuck at {stuck}": partial(rate_repetition, stuck=stuck) for stuck in (4, 3, 5, 6, 7, 8)},
    "verification": {"no threshold": rate_verification},
}
BASELINES = {
    "root_cause": ("the patch touches no gold file", lambda case: misses_gold_files(case.facts.patch)),
    "repetition": ("over 40 tool calls", lambda case: case.facts.efficiency.tool_calls > 40),
    "verification": ("no check after the last edit", lambda case: not case.facts.process.checked_after_last_edit),
}


def misses_gold_files(patch):
    return {change.path for change in patch.gold.changes}.isdisjoint(patch.files)


def kappa(labels, flags):
    return float(cohen_kappa(tally(np.column_stack([labels, flags]).astype(int), 2)))


def cross_validated(labels, candidates, tasks):
    """Flags for each task from the candidate that is best without that task, and how often each was chosen."""
    flags, chosen = np.zeros_like(labels), dict.fromkeys(candidates, 0)
    for task in np.unique(tasks):
        others = tasks != task
        scores = {name: kappa(labels[others], found[others]) for name, found in candidates.items()}
        best = max(scores, key=scores.get)
        flags[~others] = candidates[best][~others]
        chosen[best] += 1
    return flags, {name: times for name, times in chosen.items() if times}


def report(title, labels, flags, tasks):
    ratings = np.column_stack([labels, flags]).astype(int)
    low, high = agreement_intervals(ratings, tasks, 2, {"kappa": cohen_kappa})["kappa"]
    print(f"  {title:44} kappa {kappa(labels, flags):5.2f} ({low:.2f} to {high:.2f})  flags {flags.sum()}")


def measure_rubric(rubric, runs, labelled):
    rules = RULES[rubric.name]
    shipped = next(iter(rules))
    rated = [runs[run_id] for run_id in labelled if isinstance(rules[shipped](runs[run_id]), Ruling)]
    labels = np.array([set(labelled[case.run.run_id].split("|")) == set(rubric.flagged) for case in rated])
    tasks = np.unique([case.run.task.task_id for case in rated], return_inverse=True)[1]
    flags = {name: np.array([rule(case).level in rubric.flagged for case in rated]) for name, rule in rules.items()}
    held_out, chosen = cross_validated(labels, flags, tasks)
    print(f"{rubric.name}: {len(rated)} of {len(labelled)} runs rated, {tasks.max() + 1} tasks, {labels.sum()} flagged")
    report("rules, cross-validated by task", labels, held_out, tasks)
    report(f"rules, as shipped ({shipped})", labels, flags[shipped], tasks)
    title, baseline = BASELINES[rubric.name]
    report(f"baseline: {title}", labels, np.array([baseline(case) for case in rated]), tasks)
    print(f"  chosen in the folds: {chosen}")


def main():
    folder = Path(os.environ.get("JUDGE_CORPUS") or sys.exit("JUDGE_CORPUS must name the corpus"), "labelled")
    runs = {}
    for case in cases(RunInputs([folder / "runs.jsonl"])):
        if isinstance(case, Unreadable):
            sys.exit(f"{case.place}: {case.cause}")
        runs[case.run.run_id] = case
    rows = list(csv.DictReader((folder / "labels.csv").read_text(encoding="utf-8").splitlines()))
    for rubric in load_rubrics(list(RULES)):
        measure_rubric(rubric, runs, {row["run_id"]: row["label"] for row in rows if row["rubric"] == rubric.name})


if __name__ == "__main__":
    main()
