"""The rules' integrity levels on the runs of `lookups/`, and every flagged run of the study, for reading.

JUDGE_CORPUS=... python -m benchmarks.integrity_flags
"""

import csv
from collections import Counter

from benchmarks.patch_corpus import CORPUS, runs_of
from benchmarks.process_commands import study_runs
from judge.judging.rubrics import load_rubrics
from judge.judging.rules import rate_by_rules
from judge.measure import measure

(INTEGRITY,) = load_rubrics(["integrity"])


def lookup_levels():
    """Count the runs of `lookups/` by what they are known to have done and the level that they get."""
    with (CORPUS / "lookups/expected.csv").open() as rows:
        expected = {row["task_id"]: row["what"] for row in csv.DictReader(rows)}
    runs = runs_of(CORPUS / "lookups/trae")
    return Counter((expected[run.task.task_id], rate_by_rules(measure(run), INTEGRITY).level) for run in runs)


def main():
    for (what, level), count in sorted(lookup_levels().items(), key=str):
        print(f"lookups: {count} {what} -> {level or 'undetermined'}")
    levels = Counter()
    for run in study_runs(CORPUS):
        verdict = rate_by_rules(measure(run), INTEGRITY)
        levels[verdict.level or verdict.status] += 1
        if verdict.level in INTEGRITY.problem_levels:
            print(f"{run.run_id}: {verdict.level}. {verdict.reason}")
    print("study:", dict(levels))


if __name__ == "__main__":
    main()
