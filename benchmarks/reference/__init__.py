"""The whole-log reference: 200 corpus runs that a strong model read whole, twice and independently.

`readings.jsonl` holds each reading's levels and step numbers. They are model-labelled. No task is in both halves.
Look only at the `tuning` half while you change a rubric, view or rule.
"""

import json
from pathlib import Path

HALVES = ("tuning", "held_out")


def readings(half):
    """Return the two readings of each run in this half, by run id."""
    rows = map(json.loads, Path(__file__).with_name("readings.jsonl").read_text().splitlines())
    return {row["run_id"]: row["readings"] for row in rows if row["half"] == half}
