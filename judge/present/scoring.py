"""What a scoring says when it ends: a row for each system, and notes on how far to trust it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from statistics import median

from judge.judging.rules import RULES
from judge.pipeline import Scoring
from judge.present.marks import ESTIMATED_NOTE, estimated, proxy
from judge.present.run import verdict_reason
from judge.records import Rubric
from judge.records.figures import is_estimated
from judge.study import RunSummary, Selection, Study, get_review, select_runs
from judge.wording import listed, quantity


class ScoringSummary:
    """The table rows and notes that end a scoring. They cover only its runs, whatever else the study holds."""

    def __init__(self, study: Study, scoring: Scoring) -> None:
        judge = scoring.chosen
        self.systems: list[list[str]] = []
        self.ratings: list[list[str]] = []
        self.notes: list[str] = []
        unscored: list[tuple[str, str]] = []
        selected = select_runs(study, judge, Selection(run_ids=scoring.origins))
        for system, group in groupby(selected, key=lambda run: run.system):
            runs = list(group)
            self.systems.append(_system_row(system, runs))
            # A row for each rubric keeps the table narrow, however many systems and rubrics there are.
            for position, rubric in enumerate(judge.rubrics.values()):
                title = proxy(rubric.name, rubric.name in judge.proxies)
                self.ratings.append(["" if position else system, title, *_rating_cells(rubric, runs)])
            self.notes += _system_notes(system, runs, scoring)
            for run in runs:
                unscored += [(run.run_id, name) for name, rating in run.ratings.items() if rating.status == "unscored"]
        if proxies := [name for name in judge.rubrics if name in judge.proxies]:
            self.notes.append(f"* The rules only approximate {listed(proxies)}; --model has a model judge them.")
        if scoring.judge.identity != RULES:
            self.notes.append(f"{judge.name}: {scoring.judge.spend}.")
        self.unscored = len(unscored)
        if unscored:
            run_id, name = unscored[0]
            first = f"{run_id}, {name}: {verdict_reason(get_review(study, run_id, judge).verdicts[name])}"
            self.notes.append(f"Unscored verdicts: {len(unscored):,}. Scoring again retries them. The first: {first}")


def _system_row(system: str, runs: Sequence[RunSummary]) -> list[str]:
    resolved, unchecked, costs, steps = (_known(runs, name) for name in ("resolved", "no_check", "cost", "steps"))
    cost = estimated(f"${sum(costs):,.2f}", any(is_estimated(run.figures) for run in runs)) if costs else "unknown"
    return [
        system,
        f"{len(runs):,}",
        _share(sum(resolved), len(resolved)),
        f"{cost} ({len(costs):,} runs)" if 0 < len(costs) < len(runs) else cost,
        f"{median(steps):g}" if steps else "unknown",
        _share(sum(unchecked), len(unchecked)),
    ]


def _rating_cells(rubric: Rubric, runs: Sequence[RunSummary]) -> list[str]:
    """Count the levels that are a problem; on an unordered scale, the commonest."""
    counts = Counter(rating.level or rating.status for run in runs if (rating := run.ratings.get(rubric.name)))
    levels = rubric.problem_levels
    if rubric.good is None:
        commonest = max(rubric.level_names, key=counts.__getitem__)
        levels = (commonest,) if counts[commonest] else ()
    share = _share(sum(counts[level] for level in levels), sum(counts[level] for level in rubric.level_names))
    unrated = [f"{counts[status]:,}" if counts[status] else "" for status in ("unscored", "not_applicable")]
    return [", ".join(levels), share, *unrated]


def _system_notes(system: str, runs: Sequence[RunSummary], scoring: Scoring) -> Iterator[str]:
    reported, outcomes = scoring.reported.get(system), _known(runs, "resolved")
    if reported and (reported.resolved > sum(outcomes) or (reported.total or 0) > len(runs)):
        total = f"of {reported.total:,} reported" if reported.total else "reported, with no total"
        yield (
            f"{system}: {sum(outcomes):,.0f} of {len(outcomes):,} logs resolved; "
            f"{reported.resolved:,} {total}. Only runs with a log are reviewed."
        )
    if any(is_estimated(run.figures) for run in runs):
        yield ESTIMATED_NOTE


def _known(runs: Sequence[RunSummary], figure: str) -> list[float]:
    return [run.figures[figure] for run in runs if figure in run.figures]


def _share(count: float, total: int) -> str:
    return f"{count:,.0f}/{total:,} {quantity(count / total, 'rate'):>4}" if total else "unknown"
