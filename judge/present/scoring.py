"""What a scoring says when it ends: a row for each system, and notes on how far to trust it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from statistics import median

from judge.judging.rules import RULES
from judge.pipeline import Scoring
from judge.present.marks import ESTIMATED_NOTE, estimated, how_to_rate, lower_bound, proxy
from judge.present.run import verdict_reason
from judge.present.unconfirmed import UnconfirmedFindings
from judge.present.warnings import warning_lines
from judge.readers import Reported
from judge.records import Rubric
from judge.records.figures import is_estimated
from judge.study import ChosenJudge, RunSummary, Selection, Study, get_review, list_judges, select_runs
from judge.study.warnings import in_parts
from judge.wording import at_least, counted, listed, quantity

# With more systems than this, their ratings are counted together and only the first few get a note.
_MOST_SYSTEMS = 3
_SUMMED = ("resolved", "no_check", "cost")
_NOT_RATED = ("undetermined", "unscored", "not_applicable")


@dataclass
class _Totals:
    """Counts over one system's runs, which take no more memory for many runs than for a few."""

    runs: int = 0
    # By figure: the runs for which it is known, and its sum over them.
    known: Counter[str] = field(default_factory=Counter)
    sums: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    runs_by_steps: Counter[float] = field(default_factory=Counter)
    has_estimated_cost: bool = False
    # By rubric and level, or by rubric and status where there is no level.
    ratings: Counter[tuple[str, str]] = field(default_factory=Counter)

    def add(self, run: RunSummary) -> None:
        self.runs += 1
        for name in run.figures.keys() & _SUMMED:
            self.known[name] += 1
            self.sums[name] += run.figures[name]
        if "steps" in run.figures:
            self.runs_by_steps[run.figures["steps"]] += 1
        self.has_estimated_cost |= is_estimated(run.figures)
        self.ratings.update((name, rating.level or rating.status) for name, rating in run.ratings.items())

    def share(self, figure: str) -> str:
        """Word the share of the runs for which a yes-or-no figure holds. Unknown runs make it a lower bound."""
        if not self.known[figure]:
            return "unknown"
        unknown = self.runs - self.known[figure]
        share = _share(self.sums[figure], self.runs, lower_bound, unknown)
        return f"{share} ({unknown:,} unknown)" if unknown else share


class ScoringSummary:
    """The table rows and notes that end a scoring. They cover only its runs, whatever else the study holds."""

    def __init__(self, study: Study, scoring: Scoring) -> None:
        judge = scoring.chosen
        totals: dict[str, _Totals] = defaultdict(_Totals)
        first_unscored, unconfirmed = None, UnconfirmedFindings()
        for run in _runs(study, scoring):
            totals[run.system].add(run)
            unconfirmed.add(run)
            failed = ((run.run_id, name) for name, rating in run.ratings.items() if rating.status == "unscored")
            first_unscored = first_unscored or next(failed, None)
        totals = dict(sorted(totals.items()))
        together = sum((system.ratings for system in totals.values()), Counter[tuple[str, str]]())
        groups = {system: counts.ratings for system, counts in totals.items()}
        if len(totals) > _MOST_SYSTEMS:
            groups = {f"all {len(totals):,} systems": together}
        self.systems = [_system_row(system, counts) for system, counts in totals.items()]
        self.ratings = {name: list(_rating_rows(ratings, judge)) for name, ratings in groups.items()}
        self.table_notes = [*_notes_on_results(totals, scoring.reported), *_notes_on_ratings(together, judge)]
        # On the logs, the judge and its spending, whichever tables are shown.
        self.notes = list(unconfirmed.notes(judge))
        if totals:
            self.notes += warning_lines(study, Selection(run_ids=scoring.origins), judge, skipped_logs=False)
        if scoring.judge.identity != RULES:
            self.notes.append(f"{judge.name or scoring.judge.identity.name}: {scoring.judge.spend}.")
        elif totals and (models := [name for name in list_judges(study) if name != judge.name]):
            self.notes.append(f"These rubrics are now shown by the rules. For a model's verdicts: --judge {models[0]}")
        unscored = sum(together[name, "unscored"] for name in judge.rubrics)
        if first_unscored:
            run_id, name = first_unscored
            first = f"{run_id}, {name}: {verdict_reason(get_review(study, run_id, judge).verdicts[name])}"
            self.notes.append(f"Unscored verdicts: {unscored:,}. Scoring again retries them. The first: {first}")
        # Every run was given a verdict on every rubric, so any that is not shown is another served model's.
        set_aside = len(scoring.origins) * len(judge.rubrics) - together.total() if judge.served else 0
        if set_aside:
            self.notes.append(_served_model_note(judge, set_aside))
        self.is_complete = not (unscored or set_aside)


def _runs(study: Study, scoring: Scoring) -> Iterator[RunSummary]:
    for part in in_parts(Selection(run_ids=scoring.origins)):
        yield from select_runs(study, scoring.chosen, part)


def _system_row(system: str, totals: _Totals) -> list[str]:
    costed = totals.known["cost"]
    cost = estimated(f"${totals.sums['cost']:,.2f}", totals.has_estimated_cost) if costed else "unknown"
    return [
        system,
        f"{totals.runs:,}",
        totals.share("resolved"),
        f"{cost} ({counted(costed, 'run')})" if 0 < costed < totals.runs else cost,
        f"{median(totals.runs_by_steps.elements()):g}" if totals.runs_by_steps else "unknown",
        totals.share("no_check"),
    ]


def _rating_rows(ratings: Counter[tuple[str, str]], judge: ChosenJudge) -> Iterator[list[str]]:
    """Yield a row for each rubric, which keeps the table narrow however many there are."""
    for rubric in judge.rubrics.values():
        counts = {value: ratings[rubric.name, value] for value in (*rubric.level_names, *_NOT_RATED)}
        title = proxy(rubric.name, rubric.name in judge.proxies)
        yield [title, *_rating_cells(rubric, counts)]


def _rating_cells(rubric: Rubric, counts: Mapping[str, int]) -> list[str]:
    """Count the levels that are a problem; on an unordered scale, the commonest. Then the runs without a level."""
    levels = rubric.problem_levels
    if rubric.good is None:
        commonest = max(rubric.level_names, key=counts.__getitem__)
        levels = (commonest,) if counts[commonest] else ()
    rated, undetermined = sum(counts[level] for level in rubric.level_names), counts["undetermined"]
    found = sum(counts[level] for level in levels)
    if rated:
        share = _share(found, rated + undetermined, at_least, undetermined)
    else:
        share = "unknown" if undetermined or counts["unscored"] else ""
    unrated = [
        f"{counts[status]:,} {status.replace('not_applicable', 'n/a')}" for status in _NOT_RATED if counts[status]
    ]
    return [", ".join(levels), share, ", ".join(unrated)]


def _notes_on_results(totals: Mapping[str, _Totals], reported: Mapping[str, Reported]) -> Iterator[str]:
    """Name the systems whose result files cover more than their logs, and explain the mark on a cost."""
    partial = []
    for system, counts in totals.items():
        claimed, resolved = reported.get(system), counts.sums["resolved"]
        if claimed and (claimed.resolved > resolved or (claimed.total or 0) > counts.runs):
            total = f"of {claimed.total:,} reported" if claimed.total else "reported, with no total"
            partial.append(
                f"{system}: {resolved:,.0f} of {counts.runs:,} logs resolved; "
                f"{claimed.resolved:,} {total}. Only runs with a log are reviewed."
            )
    yield from partial[:_MOST_SYSTEMS]
    if more := len(partial[_MOST_SYSTEMS:]):
        yield f"The result files of {counted(more, 'other system')} also cover runs that have no log."
    if any(counts.has_estimated_cost for counts in totals.values()):
        yield ESTIMATED_NOTE


def _notes_on_ratings(ratings: Counter[tuple[str, str]], judge: ChosenJudge) -> Iterator[str]:
    undetermined = [name for name in judge.rubrics if ratings[name, "undetermined"]]
    if proxies := [name for name in judge.rubrics if name in judge.proxies]:
        way_out = "" if undetermined else "; --model has a model judge them"
        yield f"* The rules only approximate {listed(proxies)}{way_out}."
    if undetermined:
        yield how_to_rate(undetermined)


def _served_model_note(judge: ChosenJudge, set_aside: int) -> str:
    return (
        f"Not counted: {counted(set_aside, 'verdict')} that {judge.name} gave as another served model than "
        f"{listed(sorted(set(judge.served.values())))}. Scoring again replaces them; `judge study` lists the models."
    )


def _share(count: float, total: int, mark: Callable[[str, object], str], unknown: int) -> str:
    """Word a count and its rate. If any of the total are unknown, `mark` shows that the rate is a lower bound."""
    return f"{count:,.0f}/{total:,} {mark(quantity(count / total, 'rate'), unknown):>4}"
