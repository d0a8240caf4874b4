"""Runs in, reviews out: the one path that the command line, the service and the Python API share."""

from judge.pipeline.dry_run import Estimate, estimate_inputs
from judge.pipeline.inputs import Inputs, cases
from judge.pipeline.scorer import Scorer, Setup, open_scorer
from judge.pipeline.scoring import Tally, score_inputs

__all__ = ["Estimate", "Inputs", "Scorer", "Setup", "Tally", "cases", "estimate_inputs", "open_scorer", "score_inputs"]
