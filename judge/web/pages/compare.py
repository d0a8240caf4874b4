"""The pages that compare two systems by task, and two runs of one task."""

from collections.abc import Sequence

from judge.errors import JudgeError
from judge.insight.compare import compare
from judge.study import ChosenJudge, Study, choose_judge, get_case, get_review, system_names
from judge.study.queries import overlaps
from judge.web.pages.overview import slice_choices
from judge.web.pages.run import run_view
from judge.web.rendering import Page


def compare_page(study: Study, judge: str | None, a: str | None, b: str | None, where: Sequence[str]) -> Page:
    """Build the page that compares two systems. If none are named, it takes the two that share the most tasks."""
    pairs = overlaps(study, choose_judge(study, judge), where)
    if not (a and b):
        if not pairs:
            text = "A comparison pairs two systems by task. Score a second system on some of the same tasks."
            return Page("message", "Nothing to compare yet", {"text": text}, tab="compare")
        a, b, _ = pairs[0]
    context = {"a": a, "b": b, "where": where, "pairs": pairs, "names": system_names(study)}
    try:
        comparison, problem = compare(study, a, b, judge=judge, where=where), None
    except JudgeError as error:
        # The page stays, so that another pair can be chosen.
        comparison, problem = None, str(error).replace(str(study.path), "the study")
    result = {"comparison": comparison, "problem": problem, "slices": slice_choices(study)}
    return Page("compare", f"{a} against {b}", context | result)


def pair_page(study: Study, judge: ChosenJudge, a: str, b: str) -> Page:
    """Build the page that shows two runs side by side."""
    views = [run_view(get_case(study, run_id), get_review(study, run_id, judge)) for run_id in (a, b)]
    title = " and ".join(dict.fromkeys(view.review.task_id for view in views))
    return Page("pair", title, {"views": views, "judge": judge}, tab="compare")
