"""Runs in, reviews out: the one path that the command line, the service and the Python API share."""

from judge.pipeline.dry_run import DryRun, estimate_inputs
from judge.pipeline.inputs import RunInputs, cases
from judge.pipeline.scoring import Scorer, Scoring, Setup, open_scorer, score_inputs
