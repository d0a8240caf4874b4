"""The page of one disagreement: a run's labels beside its verdict, where a rater can correct, settle or add a note."""

from typing import Annotated, Literal

from pydantic import StringConstraints

from judge.errors import JudgeError
from judge.insight.audit import audit
from judge.study import ChosenJudge, Study, get_case, get_review
from judge.study.labels import amend_label, known_rater, list_labels
from judge.study.queries import judge_of_run
from judge.web.pages.blind import blind_run
from judge.web.pages.label import RaterForm, find_rubric, handle_of, run_of
from judge.web.rendering import Page


class SettleForm(RaterForm):
    """What a rater says of a run with its verdict in view."""

    action: Literal["correct", "settle", "unsettle", "note"]
    level: str | None = None
    note: Annotated[str, StringConstraints(strip_whitespace=True, max_length=4000)] = ""


def settle_page(study: Study, judge: str | None, run_id: str, rubric_name: str, rater: str | None) -> Page:
    """Build the page for one run and rubric."""
    run, chosen = get_case(study, run_id).run, judge_of_run(study, run_id, judge)
    rubric = find_rubric(chosen, rubric_name)
    labels = [
        each for each in list_labels(study, run_id) if (each.rubric, each.log_hash) == (rubric.name, run.log_hash)
    ]
    rater = rater and known_rater(study, rater)
    others = _disagreements(study, chosen, rubric.name)
    place = others.index(run_id) if run_id in others else None
    context = {
        "run_id": run_id,
        "handle": handle_of(run_id, run.log_hash),
        "run": blind_run(run, rubric),
        "rubric": rubric,
        "judge": chosen,
        "verdict": get_review(study, run_id, chosen).verdicts.get(rubric.name),
        "labels": labels,
        "rater": rater,
        "own": next((label for label in labels if label.rater == rater), None),
        "place": place,
        "disagreements": others,
    }
    return Page("settle", run_id, context, tab="audit")


def _disagreements(study: Study, judge: ChosenJudge, rubric: str) -> list[str]:
    """Return the runs on which the rubric's judge disagrees with people or they tie, in the audit's order."""
    lines = audit(study, judge=judge.by_rubric[rubric], rubrics=[rubric]).lines
    return [each.run_id for line in lines if line.trust for each in (*line.disagreements, *line.other_ties)]


def save_settlement(study: Study, judge: ChosenJudge, sent: SettleForm) -> str:
    """Store a correction, a settlement or a note, and return the run's id."""
    if sent.action in ("correct", "settle") and sent.level is None:
        raise JudgeError("choose a level first; nothing was saved")
    changes: dict[str, dict[str, str | None]] = {
        "correct": {"revised": sent.level},
        "settle": {"settled": sent.level},
        "unsettle": {"settled": None},
        "note": {"note": None},
    }
    fields = changes[sent.action] | ({"note": sent.note} if sent.note else {})
    with study.transaction():
        run_id = run_of(study, sent.handle)
        amend_label(study, run_id, find_rubric(judge, sent.rubric), sent.rater, **fields)
    return run_id
