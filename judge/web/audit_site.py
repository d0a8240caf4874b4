"""The routes of the audit and labelling pages."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse
from pydantic import ValidationError

from judge.insight.audit import audit
from judge.study import choose_judge
from judge.web.links import Links
from judge.web.pages.label import LabelForm, LabelQuery, label_page, save_answer
from judge.web.rendering import Page
from judge.web.service import TheStudy
from judge.web.viewer import Form, Viewer

router = APIRouter()


@router.get("/audit")
def audits(viewer: Viewer) -> Response:
    """Show how well the judges agree with the study's labels."""
    return viewer.show(Page("audit", "Audit", {"audit": audit(viewer.study, judge=viewer.judge)}))


@router.get("/label")
def label(viewer: Viewer, query: Annotated[LabelQuery, Query()]) -> Response:
    """Show the next run to label."""
    return viewer.show(label_page(viewer.study, choose_judge(viewer.study, viewer.judge), query))


@router.post("/label")
def save_label(study: TheStudy, form: Form) -> Response:
    """Store the label from the form, and redirect to the next run."""
    try:
        answer = LabelForm.model_validate(form)
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from error
    save_answer(study, choose_judge(study, answer.judge), answer)
    kept = answer.model_dump(include={"rubric", "rater", "seed"})
    return RedirectResponse(Links(answer.judge).page("label", **kept, saved=answer.handle), 303)
