"""`--fail-if`: conditions under which B counts as a regression from A."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Literal, NamedTuple

from judge.errors import JudgeError
from judge.insight.circumstances import possible_causes
from judge.insight.compare import Comparison, Gaps
from judge.insight.differences import Difference
from judge.insight.metrics import COST_PER_RESOLVED, RESOLVED
from judge.insight.unconfirmed import INTEGRITY, INTEGRITY_FINDINGS, unconfirmed_sentence
from judge.records.figures import FINDING_PREFIX
from judge.stats.distributions import ALPHA, sign_test
from judge.wording import at_least, bare, counted, listed, marked_estimate, quantity

ANY_METRIC = "worse"
_MOST_NAMES = 5
_SCORE_MORE = "Score what is missing"
# The metrics that a condition needs on every task, where that is not just its own.
_READS = {ANY_METRIC: (RESOLVED.name,), COST_PER_RESOLVED.name: ("cost", RESOLVED.name)}
_CONDITION = re.compile(r"([^<>\s]+)\s*(?:([<>])\s*([+-]?(?:\d+\.?\d*|\.\d+))\s*(%?))?")
# The gravest first.
Result = Literal["failed", "cannot be checked", "passed"]


class _Limit(NamedTuple):
    above: bool
    size: float
    percent: bool


class Checked(NamedTuple):
    """What became of one condition. One that fails in several metrics or slices has a result for each."""

    condition: str
    result: Result
    reason: str


def check_conditions(comparison: Comparison, conditions: Sequence[str], allowed_missing: float = 0.0) -> list[Checked]:
    """Check each `--fail-if` condition, in the whole comparison and in each slice. Raise an error if one is not valid.

    A condition that does not hold still cannot be checked if more than `allowed_missing` percent of A's tasks lack
    what it reads, if unknown values could put B past its limit, or if the tasks are too few for its test.
    """
    return [found for each in dict.fromkeys(conditions) for found in _check(each, comparison, allowed_missing)]


def _check(condition: str, comparison: Comparison, allowed_missing: float) -> list[Checked]:
    name, limit = _parse(condition, comparison)
    tested = [
        (difference, part, f" where {comparison.by}={value}" if value else "")
        for value, part in {"": comparison, **comparison.slices}.items()
        for difference in part.differences
        if name in (ANY_METRIC, difference.metric)
    ]
    if failures := [
        Checked(condition, "failed", _describe(difference, comparison) + place)
        for difference, _, place in tested
        if (_crosses(difference, limit) if limit else _is_worse(difference))
    ]:
        return failures
    why: str | None
    if not tested:
        why = _not_compared(comparison, name)
    elif limit:
        doubts = (_could_cross(difference, limit, part, place) for difference, part, place in tested)
        why = next(filter(None, doubts), None) or _missing(comparison, name, allowed_missing)
    else:
        why = _missing(comparison, name, allowed_missing) or _too_few(comparison, name)
    reads_integrity = name == ANY_METRIC or any(each.definition.field == INTEGRITY for each, *_ in tested)
    reason = (why or _passed(comparison, name, limit)) + (_unconfirmed(comparison) if reads_integrity else "")
    return [Checked(condition, "cannot be checked" if why else "passed", reason)]


def _passed(comparison: Comparison, name: str, limit: _Limit | None) -> str:
    """Say what was checked for a condition that does not hold, and what the check could not see."""
    slices = f", nor in {counted(len(comparison.slices), 'slice')} by {comparison.by}" if comparison.by else ""
    if name == ANY_METRIC:
        return _all_checked(comparison, slices)
    found = next(each for each in comparison.differences if each.metric == name)
    result = "not past the limit" if limit else "not significantly worse"
    return f"{_describe(found, comparison)}, on {counted(found.tasks, 'task')}: {result}{slices}"


def _unconfirmed(comparison: Comparison) -> str:
    """Return sentences to append if B has findings on integrity that no rating confirms, or else an empty string."""
    breaches = (each for point in comparison.opening if point.kind == "integrity" for each in point.breaches)
    found = next((each for each in breaches if each.system == comparison.b and each.with_finding), None)
    if found is None:
        return ""
    shown = [each.metric for each in comparison.differences if each.metric in INTEGRITY_FINDINGS and each.b > 0]
    flags = " ".join(f"--fail-if '{metric}>0'" for metric in shown or INTEGRITY_FINDINGS)
    sentence = unconfirmed_sentence(found.system, found.with_finding, found.of_runs)
    return f". {sentence} To gate on the finding itself: {flags}"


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
    remedy = _SCORE_MORE if name == ANY_METRIC else _remedy(metric, gaps[metric])
    advice = f"{remedy}, or accept a share of it with --allow-missing PERCENT"
    return f"of {counted(tasks, 'task')}, {listed(causes)}. {advice}"


def _not_compared(comparison: Comparison, name: str) -> str:
    """Say why no task has a value of the metric for both systems."""
    if name == ANY_METRIC or not comparison.gaps[name].either:
        return "too few runs have a value for it, or it applies to none"
    gap, tasks = comparison.gaps[name], comparison.tasks + comparison.unknown
    state = "undetermined" if any(gap.undetermined) else "unknown"
    return f"of {counted(tasks, 'task')}, `{name}` is {state} on {gap.either:,}. {_remedy(name, gap)}"


def _remedy(metric: str, gap: Gaps) -> str:
    if gap.unconfirmed:
        return "Read the runs whose finding no rating confirms"
    is_undetermined = any(gap.undetermined) and not metric.startswith(FINDING_PREFIX)
    return "Have a model rate what is undetermined" if is_undetermined else _SCORE_MORE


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
    """Split a condition into its metric's name and its limit, if any. Raise an error if it is not valid.

    A metric that cannot be compared has no limit.
    """
    parts = _CONDITION.fullmatch(condition.strip())
    if parts is None or (parts[1] == ANY_METRIC and parts[2]):
        raise JudgeError(f"--fail-if {condition}: write {ANY_METRIC}, a metric, or a limit such as 'cost>10%'")
    name, sign, size, percent = parts.groups()
    metrics = {difference.metric: difference.definition for difference in comparison.differences}
    if name != ANY_METRIC and name not in metrics:
        if name in comparison.gaps:
            return name, None
        nearest = ", ".join(get_close_matches(name, comparison.gaps, n=_MOST_NAMES, cutoff=0.5))
        hint = f" The nearest: {nearest}." if nearest else ""
        raise JudgeError(f"--fail-if {condition}: no metric has that name.{hint} `gaps` in --json names them all")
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
    """Return whether the values that are known put B past the limit."""
    ends = difference.bounds or (difference.difference,)
    is_past = [_is_past(end, difference, limit) for end in ends]
    # B's undetermined runs count as a no, which by itself looks like a fall.
    is_seen = _is_past(difference.difference, difference, limit) and (limit.above or not difference.at_least[1])
    return all(is_past) or (any(is_past) and is_seen)


def _could_cross(difference: Difference, limit: _Limit, part: Comparison, place: str) -> str | None:
    """Say how a rate's unknown values could put B past the limit, or return None if they could not."""
    gap = part.gaps[difference.metric]
    least, most = difference.bounds or (difference.difference, difference.difference)
    # An unconfirmed finding could make its run worse than it is rated, but no better.
    is_limit_on_worse = limit.above == (difference.definition.better == "lower")
    unconfirmed = gap.unconfirmed / difference.tasks if is_limit_on_worse else 0
    furthest = most + unconfirmed if limit.above else least - unconfirmed
    if not _is_past(furthest, difference, limit):
        return None
    return (
        f"of {counted(part.tasks + part.unknown, 'task')}{place}, `{difference.metric}` is unknown on {gap.either:,}, "
        f"which could put {part.b} {bare(abs(furthest), 'rate', 1)} points {'above' if limit.above else 'below'} "
        f"{part.a}. {_remedy(difference.metric, gap)}, or give a wider limit with --allow-missing PERCENT"
    )


def _is_past(change: float, difference: Difference, limit: _Limit) -> bool:
    whole = 1 if difference.definition.unit in ("rate", "ratio") else abs(difference.a)
    beyond = round(change - (limit.size * whole / 100 if limit.percent else limit.size), 9)
    return beyond > 0 if limit.above else beyond < 0


def _describe(difference: Difference, comparison: Comparison) -> str:
    a, b = (
        at_least(marked_estimate(quantity(value, difference.definition.unit, 1), estimated), is_bound)
        for value, estimated, is_bound in zip(
            (difference.a, difference.b), difference.estimated, difference.at_least, strict=True
        )
    )
    unknown = " (some values are unknown)" if difference.bounds else ""
    title = f"“{difference.title}”" if difference.definition.is_finding else difference.title
    causes = possible_causes(difference.explained_by)
    return f"{title} is {b} for {comparison.b}, against {a} for {comparison.a}{unknown}{causes}"
