"""Test a judge without labels: edit real runs in known ways, and see which ratings move."""

from judge.insight.probe.judging import estimate, export_batch, import_batch, judge_by_model, judge_by_rules
from judge.insight.probe.rates import ProbeRate, probe_rates
from judge.insight.probe.sampling import sample_cases, sample_study
from judge.insight.probe.trials import Result, Trial, plan_trials

__all__ = [
    "ProbeRate",
    "Result",
    "Trial",
    "estimate",
    "export_batch",
    "import_batch",
    "judge_by_model",
    "judge_by_rules",
    "plan_trials",
    "probe_rates",
    "sample_cases",
    "sample_study",
]
