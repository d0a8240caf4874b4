"""Each system's rate, corrected for the judge's bias from those labels that can be shown to be a random sample."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from judge.insight.audit.results import CorrectedRate
from judge.insight.audit.votes import LabelsByRun, flag_shares
from judge.records import Rubric
from judge.stats.correction import corrected_rate
from judge.study import RunSummary
from judge.study.labels import applies
from judge.study.sampling import random_order
from judge.wording import counted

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
        flags = flag_shares(given, flagged, is_ordered=rubric.good is not None)
        for system, own in sorted(by_system.items()):
            rates.append(_corrected(rubric.name, flagged, own, given, flags, redrawn[system]))
    return tuple(rates)


def _corrected(
    rubric: str,
    flagged: tuple[str, ...],
    runs: list[RunSummary],
    given: LabelsByRun,
    flags: Mapping[str, float],
    draws: list[_Draw],
) -> CorrectedRate:
    ratings = {run.run_id: run.ratings[rubric] for run in runs if rubric in run.ratings}
    levels = {run_id: rating.level for run_id, rating in ratings.items() if rating.level}
    undetermined = sum(rating.status == "undetermined" for rating in ratings.values())
    # As in a profile, a lower bound is a share of all the runs.
    out_of = len(runs) if undetermined else len(levels)
    # Any guess for a run that the judge did not rate leaves the correction unbiased.
    judged = {run.run_id: float(levels[run.run_id] in flagged) if run.run_id in levels else 0.5 for run in runs}
    sample = max((_sample(draw, flags) for draw in draws), key=len, default=[])
    labels = sum(run_id in flags for run_id in sample)
    found = CorrectedRate(
        system=runs[0].system,
        flagged=flagged,
        runs=len(runs),
        judge_rate=sum(judged[run_id] for run_id in levels) / out_of if levels else None,
        undetermined=undetermined,
        labels=labels,
        skipped=len(sample) - labels,
        not_random=sum(run_id in flags for run_id in judged) - labels,
    )
    fewest = min(_FEWEST_LABELS, len(runs))
    if labels < fewest:
        labelled = given.keys() & judged.keys()
        why, needed = _why_not(labelled, flags, [labelled & set(draw.claimed) for draw in draws], fewest)
        return found.model_copy(update={"undefined": why, "labels_needed": needed})
    attempts = np.array(list(Counter(run.task_key for run in runs).values()))
    result = corrected_rate(
        labels=np.array([flags.get(run_id) for run_id in sample], dtype=float),
        sampled=np.array([judged[run_id] for run_id in sample]),
        judged=np.array(list(judged.values())),
        # Kish's count, as if attempts at one task always agreed.
        tasks=float(attempts.sum() ** 2 / (attempts**2).sum()),
    )
    return found.model_copy(update=vars(result))


def _sample(draw: _Draw, labelled: Collection[str]) -> Sequence[str]:
    """Return the longest prefix of the random order that ends in a label from this draw and has few unlabelled runs.

    A label from elsewhere may fill a gap, since its run is there by lot, but it never makes the sample longer.
    """
    length = gaps = 0
    for place, run_id in enumerate(draw.order, 1):
        if run_id not in labelled:
            gaps += 1
        elif run_id in draw.claimed and gaps <= _MOST_SKIPPED * place:
            length = place
    claimed = [place < length for place, run_id in enumerate(draw.order) if run_id in draw.claimed]
    # Where much is skipped, a short start can have few gaps by luck, and that luck would bias it.
    return draw.order[:length] if 3 * sum(claimed) >= 2 * len(claimed) else []


def _why_not(labelled: set[str], flags: Collection[str], draws: Sequence[set[str]], fewest: int) -> tuple[str, int]:
    """Say why one system's labels give no corrected rate, and how many more random ones would, if that is all."""
    drawn = max(draws, key=len, default=set())
    if not labelled:
        return "no run has a label", fewest
    if not drawn:
        return "the labels are not known to be random", fewest
    usable = sum(run_id in flags for run_id in drawn)
    if len(drawn) < fewest:
        seeds = " with one seed" if sum(map(bool, draws)) > 1 else ""
        return f"a correction needs {counted(fewest, 'random label')} of each system{seeds}", fewest - usable
    if usable < fewest:
        return "some labels name both flagged and unflagged levels, which leaves too few", fewest - usable
    return (
        f"over {_MOST_SKIPPED:.0%} of the runs that the sample should hold have no label: they were skipped, scored "
        "later, or left out when it was drawn"
    ), 0
