"""What a profile says: a row for each metric with a cell for each system, its advice and its footnotes."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, get_args

from judge.insight.estimates import Estimate
from judge.insight.metrics import Metric
from judge.insight.profile import Profile, SystemProfile
from judge.present.marks import (
    AT_LEAST_NOTE,
    PROXY_NOTE,
    WIDENED_NOTE,
    Phrase,
    estimated,
    lower_bound,
    proxy,
    row_title,
    widened,
)
from judge.records import Rubric
from judge.records.figures import Perspective, Unit
from judge.wording import amount, at_least, counted, decimals_for, first_few, listed, quantity, span

_KEY_FIGURES = ("resolved", "cost", "steps", "active_seconds", "extra_files", "no_check", "unchecked_edit")
# An interval says nothing if it covers this much of a rate's range, or this factor for a mean.
_WIDEST_SPAN, _WIDEST_FACTOR = 0.75, 20
# A mean this many times its median is carried by a few runs, so both are shown.
_SKEWED = 2
_MOST_NAMES = 12
NO_TRAITS = "No difference from another system is supported."


class EstimateCell(NamedTuple):
    """One system's value of a metric, with the runs behind it and its interval."""

    value: Phrase
    runs: str = ""
    interval: str = ""


class ProfileRow(NamedTuple):
    """A metric with a cell for each system. A row without cells is a heading."""

    title: Phrase
    cells: Sequence[EstimateCell] = ()


def estimate_cell(found: Estimate, unit: Unit) -> EstimateCell:
    """Put an estimate in words."""
    if found.value is None:
        return EstimateCell(Phrase("unknown" if found.unknown and not found.runs else "–", "faint"))
    interval = interval_text(found, unit)
    if unit == "rate":
        share = Phrase(at_least(quantity(found.value, unit, decimals_for(found.interval)), found.undetermined))
        total = found.runs + found.unknown if found.undetermined else found.runs
        runs = "" if found.count is None else f"{_count(found.count)}/{_count(total)}"
        return EstimateCell(share, runs, widened(interval, interval and found.unknown))
    value = Phrase(estimated(quantity(found.value, unit), found.estimated))
    if found.median and found.value > _SKEWED * found.median > 0:
        interval = f"median {quantity(found.median, unit)}"
    return EstimateCell(value, f"n={_count(found.runs)}" if found.unknown else "", interval)


def interval_text(found: Estimate, unit: Unit) -> str:
    """Format an estimate's interval, unless it is too wide to say anything."""
    if found.interval is None:
        return ""
    low, high = found.interval
    if unit in ("rate", "ratio"):
        return "" if high - low > _WIDEST_SPAN else span(found.interval, unit)
    says_nothing = high > _WIDEST_FACTOR * low if low >= 0 else high - low > _WIDEST_FACTOR * abs(found.value or 0)
    return "" if says_nothing else span(found.interval, unit)


def headline(profile: Profile) -> str:
    """Say what the profile is of."""
    if len(profile.systems) == 1:
        return f"Profile of {profile.systems[0].system}"
    tasks = f"on the {counted(profile.shared_tasks, 'task')} that they share" if profile.paired else "unpaired"
    return f"Profile of {counted(len(profile.systems), 'system')}, {tasks}"


def cautions(profile: Profile) -> Iterator[str]:
    """Say why the systems must not be ranked by this profile, if they must not."""
    if not profile.paired and any(system.estimates["resolved"].runs for system in profile.systems):
        common = f"Only {counted(profile.shared_tasks, 'task')} in" if profile.shared_tasks else "No task is"
        yield (
            f"{common} common to all, so each is shown on its own tasks. "
            "The columns differ in their tasks: do not rank by them."
        )
    if profile.caveat and len(profile.systems) > 1:
        yield profile.caveat


def shown_metrics(profile: Profile) -> list[Metric]:
    """List the metrics that are worth a row: those known for some system, less the findings that no run has."""

    def is_worth_a_row(metric: Metric) -> bool:
        estimates = [system.estimates[metric.name] for system in profile.systems]
        if metric.is_rare_event:
            return any(found.value for found in estimates)
        if metric.name == "user_turns":
            return any(found.value not in (None, 1) for found in estimates)
        if metric.name == "active_seconds":
            return any(map(_has_waits, profile.systems))
        return _is_known(metric, profile)

    return list(filter(is_worth_a_row, profile.metrics))


def _has_waits(system: SystemProfile) -> bool:
    active, whole = system.estimates["active_seconds"].value, system.estimates["seconds"].value
    return active is not None and not math.isclose(active, whole or 0, rel_tol=0.05)


def full_rows(profile: Profile) -> Iterator[ProfileRow]:
    """Yield every metric that is worth a row, under the headings of its perspective or rubric."""
    known = shown_metrics(profile)
    for perspective in get_args(Perspective):
        if metrics := [each for each in known if each.perspective == perspective and not each.is_share_of_levels]:
            yield ProfileRow(Phrase(perspective.title(), "strong"))
            yield from (_metric_row(metric, profile) for metric in metrics)
    for rubric in profile.rubrics.values():
        if not applies_to_any(rubric, profile):
            continue
        yield ProfileRow(Phrase(proxy(rubric.name, rubric.name in profile.proxies), "strong"))
        yield from _level_rows(rubric, profile)
        for metric in known:
            if metric.name == rubric.name and len(metric.levels) > 1:
                yield _metric_row(metric, profile)._replace(title=Phrase(row_title(metric)))
        if rubric.name == "root_cause":
            yield from _root_cause_row(profile)


def applies_to_any(rubric: Rubric, profile: Profile) -> bool:
    """Return whether the rubric applies to any of the profile's runs."""
    return any(each.distributions[rubric.name].not_applicable < each.runs for each in profile.systems)


def _root_cause_row(profile: Profile) -> Iterator[ProfileRow]:
    found = [system.root_cause_found for system in profile.systems if system.root_cause_found]
    if any(each.runs for each in found):
        failures = "shared failures" if profile.paired and len(found) > 1 else "failures"
        yield ProfileRow(Phrase(f"found fully or partly, in {failures}"), [estimate_cell(it, "rate") for it in found])


def slice_rows(profile: Profile) -> Iterator[ProfileRow]:
    """Yield the chief metrics of each slice, under its name."""
    for value, part in profile.slices.items():
        yield ProfileRow(Phrase(f"{profile.by}={value}", "strong"))
        yield from key_rows(part)


def key_rows(part: Profile) -> Iterator[ProfileRow]:
    """Yield the chief metrics of one slice."""
    yield ProfileRow(Phrase("tasks"), [EstimateCell(Phrase(f"{system.tasks:,}")) for system in part.systems])
    for metric in shown_metrics(part):
        if metric.name in _KEY_FIGURES or metric.levels:
            yield _metric_row(metric, part)


def flipping_tasks(system: SystemProfile) -> str | None:
    """Name the tasks that only some of a system's attempts resolved, if there are any."""
    tasks = [f"{task.task_id} ({task.resolved}/{task.attempts})" for task in system.flipping]
    return f"{len(tasks):,} of {system.tasks:,}: {', '.join(first_few(tasks, _MOST_NAMES))}" if tasks else None


def _is_known(metric: Metric, profile: Profile) -> bool:
    return any(system.estimates[metric.name].runs for system in profile.systems)


def _count(number: int) -> str:
    return str(number) if number < 100_000 else amount(number)


def footnotes(profile: Profile) -> Iterator[str]:
    """Explain the marks and limits of a profile."""
    rates = [metric.name for metric in profile.metrics if metric.unit == "rate"]
    shown = [metric.name for metric in shown_metrics(profile)]
    estimates = [(name, system.estimates[name]) for system in profile.systems for name in shown]
    yield "Values are means, or shares with their count of runs. A range such as 44–63 is the 95% interval."
    yield "An interval that is too wide to say anything is left out. A mean that a few runs carry has its median."
    if any(name not in rates and found.unknown and found.runs for name, found in estimates):
        yield "n= counts the runs where a mean is known; the others are left out of it."
    of_failures = [name for name, rubric in profile.rubrics.items() if rubric.applies_to == "unresolved"]
    if of_failures and not profile.by and any(each.estimates["resolved"].runs for each in profile.systems):
        yield f"The shares of {listed(of_failures)} are of the unresolved runs."
    if any(system.runs > system.tasks for system in profile.systems):
        yield "Each task weighs the same however often it was attempted, and intervals are clustered by task."
    if any(name in rates and found.unknown and interval_text(found, "rate") for name, found in estimates):
        yield WIDENED_NOTE
    if any(found.undetermined and found.runs for _, found in estimates):
        yield AT_LEAST_NOTE
    for system in profile.systems:
        if (cost := system.estimates["cost"]).estimated:
            runs = f"{cost.estimated:,} of {counted(cost.runs, 'run')}"
            yield f"~ {system.system}: cost is estimated from tokens for {runs}."
    if profile.proxies:
        yield PROXY_NOTE
    unknown = [each for each in profile.metrics if not (_is_known(each, profile) or each.among or each.levels)]
    absent = [f"“{each.title}”" if each.is_finding else each.title for each in unknown]
    if absent:
        yield f"Not known for any run: {', '.join(first_few(absent, _MOST_NAMES))}."
    yield "A kind of finding that no run has is left out."
    yield "A profile describes a model together with its scaffold and prompt."


def _metric_row(metric: Metric, profile: Profile) -> ProfileRow:
    estimates = [system.estimates[metric.name] for system in profile.systems]
    is_brief = metric.is_rare_event and metric.unit == "rate"
    cells = [_share(found) if is_brief else estimate_cell(found, metric.unit) for found in estimates]
    return ProfileRow(Phrase(proxy(metric.title, metric.proxy)), cells)


def _level_rows(rubric: Rubric, profile: Profile) -> Iterator[ProfileRow]:
    spreads = [system.distributions[rubric.name] for system in profile.systems]
    rated = any(spread.rated for spread in spreads)
    if rated:
        for level in rubric.level_names:
            # Only the flagged share has its interval shown: here if it is one level, else in a row of its own.
            flagged = (level,) == rubric.problem_levels
            shares = [spread.levels[level] for spread in spreads]
            is_of_note = flagged or (rubric.good and not any(spread.undetermined for spread in spreads))
            if not is_of_note and not any(share.count for share in shares):
                continue
            cells = [estimate_cell(share, "rate") if flagged else _share(share) for share in shares]
            yield ProfileRow(Phrase(f" {level}"), cells)
    missing = {
        "undetermined": [spread.undetermined for spread in spreads],
        "unscored": [spread.unscored for spread in spreads],
        "not asked": [spread.not_asked for spread in spreads],
        "not applicable": [] if rated and rubric.applies_to != "all" else [each.not_applicable for each in spreads],
    }
    for title, counts in missing.items():
        if any(counts):
            yield ProfileRow(Phrase(f" {title}", "warn"), [EstimateCell(Phrase(f"{n:,}", "warn")) for n in counts])


def _share(share: Estimate) -> EstimateCell:
    """Put a rate in few characters, for rows of which there are many."""
    if share.runs and not share.count:
        return EstimateCell(Phrase(lower_bound("0%", share.undetermined), "faint"))
    cell = estimate_cell(share, "rate")._replace(interval="")
    if share.value is None:
        return cell
    return cell._replace(value=Phrase(lower_bound(quantity(share.value, "rate"), share.undetermined)))
