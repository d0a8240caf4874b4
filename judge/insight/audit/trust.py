"""Whether a judge can be believed: how its flags match the reference's, and how many labels it takes to tell."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from judge.insight.audit.coefficients import Ratings, kappa_of
from judge.insight.audit.results import Answer, Cut, Flags, Kappa, Trust, as_count
from judge.insight.audit.scales import Scale
from judge.insight.audit.votes import is_flagged
from judge.stats.agreement import cohen_kappa, tally

# The usual limits of substantial and of moderate agreement.
GOOD_KAPPA, FAIR_KAPPA = 0.6, 0.4
# An interval that reaches no further than this to each side is narrow enough to answer by the estimate.
_MARGIN = 0.2
# With fewer labelled runs, no answer is given.
FEWEST_RUNS = 20
_MOST_GAPS = 0.2


class Flagging(NamedTuple):
    """One run, with the share of it that the reference flags and the judge's level. None is undetermined."""

    run_id: str
    task: str
    share: float
    level: str | None

    def is_judge_flag(self, flagged: Sequence[str]) -> bool:
        """Return whether the judge gave one of these levels."""
        return self.level is not None and bool(is_flagged(self.level, flagged))


def flags_of(runs: Sequence[Flagging], scale: Scale) -> Flags:
    """Count the judge's hits and false alarms, and compute kappa on flagged or not."""
    raised = [run for run in runs if run.is_judge_flag(scale.flagged)]
    ratings = _ratings(runs, scale.flagged)
    # In the scale's own order, so that where the levels are only these two, the seeded intervals are the same.
    agreement = kappa_of(ratings if scale.good == "first" else ratings._replace(levels=1 - ratings.levels), 2)
    return Flags(
        levels=scale.flagged,
        flagged=as_count(sum(run.share for run in runs)),
        caught=as_count(sum(run.share for run in raised)),
        undetermined=as_count(sum(run.share for run in runs if run.level is None)),
        passed=as_count(sum(1 - run.share for run in runs)),
        false_alarms=as_count(sum(1 - run.share for run in raised)),
        kappa=agreement.kappa,
        kappa_ci=agreement.kappa_ci,
    )


def cuts(runs: Sequence[Flagging], scale: Scale) -> tuple[Cut, ...]:
    """Score each threshold at which the judge's levels could be flagged, against the runs that the reference flags."""
    if not runs or any("|" in (run.level or "") for run in runs):
        return ()
    kappas = {}
    for place in range(1, len(scale.levels)):
        flagged = scale.levels[place:] if scale.good == "first" else scale.levels[:place]
        ratings = _ratings(runs, flagged)
        kappa = float(cohen_kappa(tally(ratings.levels, 2, ratings.weights)))
        kappas[flagged] = None if math.isnan(kappa) else kappa
    best = max(kappas, key=lambda flagged: (kappas[flagged] or 0, flagged == scale.flagged))
    return tuple(
        Cut(flagged=flagged, kappa=kappa, current=flagged == scale.flagged, best=flagged == best and (kappa or 0) > 0)
        for flagged, kappa in kappas.items()
    )


def _ratings(runs: Sequence[Flagging], flagged: Sequence[str]) -> Ratings:
    parts = [(run, side, weight) for run in runs for side, weight in ((1, run.share), (0, 1 - run.share)) if weight]
    rows = [(side, run.is_judge_flag(flagged)) for run, side, _ in parts]
    return Ratings.of(rows, [run.task for run, _, _ in parts], [weight for _, _, weight in parts])


def trust_in(levels: Kappa, flags: Flags | None, unscored: int) -> Trust:
    """Decide whether the judge can be believed, from its agreement on flags or, where there are none, on levels."""
    basis, runs = (flags, round(flags.flagged + flags.passed)) if flags else (levels, levels.n)
    gaps = unscored + levels.undetermined
    has_gaps = gaps > _MOST_GAPS * (levels.n + gaps)
    answer: Answer = "unknown"
    # Where nothing can be estimated yet, ask for as many again.
    wanted = 2.0 * runs
    if basis.kappa is not None and basis.kappa_ci is not None:
        low, high = basis.kappa_ci
        reach = (high - low) / 2
        if runs >= FEWEST_RUNS and (low >= GOOD_KAPPA or high < FAIR_KAPPA or reach <= _MARGIN):
            if basis.kappa >= GOOD_KAPPA and not has_gaps:
                answer = "yes" if low >= GOOD_KAPPA else "probably"
            else:
                answer = "partly" if basis.kappa >= FAIR_KAPPA else "no"
        # An interval narrows with the square root of the number of labels.
        wanted = runs * (reach / max(_MARGIN, basis.kappa - GOOD_KAPPA, FAIR_KAPPA - basis.kappa)) ** 2
    needed = 10 * math.ceil(max(wanted - runs, FEWEST_RUNS - runs, 1) / 10) if answer == "unknown" else 0
    return Trust(answer=answer, kappa=basis.kappa, kappa_ci=basis.kappa_ci, has_gaps=has_gaps, labels_needed=needed)
