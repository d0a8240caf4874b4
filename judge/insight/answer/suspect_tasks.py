"""The tasks that may be unfair, with how every system did on them."""

from collections.abc import Sequence

import numpy as np

from judge.insight.metrics import RESOLVED
from judge.insight.run_table import RunTable
from judge.records import Record
from judge.study import Study
from judge.study.samples import sample_process_facts

# Past this many tasks, the rest are listed without what they require.
_MOST_READ = 200


class Attempts(Record):
    """How one system did on one task."""

    runs: int
    resolved: int
    unknown: int


class SuspectTask(Record):
    """A task whose hidden tests seem to need something that the task does not state."""

    task_id: str
    # The names or messages that only the gold patch gives. Empty where a judge's verdict is the only ground.
    requires: tuple[str, ...]
    # By system, for those that attempted it.
    outcomes: dict[str, Attempts]


def suspect_tasks(study: Study, runs: RunTable, systems: Sequence[str]) -> tuple[SuspectTask, ...]:
    """List the tasks that have an unstated requirement, or that a judge found unfair, the least resolved first."""
    suspected = (runs.figures["finding.unstated_requirement"] == 1) | runs.at_level("failure_mode", "unfair_task")
    tasks, first_rows = np.unique(runs.tasks[suspected], return_index=True)
    run_ids = runs.run_ids[suspected][first_rows].tolist()
    facts = sample_process_facts(study, run_ids[:_MOST_READ], _MOST_READ)
    on_those = runs.take(np.isin(runs.tasks, tasks))
    outcomes = {system: on_those.of_system(system).by_task(RESOLVED) for system in systems}
    found = []
    for task, run_id in zip(tasks.tolist(), run_ids, strict=True):
        findings = facts[run_id].findings if run_id in facts else ()
        requires = [each.name for each in findings if each.kind == "unstated_requirement" and each.name]
        attempts = {
            system: Attempts(
                runs=int(it.known[task] + it.unknown[task]), resolved=int(it.total[task]), unknown=it.unknown[task]
            )
            for system, it in outcomes.items()
            if it.known[task] or it.unknown[task]
        }
        found.append(SuspectTask(task_id=runs.task_ids[task], requires=tuple(requires), outcomes=attempts))
    return tuple(sorted(found, key=lambda task: sum(each.resolved for each in task.outcomes.values())))
