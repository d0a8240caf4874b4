"""The routes of the pages, and of their two forms."""

import re
from typing import Annotated
from urllib.parse import parse_qsl

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, RedirectResponse
from pydantic import ValidationError

from judge.insight.audit import audit
from judge.study import UnknownRun, choose_judge, list_judges
from judge.study.jobs import count_jobs, find_job
from judge.study.queries import judge_of_run
from judge.web.guard import COOKIE, matches, session_cookie
from judge.web.links import Links, RunsQuery
from judge.web.pages.compare import compare_page, pair_page
from judge.web.pages.label import LabelForm, LabelQuery, label_page, save_answer
from judge.web.pages.overview import overview_page
from judge.web.pages.run import run_page
from judge.web.pages.runs import runs_page
from judge.web.rendering import Page, render
from judge.web.service import TheService, TheStudy

Many = Annotated[tuple[str, ...], Query()]

router = APIRouter()


class _Viewer:
    """One request's study and judge, and the frame that its page goes in."""

    def __init__(self, request: Request, service: TheService, study: TheStudy, judge: str | None = None) -> None:
        self.study = study
        self.judge = judge or None
        self._request = request
        self._stopped = service.worker.stopped

    def show(self, page: Page, status: int = 200) -> Response:
        kept = [pair for pair in self._request.query_params.multi_items() if pair[0] != "judge"]
        shown = page.context.get("judge") or choose_judge(self.study, self.judge)
        html = render(
            page,
            Links(self.judge),
            judge_name=shown.name,
            judges=list(list_judges(self.study)),
            parameters=kept,
            queued=count_jobs(self.study)[0],
            stopped=self._stopped,
        )
        return HTMLResponse(html, status)


async def _form(request: Request) -> dict[str, str]:
    return dict(parse_qsl((await request.body()).decode(errors="replace")))


Viewer = Annotated[_Viewer, Depends()]
Form = Annotated[dict[str, str], Depends(_form)]


def _chosen(where: tuple[str, ...]) -> tuple[str, ...]:
    """Drop repeated and empty clauses. A menu that is left at "any" sends an empty one."""
    return tuple(dict.fromkeys(filter(None, map(str.strip, where))))


@router.get("/")
def overview(viewer: Viewer, system: Many = (), where: Many = ()) -> Response:
    """Show the systems side by side."""
    return viewer.show(overview_page(viewer.study, viewer.judge, system, _chosen(where)))


@router.get("/runs")
def runs(viewer: Viewer, query: Annotated[RunsQuery, Query()]) -> Response:
    """Show the filtered list of runs."""
    query = query.model_copy(update={"where": _chosen(query.where)})
    return viewer.show(runs_page(viewer.study, choose_judge(viewer.study, viewer.judge), query))


@router.get("/runs/{run_id:path}")
def run(viewer: Viewer, run_id: str, whole: bool = False) -> Response:
    """Show one run, or say that it still waits or has failed."""
    study = viewer.study
    job = find_job(study, run_id)
    try:
        return viewer.show(run_page(study, judge_of_run(study, run_id, viewer.judge), run_id, whole=whole))
    except UnknownRun:
        if job is None:
            raise
    text = job.error or "This run is accepted and waits for its review. Reload in a moment."
    return viewer.show(Page("message", run_id, {"text": text}, tab="runs"), 422 if job.error else 202)


@router.get("/compare")
def compare(viewer: Viewer, a: str | None = None, b: str | None = None, where: Many = ()) -> Response:
    """Show two systems paired by task."""
    return viewer.show(compare_page(viewer.study, viewer.judge, a, b, _chosen(where)))


@router.get("/pair")
def pair(viewer: Viewer, a: str, b: str) -> Response:
    """Show two runs side by side."""
    return viewer.show(pair_page(viewer.study, judge_of_run(viewer.study, a, viewer.judge), a, b))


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


@router.get("/login")
def login(wanted: Annotated[str, Query(alias="next")] = "/") -> Response:
    """Show the form that asks for the token."""
    return HTMLResponse(render(Page("login", "Sign in", {"wanted": wanted, "refused": False}), Links()))


@router.post("/login")
def sign_in(request: Request, service: TheService, form: Form) -> Response:
    """Check the token, set the session cookie, and redirect to the page that was wanted."""
    token, wanted = service.settings.token, form.get("next", "")
    if token and not matches(form.get("token", "").strip(), token):
        return HTMLResponse(render(Page("login", "Sign in", {"wanted": wanted, "refused": True}), Links()), 401)
    # Only to a page of ours: browsers read `//host` and `/\host` as another site.
    response = RedirectResponse(wanted if re.fullmatch(r"/[a-z?][!-~]*", wanted) else "/", 303)
    if token:
        is_secure = request.headers.get("origin", "").startswith("https:")
        response.set_cookie(COOKIE, session_cookie(token), httponly=True, secure=is_secure, samesite="lax")
    return response
