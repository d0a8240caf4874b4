"""What each step of a run did, and what the steps show together. Nothing from a log is ever run."""

from judge.process.actions import classify_steps
from judge.process.claims import closing_claim
from judge.process.facts import measure_process
from judge.process.outputs import normalise_output

__all__ = ["classify_steps", "closing_claim", "measure_process", "normalise_output"]
