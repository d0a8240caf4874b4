"""Measure agreement on one rubric, between a judge and a reference or among raters."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from judge.insight.audit import diagnosis
from judge.insight.audit.coefficients import Ratings, agreement_of, kappa_of
from judge.insight.audit.diagnosis import Pair, Subject
from judge.insight.audit.results import PEOPLE, Agreement, Counted, Disagreement, JudgeAudit, Kappa, RaterAgreement
from judge.insight.audit.scales import Scale
from judge.insight.audit.trust import Flagging, cuts, flags_of, trust_in
from judge.insight.audit.votes import LabelsByRun, flag_shares, is_flagged, label_shares
from judge.stats.agreement import MISSING
from judge.study import Rating

_DISAGREEMENTS = 200


@dataclass(frozen=True)
class JudgeRatings:
    """One judge's ratings on one rubric, by run."""

    judge: str
    scale: Scale
    ratings: Mapping[str, Rating]


def among_raters(given: LabelsByRun, scale: Scale, subject: Callable[[str], Subject]) -> Agreement | None:
    """Measure how well raters agree on the runs that several of them rated. Return None if there are none."""
    groups = scale.grouped(label for labels in given.values() for label in labels.values())
    numbered = {
        run_id: {rater: groups.number(label) for rater, label in labels.items() if groups.fits(label)}
        for run_id, labels in sorted(given.items())
    }
    shared = {run_id: numbers for run_id, numbers in numbered.items() if len(numbers) > 1}
    if not shared:
        return None
    raters = sorted({rater for numbers in shared.values() for rater in numbers})
    rows = [[numbers.get(rater, MISSING) for rater in raters] for numbers in shared.values()]
    return agreement_of(Ratings.of(rows, [subject(run_id).task for run_id in shared], [1] * len(rows)), groups)


class Matching:
    """One judge's ratings, matched run by run with the reference's labels."""

    def __init__(
        self, given: LabelsByRun, scale: Scale, answers: JudgeRatings, subject: Callable[[str], Subject]
    ) -> None:
        self._given, self._answers, self._subject = given, answers, subject
        labels = [label for by_rater in given.values() for label in by_rater.values()]
        used = {level for label in labels for level in label.split("|")}
        # Levels that a later version of the rubric added would change some coefficients, even if nobody used them.
        self._scale = answers.scale if used <= set(answers.scale.levels) else scale.joined(answers.scale)
        ratings = {run_id: answers.ratings[run_id] for run_id in sorted(given) if run_id in answers.ratings}
        self._levels = {run_id: rating.level for run_id, rating in ratings.items() if rating.level}
        self._by_status: dict[str, list[str]] = defaultdict(list)
        for run_id in sorted(given):
            self._by_status[ratings[run_id].status if run_id in ratings else "not_asked"].append(run_id)
        self._undetermined = self._by_status["undetermined"]
        # Only another tool's judge can give a coarse level.
        self._groups = self._scale.grouped([*labels, *(level for level in self._levels.values() if "|" in level)])

    @cached_property
    def _pairs(self) -> list[Pair]:
        return [
            Pair(run_id, self._subject(run_id), label, level, share)
            for run_id, level in self._levels.items()
            if self._groups.fits(level)
            for label, share in label_shares(self._given[run_id].values(), self._groups).items()
        ]

    def kappa(self) -> Kappa:
        """Compute only the accuracy and Cohen's kappa."""
        found = kappa_of(diagnosis.ratings_of(self._pairs, self._groups), len(self._groups.members))
        return found.model_copy(update={"undetermined": len(self._undetermined)})

    def line(self, rubric: str, reference: str) -> JudgeAudit:
        """Audit the judge in full."""
        pairs, groups, scale, unscored = self._pairs, self._groups, self._scale, len(self._by_status["unscored"])
        ratings = diagnosis.ratings_of(pairs, groups)
        agreement = agreement_of(ratings, groups).model_copy(update={"undetermined": len(self._undetermined)})
        gaps, told_apart = unscored + agreement.undetermined, len(groups.members) > 1
        asked = agreement.n + gaps
        undetermined = [self._subject(run_id) for run_id in self._undetermined]
        flaggings, disagreements = self._flaggings(), diagnosis.disagreements(pairs, groups)
        flags = flags_of(flaggings, scale) if flaggings else None
        runs = self._counted_runs(flaggings)
        return JudgeAudit(
            **dict(agreement),
            rubric=rubric,
            judge=self._answers.judge,
            reference=reference,
            unscored=unscored,
            not_asked=len(runs["not_asked"]),
            not_applicable=len(runs["not_applicable"]),
            too_coarse=len(runs["too_coarse"]),
            ties=len(runs["ties"]),
            trust=trust_in(agreement, flags, unscored) if reference == PEOPLE else None,
            flags=flags,
            accuracy_bounds=(agreement.agreed / asked, (agreement.agreed + gaps) / asked) if gaps else None,
            confusion_runs=diagnosis.confusion_runs(pairs, groups),
            counted_runs=runs,
            by_level=diagnosis.by_level(agreement, self._undetermined_by_label()) if told_apart else (),
            lean=diagnosis.lean(ratings, scale) if groups.ordered and pairs and told_apart else None,
            cuts=cuts(flaggings, scale),
            by_system=diagnosis.split(pairs, undetermined, groups, lambda subject: subject.system),
            by_outcome=diagnosis.split(pairs, undetermined, groups, lambda subject: subject.outcome),
            disagreements=tuple(disagreements[:_DISAGREEMENTS]),
            disagreed=len(disagreements),
            other_ties=tuple(islice(self._other_ties(), _DISAGREEMENTS)),
        )

    def _counted_runs(self, flaggings: Sequence[Flagging]) -> dict[Counted, tuple[str, ...]]:
        pairs, number = self._pairs, self._groups.number
        raised = [run for run in flaggings if run.is_judge_flag(self._scale.flagged)]
        found: dict[Counted, Iterable[str]] = {
            "compared": (pair.run_id for pair in pairs),
            "agreed": (pair.run_id for pair in pairs if number(pair.level) == number(pair.label)),
            "higher": (pair.run_id for pair in pairs if number(pair.level) > number(pair.label)),
            "lower": (pair.run_id for pair in pairs if number(pair.level) < number(pair.label)),
            "ties": (pair.run_id for pair in pairs if pair.weight < 1),
            "too_coarse": self._levels.keys() - {pair.run_id for pair in pairs},
            "flagged": (run.run_id for run in flaggings if run.share > 0),
            "passed": (run.run_id for run in flaggings if run.share < 1),
            "caught": (run.run_id for run in raised if run.share > 0),
            "false_alarms": (run.run_id for run in raised if run.share < 1),
            "undetermined": self._undetermined,
            "unscored": self._by_status["unscored"],
            "not_asked": self._by_status["not_asked"],
            "not_applicable": self._by_status["not_applicable"],
        }
        return {name: tuple(sorted(set(run_ids))) for name, run_ids in found.items()}

    def _other_ties(self) -> Iterator[Disagreement]:
        """Yield the ties on runs that have no level. They are in no pair, but corrected rates rest on them."""
        for run_id in sorted(self._given.keys() - self._levels.keys()):
            rating = self._answers.ratings.get(run_id)
            tied = list(label_shares(self._given[run_id].values(), self._groups))
            if len(tied) > 1:
                yield Disagreement(
                    run_id=run_id, label=tied[0], level=rating.status if rating else "not_asked", tied=True
                )

    def _undetermined_by_label(self) -> dict[int, float]:
        counts: dict[int, float] = defaultdict(float)
        for run_id in self._undetermined:
            for label, share in label_shares(self._given[run_id].values(), self._groups).items():
                counts[self._groups.number(label)] += share
        return counts

    def _flaggings(self) -> list[Flagging]:
        """Return the runs on which both sides can be read as flagged or not. An unordered scale has none."""
        if self._scale.good is None:
            return []
        flagged = self._scale.flagged
        shares = flag_shares(self._given, flagged, is_ordered=True)
        sided = [run_id for run_id, level in self._levels.items() if is_flagged(level, flagged) is not None]
        return [
            Flagging(run_id, self._subject(run_id).task, shares[run_id], self._levels.get(run_id))
            for run_id in (*sided, *self._undetermined)
            if run_id in shares
        ]

    def by_rater(self) -> dict[str, RaterAgreement]:
        """Measure the judge against each rater's labels alone."""
        own: dict[str, dict[str, dict[str, str]]] = defaultdict(dict)
        for run_id, labels in self._given.items():
            for rater, label in labels.items():
                own[rater][run_id] = {rater: label}
        found = {}
        for rater, given in sorted(own.items()):
            flagged = round(sum(flag_shares(given, self._scale.flagged, is_ordered=True).values()))
            alone = Matching(given, self._scale, self._answers, self._subject).kappa()
            found[rater] = RaterAgreement(
                **dict(alone), labels=len(given), flagged=flagged if self._scale.good else None
            )
        return found
