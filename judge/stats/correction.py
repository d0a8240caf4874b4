"""A rate corrected for a judge's bias, from labels on a random sample of the runs: PPI++, in a small-sample form."""

from dataclasses import dataclass

import numpy as np

from judge.stats.distributions import Floats, Interval
from judge.stats.intervals import wilson

# Imaginary labels in each cell of the judge-by-label table. A few labels can agree with a judge by luck alone.
_DOUBT = 0.5


@dataclass(frozen=True)
class Corrected:
    """A rate corrected for a judge's bias, beside the rate from the labels alone, each with its 95% interval."""

    rate: float
    interval: Interval
    # What the same labels show without the judge.
    labels_rate: float
    labels_interval: Interval


def corrected_rate(labels: Floats, sampled: Floats, judged: Floats, tasks: float) -> Corrected:
    """Estimate the rate that people would give all the runs, from the judge's values and a labelled sample.

    `judged` has the judge's 0 or 1 for every run, `sampled` its values for the sample, and `labels` the people's. A
    label that is NaN was skipped, perhaps for a reason, so the intervals hold whichever way it would have gone. `tasks`
    is the number of independent runs that the whole is worth.
    """
    given = ~np.isnan(labels)
    rate, _ = _estimate(labels[given], sampled[given], judged, tasks)
    least, most = np.nan_to_num(labels, nan=0), np.nan_to_num(labels, nan=1)
    low, _ = _interval(*_estimate(least, sampled, judged, tasks))
    _, high = _interval(*_estimate(most, sampled, judged, tasks))
    alone = _effective_size(1, len(labels), len(judged), tasks)
    return Corrected(
        rate=rate,
        interval=(min(low, rate), max(high, rate)),
        labels_rate=float(labels[given].mean()),
        labels_interval=(_interval(float(least.mean()), alone)[0], _interval(float(most.mean()), alone)[1]),
    )


def _interval(rate: float, size: float) -> Interval:
    """Return Wilson's interval with a continuity correction.

    The correction is needed because the size is itself estimated, often from a handful of flagged runs.
    """
    return wilson(max(rate - 0.5 / size, 0), size)[0], wilson(min(rate + 0.5 / size, 1), size)[1]


def _estimate(labels: Floats, sampled: Floats, judged: Floats, tasks: float) -> tuple[float, float]:
    """Return the corrected rate, and the number of plain labels that would be as precise."""
    weights = np.append(np.ones(len(labels)), [_DOUBT] * 4)
    (of_labels, shared), (_, of_judge) = np.cov(
        np.append(labels, (0, 0, 1, 1)), np.append(sampled, (0, 1, 0, 1)), aweights=weights
    )
    # The power-tuned weight of PPI++: 0 ignores a useless judge, 1 takes its every change at face value.
    trust = float(np.clip(shared / of_judge, 0, 1))
    rate = float(np.clip(labels.mean() + trust * (judged.mean() - sampled.mean()), 0, 1))
    unexplained = float((of_labels - 2 * trust * shared + trust**2 * of_judge) / of_labels)
    return rate, _effective_size(unexplained, len(labels), len(judged), tasks)


def _effective_size(unexplained: float, labels: int, runs: int, tasks: float) -> float:
    """Return the size of a simple random sample that would have the same error.

    Two errors add up: that of the sample against all the runs, and that of the runs against tasks like theirs.
    """
    return 1 / (unexplained * (1 / labels - 1 / runs) + 1 / tasks)
