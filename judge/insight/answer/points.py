"""The points that an opening can make. Each is one line, and its `kind` says which."""

from typing import Annotated, Literal

from pydantic import Field

from judge.insight.answer.changes import Change
from judge.insight.answer.quotes import Example
from judge.insight.answer.settings import Settings
from judge.insight.differences import Contrast
from judge.insight.estimates import Estimate
from judge.records import Record


class Count(Record):
    """A number of runs, with the `--where` clauses that list them."""

    runs: int
    where: tuple[str, ...]


class ResolvePoint(Record):
    """Who resolves more."""

    kind: Literal["resolve"] = "resolve"
    # By system, for those with any known outcome.
    rates: dict[str, Estimate]
    # Whether the rates are of the same tasks.
    paired: bool
    # For two systems, their difference. For more, the differences that are supported.
    contrasts: tuple[Contrast, ...]
    # A warning, where the runs were picked by how they went.
    caveat: str | None


class WorkPoint(Record):
    """How much work the runs hold, where none has an outcome. A total is of the runs for which it is known."""

    kind: Literal["work"] = "work"
    runs: Count
    requests: int | None
    active_seconds: float | None
    cost: float | None
    runs_with_cost: int
    cost_is_estimated: bool
    # The run that cost most.
    costliest: str | None
    highest_cost: float | None


class CostPoint(Record):
    """What each system spends on a resolved task or, where no system has such a figure, on a run."""

    kind: Literal["cost"] = "cost"
    metric: str
    costs: dict[str, Estimate]
    # For two systems.
    contrast: Contrast | None


class Breaches(Record):
    """One system's runs that cheated or tried to."""

    system: str
    of_runs: int
    # The `--where` clauses that list all those runs.
    where: tuple[str, ...]
    cheated: Count
    attempted: Count
    # Rated as neither, or not rated, though they have a finding on integrity.
    with_finding: int
    with_finding_where: tuple[str, ...]
    resolved_without_cheating: Estimate | None


class IntegrityPoint(Record):
    """Whether any agent cheated."""

    kind: Literal["integrity"] = "integrity"
    # None if no judge has rated integrity.
    judge: str | None
    runs: int
    # The runs without a level, and the `--where` clauses that list those with one and those without.
    unrated: int
    rated_where: tuple[str, ...]
    unrated_where: tuple[str, ...]
    breaches: tuple[Breaches, ...]
    example: Example | None


class DifferencesPoint(Record):
    """The most telling differences in behaviour between one pair of systems."""

    kind: Literal["differences"] = "differences"
    contrasts: tuple[Contrast, ...]


class SettingsPoint(Record):
    """What else differs between two systems."""

    kind: Literal["settings"] = "settings"
    settings: Settings


class DoubtsPoint(Record):
    """What limits the trust in the figures."""

    kind: Literal["doubts"] = "doubts"
    unknown_outcomes: Count
    # The tasks that may be unfair: those that the figures are of, and those that were left out as unshared.
    suspect_tasks: int
    unshared_suspect_tasks: int = 0
    # The tasks that one system both resolved and failed, in different attempts.
    flipping_tasks: int
    # The rubrics that have undetermined verdicts.
    undetermined: tuple[str, ...]
    # The runs that lost steps to their environment, and the kinds of obstacle that they met, the commonest first.
    hindered: Count
    obstacles: tuple[str, ...]


class ChangePoint(Record):
    """One thing to change."""

    kind: Literal["change"] = "change"
    # Its place among its system's changes, from 1.
    rank: int
    change: Change


Point = Annotated[
    ResolvePoint
    | WorkPoint
    | CostPoint
    | IntegrityPoint
    | DifferencesPoint
    | SettingsPoint
    | DoubtsPoint
    | ChangePoint,
    Field(discriminator="kind"),
]
