"""One verdict from the parts of a split question, and from several samples."""

from collections import Counter
from collections.abc import Sequence

from judge.judging.model.lost_parts import unless_in_doubt
from judge.judging.prompts.refuting import REFUTED, UNLESS_REFUTED
from judge.records import Rated, Rubric, Undetermined, Unscored
from judge.wording import listed


def combine(
    samples: Sequence[Sequence[Rated | Unscored]], rubric: Rubric, lost: str | None = None
) -> Rated | Undetermined | Unscored:
    """Make one verdict from the samples, each of which holds an answer for each part.

    The result is Unscored if any answer is, since a missing answer could have changed the level. `lost` says what is
    lost of the run, if anything is.
    """
    verdicts = [
        _with_refutations(parts, rubric, lost) if rubric.refutable else _worst(parts, rubric) for parts in samples
    ]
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
        return Unscored(judge=verdicts[0].judge, rubric_version=rubric.version, error=error)
    if undetermined := [verdict for verdict in verdicts if isinstance(verdict, Undetermined)]:
        return undetermined[0]
    verdict = _typical_sample(rated, rubric)
    return unless_in_doubt(verdict, rubric, lost) if lost else verdict


def _typical_sample(rated: Sequence[Rated], rubric: Rubric) -> Rated:
    """Return the first sample with the typical level, noting how the others differ from it."""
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


def _with_refutations(
    parts: Sequence[Rated | Unscored], rubric: Rubric, lost: str | None
) -> Rated | Undetermined | Unscored:
    """Return what the parts show together. What one part only lacks gives way to another part that shows it."""
    first: dict[str, Rated] = {}
    for part in parts:
        if isinstance(part, Unscored):
            return part if len(parts) == 1 else part.model_copy(update={"claimed_level": None})
        first.setdefault(part.level, part)
    clear, found = rubric.level_names
    if found in first and REFUTED in first:
        reason = (
            f"The run was read in parts, and they disagree. For {found}: {first[found].reason} "
            f"Against: {first[REFUTED].reason}"
        )
        return Undetermined(judge=parts[0].judge, rubric_version=rubric.version, reason=reason)
    # The answers from the strongest to the weakest, each with the level that it stands for.
    meanings = {found: found, REFUTED: clear, UNLESS_REFUTED: found, clear: clear}
    strongest = next(answer for answer in meanings if answer in first)
    if lost and strongest == UNLESS_REFUTED:
        reason = f"It is {found} unless the rest of the run shows otherwise, and {lost}. {first[strongest].reason}"
        return Undetermined(judge=parts[0].judge, rubric_version=rubric.version, reason=reason)
    return first[strongest].model_copy(update={"level": meanings[strongest]})


def _typical(levels: Sequence[str], rubric: Rubric) -> str:
    """Return the median level, or the commonest on an unordered scale.

    A tie goes to the earlier sample, which favours neither end.
    """
    if rubric.good is None:
        return Counter(levels).most_common(1)[0][0]
    ranked = sorted(levels, key=rubric.level_names.index)
    return min(ranked[(len(ranked) - 1) // 2], ranked[len(ranked) // 2], key=levels.index)


def _named_level(verdict: Rated | Undetermined | Unscored) -> str | None:
    return verdict.claimed_level if isinstance(verdict, Unscored) else verdict.level
