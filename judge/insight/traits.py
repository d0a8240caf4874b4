"""What sets each system apart, in sentences that rest only on paired differences that the statistics support."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from judge.insight.differences import Difference, SystemRuns, comparable, difference
from judge.insight.metrics import RESOLVED, Metric
from judge.records import Record
from judge.wording import counted, listed, marked_estimate, quantity

_TRAITS, _EXAMPLES = 4, 3
# For each figure: how to say that a system has more of it, and less.
_PHRASES = {
    "resolved": ("Resolves more tasks", "Resolves fewer tasks"),
    "broke_tests": ("Breaks passing tests more often", "Breaks passing tests less often"),
    "cut_off": ("Is cut off more often", "Is cut off less often"),
    "cost": ("Costs more per run", "Costs less per run"),
    "cost_per_resolved": ("Costs more per resolved task", "Costs less per resolved task"),
    "steps": ("Takes more steps", "Takes fewer steps"),
    "input_tokens": ("Reads more tokens", "Reads fewer tokens"),
    "output_tokens": ("Writes more tokens", "Writes fewer tokens"),
    "seconds": ("Takes longer", "Finishes sooner"),
    "empty_patch": ("Ends with an empty patch more often", "Ends with an empty patch less often"),
    "lines_changed": ("Changes more lines", "Changes fewer lines"),
    "extra_files": ("Touches more files beyond the gold patch", "Touches fewer files beyond the gold patch"),
    "complexity_delta": ("Adds more complexity", "Adds less complexity"),
    "file_recall": ("Changes more of the gold files", "Changes fewer of the gold files"),
    "symbol_recall": ("Changes more of the gold symbols", "Changes fewer of the gold symbols"),
    "no_check": ("Skips all executable checks more often", "Skips all executable checks less often"),
    "unchecked_edit": ("Leaves its last edit unchecked more often", "Leaves its last edit unchecked less often"),
    "repeats": ("Repeats more of its actions", "Repeats fewer of its actions"),
    "failure_loops": ("Loops on a failure more", "Loops on a failure less"),
}
# Metrics that tell one story, of which a system gets one sentence.
_THEMES = {
    **dict.fromkeys(("steps", "input_tokens", "output_tokens", "seconds"), "effort"),
    **dict.fromkeys(("no_check", "unchecked_edit", "verification"), "checking"),
    **dict.fromkeys(("repeats", "failure_loops", "repetition"), "repeating"),
    **dict.fromkeys(("lines_changed", "extra_files", "patch_excess"), "excess"),
    **dict.fromkeys(("file_recall", "symbol_recall", "root_cause"), "locating"),
}


class Trait(Record):
    """One way in which a system differs significantly from others, with a sentence that says so."""

    metric: str
    higher: bool
    # None where neither direction is better.
    good: bool | None
    # The systems that it differs from in this way. The sentence gives the figures for the first.
    peers: tuple[str, ...]
    sentence: str
    caveats: tuple[str, ...]
    # Its runs on the tasks where it differs most from the first peer.
    examples: tuple[str, ...]


class _Contrast(NamedTuple):
    """A significant difference, from the point of view of one of its two systems."""

    peer: SystemRuns
    own_value: float
    peer_value: float
    found: Difference


def find_traits(sides: Sequence[SystemRuns], metrics: Sequence[Metric], slices: int) -> dict[str, tuple[Trait, ...]]:
    """Return each system's main traits, by system name.

    Each pair of systems is compared on the tasks that it shares, correcting for every pair, metric and slice.
    """
    tests = [(a, b, metric) for a, b in combinations(sides, 2) for metric in comparable(a, b, metrics)]
    planned = sum(metric is RESOLVED for *_, metric in tests)
    contrasts: dict[str, dict[tuple[Metric, bool], list[_Contrast]]] = {s.system: defaultdict(list) for s in sides}
    for a, b, metric in tests:
        found = difference(a, b, metric, slices * (planned if metric is RESOLVED else len(tests) - planned))
        if found and found.supported:
            contrasts[a.system][metric, found.conclusion == "lower"].append(_Contrast(b, found.a, found.b, found))
            contrasts[b.system][metric, found.conclusion == "higher"].append(_Contrast(a, found.b, found.a, found))
    return {side.system: _main_traits(side, contrasts[side.system], metrics, len(sides) - 1) for side in sides}


def _main_traits(
    side: SystemRuns, contrasts: dict[tuple[Metric, bool], list[_Contrast]], metrics: Sequence[Metric], others: int
) -> tuple[Trait, ...]:
    """Choose a system's traits: its resolve rate, then each theme's metric on which it differs from most systems."""

    def lead(key: tuple[Metric, bool]) -> int:
        return len(contrasts[key]) - len(contrasts.get((key[0], not key[1]), ()))

    def strength(key: tuple[Metric, bool]) -> float:
        return min(contrast.found.p_value for contrast in contrasts[key])

    themes: dict[str, tuple[Metric, bool]] = {}
    for key in sorted(contrasts, key=lambda key: (-lead(key), metrics.index(key[0]))):
        if lead(key) > 0:
            themes.setdefault(_THEMES.get(key[0].field, key[0].field), key)
    ranked = sorted(themes.values(), key=lambda key: (key[0] is not RESOLVED, -lead(key), strength(key)))
    return tuple(_trait(side, *key, contrasts[key], others) for key in ranked[:_TRAITS])


def _trait(side: SystemRuns, metric: Metric, higher: bool, contrasts: list[_Contrast], others: int) -> Trait:
    contrasts = sorted(contrasts, key=lambda contrast: -contrast.found.tasks)
    first, peers = contrasts[0], [contrast.peer.system for contrast in contrasts]
    own, theirs = _value(first.own_value, metric, side), _value(first.peer_value, metric, first.peer)
    figures = f"{own} against {theirs} on {counted(first.found.tasks, 'shared task')}"
    rest = "every other system" if len(peers) == others > 2 else listed(peers[1:])
    return Trait(
        metric=metric.name,
        higher=higher,
        good=metric.better and (metric.better == "higher") == higher,
        peers=tuple(peers),
        sentence=f"{_phrase(metric, higher)} than {peers[0]} ({figures}){f', and than {rest}' if rest else ''}.",
        # The sentence itself says which costs are estimated.
        caveats=first.found.caveats if metric.levels else (),
        examples=_examples(side, first.peer, metric, higher),
    )


def _value(value: float, metric: Metric, side: SystemRuns) -> str:
    return marked_estimate(quantity(value, metric.unit), side.is_estimated(metric))


def _phrase(metric: Metric, higher: bool) -> str:
    if not metric.levels:
        more, less = _PHRASES.get(metric.name, (f"Is higher on {metric.title}", f"Is lower on {metric.title}"))
        return more if higher else less
    levels = " or ".join(f"“{level}”" for level in metric.levels)
    rubric = f"{metric.field} (a proxy)" if metric.proxy else metric.field
    return f"Is rated {levels} for {rubric} {'more' if higher else 'less'} often"


def _examples(side: SystemRuns, peer: SystemRuns, metric: Metric, higher: bool) -> tuple[str, ...]:
    """Return the ids of the runs that differ most from the peer's on the same task, in this direction."""
    values, applies = side.runs.values(metric)
    gaps = (values - peer.by_task(metric).all_means()[side.runs.tasks]) * (1 if higher else -1)
    candidates = np.flatnonzero(applies & (gaps > 0))
    return tuple(side.runs.run_ids[candidates[np.argsort(-gaps[candidates], kind="stable")[:_EXAMPLES]]])
