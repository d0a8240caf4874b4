"""Runs in, reviews out: the one path that the command line, the service and the Python API share."""

from judge.pipeline.dry_run import DryRun, estimate_inputs
from judge.pipeline.inputs import Inputs, RunInputs, StoredRuns, cases
from judge.pipeline.scorer import NotYetRated, Scorer, Setup, needs_model, open_scorer
from judge.pipeline.scoring import Scoring, score_inputs
