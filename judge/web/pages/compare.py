"""The page that compares two systems by task."""

from collections.abc import Sequence
from typing import Any

from judge.errors import JudgeError
from judge.insight.compare import Comparison, compare
from judge.insight.metrics import RESOLVED
from judge.present.answer import warning_sentences
from judge.study import ChosenJudge, Selection, Study, StudyError, choose_judge, select_ids, system_names
from judge.study.queries import overlaps
from judge.web.pages.filters import filters_of, slice_choices
from judge.web.pages.overview import no_runs_page
from judge.web.pages.scope import Scope
from judge.web.rendering import Page, in_page_words

_NO_PAIR = "A comparison pairs two systems by task. Score a second system on some of the same tasks."


def compare_page(
    study: Study, judge: str | None, a: str | None, b: str | None, where: Sequence[str], systems: Sequence[str] = ()
) -> Page:
    """Build the page that compares two systems. If none are named, it takes two of the chosen `systems`.

    When there is no comparison the form stays, so that another pair or filter can be chosen.
    """
    names, chosen = system_names(study), choose_judge(study, judge)
    if not names:
        return no_runs_page(study, "compare")
    if len(names) < 2:
        return Page("message", "Nothing to compare yet", {"text": _NO_PAIR}, tab="compare")
    if a and b and not {a, b} < set(systems):
        systems = (a, b) if len(names) > 2 else ()
    context: dict[str, Any] = {"names": names, "where": where, "filters": filters_of(slice_choices(study), where)}
    context |= {"pairs": [], "problem": None}
    try:
        context["pairs"] = overlaps(study, chosen, where)
        a, b = (a, b) if a and b else _default_pair(context["pairs"], systems, where)
        comparison = compare(study, a, b, judge=judge, where=where)
    except StudyError:
        raise
    except JudgeError as error:
        context["problem"] = in_page_words(error, study.path)
    else:
        context |= {
            "comparison": comparison,
            "scope": Scope(tuple(where), (a, b)),
            "resolved": RESOLVED,
            "telling_runs": _telling_runs(study, chosen, comparison),
            "warnings": warning_sentences(study, (a, b), where, judge),
        }
    title = f"{a} against {b}" if a and b else "Compare"
    return Page("compare", title, context | {"a": a or names[0], "b": b or names[1]}, systems=systems)


def _default_pair(pairs: list[tuple[str, str, int]], systems: Sequence[str], where: Sequence[str]) -> tuple[str, str]:
    """Take the two chosen systems, or else the pair with the most of the chosen ones that shares the most tasks."""
    if len(systems) == 2:
        return systems[0], systems[1]
    if not pairs:
        raise JudgeError(f"No two systems share a task{' whose runs match the filter' if where else ''}")
    return max(pairs, key=lambda pair: len(set(pair[:2]) & set(systems)))[:2]


def _telling_runs(study: Study, judge: ChosenJudge, comparison: Comparison) -> dict[str, tuple[str, str]]:
    """Choose A's and B's run to open for each task that differs: the better side's success and the other's failure."""
    run_ids = [run_id for task in comparison.differing for run_id in (*task.runs_a, *task.runs_b)]
    successes, failures = (
        set(select_ids(study, judge, Selection([f"resolved={outcome}"], run_ids=run_ids)))
        for outcome in ("true", "false")
    )
    telling = {}
    for task in comparison.differing:
        of_a, of_b = (successes, failures) if task.a > task.b else (failures, successes)
        telling[task.task_id] = min(of_a.intersection(task.runs_a)), min(of_b.intersection(task.runs_b))
    return telling
