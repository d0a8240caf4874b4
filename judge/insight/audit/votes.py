"""What several raters' labels of one run add up to. The majority decides, and a tie counts equally each way."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

from judge.insight.audit.scales import Groups

# For each run, each rater's label.
LabelsByRun = Mapping[str, Mapping[str, str]]
_Vote = TypeVar("_Vote", bound=Hashable)


def leading(votes: Iterable[_Vote]) -> list[_Vote]:
    """Return the commonest vote, or each of those that tie."""
    counts = Counter(votes)
    most = max(counts.values(), default=0)
    return [vote for vote, count in counts.items() if count == most]


def label_shares(labels: Iterable[str], groups: Groups) -> dict[str, float]:
    """Return a run's leading labels, each with its share of the run. Labels that span groups have no vote."""
    fitting = sorted(filter(groups.fits, labels))
    leaders = leading(map(groups.number, fitting))
    example = {groups.number(label): label for label in fitting}
    return {example[group]: 1 / len(leaders) for group in leaders}


def is_flagged(label: str, flagged: Sequence[str]) -> bool | None:
    """Return whether a label is flagged, or None if it names both flagged and unflagged levels."""
    sides = {level in flagged for level in label.split("|")}
    return sides.pop() if len(sides) == 1 else None


def flag_shares(given: LabelsByRun, flagged: Sequence[str], *, is_ordered: bool) -> dict[str, float]:
    """Return for each run 1 if its raters flag it, 0 if not, and a share on a tie. Runs with no side are left out.

    On an ordered scale the vote is between flagged and not. Otherwise it is between the levels, so that their rates
    add up to the whole.
    """
    shares = {}
    for run_id, labels in given.items():
        votes = [
            (side, "" if is_ordered else label)
            for label in labels.values()
            if (side := is_flagged(label, flagged)) is not None
        ]
        if leaders := leading(votes):
            shares[run_id] = sum(side for side, _ in leaders) / len(leaders)
    return shares
