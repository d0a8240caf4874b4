"""Count the secrets that are removed from the runs under some paths, and time the redaction of hostile text.

Usage: python benchmarks/redaction.py PATH...
"""

import sys
import time

from judge.readers import read_runs
from judge.readers.redact import redact, secrets_counted
from judge.readers.redact.shapes import SHAPES
from judge.records import Run


def seconds(piece: str, length: int) -> float:
    text = piece * (length // len(piece))
    start = time.process_time()
    redact(text)
    return time.process_time() - start


def main() -> None:
    runs = (run for path in sys.argv[1:] for run in read_runs([path]) if isinstance(run, Run))
    counts = [sum(map(secrets_counted, run.warnings)) for run in runs]
    print(f"{sum(counts)} secrets removed from {sum(map(bool, counts))} of {len(counts)} runs")
    pieces = [shape.example.replace("{}", value) for shape in SHAPES for value in ("", " ", "a1B2c3D4e5" * 4)]
    slowest = max(pieces, key=lambda piece: seconds(piece, 25_000))
    for length in (25_000, 50_000, 100_000):
        print(f"{slowest!r} repeated to {length:,} characters: {seconds(slowest, length):.2f} s")


if __name__ == "__main__":
    main()
