"""Measure a run: its efficiency, its patch and its process. No model is asked."""

from pathlib import Path

from judge.patch.facts import measure_patch
from judge.patch.from_edits import patch_from_edits
from judge.process import measure_process
from judge.process.actions.classify import trace_steps
from judge.process.gaps import Gaps
from judge.records import Case, Efficiency, Facts, Run


def measure(run: Run, repos: Path | None = None) -> Case:
    """Return the run together with its facts. `repos` is a folder of clones that supplies the base files.

    A run that came without a patch gets one that is put together from its edits.
    """
    run = run.as_given()
    actions, edits = trace_steps(run)
    partial = False
    if run.patch is None and (rebuilt := patch_from_edits(run, actions, edits)).text:
        run = run.model_copy(update={"patch": rebuilt.text, "patch_rebuilt": True})
        partial = bool(rebuilt.left_out) or Gaps.of(run, actions).cause is not None
    patch, warnings = measure_patch(run, actions, repos, partial=partial)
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
