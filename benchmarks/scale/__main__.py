"""Speed and memory, beside Inspect Scout's on the same runs and the same loopback judge. For Linux.

JUDGE_CORPUS=... python -m benchmarks.scale [CASE...] [--scout VENV]
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from benchmarks.scale import against_scout, asking, growth, latency
from benchmarks.scale.harness import Bench, hardware

CASES = {
    "scout": against_scout.cold_warm_and_help,
    "question": against_scout.a_new_question,
    "grep": asking.grep_against_zgrep,
    "rate": asking.rate_against_score,
    "latency": latency.against_bare_client,
    "many": growth.ten_times_the_runs,
    "memory": growth.a_hundred_times_the_runs,
    "long": growth.ten_times_the_length,
    "insight": growth.a_large_study,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(CASES)}; default: all")
    parser.add_argument("--scout", type=Path, default=Path("build/scout"), help="Scout's environment; made if missing")
    arguments = parser.parse_args()
    print(hardware())
    met = True
    for name in arguments.cases or CASES:
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(Path(os.environ["JUDGE_CORPUS"]).resolve(), Path(scratch), arguments.scout.resolve())
            print(f"\n== {name}", flush=True)
            CASES[name](bench)
            met &= not bench.missed
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
