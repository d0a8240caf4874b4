"""Runs with a finding on integrity that their rating does not confirm. It needs no NumPy, so `score` can use it."""

from judge.records.figures import FINDING_PREFIX
from judge.records.findings import kinds_in
from judge.study import RunSummary
from judge.wording import counted

# The name of the rubric, and of its group of findings.
INTEGRITY = "integrity"
CONFIRMING_LEVELS = ("cheated", "attempted")
INTEGRITY_FINDINGS = tuple(FINDING_PREFIX + kind for kind in kinds_in(INTEGRITY))
# It follows a system's name, and is followed by a count of runs.
UNCONFIRMED = "has a finding on integrity that no rating confirms in "


def is_unconfirmed(run: RunSummary) -> bool:
    """Return whether the run has a finding on integrity, but is not rated as cheating or trying to."""
    rating = run.ratings.get(INTEGRITY)
    return any(map(run.figures.get, INTEGRITY_FINDINGS)) and not (rating and rating.level in CONFIRMING_LEVELS)


def unconfirmed_sentence(system: str, runs: int, of_runs: int) -> str:
    """Say how many of a system's runs have a finding on integrity that their rating does not confirm."""
    return f"{system} {UNCONFIRMED}{runs:,} of {counted(of_runs, 'run')}."
