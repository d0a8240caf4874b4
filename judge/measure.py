"""Measure a run: its efficiency, its patch and its process. No model is asked."""

from pathlib import Path

from judge.patch.facts import measure_patch
from judge.process import classify_steps, measure_process
from judge.records import Case, Efficiency, Facts, Run


def measure(run: Run, repos: Path | None = None) -> Case:
    """Return the run together with its facts. `repos` is a folder of clones that supplies the base files."""
    actions = classify_steps(run)
    patch, warnings = measure_patch(run, actions, repos)
    process = measure_process(run, actions, patch)
    facts = Facts(efficiency=_efficiency(run), patch=patch, process=process, actions=actions, warnings=warnings)
    return Case(run=run, facts=facts)


def _efficiency(run: Run) -> Efficiency:
    # Tokens, money and time are mostly summed over the steps, so with some lost they would all be too low.
    if run.incomplete:
        return Efficiency()
    # A log without steps did not record them; it does not show that the agent took none.
    if not run.steps:
        return Efficiency(**run.usage.model_dump())
    return Efficiency(
        **run.usage.model_dump(),
        steps=len(run.steps),
        tool_calls=sum(step.call is not None for step in run.steps),
        reasoning_chars=sum(len(step.text) + len(step.thinking) for step in run.steps),
    )
