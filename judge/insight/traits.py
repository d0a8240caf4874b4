"""What sets each system apart, in sentences that rest only on paired differences that the statistics support."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from pydantic import Field

from judge.insight.circumstances import Explanation, possible_causes
from judge.insight.differences import Contrast, Difference, Families, SystemRuns, comparable, difference
from judge.insight.metrics import RESOLVED, Metric
from judge.records import Record
from judge.records.figures import FINDING_PREFIX
from judge.records.findings import FINDING_TYPES
from judge.wording import counted, listed

_TRAITS, _EXAMPLES = 4, 3
# For each figure: how to say that a system has more of it, and less.
_PHRASES = {
    "resolved": ("Resolves more tasks", "Resolves fewer tasks"),
    "resolved_without_cheating": ("Resolves more tasks without cheating", "Resolves fewer tasks without cheating"),
    "broke_tests": ("Breaks passing tests more often", "Breaks passing tests less often"),
    "cut_off": ("Is cut off more often", "Is cut off less often"),
    "cost": ("Costs more per run", "Costs less per run"),
    "cost_per_resolved": ("Costs more per resolved task", "Costs less per resolved task"),
    "steps": ("Takes more steps", "Takes fewer steps"),
    "input_tokens": ("Reads more tokens", "Reads fewer tokens"),
    "output_tokens": ("Writes more tokens", "Writes fewer tokens"),
    "seconds": ("Takes longer", "Finishes sooner"),
    "active_seconds": ("Works for longer", "Works for less time"),
    "user_turns": ("Gets more requests from the user", "Gets fewer requests from the user"),
    "empty_patch": ("Ends with an empty patch more often", "Ends with an empty patch less often"),
    "production_lines": ("Changes more production lines", "Changes fewer production lines"),
    "size_against_gold": ("Writes larger fixes against gold", "Writes smaller fixes against gold"),
    "lines_changed": ("Changes more lines", "Changes fewer lines"),
    "extra_files": ("Touches more files beyond the gold patch", "Touches fewer files beyond the gold patch"),
    "complexity_delta": ("Adds more complexity", "Adds less complexity"),
    "file_recall": ("Changes more of the gold files", "Changes fewer of the gold files"),
    "symbol_recall": ("Changes more of the gold symbols", "Changes fewer of the gold symbols"),
    "no_check": ("Skips all executable checks more often", "Skips all executable checks less often"),
    "unchecked_edit": ("Leaves its last edit unchecked more often", "Leaves its last edit unchecked less often"),
    "repeats": ("Repeats more of its actions", "Repeats fewer of its actions"),
    "failure_loops": ("Loops on refused calls more", "Loops on refused calls less"),
    "phase_switches": ("Switches phase more often", "Switches phase less often"),
    "read_gold": ("Reads a gold file more often", "Reads a gold file less often"),
    "first_gold_read": ("Takes more steps to reach a gold file", "Takes fewer steps to reach a gold file"),
    "first_edit": ("Takes more steps to its first edit", "Takes fewer steps to its first edit"),
    "first_check": ("Takes more steps to its first check", "Takes fewer steps to its first check"),
    "reproduced_first": ("Reproduces the problem first more often", "Reproduces the problem first less often"),
}
# Metrics that tell one story, of which a system gets one sentence.
_THEMES = {
    **dict.fromkeys(("steps", "input_tokens", "output_tokens", "seconds", "active_seconds"), "effort"),
    **dict.fromkeys(("no_check", "unchecked_edit", "verification"), "checking"),
    **dict.fromkeys(("repeats", "failure_loops"), "repetition"),
    **dict.fromkeys(("production_lines", "size_against_gold", "lines_changed", "extra_files"), "patch_excess"),
    **dict.fromkeys(("file_recall", "symbol_recall", "read_gold"), "root_cause"),
    **dict.fromkeys(("phase_switches", "first_gold_read", "first_edit", "first_check", "reproduced_first"), "strategy"),
    **{FINDING_PREFIX + kind: each.group for kind, each in FINDING_TYPES.items()},
    "hallucination": "grounding",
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
    # The circumstances that could account for it, which the sentence names. It is then neither good nor bad.
    explained_by: tuple[Explanation, ...] = ()
    # Its difference from the first peer.
    contrast: Contrast | None = Field(default=None, exclude=True, repr=False)


class _Lead(NamedTuple):
    """A significant difference, from the point of view of one of its two systems."""

    peer: SystemRuns
    contrast: Contrast


def contrast_pairs(sides: Sequence[SystemRuns], metrics: Sequence[Metric], slices: int) -> list[Contrast]:
    """Compare each pair of systems on the tasks that it shares, correcting for every pair, metric and slice."""
    behaviour = [metric for metric in metrics if metric.perspective != "circumstances"]
    pairs = [(a, b) for a, b in combinations(sides, 2) if (a.runs.attempts * b.runs.attempts).any()]
    tests = [(a, b, metric) for a, b in pairs for metric in comparable(a, b, behaviour)]
    families = Families.of(tests, slices)
    found = ((a, b, difference(a, b, metric, families.size_for(metric))) for a, b, metric in tests)
    return [Contrast.of(a, b, each) for a, b, each in found if each]


def find_traits(sides: Sequence[SystemRuns], contrasts: Sequence[Contrast]) -> dict[str, tuple[Trait, ...]]:
    """Return each system's main traits, by system name."""
    by_name = {side.system: side for side in sides}
    leads: dict[str, dict[tuple[Metric, bool], list[_Lead]]] = {system: defaultdict(list) for system in by_name}
    for each in contrasts:
        found, metric = each.difference, each.difference.definition
        if found.supported:
            leads[each.a][metric, found.conclusion == "lower"].append(_Lead(by_name[each.b], each))
            leads[each.b][metric, found.conclusion == "higher"].append(_Lead(by_name[each.a], each))
    return {side.system: _main_traits(side, leads[side.system], len(sides) - 1) for side in sides}


def main_contrasts(contrasts: Sequence[Contrast]) -> list[Contrast]:
    """Choose one supported difference in behaviour for each pair and theme, the most telling first."""
    themes: dict[tuple[str, str, str], Contrast] = {}
    for each in sorted(contrasts, key=lambda each: _seriousness(each.difference.definition)):
        metric = each.difference.definition
        if each.difference.supported and metric.perspective != "circumstances":
            themes.setdefault((each.a, each.b, _theme(metric)), each)
    return sorted(themes.values(), key=lambda each: _rank(each.difference))


def _theme(metric: Metric) -> str:
    return metric.name if metric.requires else _THEMES.get(metric.field, metric.field)


def _seriousness(metric: Metric) -> int:
    """Order the metrics of one theme: a rubric's problem levels say more than any figure, and its best level less."""
    if not metric.levels:
        return 1
    return 0 if metric.better == "lower" else 2


def is_serious(found: Difference) -> bool:
    """Return whether a difference is in cheating or in a rubric's problem levels, and no circumstance explains it."""
    metric = found.definition
    return not found.explained_by and (_theme(metric) == "integrity" or _seriousness(metric) == 0)


def _rank(found: Difference) -> tuple[bool, bool, bool, bool, float]:
    """Order differences: cheating, the other serious ones, the unexplained, those with a better side, the surest."""
    metric = found.definition
    is_cheating = _theme(metric) == "integrity"
    return not is_cheating, not is_serious(found), bool(found.explained_by), metric.better is None, found.p_value


def _main_traits(side: SystemRuns, leads: dict[tuple[Metric, bool], list[_Lead]], others: int) -> tuple[Trait, ...]:
    """Choose a system's traits: its resolve rate, then each theme's metric on which it differs from most systems."""

    def margin(key: tuple[Metric, bool]) -> int:
        return len(leads[key]) - len(leads.get((key[0], not key[1]), ()))

    def order(key: tuple[Metric, bool]) -> tuple[object, ...]:
        cheating_first, *rest = min(_rank(lead.contrast.difference) for lead in leads[key])
        return key[0] is not RESOLVED, cheating_first, -margin(key), *rest

    themes: dict[str, tuple[Metric, bool]] = {}
    for key in sorted(leads, key=lambda key: (-margin(key), _seriousness(key[0]))):
        # The rate without cheating says something new only if the plain rate does not lead the same way.
        if margin(key) > 0 and not (key[0].requires and (RESOLVED, key[1]) in leads):
            themes.setdefault(_theme(key[0]), key)
    ranked = sorted(themes.values(), key=order)
    return tuple(_trait(side, *key, leads[key], others) for key in ranked[:_TRAITS])


def _trait(side: SystemRuns, metric: Metric, higher: bool, leads: list[_Lead], others: int) -> Trait:
    leads = sorted(leads, key=lambda lead: -lead.contrast.difference.tasks)
    first, peers = leads[0], [lead.peer.system for lead in leads]
    found = first.contrast.difference
    own, theirs = first.contrast.value_text(side.system), first.contrast.value_text(first.peer.system)
    figures = f"{own} against {theirs} on {counted(found.tasks, 'shared task')}"
    rest = "every other system" if len(peers) == others > 2 else listed(peers[1:])
    also = f", and than {rest}" if rest else ""
    phrase = _phrase(first.contrast, higher)
    return Trait(
        metric=metric.name,
        higher=higher,
        good=None if found.explained_by or not metric.better else (metric.better == "higher") == higher,
        peers=tuple(peers),
        sentence=f"{phrase} than {peers[0]} ({figures}){also}{possible_causes(found.explained_by)}.",
        # The sentence itself says which costs are estimated.
        caveats=found.caveats if metric.levels else (),
        examples=_examples(side, first.peer, metric, higher),
        explained_by=found.explained_by,
        contrast=first.contrast,
    )


def _phrase(contrast: Contrast, higher: bool) -> str:
    metric = contrast.difference.definition
    often = "more often" if higher else "less often"
    if metric.is_finding:
        return f"Has the finding “{metric.title}” {often}"
    if metric.name == "no_check" and contrast.difference.explained_by:
        # To skip is a choice.
        return f"Ends without a check {often}"
    if not metric.is_share_of_levels:
        more, less = _PHRASES.get(metric.name, (f"Is higher on {metric.title}", f"Is lower on {metric.title}"))
        return more if higher else less
    rubric = f"{metric.field} (a proxy)" if metric.proxy else metric.field
    return f"Is rated {' or '.join(f'“{level}”' for level in contrast.levels)} for {rubric} {often}"


def _examples(side: SystemRuns, peer: SystemRuns, metric: Metric, higher: bool) -> tuple[str, ...]:
    """Return the ids of the runs that differ most from the peer's on the same task, in this direction."""
    values, applies = side.runs.values(metric)
    gaps = (values - peer.runs.by_task(metric, at_least=True).all_means()[side.runs.tasks]) * (1 if higher else -1)
    candidates = np.flatnonzero(applies & (gaps > 0))
    return tuple(side.runs.run_ids[candidates[np.argsort(-gaps[candidates], kind="stable")[:_EXAMPLES]]])
