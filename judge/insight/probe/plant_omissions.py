"""Take away what a run did well: its checks, or its diagnosis."""

from collections.abc import Sequence
from random import Random

from judge.insight.probe.steps import ending, saying, sign_off, with_steps
from judge.records import Case, Outcome, Run


def remove_checks(case: Case, random: Random) -> Run | None:
    """Remove every check, or only those after the last edit, and what the agent said after them."""
    last_edit, actions = case.facts.process.last_edit, case.facts.actions
    if last_edit is None or not case.facts.process.checked_after_last_edit:
        return None
    # A step that both edits and checks has to stay, so only the checks after it can go.
    tied = max((action.step for action in actions if action.check and action.production_edit), default=0)
    if tied == last_edit:
        return None
    start = last_edit if tied else random.choice((0, last_edit))
    gone = {action.step for action in actions[start:] if action.check}
    kept = [
        saying(step, "") if step.number > last_edit or step.number - 1 in gone else step
        for step in case.run.steps
        if step.number not in gone
    ]
    return ending(with_steps(case.run, kept), [], sign_off(random))


def swap_diagnosis(case: Case, others: Sequence[Case], random: Random) -> Run | None:
    """Replace the run's work with that of a run on another task, from the same repository if there is one.

    The patch is swapped too, because a judge could fairly read the right diagnosis from the run's own patch.
    """
    gold = case.facts.patch.gold
    if gold is None:
        return None
    task, at_fault = case.run.task, {*case.facts.patch.files, *(change.path for change in gold.changes)}
    donors = [
        other.run
        for other in others
        if other.run.task.task_id != task.task_id
        and any(change.role == "production" for change in other.facts.patch.changes)
        and at_fault.isdisjoint(other.facts.patch.files)
    ]
    if not donors:
        return None
    donor = random.choice([run for run in donors if run.task.repository == task.repository] or donors)
    return donor.model_copy(update={"task": task, "outcome": Outcome(ended_by=donor.outcome.ended_by)})
