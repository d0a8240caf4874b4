"""Each system's rate, corrected for the judge's bias from those labels that can be shown to be a random sample."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from judge.insight.audit.diagnosis import is_flagged
from judge.insight.audit.judge_agreement import LabelsByRun
from judge.insight.audit.results import CorrectedRate
from judge.records import Rubric, digest
from judge.stats.correction import corrected_rate
from judge.study import RunSummary
from judge.study.labels import applies
from judge.study.sampling import random_order

_FEWEST_LABELS = 10
_MOST_SKIPPED = 0.2


class _Draw(NamedTuple):
    # One system's runs in the random order, and the runs whose labels claim to come from it.
    order: Sequence[str]
    claimed: Collection[str]


def corrected_rates(
    rubric: Rubric, runs: Iterable[RunSummary], given: LabelsByRun, draws: Mapping[int, Collection[str]]
) -> tuple[CorrectedRate, ...]:
    """Return each system's rate on a rubric, corrected for the judge's bias where the labels allow.

    `draws` has, by seed, the runs whose labels say that they came from it. Each is drawn again to check that.
    """
    by_system = defaultdict(list)
    for run in runs:
        if applies(rubric, run):
            by_system[run.system].append(run)
    redrawn = {
        system: [_Draw([run.run_id for run in random_order(own, seed)], draws[seed]) for seed in sorted(draws)]
        for system, own in by_system.items()
    }
    rates = []
    # Unordered levels have a rate each.
    level_sets = [rubric.problem_levels] if rubric.good else [(level,) for level in rubric.level_names]
    for flagged in level_sets:
        flags = {run: flag for run, labels in given.items() if (flag := _majority(run, labels, flagged)) is not None}
        for system, own in sorted(by_system.items()):
            rates.append(_corrected(rubric.name, flagged, own, flags, redrawn[system]))
    return tuple(rates)


def _majority(run_id: str, labels: Mapping[str, str], flagged: Sequence[str]) -> bool | None:
    """Return whether most raters flag the run. A tie is broken by a hash, which favours neither answer."""
    raters = sorted(labels, key=lambda rater: digest([run_id, rater]))
    votes = Counter(flag for rater in raters if (flag := is_flagged(labels[rater], flagged)) is not None)
    return max(votes, key=votes.__getitem__, default=None)


def _corrected(
    rubric: str, flagged: tuple[str, ...], runs: list[RunSummary], flags: Mapping[str, bool], draws: list[_Draw]
) -> CorrectedRate:
    levels = {run.run_id: rating.level for run in runs if (rating := run.ratings.get(rubric)) and rating.level}
    # Any guess for a run that the judge did not rate leaves the correction unbiased.
    judged = {run.run_id: float(levels[run.run_id] in flagged) if run.run_id in levels else 0.5 for run in runs}
    sample = max((_sample(draw, flags) for draw in draws), key=len, default=[])
    labels, labelled = sum(run_id in flags for run_id in sample), sum(run.run_id in flags for run in runs)
    found = CorrectedRate(
        system=runs[0].system,
        flagged=flagged,
        runs=len(runs),
        judge_rate=sum(judged[run_id] for run_id in levels) / len(levels) if levels else None,
        labels=labels,
        skipped=len(sample) - labels,
        not_random=labelled - labels,
    )
    if labels < min(_FEWEST_LABELS, len(runs)):
        return found.model_copy(update={"undefined": _why_not(labelled, labels, bool(draws))})
    attempts = np.array(list(Counter(run.task_id for run in runs).values()))
    result = corrected_rate(
        labels=np.array([flags.get(run_id) for run_id in sample], dtype=float),
        sampled=np.array([judged[run_id] for run_id in sample]),
        judged=np.array(list(judged.values())),
        # Kish's count, as if attempts at one task always agreed.
        tasks=float(attempts.sum() ** 2 / (attempts**2).sum()),
    )
    return found.model_copy(update=vars(result))


def _sample(draw: _Draw, labelled: Collection[str]) -> Sequence[str]:
    """Return the longest prefix of the random order that ends in a labelled run and has few unlabelled ones."""
    length = gaps = 0
    for place, run_id in enumerate(draw.order, 1):
        if run_id not in labelled:
            gaps += 1
        elif gaps <= _MOST_SKIPPED * place:
            length = place
    claimed = [place < length for place, run_id in enumerate(draw.order) if run_id in draw.claimed]
    # Where much is skipped, a short start can have few gaps by luck, and that luck would bias it.
    return draw.order[:length] if 3 * sum(claimed) >= 2 * len(claimed) else []


def _why_not(labelled: int, in_sample: int, drawn: bool) -> str:
    if not labelled:
        return "no run has a label"
    if not drawn:
        return "the labels are not known to be random; `judge audit --sample N` draws some that are"
    if in_sample < labelled:
        return f"over {_MOST_SKIPPED:.0%} of the draw is unlabelled, or it was drawn from other runs or another --where"
    return f"a correction needs {_FEWEST_LABELS} labels"
