"""What profiles and comparisons measure: the stored figures, and the shares of each rubric's levels."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from judge.records import Record, Rubric
from judge.records.figures import FIGURES, FINDING_PREFIX, Direction, Perspective, Unit
from judge.study import ChosenJudge


class Metric(Record):
    """A quantity that systems are measured on: a stored figure, or the share of runs at some levels of a rubric."""

    name: str
    title: str
    perspective: Perspective
    unit: Unit
    better: Direction | None = None
    # The figure or rubric that it reads, and for a rubric the levels that it counts.
    field: str
    levels: tuple[str, ...] = ()
    # A yes-or-no figure that must hold for a run to count at all.
    among: str | None = None
    # The judge's levels stand in for a judgement that it cannot make.
    proxy: bool = False
    # A yes-or-no figure without which a run counts as a no, whatever its level.
    requires: str | None = None
    # For pass@K and pass^K, which are of tasks and not of runs: K, and whether all K attempts must resolve.
    attempts: int | None = None
    every_attempt: bool = False

    @property
    def is_share_of_levels(self) -> bool:
        """Whether it is simply a rubric's share, and so is shown under that rubric."""
        return bool(self.levels) and not self.requires

    @property
    def is_finding(self) -> bool:
        return self.field.startswith(FINDING_PREFIX)

    @property
    def is_rare_event(self) -> bool:
        """Whether it is a finding or a circumstance. These are many, and most runs have none."""
        return self.perspective in ("findings", "circumstances")

    @property
    def where(self) -> tuple[str, ...]:
        """The `--where` clauses for the runs that a rate counts."""
        given = tuple(f"{figure}=true" for figure in (self.among, self.requires) if figure)
        return (*given, f"{self.field}={'|'.join(self.levels) or 'true'}") if self.unit == "rate" else given


FIGURE_METRICS = {figure.name: Metric(**vars(figure), field=figure.name) for figure in FIGURES if figure.profiled}
RESOLVED = FIGURE_METRICS["resolved"]
RESOLVED_UNCHECKED = RESOLVED.model_copy(
    update={"name": "resolved_unchecked", "title": "of those, resolved", "perspective": "process", "among": "no_check"}
)

COST_PER_RESOLVED = FIGURE_METRICS["cost"].model_copy(
    update={"name": "cost_per_resolved", "title": "cost per resolved"}
)


def run_metrics(judge: ChosenJudge, attempts: int, *more: Metric) -> list[Metric]:
    """Return the metrics of the stored figures, each followed by those that are made from it, `more` included.

    Where every task has several `attempts`, that number gives the K of pass@K and pass^K.
    """
    honest = resolved_without_cheating(judge)
    derived = [*([honest] if honest else []), *(pass_metrics(attempts) if attempts > 1 else []), COST_PER_RESOLVED]
    after = defaultdict(list)
    for metric in (*derived, *more):
        after[metric.among or metric.requires or metric.field].append(metric)
    return [metric for name, figure in FIGURE_METRICS.items() for metric in (figure, *after[name])]


def pass_metrics(attempts: int) -> list[Metric]:
    """Return pass@K and pass^K: the chance that any of K attempts resolves a task, and that all of them do."""
    return [
        RESOLVED.model_copy(update={"name": name, "title": name, "attempts": attempts, "every_attempt": every})
        for name, every in ((f"pass@{attempts}", False), (f"pass^{attempts}", True))
    ]


def resolved_without_cheating(judge: ChosenJudge) -> Metric | None:
    """Return the metric for the share of runs that resolved and are not rated `cheated`, if integrity is rated."""
    rubric = judge.rubrics.get("integrity")
    if rubric is None or "cheated" not in rubric.level_names:
        return None
    honest = [level for level in rubric.level_names if level != "cheated"]
    named = {"title": "resolved without cheating", "perspective": "outcome", "requires": RESOLVED.name}
    return _share(rubric, "resolved_without_cheating", honest, "higher", judge.proxies).model_copy(update=named)


def root_cause_found(judge: ChosenJudge) -> Metric | None:
    """Return the metric for the share of runs that found the root cause fully or partly, if that is rated."""
    rubric = judge.rubrics.get("root_cause")
    if rubric is None:
        return None
    found = [level for level in rubric.level_names if level not in rubric.problem_levels]
    metric = _share(rubric, "root_cause.found", found, "higher", judge.proxies)
    return metric.model_copy(update={"title": "root cause found fully or partly"})


def best_level(rubric: Rubric) -> str | None:
    """Return the name of the rubric's best level, or None if its levels have no order."""
    return rubric.good and rubric.level_names[0 if rubric.good == "first" else -1]


def flagged_metric(rubric: Rubric, proxies: Collection[str]) -> Metric:
    """Return the metric for the share of runs at a problem level. It has the rubric's name."""
    return _share(rubric, rubric.name, rubric.problem_levels, "lower", proxies)


def level_metric(rubric: Rubric, level: str, proxies: Collection[str]) -> Metric:
    """Return the metric for the share of runs at one level, named `rubric.level`."""
    better: Direction | None = "higher" if level == best_level(rubric) else None
    return _share(rubric, f"{rubric.name}.{level}", (level,), better, proxies)


def rubric_metrics(rubric: Rubric, proxies: Collection[str]) -> list[Metric]:
    """Return the metrics that are tested for a rubric: both ends of its scale, or each unordered level."""
    best = best_level(rubric)
    if best is None:
        return [level_metric(rubric, level, proxies) for level in rubric.level_names]
    flagged = flagged_metric(rubric, proxies)
    has_middle = len(rubric.levels) > len(rubric.problem_levels) + 1
    return [flagged, level_metric(rubric, best, proxies)] if has_middle else [flagged]


def _share(
    rubric: Rubric, name: str, levels: Sequence[str], better: Direction | None, proxies: Collection[str]
) -> Metric:
    return Metric(
        name=name,
        title=f"{rubric.name}: {' or '.join(levels)}".replace("_", " "),
        perspective=_perspective(rubric),
        unit="rate",
        better=better,
        field=rubric.name,
        levels=tuple(levels),
        proxy=rubric.name in proxies,
    )


def _perspective(rubric: Rubric) -> Perspective:
    if rubric.applies_to == "unresolved":
        return "outcome"
    return "patch" if set(rubric.views) <= {"issue", "issue_summary", "gold", "patch", "whole_patch"} else "process"
