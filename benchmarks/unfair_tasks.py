"""Hold `unstated_requirement` against people's labels of SWE-bench tasks whose tests reject valid fixes.

    JUDGE_CORPUS=... python -m benchmarks.unfair_tasks [--half tuning|held_out|both]

The labels are those of OpenAI's annotators for SWE-bench Verified. The tasks are halved by the SHA-256 of their ids.
Verified holds only tasks that the annotators passed, so there every flag disagrees with them.
"""

import argparse
import csv
import hashlib

import pyarrow.parquet

from benchmarks.patch_corpus import CORPUS
from benchmarks.reference import HALVES
from benchmarks.reference.__main__ import share
from judge.patch.unstated_requirements import unstated_requirements
from judge.records import Task

# On the annotators' scale from 0 to 3.
REJECTS_VALID_FIXES = 2


def labelled_tasks(dataset, half):
    """Yield each of the dataset's labelled tasks in this half, and whether people marked its tests as unfair."""
    with (CORPUS / "datasets/task-annotations.csv").open(newline="") as rows:
        marks = {row["instance_id"]: float(row["false_negative"]) for row in csv.DictReader(rows)}
    for row in pyarrow.parquet.read_table(CORPUS / "datasets" / dataset / "test.parquet").to_pylist():
        task_id = row["instance_id"]
        if task_id in marks and half in ("both", HALVES[hashlib.sha256(task_id.encode()).digest()[0] % 2]):
            task = Task(
                task_id=task_id, issue=row["problem_statement"], gold=row["patch"], test_patch=row["test_patch"]
            )
            yield task, marks[task_id] >= REJECTS_VALID_FIXES


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--half", choices=(*HALVES, "both"), default="tuning")
    half = parser.parse_args().half
    for dataset in ("SWE-bench_Lite", "SWE-bench_Verified"):
        pairs = [(bool(unstated_requirements(task)), unfair) for task, unfair in labelled_tasks(dataset, half)]
        flagged, marked = map(sum, zip(*pairs, strict=True))
        both = pairs.count((True, True))
        print(
            f"{dataset}: flagged {share(flagged, len(pairs))}, marked by people {share(marked, len(pairs))}, "
            f"precision {share(both, flagged)}, recall {share(both, marked)}"
        )


if __name__ == "__main__":
    main()
