"""`--fail-if`: conditions under which B counts as a regression from A."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from judge.errors import JudgeError
from judge.insight.circumstances import possible_causes
from judge.insight.compare import Comparison
from judge.insight.differences import Difference
from judge.insight.metrics import COST_PER_RESOLVED, RESOLVED
from judge.records.figures import FINDING_PREFIX
from judge.stats.distributions import ALPHA, sign_test
from judge.wording import at_least, counted, listed, marked_estimate, quantity

ANY_METRIC = "worse"
# The metrics that a condition needs on every task, where that is not just its own.
_READS = {ANY_METRIC: (RESOLVED.name,), COST_PER_RESOLVED.name: ("cost", RESOLVED.name)}
_CONDITION = re.compile(r"([^<>\s]+)\s*(?:([<>])\s*([+-]?(?:\d+\.?\d*|\.\d+))\s*(%?))?")


class _Limit(NamedTuple):
    above: bool
    size: float
    percent: bool


def regressions(comparison: Comparison, conditions: Sequence[str], allowed_missing: float = 0.0) -> list[str]:
    """Return a sentence for each `--fail-if` condition that holds, in the whole comparison or in a slice.

    An empty list means a pass, so this raises an error if no condition holds but one cannot be checked: if more than
    `allowed_missing` percent of A's tasks lack what it reads, or the tasks are too few for its test.
    """
    parsed = {condition: _parse(condition, comparison) for condition in conditions}
    found = [
        f"{condition}: {_describe(difference, comparison)}{f' where {comparison.by}={value}' if value else ''}"
        for condition, (name, limit) in parsed.items()
        for value, part in {"": comparison, **comparison.slices}.items()
        for difference in part.differences
        if name in (ANY_METRIC, difference.metric) and (_crosses(difference, limit) if limit else _is_worse(difference))
    ]
    for condition, (name, limit) in parsed.items():
        why = _missing(comparison, name, allowed_missing) or (not limit and _too_few(comparison, name))
        if why and not found:
            raise JudgeError(f"--fail-if {condition} cannot be checked: {why}")
    return found


def passes(comparison: Comparison, conditions: Sequence[str]) -> list[str]:
    """Say what was checked for each condition, none of which holds, and what the check could not see."""
    slices = f", nor in {counted(len(comparison.slices), 'slice')} by {comparison.by}" if comparison.by else ""
    sentences = []
    for condition in conditions:
        name, limit = _parse(condition, comparison)
        if name == ANY_METRIC:
            sentences.append(f"{condition}: {_all_checked(comparison, slices)}")
            continue
        found = next(each for each in comparison.differences if each.metric == name)
        result = "not past the limit" if limit else "not significantly worse"
        tasks = counted(found.tasks, "task")
        sentences.append(f"{condition}: {_describe(found, comparison)}, on {tasks}: {result}{slices}")
    return sentences


def _all_checked(comparison: Comparison, slices: str) -> str:
    checked = [each for each in comparison.differences if each.definition.better]
    findings = sum(each.definition.is_finding for each in checked)
    rubrics = dict.fromkeys(each.definition.field for each in checked if each.definition.is_share_of_levels)
    parts = [
        counted(sum(not each.definition.is_share_of_levels for each in checked) - findings, "figure"),
        f"{counted(findings, 'kind')} of finding",
        *(f"{rubric} (by {comparison.judges[rubric]})" for rubric in rubrics),
    ]
    tasks = counted(comparison.tasks + comparison.unknown, "task")
    sentence = f"on {tasks}, {comparison.b} is not significantly worse{slices}. Checked: {listed(parts)}"
    undetermined = {name: gap.undetermined[1] for name, gap in comparison.gaps.items()}
    unseen = {rubric: undetermined.get(rubric, 0) for rubric in comparison.judges}
    of_findings = (undetermined[each.metric] for each in checked if each.definition.is_finding)
    unseen["some kinds of finding"] = max(of_findings, default=0)
    if open_questions := [f"{name} on {counted(count, 'task')}" for name, count in unseen.items() if count]:
        sentence += f". Undetermined for {comparison.b}, so a regression could hide there: {listed(open_questions)}"
    return f"{sentence}. Not checked: {listed(left)}" if (left := comparison.not_compared_names) else sentence


def _missing(comparison: Comparison, name: str, allowed: float) -> str | None:
    """Return why too many tasks lack what the condition reads, or None if enough have it."""
    gaps, tasks = comparison.gaps, comparison.tasks + comparison.unknown + comparison.dropped_a
    # Some metrics are never logged, so `worse` asks only that B shows as much as A.
    # An undetermined value is no gap in the data: the judge can do no better, and a pass says what it left open.
    undirected = {each.metric for each in comparison.differences if each.definition.better is None}
    lacking = {
        metric: (gap.b - gap.undetermined[1]) - (gap.a - gap.undetermined[0])
        for metric, gap in gaps.items()
        if name == ANY_METRIC and metric not in undirected
    }
    lacking |= {metric: gaps[metric].either for metric in _READS.get(name, (name,))}
    metric = max(lacking, key=lambda metric: (lacking[metric], metric == RESOLVED.name))
    if 100 * (comparison.dropped_a + lacking[metric]) <= allowed * tasks:
        return None
    causes = []
    if comparison.dropped_a:
        causes.append(f"{comparison.b} has no {'matching ' if comparison.where else ''}run on {comparison.dropped_a:,}")
    if lacking[metric]:
        causes.append(f"`{metric}` is unknown on {lacking[metric]:,}")
    is_undetermined = name != ANY_METRIC and any(gaps[metric].undetermined) and not metric.startswith(FINDING_PREFIX)
    remedy = "Have a model rate what is undetermined" if is_undetermined else "Score what is missing"
    advice = f"{remedy}, or accept a share of it with --allow-missing PERCENT"
    return f"of {counted(tasks, 'task')}, {listed(causes)}. {advice}"


def _too_few(comparison: Comparison, name: str) -> str | None:
    """Return a message if the tasks are too few for any difference to be significant, or else None."""
    tested = [each for each in comparison.differences if name in (ANY_METRIC, each.metric)]
    tasks = max((each.tasks for each in tested), default=0)
    is_rare = all(each.definition.is_rare_event for each in tested)
    family = comparison.findings_corrected_for if is_rare else comparison.corrected_for
    if sign_test(tasks, 0) * (1 if name == RESOLVED.name else family) < ALPHA:
        return None
    return f"no difference can be significant on {counted(tasks, 'task')}; give a limit such as 'resolved<-5%'"


def _parse(condition: str, comparison: Comparison) -> tuple[str, _Limit | None]:
    """Split a condition into its metric's name and its limit, if any. Raise an error if it is not valid."""
    parts = _CONDITION.fullmatch(condition.strip())
    if parts is None or (parts[1] == ANY_METRIC and parts[2]):
        raise JudgeError(f"--fail-if {condition}: write {ANY_METRIC}, a metric, or a limit such as 'cost>10%'")
    name, sign, size, percent = parts.groups()
    metrics = {difference.metric: difference.definition for difference in comparison.differences}
    if name != ANY_METRIC and name not in metrics:
        raise JudgeError(f"--fail-if {condition}: the metrics known for both systems are {', '.join(metrics)}")
    if not sign:
        if name != ANY_METRIC and metrics[name].better is None:
            raise JudgeError(f"--fail-if {condition}: neither direction is worse, so give a limit such as '{name}>10%'")
        return name, None
    limit = _Limit(sign == ">", float(size), bool(percent))
    if limit.size and (limit.size > 0) != limit.above:
        raise JudgeError(f"--fail-if {condition}: a limit is on the change B − A, such as 'resolved<-5%' or 'cost>10%'")
    if metrics[name].unit in ("rate", "ratio") and limit.size and not percent:
        raise JudgeError(f"--fail-if {condition}: give the limit of a rate in percentage points, ending in %")
    return name, limit


def _is_worse(difference: Difference) -> bool:
    """Return whether B is significantly worse than A.

    A regression that unknown values could undo counts too, since a needless check costs less than a missed one.
    """
    better = difference.definition.better
    shown = difference.conclusion != "unclear"
    return shown and better is not None and (difference.difference > 0) != (better == "higher")


def _crosses(difference: Difference, limit: _Limit) -> bool:
    """Return whether the change passes the limit, with a rate's unknown values counted against B."""
    least, most = difference.bounds or (difference.difference, difference.difference)
    whole = 1 if difference.definition.unit in ("rate", "ratio") else abs(difference.a)
    size = limit.size * whole / 100 if limit.percent else limit.size
    return round(most - size, 9) > 0 if limit.above else round(least - size, 9) < 0


def _describe(difference: Difference, comparison: Comparison) -> str:
    a, b = (
        at_least(marked_estimate(quantity(value, difference.definition.unit, 1), estimated), is_bound)
        for value, estimated, is_bound in zip(
            (difference.a, difference.b), difference.estimated, difference.at_least, strict=True
        )
    )
    unknown = " (some values are unknown, and count against it)" if difference.bounds else ""
    title = f"“{difference.title}”" if difference.definition.is_finding else difference.title
    causes = possible_causes(difference.explained_by)
    return f"{title} is {b} for {comparison.b}{unknown}, against {a} for {comparison.a}{causes}"
