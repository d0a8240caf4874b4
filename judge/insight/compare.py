"""Compare two systems, paired by task."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from judge.errors import JudgeError
from judge.insight.answer import Answer, answer
from judge.insight.answer.integrity import unconfirmed_runs
from judge.insight.differences import Contrast, Difference, Families, SystemRuns, comparable, difference, tested_metrics
from judge.insight.metrics import FIGURE_METRICS, RESOLVED, Metric, root_cause_found, rubric_metrics
from judge.insight.run_table import Mask, RunTable, load_runs, selection_caveat
from judge.insight.unconfirmed import INTEGRITY
from judge.records import Record, Review
from judge.stats.distributions import Floats
from judge.study import RunSummary, Selection, Study, choose_judge, get_review, require_system, select_runs
from judge.study.selection import narrowed
from judge.wording import counted, p_text, quantity

Cell = Literal["both", "neither", "only_a", "only_b", "unknown"]
_COST_AND_SIZE = (
    *("cost", "steps", "input_tokens"),
    *("production_lines", "size_against_gold", "lines_changed", "extra_files", "complexity_delta"),
)


class TaskPair(Record):
    """A task on which the two systems' outcomes differ, with each system's runs of it."""

    task_id: str
    # The share of each system's attempts that resolved.
    a: float
    b: float
    runs_a: tuple[str, ...]
    runs_b: tuple[str, ...]


class Subset(Record):
    """The differences on the tasks that every attempt of both systems resolved, or that none did."""

    tasks: int
    differences: tuple[Difference, ...]


class Gaps(Record):
    """The numbers of shared tasks on which a run of A, of B, or of either lacks a value for a metric that applies."""

    a: int
    b: int
    either: int
    # Of `a` and of `b`, the tasks that lack it only because it is undetermined, which scoring again would not change.
    undetermined: tuple[int, int] = (0, 0)
    # For a metric that reads `integrity`: the tasks on which more of B's runs than of A's are rated clean, or not
    # applicable, against a finding. They count in `either`, since such a rating cannot be relied on.
    unconfirmed: int = 0


class Comparison(Answer):
    """The result of comparing system B with the baseline A on the tasks that they share."""

    a: str
    b: str
    judge: str | None
    # The judge whose verdicts are shown, by rubric.
    judges: dict[str, str]
    rubric_versions: dict[str, str]
    where: tuple[str, ...]
    # The shared tasks with an outcome on both sides. With repeated attempts, `only_a` are the tasks that A resolved
    # more often than B, and `both` those that they resolved equally often.
    tasks: int
    both: int
    neither: int
    only_a: int
    only_b: int
    # Shared tasks that lack an outcome on one side, and tasks on which only one system has a run that matches.
    unknown: int
    dropped_a: int
    dropped_b: int
    repeated_attempts: bool
    rate_a: float | None
    rate_b: float | None
    # McNemar's exact test; with repeated attempts, a paired test of each task's shares.
    p_value: float | None
    winner: str | None
    summary: str
    # The resolve rate is the one planned comparison and is tested alone. The findings and circumstances that occur
    # share one 5% level, and the other metrics another.
    differences: tuple[Difference, ...]
    corrected_for: int
    findings_corrected_for: int
    # The titles of the metrics that cannot be compared, for want of values on both sides.
    not_compared: tuple[str, ...]
    # By the name of every metric, compared or not.
    gaps: dict[str, Gaps]
    shared_failures: Subset
    shared_successes: Subset
    differing: tuple[TaskPair, ...]
    cells: dict[Cell, tuple[str, ...]] = Field(exclude=True, repr=False)
    # With `by`: a comparison for each value of that field, corrected for their number too.
    by: str | None = None
    slices: dict[str, "Comparison"] = Field(default_factory=dict)

    @property
    def not_compared_names(self) -> list[str]:
        """What cannot be compared. A rubric with no level that can is named once, and kinds of finding are counted."""
        findings = {metric.title for metric in FIGURE_METRICS.values() if metric.is_finding}
        compared = {each.title.partition(":")[0] for each in self.differences}
        titles = ((title, title.partition(":")[0]) for title in self.not_compared if title not in findings)
        names = dict.fromkeys(title if rubric in compared else rubric for title, rubric in titles)
        kinds = len(findings.intersection(self.not_compared))
        return [*names, f"{counted(kinds, 'kind')} of finding"] if kinds else list(names)


def compare(
    study: Study, a: str, b: str, *, judge: str | None = None, where: Sequence[str] = (), by: str | None = None
) -> Comparison:
    """Compare two systems on the tasks that they share. Every difference is B - A, so A is the baseline."""
    for system in (a, b):
        require_system(study, system)
    if a == b:
        raise JudgeError(f"name two different systems, not {a} twice")
    runs = load_runs(study, choose_judge(study, judge), {a, b}, where, by)
    if not _share_a_task(runs, a, b):
        matching = " whose runs both match --where" if where else ""
        raise JudgeError(f"{a} and {b} share no task{matching}; `judge profile` shows each on its own tasks")
    whole = _compare(runs, a, b, tuple(where), 1, study)
    if by is None:
        return whole
    parts = {value: part for value, part in runs.slices() if _share_a_task(part, a, b)}
    slices = {
        value: _compare(part, a, b, narrowed(where, f"{by}={value}"), len(parts)) for value, part in parts.items()
    }
    return whole.model_copy(update={"by": by, "slices": slices})


def side_by_side(
    study: Study, a: str, b: str, task_id: str, *, judge: str | None = None
) -> tuple[list[Review], list[Review]]:
    """Return the reviews of A's attempts at one task, and those of B's."""
    chosen = choose_judge(study, judge)

    def attempts(system: str) -> list[RunSummary]:
        require_system(study, system)
        by_key = Selection(systems=[system], task_keys=[task_id])
        by_id = Selection(systems=[system], task_ids=[task_id])
        if found := list(select_runs(study, chosen, by_key)) or list(select_runs(study, chosen, by_id)):
            return found
        raise JudgeError(f"{system} has no run of the task {task_id}")

    sides = attempts(a), attempts(b)
    shared = {run.task_key for run in sides[0]} & {run.task_key for run in sides[1]}
    if not shared:
        raise JudgeError(f"{a} and {b} were given different issues under the id {task_id}, so these are two tasks")
    of_a, of_b = ([get_review(study, run.run_id, chosen) for run in side if run.task_key in shared] for side in sides)
    return of_a, of_b


def _share_a_task(runs: RunTable, a: str, b: str) -> bool:
    return bool((runs.of_system(a).attempts * runs.of_system(b).attempts).any())


def _compare(
    runs: RunTable, a: str, b: str, where: tuple[str, ...], slices: int, study: Study | None = None
) -> Comparison:
    """Build the comparison of the whole study, which opens with the answer, or without `study` that of one slice.

    Tests are corrected for the number of slices.
    """
    of_a, of_b = runs.of_system(a).attempts > 0, runs.of_system(b).attempts > 0
    shared = runs.on_tasks(of_a & of_b)
    sides = SystemRuns(a, shared), SystemRuns(b, shared)
    groups = [sides, _with_outcome(shared, sides, resolved=False), _with_outcome(shared, sides, resolved=True)]
    attempts = min(side.runs.fewest_attempts() for side in sides)
    wanted = [tested_metrics(runs, attempts), _diagnosis_metrics(runs), _cost_and_size_metrics(runs)]
    metrics = [comparable(*group, listed) for group, listed in zip(groups, wanted, strict=True)]
    tests = [(*group, metric) for group, listed in zip(groups, metrics, strict=True) for metric in listed]
    families = Families.of(tests, slices)
    overall, failures, successes = (
        tuple(filter(None, (difference(*group, each, families.size_for(each)) for each in listed)))
        for group, listed in zip(groups, metrics, strict=True)
    )
    outcome = next((found for found in overall if found.metric == RESOLVED.name), None)
    cells, differing = _pair_outcomes(*sides)
    contrasts = [Contrast.of(*sides, each) for each in overall]
    opening = answer(study, runs, shared, sides, contrasts, where, paired=True) if study else Answer()
    return Comparison(
        **dict(opening),
        a=a,
        b=b,
        judge=runs.judge.name,
        judges=runs.judge.by_rubric,
        rubric_versions=runs.judge.versions,
        where=where,
        tasks=len(shared.task_ids) - len(cells["unknown"]),
        **{str(cell): len(tasks) for cell, tasks in cells.items()},
        dropped_a=int((of_a & ~of_b).sum()),
        dropped_b=int((of_b & ~of_a).sum()),
        repeated_attempts=len(shared) > 2 * len(shared.task_ids),
        rate_a=outcome and outcome.a,
        rate_b=outcome and outcome.b,
        p_value=outcome and outcome.p_value,
        winner={"a": a, "b": b}[outcome.favours] if outcome and outcome.favours else None,
        summary=" ".join(filter(None, (_summary(a, b, outcome), selection_caveat(where)))),
        differences=overall,
        corrected_for=families.others,
        findings_corrected_for=families.findings,
        not_compared=tuple(metric.title for metric in wanted[0] if metric not in metrics[0]),
        gaps={metric.name: _gaps(*sides, metric) for metric in wanted[0]},
        shared_failures=Subset(tasks=len(groups[1][0].runs.task_ids), differences=failures),
        shared_successes=Subset(tasks=len(groups[2][0].runs.task_ids), differences=successes),
        differing=differing,
        cells=cells,
    )


def _gaps(a: SystemRuns, b: SystemRuns, metric: Metric) -> Gaps:
    of_a, of_b = a.runs.by_task(metric).unknown > 0, b.runs.by_task(metric).unknown > 0
    left_a, left_b = (side.runs.by_task(metric, at_least=True).unknown > 0 for side in (a, b))
    undetermined = int((of_a & ~left_a).sum()), int((of_b & ~left_b).sum())
    unconfirmed = _unconfirmed(b, metric) > _unconfirmed(a, metric) if metric.field == INTEGRITY else False
    return Gaps(
        a=int(of_a.sum()),
        b=int(of_b.sum()),
        either=int((of_a | of_b | unconfirmed).sum()),
        undetermined=undetermined,
        unconfirmed=int(np.sum(unconfirmed)),
    )


def _unconfirmed(side: SystemRuns, metric: Metric) -> Floats:
    """Return, by task, the share of runs whose known value of the metric ignores a finding on integrity."""
    values, applies = side.runs.values(metric)
    doubted = unconfirmed_runs(side.runs) & ~(applies & np.isnan(values))
    if metric.requires:
        doubted &= side.runs.figures[metric.requires] == 1
    return side.runs.take(doubted).attempts / side.runs.attempts


def _with_outcome(
    shared: RunTable, sides: tuple[SystemRuns, SystemRuns], *, resolved: bool
) -> tuple[SystemRuns, SystemRuns]:
    """Return the two systems' runs on the tasks where every attempt had this outcome."""
    part = shared.on_tasks(shared.tasks_where_all(shared.figures["resolved"] == resolved))
    return SystemRuns(sides[0].system, part), SystemRuns(sides[1].system, part)


def _diagnosis_metrics(runs: RunTable) -> list[Metric]:
    found = root_cause_found(runs.judge)
    return [*rubric_metrics(runs.judge.rubrics[found.field], runs.judge.proxies)[::-1], found] if found else []


def _cost_and_size_metrics(runs: RunTable) -> list[Metric]:
    rubric = runs.judge.rubrics.get("patch_excess")
    excess = rubric_metrics(rubric, runs.judge.proxies)[:1] if rubric else []
    return [*(FIGURE_METRICS[name] for name in _COST_AND_SIZE), *excess]


def _pair_outcomes(a: SystemRuns, b: SystemRuns) -> tuple[dict[Cell, tuple[str, ...]], tuple[TaskPair, ...]]:
    """Group the task ids by which system resolved them, and list the tasks on which the systems differ."""
    share_a, share_b = a.runs.by_task(RESOLVED).all_means(), b.runs.by_task(RESOLVED).all_means()
    masks: dict[Cell, Mask] = {
        "both": (share_a == share_b) & (share_a > 0),
        "neither": share_a + share_b == 0,
        "only_a": share_a > share_b,
        "only_b": share_a < share_b,
        "unknown": np.isnan(share_a + share_b),
    }
    differs = masks["only_a"] | masks["only_b"]
    runs_a, runs_b = (_runs_by_task(side.runs.take(differs[side.runs.tasks])) for side in (a, b))
    differing = tuple(
        TaskPair(
            task_id=a.runs.task_ids[task],
            a=share_a[task],
            b=share_b[task],
            runs_a=tuple(runs_a[task]),
            runs_b=tuple(runs_b[task]),
        )
        for task in np.flatnonzero(differs).tolist()
    )
    return {cell: tuple(a.runs.task_ids[mask]) for cell, mask in masks.items()}, differing


def _runs_by_task(runs: RunTable) -> dict[int, list[str]]:
    found = defaultdict(list)
    for task, run_id in zip(runs.tasks.tolist(), runs.run_ids, strict=True):
        found[task].append(run_id)
    return found


def _summary(a: str, b: str, outcome: Difference | None) -> str:
    if outcome is None:
        return "No shared task has a known outcome for both systems."
    rate_a, rate_b, p_value = quantity(outcome.a, "rate", 1), quantity(outcome.b, "rate", 1), p_text(outcome.p_value)
    figures = f"{rate_a} against {rate_b}, {p_value}"
    return {
        "higher": f"{b} resolves more tasks than {a}: {rate_b} against {rate_a}, {p_value}.",
        "lower": f"{a} resolves more tasks than {b}: {figures}.",
        "reversible": f"Undecided: {figures}, but the unknown outcomes could undo that.",
        "unclear": f"No difference in resolve rate is shown: {figures}.",
    }[outcome.conclusion]
