"""What an audit finds. Intervals are 95% and clustered by task."""

from typing import Literal

from pydantic import Field

from judge.records import Evidence, Record
from judge.stats.distributions import Interval

PEOPLE = "people"


class Kappa(Record):
    """The accuracy and Cohen's kappa on a set of runs, as given for each system and outcome."""

    # The runs that both sides rated, and their tasks.
    n: int
    tasks: int
    accuracy: float | None = None
    accuracy_ci: Interval | None = None
    # The accuracy of always giving the reference's commonest level.
    baseline: float | None = None
    kappa: float | None = None
    kappa_ci: Interval | None = None
    # Why each statistic that is None is so.
    undefined: dict[str, str]


class Agreement(Kappa):
    """Every agreement coefficient on a set of runs, with the confusion matrix."""

    # Levels that labels do not tell apart are joined by `|`.
    levels: tuple[str, ...]
    # Rows are the reference's levels and columns the judge's. Among people, each pair of raters of a run counts.
    confusion: tuple[tuple[int, ...], ...]
    # Weights are quadratic. Alpha is ordinal where the levels have an order.
    weighted_kappa: float | None = None
    weighted_kappa_ci: Interval | None = None
    alpha: float | None = None
    alpha_ci: Interval | None = None
    ac1: float | None = None
    ac1_ci: Interval | None = None
    ac2: float | None = None
    ac2_ci: Interval | None = None
    fleiss_kappa: float | None = None
    fleiss_kappa_ci: Interval | None = None


class LevelScore(Record):
    """The judge's precision and recall on one level."""

    level: str
    # How often the reference gave it, and the judge. Recall, or precision, is None when that is never.
    labelled: int
    judged: int
    precision: float | None
    recall: float | None


class Lean(Record):
    """How often the judge's level is later on the scale than the reference's, and how often earlier."""

    higher: int
    lower: int
    p_value: float
    # None where the lean could be chance. `high` and `low` are for scales whose good end is unknown.
    direction: Literal["harsh", "lenient", "high", "low"] | None
    summary: str


class Cut(Record):
    """How well the judge finds the runs that the reference flags, if these of its levels count as flagged."""

    flagged: tuple[str, ...]
    kappa: float | None
    current: bool
    # Chosen on these same labels, so its kappa is a little flattering.
    best: bool


class Disagreement(Record):
    """A run on which the judge's level differs from the reference's label, with the judge's reason."""

    run_id: str
    label: str
    level: str
    reason: str | None = None
    evidence: tuple[Evidence, ...] = ()


class CorrectedRate(Record):
    """A system's share of runs at the flagged levels, as people would have rated them all."""

    system: str
    flagged: tuple[str, ...]
    runs: int
    # By the judge alone, among the runs that it rated.
    judge_rate: float | None
    # The random sample: its labels, and its runs without one, which widen the intervals.
    labels: int = 0
    skipped: int = 0
    # Labels that lie outside it.
    not_random: int = 0
    rate: float | None = None
    interval: Interval | None = None
    labels_rate: float | None = None
    labels_interval: Interval | None = None
    # Why there is no corrected rate.
    undefined: str | None = None


class JudgeAudit(Agreement):
    """The audit of one judge on one rubric. With no judge, `judge` is "people" and this is the raters' agreement."""

    rubric: str
    rubric_version: str | None = None
    judge: str
    # "people", or the other judge.
    reference: str
    proxy: bool = False
    # Labelled runs that are not in `n`: the judge failed, was not asked, or had nothing to rate; the study has no
    # such run; the label was given for a different log.
    unscored: int = 0
    not_asked: int = 0
    not_applicable: int = 0
    unmatched: int = 0
    stale: int = 0
    # Runs on which the reference, being a judge, failed.
    reference_unscored: int = 0
    # Runs in `n` whose raters split evenly, so that one of them was picked by lot.
    ties: int = 0
    # The accuracy if every unscored verdict were wrong, and if every one were right.
    accuracy_bounds: Interval | None = None
    # The run ids in each cell of `confusion`.
    confusion_runs: tuple[tuple[tuple[str, ...], ...], ...] = Field(default=(), repr=False)
    by_level: tuple[LevelScore, ...] = ()
    lean: Lean | None = None
    cuts: tuple[Cut, ...] = ()
    by_system: dict[str, Kappa] = Field(default_factory=dict)
    by_outcome: dict[str, Kappa] = Field(default_factory=dict)
    # The furthest apart first, and 200 at most; `confusion_runs` has them all.
    disagreements: tuple[Disagreement, ...] = ()
    # How well people agree with each other, on the runs that several rated.
    ceiling: Agreement | None = None
    raters: tuple[str, ...] = ()
    corrected: tuple[CorrectedRate, ...] = ()


class Audit(Record):
    """The result of an audit, with a line for each judge, rubric and reference."""

    lines: tuple[JudgeAudit, ...]
    # What was read but not used, and why.
    notes: tuple[str, ...]
