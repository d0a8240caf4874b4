"""What profiles and comparisons measure: the stored figures, and the shares of each rubric's levels."""

from collections.abc import Collection, Sequence

from judge.records import Record, Rubric
from judge.records.figures import FIGURES, Direction, Perspective, Unit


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

    @property
    def where(self) -> tuple[str, ...]:
        """The `--where` clauses for the runs that a rate counts."""
        among = (f"{self.among}=true",) if self.among else ()
        return (*among, f"{self.field}={'|'.join(self.levels) or 'true'}") if self.unit == "rate" else among


FIGURE_METRICS = {figure.name: Metric(**vars(figure), field=figure.name) for figure in FIGURES if figure.profiled}
RESOLVED = FIGURE_METRICS["resolved"]
RESOLVED_UNCHECKED = RESOLVED.model_copy(
    update={"name": "resolved_unchecked", "title": "of those, resolved", "perspective": "process", "among": "no_check"}
)

COST_PER_RESOLVED = FIGURE_METRICS["cost"].model_copy(
    update={"name": "cost_per_resolved", "title": "cost per resolved"}
)


def figure_metrics(*derived: Metric) -> list[Metric]:
    """Return the metrics of the stored figures, each followed by any of `derived` that is made from it."""
    after = {metric.among or metric.field: metric for metric in derived}
    return [metric for name, figure in FIGURE_METRICS.items() for metric in (figure, after.get(name)) if metric]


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
