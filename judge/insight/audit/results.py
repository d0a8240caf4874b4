"""What an audit finds. Intervals are 95% and clustered by task."""

from typing import Literal

from pydantic import Field

from judge.records import Evidence, Record
from judge.stats.distributions import Interval
from judge.study.labels import Label

PEOPLE = "people"
Answer = Literal["yes", "probably", "partly", "no", "unknown"]
# A number of runs. A run whose raters tie counts in equal parts towards each of their labels.
Count = int | float
# The counts of runs that an audit's sentences give.
Counted = Literal[
    "compared", "agreed", "ties", "higher", "lower", "flagged", "caught", "passed", "false_alarms", "undetermined",
    "unscored", "not_asked", "not_applicable", "too_coarse", "reference_unscored", "reference_undetermined",
]  # fmt: skip


def as_count(runs: float) -> Count:
    """Return a sum of runs and parts of runs, as an integer if it is whole."""
    rounded = round(float(runs), 6)
    return int(rounded) if rounded.is_integer() else rounded


class Kappa(Record):
    """The accuracy and Cohen's kappa on a set of runs, as given for each system and outcome."""

    # The runs that both sides rated, and their tasks.
    n: int
    tasks: int
    # Of `n`, the runs on which they gave the same level.
    agreed: Count = 0
    # Labelled runs that are not in `n`, because the judge could not tell.
    undetermined: int = 0
    accuracy: float | None = None
    accuracy_ci: Interval | None = None
    # The accuracy of always giving the reference's commonest level.
    baseline: float | None = None
    kappa: float | None = None
    kappa_ci: Interval | None = None
    # Why each statistic that is None is so.
    undefined: dict[str, str]


class RaterAgreement(Kappa):
    """The judge against one rater alone, on the levels that this rater tells apart."""

    labels: int
    # The labels at a flagged level. None where the rubric flags none.
    flagged: int | None = None


class Agreement(Kappa):
    """Every agreement coefficient on a set of runs, with the confusion matrix."""

    # Levels that labels do not tell apart are joined by `|`.
    levels: tuple[str, ...]
    # Rows are the reference's levels and columns the judge's. Among people, each pair of raters of a run counts.
    confusion: tuple[tuple[Count, ...], ...]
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
    labelled: Count
    judged: Count
    # Further runs with this label, on which the judge could not tell. They count against its recall.
    undetermined: Count = 0
    precision: float | None
    recall: float | None


class Lean(Record):
    """How often the judge's level is later on the scale than the reference's, and how often earlier."""

    higher: Count
    lower: Count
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


class Flags(Record):
    """How the judge's flags, of which a profile's rates are made, match the reference's.

    As in a profile, an undetermined verdict is no flag.
    """

    levels: tuple[str, ...]
    # The runs that the reference flags; of those, the ones that the judge flags, and on which it could not tell.
    flagged: Count
    caught: Count
    undetermined: Count
    # The runs that the reference passes, and those of them that the judge flags.
    passed: Count
    false_alarms: Count
    kappa: float | None
    kappa_ci: Interval | None


class Trust(Record):
    """Whether the judge can be believed: by kappa on flagged or not or, where no level is flagged, on the levels."""

    answer: Answer
    kappa: float | None
    kappa_ci: Interval | None
    # Whether the judge gave no level on so many runs that the answer cannot be yes.
    has_gaps: bool = False
    # For `unknown`: about how many more labelled runs would give an answer.
    labels_needed: int = 0


class Disagreement(Record):
    """A run on which the judge's level differs from the reference's label, with the judge's reason."""

    run_id: str
    # On a tie, the label that is furthest from the judge's level.
    label: str
    level: str
    reason: str | None = None
    evidence: tuple[Evidence, ...] = ()
    tied: bool = False
    # Each person's own label, with any correction, settlement and note.
    labels: tuple[Label, ...] = ()


class CorrectedRate(Record):
    """A system's share of runs at the flagged levels, as people would have rated them all."""

    system: str
    flagged: tuple[str, ...]
    runs: int
    # By the judge alone, among the runs that it rated. With any `undetermined`, it is a lower bound over all runs.
    judge_rate: float | None
    undetermined: int = 0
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
    # The random labels that it still lacks, where that is the reason.
    labels_needed: int = 0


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
    # Runs whose labels span levels that the other labels tell apart.
    too_coarse: int = 0
    # Runs on which the reference, being a judge, failed or could not tell.
    reference_unscored: int = 0
    reference_undetermined: int = 0
    # Runs in `n` whose raters split evenly. Each counts in equal parts towards the tied labels.
    ties: int = 0
    # Runs whose tie someone settled; labels that were given or corrected after seeing the verdict; and withdrawn ones.
    settled: int = 0
    revised: int = 0
    withdrawn: int = 0
    # The agreement with every correction and settlement applied. None where there are none, or they already are.
    after_review: Kappa | None = None
    # None unless the reference is people.
    trust: Trust | None = None
    flags: Flags | None = None
    by_rater: dict[str, RaterAgreement] = Field(default_factory=dict)
    # The accuracy if every unscored or undetermined verdict were wrong, and if every one were right.
    accuracy_bounds: Interval | None = None
    # The run ids in each cell of `confusion`.
    confusion_runs: tuple[tuple[tuple[str, ...], ...], ...] = Field(default=(), repr=False)
    # The run ids behind each count. A run whose raters tie is in each count that has a part of it.
    counted_runs: dict[Counted, tuple[str, ...]] = Field(default_factory=dict, exclude=True, repr=False)
    by_level: tuple[LevelScore, ...] = ()
    lean: Lean | None = None
    cuts: tuple[Cut, ...] = ()
    by_system: dict[str, Kappa] = Field(default_factory=dict)
    by_outcome: dict[str, Kappa] = Field(default_factory=dict)
    # The furthest apart first, and 200 at most; `confusion_runs` has them all.
    disagreements: tuple[Disagreement, ...] = ()
    # How many there are in all.
    disagreed: int = 0
    # Ties on runs to which the judge gave no level. `level` has the verdict's status.
    other_ties: tuple[Disagreement, ...] = ()
    # How well people agree with each other, on the runs that several rated.
    ceiling: Agreement | None = None
    raters: tuple[str, ...] = ()
    corrected: tuple[CorrectedRate, ...] = ()

    def cell_runs(self, label: str, level: str) -> tuple[str, ...]:
        """Return the ids of the runs to which the reference gave this label, and the judge this level."""
        return self.confusion_runs[self.levels.index(label)][self.levels.index(level)]


class Audit(Record):
    """The result of an audit, with a line for each judge, rubric and reference."""

    lines: tuple[JudgeAudit, ...]
    # What was read but not used, and why.
    notes: tuple[str, ...]
    # Whether corrections made after seeing the verdict stand in for the first labels.
    revised: bool = False
