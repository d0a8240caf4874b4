"""What each step of a run did, and what the steps show together. Nothing from a log is ever run."""

from judge.process.actions.classify import classify_steps
from judge.process.facts import measure_process
