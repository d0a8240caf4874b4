"""Hold the environment findings against the whole-log reference.

    JUDGE_CORPUS=... python -m benchmarks.environment_findings [--half tuning|held_out]

The unit is a run and a kind of trouble. A finding is right if either reading names that kind in that run, and recall is
of the trouble that both readings name. The last row asks only whether the run met any trouble.
"""

import argparse

from benchmarks.patch_corpus import all_runs
from benchmarks.reference import HALVES, readings
from benchmarks.reference.__main__ import share
from judge.measure import measure

KINDS = ("missing_tool", "missing_dependency", "no_network", "command_timeout", "preexisting_failure", "foreign_change")


def row(name, kinds, found, reference):
    named = {
        run_id: [any(trouble["kind"] in kinds for trouble in reading["environment"]) for reading in two]
        for run_id, two in reference.items()
    }
    flagged = {run_id for run_id in reference if not found[run_id].isdisjoint(kinds)}
    by_either = {run_id for run_id, two in named.items() if any(two)}
    by_both = {run_id for run_id, two in named.items() if all(two)}
    return name, share(len(flagged & by_either), len(flagged)), share(len(flagged & by_both), len(by_both))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--half", choices=HALVES, default="tuning")
    reference = readings(parser.parse_args().half)
    found = {}
    for run in all_runs():
        if run.run_id in reference and run.run_id not in found:
            found[run.run_id] = {finding.kind for finding in measure(run).facts.process.findings}
    rows = [*(row(kind, [kind], found, reference) for kind in KINDS), row("any", KINDS, found, reference)]
    for name, precision, recall in [("kind", "precision", "recall"), *rows]:
        print(f"{name:20}{precision:>15}{recall:>15}")


if __name__ == "__main__":
    main()
