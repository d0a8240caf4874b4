"""The list of runs."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from judge.errors import JudgeError
from judge.insight.audit import audit
from judge.insight.compare import compare
from judge.records.figures import FIGURES
from judge.study import ChosenJudge, Selection, Study, select_ids, select_runs, system_names
from judge.study.selection import fields_of
from judge.web.links import RunsQuery
from judge.web.pages.overview import NO_RUNS, slice_choices
from judge.web.rendering import Page
from judge.wording import listed

_PER_PAGE = 50
_COLUMNS = {"cost": "cost", "steps": "steps", "lines_changed": "lines", "checks": "checks"}
PRESETS = {
    "Resolved, never checked": ("resolved=true", "no_check=true"),
    "Broke passing tests": ("broke_tests=true",),
    "Cut off": ("cut_off=true",),
    "Empty patch": ("empty_patch=true",),
}
_OUTCOMES = {"both": "both resolved", "neither": "neither resolved", "unknown": "lack an outcome"}


def runs_page(study: Study, judge: ChosenJudge, query: RunsQuery) -> Page:
    """Build one page of the list of runs, with its filters."""
    systems = system_names(study)
    if not systems:
        return Page("message", "No runs yet", NO_RUNS, tab="runs")
    run_ids = find_runs(study, judge, query, _cell(study, query))
    pages = max(1, math.ceil(len(run_ids) / _PER_PAGE))
    number = min(query.page, pages)
    start = (number - 1) * _PER_PAGE
    # A list that is sorted or filtered by a figure shows it.
    named = {query.sort.removeprefix("-"), *fields_of(query.where)}
    choices = {"system": systems, "resolved": ["true", "false", "unknown"], **slice_choices(study)}
    choices |= {name: [*rubric.level_names, "unscored"] for name, rubric in judge.rubrics.items()}
    context = {
        "query": query,
        # What a link that changes one thing keeps.
        "state": query.model_dump(exclude_defaults=True, exclude={"page"}),
        "scope": describe_scope(query),
        "total": len(run_ids),
        "start": start,
        "number": number,
        "pages": pages,
        "choices": choices,
        "presets": _presets(judge),
    }
    return Page("runs", "Runs", context | run_table(study, judge, run_ids[start : start + _PER_PAGE], named))


def run_table(study: Study, judge: ChosenJudge, run_ids: Sequence[str], named: Collection[str] = ()) -> dict[str, Any]:
    """Return the template variables for a table of these runs. The `named` figures get extra columns."""
    shown = [figure for figure in FIGURES if figure.name in _COLUMNS or figure.name in set(named) - {"resolved"}]
    columns = {_COLUMNS.get(figure.name, figure.title): figure for figure in shown}
    found = {run.run_id: run for run in select_runs(study, judge, Selection(run_ids=run_ids))}
    return {"runs": [found[run_id] for run_id in run_ids if run_id in found], "columns": columns, "judge": judge}


def find_runs(study: Study, judge: ChosenJudge, query: RunsQuery, cell: Mapping[str, Collection[str]]) -> list[str]:
    """Return the sorted ids of the runs that match the query. `cell` can limit their `run_ids` or `task_keys`."""
    selection = Selection(query.where, query.q, query.shared, query.shared_where, query.known, **cell)
    selection.check_size()
    return select_ids(study, judge, selection, query.sort)


def describe_scope(query: RunsQuery) -> str | None:
    """Say what narrows the list besides its filters and search, if anything does."""
    if query.audit:
        return f"{query.audit}: {query.label} by {query.reference}, {query.level} by {query.rated_by}"
    if query.outcome:
        only = dict(zip(("only_a", "only_b"), (f"{name} did better on" for name in query.shared), strict=False))
        return f"tasks that {(_OUTCOMES | only).get(query.outcome)}"
    known = query.known and f"runs with a known value for {listed(query.known)}".replace("_", " ")
    shared = query.shared and f"tasks shared by {len(query.shared)} systems"
    return " on ".join(part for part in (known, shared) if part) or None


def _cell(study: Study, query: RunsQuery) -> dict[str, Collection[str]]:
    """Return the runs or tasks in the cell of a confusion matrix, or of a paired table, that the query names."""
    if query.audit:
        for line in audit(study, judge=query.judge).lines:
            is_named = (line.rubric, line.judge, line.reference) == (query.audit, query.rated_by, query.reference)
            if is_named and line.confusion_runs and query.label in line.levels and query.level in line.levels:
                return {"run_ids": line.confusion_runs[line.levels.index(query.label)][line.levels.index(query.level)]}
        raise JudgeError("the audit has no such cell; open it again, since its labels may have changed")
    if query.outcome:
        if len(query.shared) != 2:
            raise JudgeError("an `outcome` is of two `shared` systems")
        comparison = compare(study, *query.shared, judge=query.judge, where=query.shared_where)
        return {"task_keys": comparison.cells[query.outcome]}
    return {}


def _presets(judge: ChosenJudge) -> dict[str, tuple[str, ...]]:
    flagged = {name: rubric.problem_levels for name, rubric in judge.rubrics.items() if rubric.good}
    return PRESETS | {f"Flagged: {name}": (f"{name}={'|'.join(levels)}",) for name, levels in flagged.items()}
