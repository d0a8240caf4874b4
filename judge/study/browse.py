"""Lists of runs: filtered, searched, sorted and paged."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from judge.errors import JudgeError
from judge.records.figures import FIGURES
from judge.study.database import Study
from judge.study.filters import TEXT_FIELDS, Condition, condition
from judge.study.judges import ChosenJudge, choose_judge, list_judges
from judge.study.reviews import verdict_holders
from judge.study.summaries import RunSummary, select_summaries

_MOST_TERMS, _LONGEST_SEARCH = 200, 400
_SEARCH = (
    "run_id || ' ' || coalesce(repository, '') || ' ' || coalesce(model, '') || ' ' ||"
    " (SELECT changed FROM run_details d INDEXED BY changed_code WHERE d.run_id = runs.run_id) LIKE ? ESCAPE '^'"
)
_LEVEL = (
    "(SELECT level FROM verdicts v WHERE v.run_id = runs.run_id AND v.judge = ? AND v.inputs_hash = runs.inputs_hash"
    " AND v.rubric = ? AND v.version = ?)"
)


@dataclass(frozen=True)
class Selection:
    """Which runs. Every part must match."""

    where: Sequence[str] = ()
    # Words to find in a run's id, repository, model, or changed files and symbols.
    search: str = ""
    # Only the tasks of which each of these systems has a run that matches `shared_where`.
    shared: Sequence[str] = ()
    shared_where: Sequence[str] = ()
    # Figures that must be known, as they are for the runs behind a mean.
    known: Sequence[str] = ()
    run_ids: Collection[str] | None = None
    task_ids: Collection[str] | None = None


def select_ids(study: Study, judge: ChosenJudge, selection: Selection, sort: str = "run_id") -> list[str]:
    """Sorted by a field, a figure or a rubric; `-` before it reverses the order. Unknown values come last."""
    matching, key = _matching(selection, judge), _sort_key(sort.removeprefix("-"), judge)
    rows = study.db.execute(
        f"SELECT run_id FROM runs WHERE {matching.sql}"
        f" ORDER BY {key.sql} {'DESC' if sort.startswith('-') else 'ASC'} NULLS LAST, run_id",
        (*matching.parameters, *key.parameters),
    )
    return [run_id for (run_id,) in rows]


def summaries_of(study: Study, judge: ChosenJudge, run_ids: Sequence[str]) -> list[RunSummary]:
    """In the order given."""
    found = {run.run_id: run for run in select_summaries(study, judge, _among("run_id", run_ids))}
    return [found[run_id] for run_id in run_ids if run_id in found]


def field_values(study: Study, fields: Sequence[str]) -> dict[str, list[str]]:
    """The values that each of these text fields takes."""
    assert set(fields) <= set(TEXT_FIELDS)
    rows = study.db.execute(f"SELECT DISTINCT {', '.join(fields)} FROM runs").fetchall()
    return {field: sorted({row[column] for row in rows} - {None}) for column, field in enumerate(fields)}


def overlaps(study: Study, judge: ChosenJudge, where: Sequence[str]) -> list[tuple[str, str, int]]:
    """Each two systems that share tasks, with the number of those, the most first."""
    matching = _matching(Selection(where), judge)
    return study.db.execute(
        f"WITH ran AS (SELECT DISTINCT task_id, system FROM runs WHERE {matching.sql})"
        " SELECT a.system, b.system, count(*) FROM ran a JOIN ran b ON a.task_id = b.task_id AND a.system < b.system"
        " GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2",
        matching.parameters,
    ).fetchall()


def peers_of(study: Study, run_id: str) -> list[tuple[str, bool | None]]:
    """The other runs of this run's task, each with whether it resolved."""
    rows = study.db.execute(
        "SELECT peer.run_id, peer.resolved FROM runs JOIN runs peer USING (task_id)"
        " WHERE runs.run_id = ? AND peer.run_id != runs.run_id ORDER BY 1",
        (run_id,),
    )
    return [(peer, None if resolved is None else bool(resolved)) for peer, resolved in rows]


def log_hashes(study: Study) -> dict[str, str]:
    return dict(study.db.execute("SELECT run_id, log_hash FROM runs"))


def judge_of_run(study: Study, run_id: str, name: str | None) -> ChosenJudge:
    """The named judge, else the last to score of those that have rated this run."""
    if name is None:
        holders = {judge for judge, _, _ in verdict_holders(study, run_id)}
        name = next((judge for judge in list_judges(study) if judge in holders), None)
    return choose_judge(study, name)


def _matching(selection: Selection, judge: ChosenJudge) -> Condition:
    if len(selection.search) > _LONGEST_SEARCH:
        raise JudgeError(f"a search may hold at most {_LONGEST_SEARCH} characters")
    words, clauses = selection.search.split(), [*selection.where, *selection.shared_where, *selection.known]
    if sum(clause.count("|") + 1 for clause in clauses) + len(selection.shared) > _MOST_TERMS:
        raise JudgeError(f"a filter may hold at most {_MOST_TERMS} values")
    parts = [condition(selection.where, judge), *(Condition(_SEARCH, (_holding(word),)) for word in words)]
    parts += [_has_value(figure, judge) for figure in set(selection.known)]
    counted = condition(selection.shared_where, judge)
    parts += [
        Condition(
            f"task_id IN (SELECT task_id FROM runs WHERE system = ? AND {counted.sql})", (system, *counted.parameters)
        )
        for system in selection.shared
    ]
    listed = {"run_id": selection.run_ids, "task_id": selection.task_ids}
    parts += [_among(field, ids) for field, ids in listed.items() if ids is not None]
    return Condition(" AND ".join(part.sql for part in parts), tuple(p for part in parts for p in part.parameters))


def _has_value(figure: str, judge: ChosenJudge) -> Condition:
    unknown = condition([f"{figure}=unknown"], judge)
    return Condition(f"NOT {unknown.sql}", unknown.parameters)


def _among(field: str, ids: Collection[str]) -> Condition:
    return Condition(f"{field} IN (SELECT value FROM json_each(?))", (json.dumps(list(ids)),))


def _holding(word: str) -> str:
    return "%" + word.replace("^", "^^").replace("%", "^%").replace("_", "^_") + "%"


def _sort_key(field: str, judge: ChosenJudge) -> Condition:
    if field in TEXT_FIELDS:
        return Condition(field, ())
    if field in judge.rubrics:
        levels = judge.rubrics[field].level_names
        ranks = " ".join(f"WHEN ? THEN {rank}" for rank in range(len(levels)))
        return Condition(f"CASE {_LEVEL} {ranks} END", (judge.name, field, judge.versions[field], *levels))
    if any(figure.name == field for figure in FIGURES):
        return Condition(f"json_extract(figures, '$.{field}')", ())
    fields = ", ".join([*TEXT_FIELDS, *judge.rubrics, *(figure.name for figure in FIGURES)])
    raise JudgeError(f"runs cannot be sorted by {field}. The fields are {fields}")
