"""Find the runs that a list's address names."""

from collections import deque
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from judge.errors import JudgeError
from judge.insight.audit import audit
from judge.insight.behind import compared_runs, metric_named, runs_of_other_tasks, unknown_runs
from judge.insight.compare import compare
from judge.insight.run_table import RunTable, load_runs
from judge.present.audit import COUNTED_RUNS
from judge.present.matches import place
from judge.present.warnings import warnings_by_key
from judge.study import ChosenJudge, Selection, Study, select_ids
from judge.study.samples import sample_process_facts
from judge.study.search import Match, Query, Search
from judge.study.warnings import run_warnings
from judge.web.links import Cell, RunsQuery
from judge.web.rendering import without_paths
from judge.wording import listed

SEARCH_SECONDS = 5
_SEARCHES_KEPT, _LEAD_CHARS = 8, 50
_OUTCOMES = {"both": "both resolved", "neither": "neither resolved", "unknown": "lack an outcome"}
_SUBSETS = {True: "that both resolved", False: "that both failed", None: "that both have a value for"}


class Hit(NamedTuple):
    """The line that put a run on a list, cut in three around the match."""

    place: str
    # As in a `Match`.
    step: int | None
    before: str
    match: str
    after: str

    @property
    def anchor(self) -> str:
        """Where the run's page opens."""
        return f"step-{self.step}" if self.step else "verdicts" if self.step is None else "patch"


class RunList(NamedTuple):
    """The ids of the runs on a list, in order, and the line at which each opens if it has one."""

    run_ids: list[str]
    hits: dict[str, Hit]
    # If a search ran out of time: the first run that it did not finish.
    stopped_at: str | None = None
    # The number of runs that a search could not read.
    damaged: int = 0


class RecentSearches:
    """The results of the last few searches, so that going from run to run does not search again."""

    def __init__(self) -> None:
        self._recent: deque[tuple[dict[str, object], RunList]] = deque(maxlen=_SEARCHES_KEPT)

    def keep(self, query: RunsQuery, found: RunList) -> None:
        if query.q:
            self._recent.appendleft((query.state, found))

    def get(self, query: RunsQuery) -> RunList | None:
        # A copy, since another request may add to it meanwhile.
        return next((found for state, found in self._recent.copy() if state == query.state), None)


class RunFinder:
    """Finds lists of runs. It keeps what it has loaded, since a report asks for hundreds of lists."""

    def __init__(self, study: Study, judge: ChosenJudge) -> None:
        self._study, self._judge = study, judge
        self._tables: dict[tuple[str, ...], RunTable] = {}

    def find(self, query: RunsQuery, cell: Cell | None = None) -> RunList:
        """Return the runs that match the query. `cell` has its table cell's `run_ids` or `task_keys`, if known."""
        Selection(query.where, query.q, query.shared, query.shared_where, query.known).check_size()
        cell = cell or self._cell(query)
        selection = Selection(query.where, "", query.shared, query.shared_where, query.known, **cell)
        listed = RunList(select_ids(self._study, self._judge, selection, query.sort), {})
        if query.error:
            listed = self._with_error(listed.run_ids, query.error)
        if query.warning:
            listed = self._with_warning(listed.run_ids, query.warning)
        return self._searched(listed.run_ids, query) if query.q.strip() else listed

    def _with_error(self, run_ids: list[str], text: str) -> RunList:
        hits = {
            run_id: Hit(f"step {min(error.steps)}", min(error.steps), "", error.quote, "")
            for run_id, process in sample_process_facts(self._study, run_ids, len(run_ids)).items()
            for error in process.errors
            if error.text == text
        }
        return RunList(list(hits), hits)

    def _with_warning(self, run_ids: list[str], key: str) -> RunList:
        hits = {
            run_id: Hit("warning", None, "", "", without_paths(warning))
            for run_id, warnings in run_warnings(self._study, self._judge, Selection(run_ids=run_ids))
            if (warning := warnings_by_key(warnings).get(key))
        }
        return RunList([run_id for run_id in run_ids if run_id in hits], hits)

    def _searched(self, run_ids: list[str], query: RunsQuery) -> RunList:
        """Keep the runs whose text holds what is searched for, or whose names hold each of its words."""
        text, among = query.q.strip(), Selection(run_ids=run_ids)
        wanted = Query(text, literal=not query.regex, ignore_case=True)
        search = Search(self._study, self._judge, wanted, among, seconds=SEARCH_SECONDS, start=query.start)
        first: dict[str, Match] = {}
        for match in search:
            first.setdefault(match.run_id, match)
        is_plain = not (query.regex or query.start)
        named = set(select_ids(self._study, self._judge, replace(among, search=text)) if is_plain else ())
        # A run that is found by its id opens at its top.
        hits = {run_id: _hit(match) for run_id, match in first.items() if text.lower() not in run_id.lower()}
        found = [run_id for run_id in run_ids if run_id in first or run_id in named]
        return RunList(found, hits, search.stopped_at, len(search.damaged))

    def _cell(self, query: RunsQuery) -> Cell:
        """Return the runs or tasks that the query names by their place in a table."""
        if query.audit:
            return {"run_ids": self._audited(query)}
        if (query.outcome or query.compared) and len(query.shared) != 2:
            raise JudgeError("`outcome` and `compared` are of two `shared` systems")
        if query.outcome:
            comparison = compare(self._study, *query.shared, judge=query.judge, where=query.shared_where)
            return {"task_keys": comparison.cells[query.outcome]}
        if query.compared:
            metric = metric_named(self._judge, query.compared)
            return {"run_ids": compared_runs(self._table(query), query.shared, metric, query.all_resolved)}
        if query.not_run_by:
            return {"run_ids": runs_of_other_tasks(self._table(query), query.not_run_by)}
        if query.unknown:
            return {"run_ids": unknown_runs(self._table(query), metric_named(self._judge, query.unknown))}
        return {}

    def _audited(self, query: RunsQuery) -> Collection[str]:
        for line in audit(self._study, judge=query.judge, rubrics=[str(query.audit)], revised=query.revised).lines:
            if (line.judge, line.reference) != (query.rated_by, query.reference):
                continue
            if query.counted:
                return line.counted_runs.get(query.counted, ())
            if line.confusion_runs and query.label in line.levels and query.level in line.levels:
                return line.cell_runs(query.label, query.level)
        raise JudgeError("the audit has no such cell; open it again, since its labels may have changed")

    def _table(self, query: RunsQuery) -> RunTable:
        if query.shared_where not in self._tables:
            self._tables[query.shared_where] = load_runs(self._study, self._judge, (), query.shared_where, None)
        return self._tables[query.shared_where]


def _hit(match: Match) -> Hit:
    before = match.text[: match.start].lstrip()
    before = f"…{before[-_LEAD_CHARS:]}" if len(before) > _LEAD_CHARS else before
    return Hit(place(match), match.step, before, match.text[match.start : match.end], match.text[match.end :])


def describe_scope(query: RunsQuery) -> str | None:
    """Say what narrows the list besides its filters and search, if anything does."""
    if query.audit and query.counted:
        return f"{query.audit}, {query.rated_by} against {query.reference}: the runs {COUNTED_RUNS[query.counted]}"
    if query.audit:
        return f"{query.audit}: {query.label} by {query.reference}, {query.level} by {query.rated_by}"
    if query.outcome:
        only = dict(zip(("only_a", "only_b"), (f"{name} did better on" for name in query.shared), strict=False))
        return f"tasks that {(_OUTCOMES | only).get(query.outcome)}"
    if query.compared:
        return f"the tasks of {listed(query.shared)} {_SUBSETS[query.all_resolved]}"
    if query.not_run_by:
        return f"tasks that {query.not_run_by} did not run"
    runs = (
        (query.known and f"runs with a known value for {listed(query.known)}".replace("_", " "))
        or (query.unknown and f"runs with no known value for {query.unknown}".replace("_", " "))
        or (query.error and f"runs that met the error “{query.error}”")
        or (query.warning and "runs with one kind of warning")
    )
    shared = query.shared and f"tasks shared by {len(query.shared)} systems"
    return " on ".join(part for part in (runs, shared) if part) or None
