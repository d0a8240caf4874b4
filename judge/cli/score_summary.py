"""The table by system that ends a scoring, and the notes that say how far to trust it."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import median

from rich import box
from rich.console import Group
from rich.table import Column, Table

from judge.cli.options import study_flag
from judge.pipeline import Tally
from judge.records import Rubric
from judge.study import RunSummary, Study, get_review, summaries


@dataclass
class _System:
    runs: int = 0
    totals: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    known: Counter[str] = field(default_factory=Counter)
    steps: list[float] = field(default_factory=list)
    # By rubric and then by level, or by status for a verdict with no level.
    levels: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))

    def add(self, run: RunSummary) -> None:
        self.runs += 1
        for name in ("resolved", "no_check", "cost_usd", "estimated_cost_usd", "cost"):
            if (value := run.figures.get(name)) is not None:
                self.totals[name] += value
                self.known[name] += 1
        if "steps" in run.figures:
            self.steps.append(run.figures["steps"])
        for rubric, rating in run.ratings.items():
            self.levels[rubric][rating.level or rating.status] += 1


class Summary:
    """Covers the runs of this scoring alone, whatever else the study holds."""

    def __init__(self, study: Study, tally: Tally) -> None:
        self._tally = tally
        self._study_path = study.path
        self._systems: defaultdict[str, _System] = defaultdict(_System)
        self.unscored = 0
        self._first_error = ""
        self._is_proxy: dict[str, bool] = {}
        for run in summaries(study, tally.judge):
            if run.run_id in tally.origins:
                self._systems[run.system].add(run)
                self._look_at_verdicts(study, run)

    def _look_at_verdicts(self, study: Study, run: RunSummary) -> None:
        """Count the failures. Whole verdicts are read only for the first failure and a rubric's first rating."""
        for rubric, rating in run.ratings.items():
            self.unscored += rating.status == "unscored"
            first_failure = rating.status == "unscored" and not self._first_error
            if first_failure or (rating.status == "rated" and rubric not in self._is_proxy):
                verdict = get_review(study, run.run_id, self._tally.judge).verdicts[rubric]
                if verdict.status == "unscored":
                    self._first_error = f"{run.run_id}, {rubric}: {verdict.error}"
                elif verdict.status == "rated":
                    self._is_proxy[rubric] = verdict.proxy

    def tables(self) -> Group:
        return Group(self._facts(), "", self._ratings(), "") if self._systems else Group()

    def notes(self) -> Iterator[str]:
        tally = self._tally
        for name, system in self._systems.items():
            reported, logs, resolved = tally.reported.get(name), system.known["resolved"], system.totals["resolved"]
            if reported and (reported.resolved > resolved or (reported.total or 0) > system.runs):
                total = f"of {reported.total:,} reported" if reported.total else "reported, with no total"
                yield (
                    f"{name}: {resolved:,.0f} of {logs:,} logs resolved; "
                    f"{reported.resolved:,} {total}. Only runs with a log are reviewed."
                )
        if proxies := [name for name in tally.judge.rubrics if self._is_proxy.get(name)]:
            yield f"* The rules only approximate {' and '.join(proxies)}; --model has a model judge them."
        if tally.model:
            yield f"{tally.judge.name}: {tally.model.spend}."
        if self.unscored:
            yield f"Unscored verdicts: {self.unscored:,}. Scoring again retries them. The first: {self._first_error}"
        if tally.origins:
            unchanged = f" ({tally.unchanged:,} unchanged)" if tally.unchanged else ""
            flag, first = study_flag(self._study_path), shlex.quote(next(iter(tally.origins)))
            yield (
                f"{len(tally.origins):,} review{'s' * (len(tally.origins) > 1)} in {self._study_path}{unchanged}. "
                f"Next: judge profile{flag}, or judge show {first}{flag}"
            )

    def _facts(self) -> Table:
        table = _table("runs", "resolved", "cost", "median steps", "no check")
        for name, system in self._systems.items():
            table.add_row(
                name,
                f"{system.runs:,}",
                _share(system.totals["resolved"], system.known["resolved"]),
                _cost(system),
                f"{median(system.steps):g}" if system.steps else "unknown",
                _share(system.totals["no_check"], system.known["no_check"]),
            )
        return table

    def _ratings(self) -> Table:
        judge = self._tally.judge
        # A row for each rubric keeps the table narrow, however many systems and rubrics there are.
        table = _table("rubric", "counted", f"by {judge.name}", "unscored", "n/a", text_columns=2)
        for name, system in self._systems.items():
            for position, rubric in enumerate(judge.rubrics.values()):
                counts = system.levels[rubric.name]
                counted = _counted_levels(rubric, counts)
                table.add_row(
                    "" if position else name,
                    rubric.name + ("*" if self._is_proxy.get(rubric.name) else ""),
                    ", ".join(counted),
                    _share(sum(counts[level] for level in counted), sum(counts[level] for level in rubric.level_names)),
                    *(f"{counts[status]:,}" if counts[status] else "" for status in ("unscored", "not_applicable")),
                )
        return table


def _counted_levels(rubric: Rubric, counts: Counter[str]) -> tuple[str, ...]:
    """The levels that are a problem; on an unordered scale, the commonest."""
    if rubric.good is None:
        commonest = max(rubric.level_names, key=counts.__getitem__)
        return (commonest,) if counts[commonest] else ()
    return rubric.problem_levels


def _table(*headers: str, text_columns: int = 0) -> Table:
    columns = [
        Column(header, overflow="fold") if position <= text_columns else Column(header, justify="right", no_wrap=True)
        for position, header in enumerate(("system", *headers))
    ]
    return Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)


def _share(count: float, total: int) -> str:
    return f"{count:,.0f}/{total:,} {count / total:4.0%}" if total else "unknown"


def _cost(system: _System) -> str:
    if not system.known["cost"]:
        return "unknown"
    estimated = " est." if system.known["cost_usd"] < system.known["cost"] else ""
    partial = f" ({system.known['cost']:,} runs)" if system.known["cost"] < system.runs else ""
    return f"${system.totals['cost']:,.2f}{estimated}{partial}"
