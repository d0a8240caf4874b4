"""Test a judge without labels: edit real runs in known ways, and see which ratings move."""

from judge.insight.probe.judging import estimate, export_batch, import_batch, judge_trials
from judge.insight.probe.rates import ProbeRate, probe_rates
from judge.insight.probe.trials import Result, Trial, plan_trials, sample_cases
