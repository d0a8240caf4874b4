"""One verdict from the parts of a split question, and from several samples."""

from collections import Counter
from collections.abc import Sequence

from judge.records import Rated, Rubric, Unscored
from judge.wording import listed


def combine(samples: Sequence[Sequence[Rated | Unscored]], rubric: Rubric) -> Rated | Unscored:
    """Make one verdict from the samples, each of which holds an answer for each part.

    The result is Unscored if any answer is, since a missing answer could have changed the level.
    """
    verdicts = [_worst(parts, rubric) for parts in samples]
    rated = [verdict for verdict in verdicts if isinstance(verdict, Rated)]
    if failed := [verdict for verdict in verdicts if isinstance(verdict, Unscored)]:
        claimed = [level for verdict in verdicts if (level := _named_level(verdict))]
        outage = any(isinstance(part, Unscored) and part.outage for parts in samples for part in parts)
        claimed_level = _typical(claimed, rubric) if claimed else None
        return failed[0].model_copy(update={"claimed_level": claimed_level, "outage": outage})
    served = sorted(
        {part.served_model for parts in samples for part in parts if isinstance(part, Rated) and part.served_model}
    )
    if len(served) > 1:
        error = f"its answers came from different models ({listed(served)}), which are never pooled"
        return Unscored(judge=rated[0].judge, rubric_version=rubric.version, error=error)
    if len(rated) == 1:
        return rated[0]
    levels = tuple(verdict.level for verdict in rated)
    level = _typical(levels, rubric)
    flip_rate = sum(other != level for other in levels) / len(levels)
    return rated[levels.index(level)].model_copy(update={"samples": levels, "flip_rate": flip_rate})


def _worst(parts: Sequence[Rated | Unscored], rubric: Rubric) -> Rated | Unscored:
    """Return the first part with the worst level, or the first unscored part if there is one."""
    order = rubric.level_names[::-1] if rubric.good == "last" else rubric.level_names
    worst = max(filter(None, map(_named_level, parts)), key=order.index, default=None)
    for part in parts:
        if isinstance(part, Unscored):
            return part.model_copy(update={"claimed_level": worst})
    return next(part for part in parts if part.level == worst)


def _typical(levels: Sequence[str], rubric: Rubric) -> str:
    """Return the median level, or the commonest on an unordered scale.

    A tie goes to the earlier sample, which favours neither end.
    """
    if rubric.good is None:
        return Counter(levels).most_common(1)[0][0]
    ranked = sorted(levels, key=rubric.level_names.index)
    return min(ranked[(len(ranked) - 1) // 2], ranked[len(ranked) // 2], key=levels.index)


def _named_level(verdict: Rated | Unscored) -> str | None:
    return verdict.level if isinstance(verdict, Rated) else verdict.claimed_level
