"""The list of runs, and a run's place in it."""

import math
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from judge.errors import JudgeError
from judge.records.figures import FIGURES
from judge.study import ChosenJudge, Selection, Study, StudyError, select_runs, system_names
from judge.study.selection import fields_of
from judge.web.links import RunsQuery
from judge.web.pages.filters import chips_of, filters_of, run_choices
from judge.web.pages.overview import no_runs_page
from judge.web.pages.run_lists import RecentSearches, RunFinder, RunList, describe_scope
from judge.web.rendering import Page, in_page_words

_PER_PAGE = 50
_COLUMNS = {"cost": "cost", "steps": "steps", "lines_changed": "lines", "checks": "checks"}


class Place(NamedTuple):
    """Where a run stands in the list that it was opened from."""

    # The fields of that list's query.
    state: dict[str, Any]
    listed: RunList
    # From 0. None if the run is no longer on the list.
    row: int | None

    @property
    def page(self) -> int:
        """The page of the list that holds the run."""
        return (self.row or 0) // _PER_PAGE + 1

    def neighbour(self, offset: int) -> str | None:
        """Return the id of the run this many rows on, if there is one."""
        if self.row is None or not 0 <= self.row + offset < len(self.listed.run_ids):
            return None
        return self.listed.run_ids[self.row + offset]


def runs_page(study: Study, judge: ChosenJudge, query: RunsQuery, searches: RecentSearches) -> Page:
    """Build one page of the list of runs, with its filters. A faulty filter stays in the form, to be mended."""
    if not system_names(study):
        return no_runs_page(study, "runs")
    try:
        listed, problem = RunFinder(study, judge).find(query), None
        # A list that is sorted or filtered by a figure shows it.
        named = {query.sort.removeprefix("-"), *fields_of(query.where)}
    except StudyError:
        raise
    except JudgeError as error:
        listed, problem, named = RunList([], {}), in_page_words(error, study.path), set()
    else:
        searches.keep(query, listed)
    pages = max(1, math.ceil(len(listed.run_ids) / _PER_PAGE))
    number = min(query.page, pages)
    start = (number - 1) * _PER_PAGE
    context = {
        "query": query,
        "state": query.state,
        "scope": describe_scope(query),
        "problem": problem,
        "total": len(listed.run_ids),
        "listed": listed,
        "start": start,
        "number": number,
        "pages": pages,
        "filters": filters_of(run_choices(study, judge), query.where),
        "chips": chips_of(judge, query.where),
    }
    table = run_table(study, judge, listed.run_ids[start : start + _PER_PAGE], named)
    return Page("runs", "Runs", context | table, status=422 if problem else 200)


def place_in_list(study: Study, judge: ChosenJudge, query: RunsQuery, searches: RecentSearches, run_id: str) -> Place:
    """Find a run in a list. A list that can no longer be made does not keep the run from being shown."""
    try:
        listed = searches.get(query) or RunFinder(study, judge).find(query)
    except JudgeError:
        return Place({}, RunList([], {}), None)
    return Place(query.state, listed, listed.run_ids.index(run_id) if run_id in listed.run_ids else None)


def run_table(study: Study, judge: ChosenJudge, run_ids: Sequence[str], named: Collection[str] = ()) -> dict[str, Any]:
    """Return the template variables for a table of these runs. The `named` figures get extra columns."""
    shown = [figure for figure in FIGURES if figure.name in _COLUMNS or figure.name in set(named) - {"resolved"}]
    columns = {_COLUMNS.get(figure.name, figure.title): figure for figure in shown}
    found = {run.run_id: run for run in select_runs(study, judge, Selection(run_ids=run_ids))}
    return {"runs": [found[run_id] for run_id in run_ids if run_id in found], "columns": columns, "judge": judge}
