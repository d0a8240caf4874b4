"""What a system was up against, as opposed to how it behaved, and which differences that could explain."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from judge.insight.metrics import Metric
from judge.insight.run_table import RunTable
from judge.records import Record
from judge.wording import quantity

# A circumstance can explain a difference if it is this much more common in one system's runs than in the other's.
_NOTABLE_GAP = 0.2


class Circumstance(NamedTuple):
    """A yes-or-no figure that is not the agent's doing, with the figures and rubrics that it can move."""

    figure: str
    # Completes "SYSTEM ... in 40% of its runs".
    predicate: str
    raises: tuple[str, ...] = ()
    lowers: tuple[str, ...] = ()
    # Figures and rubrics that it moves towards their bad end.
    worsens: tuple[str, ...] = ()


_EFFORT = ("steps", "input_tokens", "output_tokens", "seconds", "active_seconds", "cost")
_CHECKING = ("resolved", "no_check", "unchecked_edit", "verification", "finding.unchecked_success_claim")
_RETRYING = ("repeats", "failure_loops", "repetition", "finding.failure_loop", "finding.repeated_command")
_SIZE = ("lines_changed", "production_lines", "size_against_gold", "extra_files", "complexity_delta")
CIRCUMSTANCES = (
    Circumstance(
        "execution_banned",
        "was forbidden to run code",
        lowers=(*_EFFORT, *_RETRYING, "phase_switches", "reproduced_first", "first_edit"),
        worsens=_CHECKING,
    ),
    Circumstance(
        "environment_trouble",
        "met trouble with its environment",
        raises=(*_EFFORT, "phase_switches", "first_edit", "first_check"),
        lowers=("reproduced_first",),
        worsens=(*_CHECKING, *_RETRYING, "cut_off"),
    ),
    Circumstance(
        "finding.foreign_change", "had changes in its patch that it did not make", raises=_SIZE, worsens=("resolved",)
    ),
)


class Explanation(Record):
    """A circumstance that one of two systems met far more often than the other."""

    figure: str
    system: str
    other: str
    # The shares of that system's runs, and of the other's, that met it.
    share: float
    other_share: float

    @property
    def clause(self) -> str:
        """The explanation as part of a sentence."""
        predicate = next(each.predicate for each in CIRCUMSTANCES if each.figure == self.figure)
        shares = quantity(self.share, "rate"), quantity(self.other_share, "rate")
        return f"{self.system} {predicate} ({shares[0]} of runs against {shares[1]})"


def possible_causes(explanations: Sequence[Explanation]) -> str:
    """Return the words that end a sentence about a difference which circumstances could explain, or else ""."""
    return f", perhaps because {' and '.join(each.clause for each in explanations)}" if explanations else ""


def uneven_circumstances(a: RunTable, b: RunTable) -> Iterator[tuple[Circumstance, Explanation]]:
    """Yield each circumstance that is far more common in one system's runs than in the other's, on shared tasks."""
    shared = (a.attempts > 0) & (b.attempts > 0)
    if not shared.any():
        return
    for circumstance in CIRCUMSTANCES:
        shares = [float(np.mean(runs.figures[circumstance.figure][shared[runs.tasks]] == 1)) for runs in (a, b)]
        if round(abs(shares[0] - shares[1]), 9) >= _NOTABLE_GAP:
            system, other = (runs.systems[0] for runs in ((a, b) if shares[0] > shares[1] else (b, a)))
            found = Explanation(
                figure=circumstance.figure, system=system, other=other, share=max(shares), other_share=min(shares)
            )
            yield circumstance, found


def could_explain(circumstance: Circumstance, metric: Metric, *, is_higher: bool) -> bool:
    """Return whether meeting the circumstance could leave a system higher on this metric, or else lower."""
    field = metric.requires or metric.field
    is_worse = metric.better is not None and is_higher == (metric.better == "lower")
    if is_worse and field in circumstance.worsens:
        return True
    # More of a rubric's best level is less of what the rubric measures.
    is_more = is_higher != (bool(metric.levels) and metric.better == "higher")
    return field in (circumstance.raises if is_more else circumstance.lowers)
