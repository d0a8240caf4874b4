"""The labelling page, which offers runs blind in a seeded random order, and the list of a rater's own labels.

Neither names a system or a verdict, even after an answer, since the run may yet be labelled on another rubric.
"""

from typing import Any, Literal

from pydantic import BaseModel

from judge.errors import JudgeError
from judge.insight.audit.label_transfer import Imported
from judge.records import Rubric, digest
from judge.study import ChosenJudge, Study, get_case
from judge.study.labels import (
    Label,
    amend_label,
    answer_draw,
    has_seen,
    held_label,
    known_rater,
    label_queue,
    labels_by,
    list_raters,
    reopen,
    undoable_answer,
)
from judge.study.queries import log_hashes
from judge.study.sampling import DEFAULT_SEED
from judge.web.messages import Seed
from judge.web.pages.blind import blind_run
from judge.web.pages.overview import no_runs_page
from judge.web.raters import RaterName
from judge.web.rendering import Page


class LabelQuery(BaseModel):
    """The state of the labelling page, as its URL holds it. What it leaves out is as in the rater's last answer."""

    rubric: str | None = None
    rater: RaterName | None = None
    seed: Seed | None = None
    judge: str | None = None


class RaterForm(BaseModel):
    """The fields that every form about one rater's label has."""

    rubric: str
    rater: RaterName
    judge: str | None = None
    handle: str


class LabelForm(RaterForm):
    """A rater's answer, as the labelling form sends it."""

    seed: Seed
    # None skips the run.
    label: str | None = None


class ChangeForm(RaterForm):
    """A rater's request to take back an answer or a skip, or to withdraw or restore a label."""

    action: Literal["undo", "withdraw", "restore"]


def start_page(study: Study, judge: ChosenJudge, query: LabelQuery) -> Page:
    """Build the page that asks for a rater's name, a rubric and a seed."""
    if not judge.rubrics:
        return no_runs_page(study, "label")
    rubric = find_rubric(judge, query.rubric or next(iter(judge.rubrics)))
    context = {"rubric": rubric, "rubrics": judge.rubrics, "raters": list_raters(study), "rater": query.rater}
    return Page("label_start", "Label", context | {"seed": query.seed or DEFAULT_SEED}, tab="label")


def label_page(study: Study, judge: ChosenJudge, query: LabelQuery) -> Page:
    """Build the page with the next run to label, or the start page if no rater is named."""
    if query.rater is None or not judge.rubrics:
        return start_page(study, judge, query)
    rater, own = known_rater(study, query.rater), labels_by(study, query.rater)
    drawn = [label for label in own if label.draw is not None and label.rubric in judge.rubrics]
    rubric = find_rubric(judge, query.rubric or (drawn[0].rubric if drawn else next(iter(judge.rubrics))))
    seed = next((seed for seed in (query.seed, *(label.draw for label in drawn)) if seed is not None), DEFAULT_SEED)
    queue, last = label_queue(study, judge, rubric, rater, seed), undoable_answer(study, rater)
    context: dict[str, Any] = {
        "rater": rater,
        "seed": seed,
        "rubric": rubric,
        "rubrics": judge.rubrics,
        "done": sum(label.rubric == rubric.name and bool(label.levels) and not label.withdrawn for label in own),
        "left": len(queue),
        "last": (last, handle_of(last.run_id, last.log_hash)) if last and last.rubric == rubric.name else None,
        "run": None,
    }
    if queue:
        run = get_case(study, queue[0]).run
        context |= {
            "run": blind_run(run, rubric),
            "handle": handle_of(queue[0], run.log_hash),
            "is_seen": has_seen(study, rater, run.log_hash),
        }
    return Page("label", "Label", context)


def own_labels_page(study: Study, judge: ChosenJudge, rater: str) -> Page:
    """Build the list of a rater's labels and skips. It names each run by its task alone."""
    hashes = log_hashes(study)

    def row(label: Label) -> dict[str, Any]:
        is_current = hashes.get(label.run_id) == label.log_hash and label.rubric in judge.rubrics
        task = label.run_id.partition("/")[2].partition("~")[0]
        return {"label": label, "task": task, "handle": handle_of(label.run_id, label.log_hash) if is_current else None}

    context = {"rater": known_rater(study, rater), "rows": [row(label) for label in labels_by(study, rater)]}
    return Page("label_list", "Your labels", context, tab="label")


def label_files_page(imported: Imported | None = None, refusal: str | None = None) -> Page:
    """Build the page that uploads and downloads labels, with what became of an upload or why it was refused."""
    context = {"imported": imported, "refusal": refusal}
    return Page("label_files", "Label files", context, tab="audit", status=422 if refusal else 200)


def save_answer(study: Study, judge: ChosenJudge, answer: LabelForm) -> None:
    """Store a rater's answer, unless the run has changed since it was shown."""
    rubric = find_rubric(judge, answer.rubric)
    with study.transaction():
        answer_draw(study, run_of(study, answer.handle), rubric, answer.label, answer.rater, answer.seed)


def change_label(study: Study, judge: ChosenJudge, change: ChangeForm) -> Label:
    """Undo, withdraw or restore a rater's label, and return it as it was."""
    rubric = find_rubric(judge, change.rubric)
    with study.transaction():
        held = held_label(study, run_of(study, change.handle), rubric, change.rater)
        if change.action == "undo":
            reopen(study, held)
        else:
            amend_label(study, held.run_id, rubric, change.rater, withdrawn=change.action == "withdraw")
    return held


def find_rubric(judge: ChosenJudge, name: str) -> Rubric:
    """Return the judge's rubric of this name, or raise JudgeError."""
    if name not in judge.rubrics:
        raise JudgeError(f"there is no rubric {name}; the study has: {', '.join(judge.rubrics) or 'none'}")
    return judge.rubrics[name]


def handle_of(run_id: str, log_hash: str | None) -> str:
    """Return an opaque name for a run in forms and URLs, since its id holds the system's name."""
    return digest([run_id, log_hash])[:16]


def run_of(study: Study, handle: str) -> str:
    """Return the id of the run that a handle names, or raise JudgeError if its log has changed or gone."""
    for run_id, log_hash in log_hashes(study).items():
        if handle_of(run_id, log_hash) == handle:
            return run_id
    raise JudgeError("that run has changed or gone since it was shown, so the label was not saved")
