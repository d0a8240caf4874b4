"""The routes of the audit and labelling pages."""

from typing import Annotated, TypeVar

from fastapi import APIRouter, Depends, Query, Response, UploadFile
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, ValidationError

from judge.errors import JudgeError
from judge.insight.audit import audit
from judge.insight.audit.label_transfer import import_content
from judge.study import StudyError, choose_judge
from judge.study.labels import record_seen
from judge.web.links import Links
from judge.web.pages.label import (
    ChangeForm,
    LabelForm,
    LabelQuery,
    change_label,
    label_files_page,
    label_page,
    own_labels_page,
    run_of,
    save_answer,
    start_page,
)
from judge.web.pages.settle import SettleForm, save_settlement, settle_page
from judge.web.raters import RaterName, RememberedRater, note_verdicts_seen, remembering
from judge.web.rendering import Page
from judge.web.service import TheStudy
from judge.web.viewer import Form, Viewer

_Fields = TypeVar("_Fields", bound=BaseModel)

router = APIRouter()


def _checked(kind: type[_Fields], form: dict[str, str]) -> _Fields:
    try:
        return kind.model_validate(form)
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from error


def _go_on(address: str, rater: str) -> Response:
    return remembering(RedirectResponse(address, 303), rater)


@router.get("/audit", dependencies=[Depends(note_verdicts_seen)])
def audits(viewer: Viewer, revised: bool = False) -> Response:
    """Show how well the judges agree with the study's labels."""
    return viewer.show(Page("audit", "Audit", {"audit": audit(viewer.study, judge=viewer.judge, revised=revised)}))


@router.get("/settle")
def disagreement(
    viewer: Viewer, rater: RememberedRater, rubric: str, run: str = "", handle: str = "", saved: bool = False
) -> Response:
    """Show a run's labels beside its verdict. The run is named by its id or by its handle."""
    run_id = run_of(viewer.study, handle) if handle else run
    page = settle_page(viewer.study, viewer.judge, run_id, rubric, rater)
    page.context["saved"] = saved
    if rater:
        record_seen(viewer.study, rater, [run_id])
    return viewer.show(page)


@router.post("/settle")
def settle(study: TheStudy, form: Form) -> Response:
    """Store a correction, a settlement or a note, and show the run again."""
    sent = _checked(SettleForm, form)
    run_id = save_settlement(study, choose_judge(study, sent.judge), sent)
    return _go_on(Links(sent.judge).page("settle", run=run_id, rubric=sent.rubric, saved="true"), sent.rater)


@router.get("/label")
def label(viewer: Viewer, remembered: RememberedRater, query: Annotated[LabelQuery, Query()]) -> Response:
    """Show the next run to label."""
    query = query.model_copy(update={"rater": query.rater or remembered})
    page = label_page(viewer.study, choose_judge(viewer.study, viewer.judge), query)
    return remembering(viewer.show(page), query.rater)


@router.get("/label/start")
def start(viewer: Viewer, query: Annotated[LabelQuery, Query()]) -> Response:
    """Ask for the rater's name and the seed, even if the browser remembers them."""
    return viewer.show(start_page(viewer.study, choose_judge(viewer.study, viewer.judge), query))


@router.post("/label")
def save_label(study: TheStudy, form: Form) -> Response:
    """Store the label from the form, and redirect to the next run."""
    answer = _checked(LabelForm, form)
    save_answer(study, choose_judge(study, answer.judge), answer)
    kept = answer.model_dump(include={"rubric", "rater", "seed"})
    return _go_on(Links(answer.judge).page("label", **kept), answer.rater)


@router.get("/labels")
def own_labels(viewer: Viewer, remembered: RememberedRater, rater: RaterName | None = None) -> Response:
    """List a rater's labels and skips."""
    if (name := rater or remembered) is None:
        return RedirectResponse(Links(viewer.judge).page("label"), 303)
    return viewer.show(own_labels_page(viewer.study, choose_judge(viewer.study, viewer.judge), name))


@router.post("/labels")
def change_own_label(study: TheStudy, form: Form) -> Response:
    """Undo an answer and offer its run again, or withdraw or restore a label and return to the list."""
    change = _checked(ChangeForm, form)
    held, links = change_label(study, choose_judge(study, change.judge), change), Links(change.judge)
    if change.action == "undo":
        return _go_on(links.page("label", rubric=held.rubric, rater=held.rater, seed=held.draw), held.rater)
    return _go_on(links.page("labels", rater=held.rater), held.rater)


@router.get("/labels/import")
def label_files(viewer: Viewer) -> Response:
    """Show the forms that upload and download labels."""
    return viewer.show(label_files_page())


@router.post("/labels/import")
def upload_labels(viewer: Viewer, file: UploadFile) -> Response:
    """Store the labels of an uploaded file, and say what became of them."""
    try:
        page = label_files_page(import_content(viewer.study, file.file.read(), file.filename))
    except StudyError:
        raise
    except JudgeError as error:
        page = label_files_page(refusal=str(error))
    return viewer.show(page)
