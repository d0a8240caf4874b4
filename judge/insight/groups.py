"""Which systems share enough tasks to be compared: all of them together, or else in groups."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from judge.insight.estimates import Estimate, cost_per_resolved, estimate
from judge.insight.metrics import RESOLVED
from judge.insight.run_table import Mask, RunTable
from judge.records import Record
from judge.study.selection import narrowed

_FEWEST_TASKS, _ENOUGH_TASKS, _MOST_GROUPS = 2, 20, 6


class Group(Record):
    """Systems that can be ranked together, with their figures on the tasks that all of them ran."""

    tasks: int
    # Both by system, the one that resolves most first.
    resolved: dict[str, Estimate]
    cost_per_resolved: dict[str, Estimate]


def attempted_tasks(runs: RunTable, systems: Sequence[str]) -> Mask:
    """Return a matrix, systems by tasks, that says whether each system has a run of each task."""
    attempts = [np.bincount(runs.tasks[runs.systems == name], minlength=len(runs.task_ids)) for name in systems]
    return np.array(attempts) > 0


def enough_shared(attempted: Mask) -> bool:
    """Return whether the systems share enough tasks to be shown on those alone.

    They must share half of every system's tasks, or at least `_ENOUGH_TASKS` and a quarter of the smallest system's.
    """
    shared, sizes = attempted.all(axis=0).sum(), attempted.sum(axis=1)
    return bool(2 * shared >= sizes.max() or (shared >= _ENOUGH_TASKS and 4 * shared >= sizes.min()))


def comparable_groups(runs: RunTable, systems: Sequence[str], where: Sequence[str]) -> tuple[Group, ...]:
    """Find the groups among systems that cannot all be ranked together, those with the most tasks first."""
    attempted = attempted_tasks(runs, systems)
    groups = []
    for members in sorted(_members(attempted), key=lambda rows: -_shared(attempted, rows))[:_MOST_GROUPS]:
        shared = runs.on_tasks(np.logical_and.reduce(attempted[members]))
        sides = {systems[row]: shared.of_system(systems[row]) for row in members}
        own = {system: narrowed(where, f"system={system}") for system in sides}
        rates = {system: estimate(side, RESOLVED, own[system]) for system, side in sides.items()}
        ranked = sorted(sides, key=lambda system: -(rates[system].value or 0))
        costs = {system: cost_per_resolved(sides[system], own[system]) for system in ranked}
        resolved = {system: rates[system] for system in ranked}
        groups.append(Group(tasks=len(shared.task_ids), resolved=resolved, cost_per_resolved=costs))
    return tuple(groups)


def _members(attempted: Mask) -> Iterator[list[int]]:
    """Yield the rows of each group. It starts as a pair, and takes in each system that costs it few of its tasks."""
    rows = range(len(attempted))
    grouped: set[tuple[int, int]] = set()
    for pair in sorted(combinations(rows, 2), key=lambda pair: -_shared(attempted, pair)):
        members, tasks = list(pair), _shared(attempted, pair)
        if tasks < _FEWEST_TASKS or pair in grouped or not enough_shared(attempted[members]):
            continue
        for row in sorted(set(rows) - set(pair), key=lambda row: -_shared(attempted, [*pair, row])):
            if 2 * _shared(attempted, [*members, row]) > tasks and enough_shared(attempted[[*members, row]]):
                members.append(row)
        grouped.update(combinations(sorted(members), 2))
        yield members


def _shared(attempted: Mask, rows: Sequence[int]) -> int:
    return int(attempted[list(rows)].all(axis=0).sum())
