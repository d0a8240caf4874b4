"""A study's runs as NumPy columns, so that sums over 100,000 of them are fast."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from struct import Struct

import numpy as np
from numpy.typing import NDArray

from judge.errors import JudgeError
from judge.insight.metrics import RESOLVED, Metric
from judge.judging.rules import NEVER_GIVEN, RULES
from judge.records import Rubric
from judge.records.figures import FIGURES
from judge.stats.attempts import chance_of_passing
from judge.stats.distributions import Floats, Ints
from judge.stats.intervals import ByTask
from judge.study import ChosenJudge, RunSummary, Selection, Study, select_runs, system_names
from judge.study.labels import applies
from judge.study.selection import TASK_FIELDS, TEXT_FIELDS, fields_of, without_fields
from judge.wording import listed

# These can differ between the runs of one task.
RUN_SLICE_FIELDS = ("project", "week")
SLICE_FIELDS = (*TASK_FIELDS, *RUN_SLICE_FIELDS)
# What is settled before a run starts.
_GIVEN_FIELDS = {*TEXT_FIELDS} - {"ended_by"}
# A rubric's column holds the level's number, or one of these.
NOT_APPLICABLE, UNSCORED, NOT_ASKED, UNDETERMINED = -1, -2, -3, -4

Mask = NDArray[np.bool_]
Texts = NDArray[np.object_]


class Columns:
    """Named columns of numbers for some of a study's runs. Each is copied out only when it is first read."""

    def __init__(self, of_all_runs: Mapping[str, Floats], rows: Ints) -> None:
        self._of_all_runs, self._rows = of_all_runs, rows
        self._read: dict[str, Floats] = {}

    def __getitem__(self, name: str) -> Floats:
        if name not in self._read:
            self._read[name] = self._of_all_runs[name][self._rows]
        return self._read[name]

    def take(self, rows: Ints) -> "Columns":
        """Return the same columns for these rows only."""
        return Columns(self._of_all_runs, self._rows[rows])


@dataclass(frozen=True)
class RunTable:
    """Runs held as columns, with their figures and one judge's levels. `tasks` holds indexes into `task_ids`."""

    judge: ChosenJudge
    # The keys that runs are paired by, which are the tasks' ids unless one id stands for several tasks.
    task_ids: Texts
    # By system, for those whose logs give any.
    harness_versions: dict[str, tuple[str, ...]]
    # The remaining columns have an entry for each run. `parts` is its value of the `--by` field.
    parts: Texts
    run_ids: Texts
    systems: Texts
    tasks: Ints
    figures: Columns
    levels: Columns
    # What `by_task` has worked out, since estimates, tests and the opening all ask for the same.
    _grouped: dict[tuple[Metric, bool], ByTask] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.run_ids)

    def take(self, keep: Mask) -> "RunTable":
        """Return the runs in the mask. Tasks keep their numbers, so that two selections can be paired."""
        rows = np.flatnonzero(keep)
        return replace(
            self,
            parts=self.parts[rows],
            run_ids=self.run_ids[rows],
            systems=self.systems[rows],
            tasks=self.tasks[rows],
            figures=self.figures.take(rows),
            levels=self.levels.take(rows),
        )

    def of_system(self, system: str) -> "RunTable":
        return self.take(self.systems == system)

    def on_tasks(self, keep: Mask) -> "RunTable":
        """Return the runs of the tasks in the mask, with the tasks numbered afresh."""
        kept = self.take(keep[self.tasks])
        numbers = np.cumsum(keep) - 1
        return replace(kept, task_ids=self.task_ids[keep], tasks=numbers[kept.tasks])

    def slices(self) -> Iterator[tuple[str, "RunTable"]]:
        """Yield each value of the `--by` field with the runs that have it."""
        for value in sorted(set(self.parts)):
            part = self.take(self.parts == value)
            yield value, part.on_tasks(part.attempts > 0)

    @property
    def attempts(self) -> Ints:
        """The number of runs of each task."""
        return np.bincount(self.tasks, minlength=len(self.task_ids))

    def values(self, metric: Metric) -> tuple[Floats, Mask]:
        """Return each run's value, NaN where it is unknown, and a mask of the runs that the metric applies to."""
        everywhere = np.ones(len(self), dtype=bool)
        if metric.among:
            among = self.figures[metric.among]
            return np.where(np.isnan(among), np.nan, self.figures[metric.field]), among != 0
        if not metric.levels:
            return self.figures[metric.field], everywhere
        column, names = self.levels[metric.field], self.judge.rubrics[metric.field].level_names
        is_unknown = (column < 0) | self._is_never_given(metric)
        counted = np.where(is_unknown, np.nan, np.isin(column, [names.index(level) for level in metric.levels]))
        if metric.requires:
            required = self.figures[metric.requires]
            return np.where(required == 1, counted, required), everywhere
        return counted, column != NOT_APPLICABLE

    def undetermined(self, metric: Metric) -> Mask:
        """Return a mask of the runs that were looked at and could not be told.

        These are no fair sample, since a fault is often easier to show than its absence. A rate that has any is
        therefore given as a lower bound, over all its runs.
        """
        if metric.is_finding or metric.field == "environment_trouble":
            return np.isnan(self.figures[metric.field])
        if not metric.levels:
            return np.zeros(len(self), dtype=bool)
        column = self.levels[metric.field]
        if metric.requires:
            return np.isin(column, (UNDETERMINED, NOT_APPLICABLE)) & np.equal(self.figures[metric.requires], 1)
        return np.equal(column, UNDETERMINED) | ((column >= 0) & self._is_never_given(metric))

    def _is_never_given(self, metric: Metric) -> bool:
        """Return whether the metric counts only levels that the rules, as its judge, cannot give."""
        is_by_rules = self.judge.by_rubric.get(metric.field) == RULES.name
        return is_by_rules and set(metric.levels) <= set(NEVER_GIVEN.get(metric.field, ()))

    def at_level(self, rubric: str, level: str) -> Mask:
        """Return a mask of the runs that are rated at this level. It is empty if the judge has no such level."""
        names = self.judge.rubrics[rubric].level_names if rubric in self.judge.rubrics else ()
        return np.equal(self.levels[rubric], names.index(level)) if level in names else np.zeros(len(self), dtype=bool)

    def has_level(self, rubric: str, level: str) -> bool:
        """Return whether any run is rated at this level."""
        return bool(self.at_level(rubric, level).any())

    def by_task(self, metric: Metric, *, at_least: bool = False) -> ByTask:
        """Group the metric's values by task, leaving out the runs that it does not apply to.

        With `at_least`, an undetermined run counts as a no.
        """
        key = (metric, at_least and bool(self.undetermined(metric).any()))
        if key not in self._grouped:
            self._grouped[key] = self._group(*key)
        return self._grouped[key]

    def _group(self, metric: Metric, at_least: bool) -> ByTask:
        if metric.attempts:
            outcomes = self.by_task(RESOLVED)
            chances = chance_of_passing(outcomes, metric.attempts, every=metric.every_attempt)
            attempted = np.flatnonzero(outcomes.runs)
            return ByTask.of(chances[attempted], attempted, len(self.task_ids))
        values, counts = self.values(metric)
        if at_least:
            values = np.where(self.undetermined(metric), 0, values)
        return ByTask.of(values[counts], self.tasks[counts], len(self.task_ids))

    def fewest_attempts(self) -> int:
        """Return the fewest attempts that any task has, among the tasks that have one."""
        attempts = self.attempts
        return int(attempts[attempts > 0].min()) if len(self) else 0

    def tasks_where_all(self, holds: Mask) -> Mask:
        """Return a mask of the tasks whose every run is in this mask of runs."""
        return np.equal(np.bincount(self.tasks[~holds], minlength=len(self.task_ids)), 0)

    def spent_and_resolved(self) -> tuple[ByTask, ByTask]:
        """Return the cost and the outcome by task, for the runs where both are known."""
        cost, resolved = self.figures["cost"], self.figures["resolved"]
        known = ~np.isnan(cost + resolved)
        tasks, size = self.tasks[known], len(self.task_ids)
        return ByTask.of(cost[known], tasks, size), ByTask.of(resolved[known], tasks, size)


def load_runs(
    study: Study, judge: ChosenJudge, systems: Collection[str], where: Sequence[str], by: str | None
) -> RunTable:
    """Load these systems' runs that match `where` into a table. Raise an error if there are none."""
    if by is not None and by not in SLICE_FIELDS:
        raise JudgeError(f"--by {by}: choose from {', '.join(SLICE_FIELDS)}")
    names = [figure.name for figure in FIGURES]
    slices: dict[str, str | None] = {}
    is_the_runs_own = by in ("benchmark", *RUN_SLICE_FIELDS)
    # Flat lists, numbers packed a row at a time, and levels worked out once for each combination of ratings,
    # since this loop sets the speed.
    texts: list[str | None] = []
    values, unknown = bytearray(), [math.nan] * len(names)
    figure_row, level_row = Struct(f"{len(names)}d"), Struct(f"{len(judge.rubrics)}d")
    levels: dict[object, bytes] = {}
    versions: dict[str, set[str]] = defaultdict(set)
    for run in select_runs(study, judge, selection_of(study, systems, where)):
        # A task lies in one slice for every system, even where only some of their logs describe it.
        value = by and getattr(run, by)
        slices[run.task_key] = slices.get(run.task_key) or (value if by in TASK_FIELDS else None)
        # But benchmarks share tasks, so a run that names its own stays in it, as in its project and week.
        texts += (run.run_id, run.system, run.task_key, value if is_the_runs_own else None)
        if run.harness_version:
            versions[run.system].add(run.harness_version)
        values += figure_row.pack(*map(run.figures.get, names, unknown))
        key = (run.figures.get("resolved"), *run.ratings, *run.ratings.values())
        if (row := levels.get(key)) is None:
            row = levels[key] = level_row.pack(*(_level(run, each) for each in judge.rubrics.values()))
        values += row
    if not texts:
        cause = f" that match --where {' '.join(where)}" if where else "; `judge score` adds them"
        raise JudgeError(f"{study.path} holds no runs{cause}")
    run_ids, run_systems, run_tasks, own_parts = np.array(texts, dtype=object).reshape(-1, 4).T
    parts = [own or slices[task] or "unknown" for own, task in zip(own_parts, run_tasks, strict=True)]
    columns = np.frombuffer(values).reshape(len(run_ids), -1).T
    rows = np.arange(len(run_ids))
    task_numbers = {task: number for number, task in enumerate(sorted(slices))}
    return RunTable(
        judge=judge,
        task_ids=np.array(list(task_numbers), dtype=object),
        harness_versions={system: tuple(sorted(found)) for system, found in versions.items()},
        parts=np.array(parts, dtype=object),
        run_ids=run_ids,
        systems=run_systems,
        tasks=np.array([task_numbers[task] for task in run_tasks]),
        figures=Columns(dict(zip(names, columns, strict=False)), rows),
        levels=Columns(dict(zip(judge.rubrics, columns[len(names) :], strict=True)), rows),
    )


def selection_of(study: Study, systems: Collection[str], where: Sequence[str]) -> Selection:
    """Select the runs of these systems that match `where`. No systems means all of them."""
    # Without a condition on the system, SQLite reads the runs in order of id and need not sort them.
    is_everyone = not systems or set(systems) == set(system_names(study))
    return Selection(where, systems=None if is_everyone else systems)


def selection_caveat(where: Sequence[str]) -> str | None:
    """Return a warning if the filter picks runs by how they went, or else None.

    Such a filter keeps different tasks for each system, so the runs that remain are not a fair sample.
    """
    fields = fields_of(without_fields(where, _GIVEN_FIELDS))
    if not fields:
        return None
    return f"The runs were picked by how they went ({listed(fields)}), so this does not rank the systems as a whole."


def _level(run: RunSummary, rubric: Rubric) -> int:
    rating = run.ratings.get(rubric.name)
    if rating and rating.level is not None:
        return rubric.level_names.index(rating.level)
    if not applies(rubric, run):
        return NOT_APPLICABLE
    if rating is None:
        return NOT_ASKED
    return UNDETERMINED if rating.status == "undetermined" else UNSCORED
