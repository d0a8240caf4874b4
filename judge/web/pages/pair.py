"""The page that shows two runs side by side."""

from judge.present.pair import parting, stages
from judge.study import ChosenJudge, Study, get_case, get_review
from judge.study.queries import peers_of
from judge.web.pages.marks import MOST_SHOWN
from judge.web.pages.run import lined_up, run_view
from judge.web.rendering import Page


def pair_page(study: Study, judge: ChosenJudge, a: str, b: str, most_chars: int = MOST_SHOWN) -> Page:
    """Build the page of two runs. Texts past `most_chars` are shortened."""
    cases = [get_case(study, run_id) for run_id in (a, b)]
    views = [run_view(case, get_review(study, case.run.run_id, judge), most_chars=most_chars) for case in cases]
    rows = stages(*cases)
    peers = peers_of(study, a)
    context = {
        "views": views,
        "judge": judge,
        "stages": rows,
        "parting": parting(cases[0].run, cases[1].run, rows),
        "paths": lined_up(views[0].patch, views[1].patch),
        # Each system's other attempts at the task, with their outcomes.
        "attempts": [
            [peer for peer in peers if peer[0] != b and peer[0].startswith(f"{case.run.system}/")] for case in cases
        ],
    }
    title = " and ".join(dict.fromkeys(view.review.task_id for view in views))
    return Page("pair", title, context, tab="compare")
