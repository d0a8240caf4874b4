"""The routes of the pages, and of the forms that sign in and out."""

import re
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from judge.study import UnknownRun, choose_judge
from judge.study.jobs import find_job
from judge.study.queries import judge_of_run
from judge.web.api import Many
from judge.web.guard import cookie_name, matches, session_cookie
from judge.web.links import Links, RunsQuery
from judge.web.pages.compare import compare_page
from judge.web.pages.overview import overview_page
from judge.web.pages.pair import pair_page
from judge.web.pages.run import run_page
from judge.web.pages.runs import place_in_list, runs_page
from judge.web.rendering import Page, render
from judge.web.service import TheService
from judge.web.viewer import Form, Viewer

router = APIRouter()


class RunQuery(RunsQuery):
    """The address of a run's page: the list that it was opened from, and whether to show long texts whole."""

    whole: bool = False


def _chosen(where: tuple[str, ...]) -> tuple[str, ...]:
    """Drop repeated and empty clauses. A menu that is left at "any" sends an empty one."""
    return tuple(dict.fromkeys(filter(None, map(str.strip, where))))


@router.get("/")
def overview(viewer: Viewer, where: Many = ()) -> Response:
    """Show the systems side by side."""
    return viewer.show(overview_page(viewer.study, viewer.judge, viewer.systems, _chosen(where)))


@router.get("/runs")
def runs(viewer: Viewer, request: Request, query: Annotated[RunsQuery, Query()]) -> Response:
    """Show the filtered list of runs."""
    query = query.model_copy(update={"where": _chosen(query.where)})
    return viewer.show(
        runs_page(viewer.study, choose_judge(viewer.study, viewer.judge), query, request.app.state.searches)
    )


@router.get("/runs/{run_id:path}")
def run(viewer: Viewer, request: Request, run_id: str, query: Annotated[RunQuery, Query()]) -> Response:
    """Show one run, or say that it still waits or has failed."""
    study = viewer.study
    job = find_job(study, run_id)
    place = place_in_list(study, choose_judge(study, viewer.judge), query, request.app.state.searches, run_id)
    try:
        return viewer.show(run_page(study, judge_of_run(study, run_id, viewer.judge), run_id, place, whole=query.whole))
    except UnknownRun:
        if job is None:
            raise
    text = job.error or "This run is accepted and waits for its review. Reload in a moment."
    return viewer.show(Page("message", run_id, {"text": text}, tab="runs", status=422 if job.error else 202))


@router.get("/compare")
def compare(viewer: Viewer, a: str | None = None, b: str | None = None, where: Many = ()) -> Response:
    """Show two systems paired by task."""
    return viewer.show(compare_page(viewer.study, viewer.judge, a, b, _chosen(where), viewer.systems))


@router.get("/pair")
def pair(viewer: Viewer, a: str, b: str) -> Response:
    """Show two runs side by side."""
    return viewer.show(pair_page(viewer.study, judge_of_run(viewer.study, a, viewer.judge), a, b))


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
        response.set_cookie(
            cookie_name(request), session_cookie(token), httponly=True, secure=is_secure, samesite="lax"
        )
    return response


@router.post("/logout")
def sign_out(request: Request) -> Response:
    """Delete the session cookie, and redirect to the form that signs in."""
    response = RedirectResponse("/login", 303)
    response.delete_cookie(cookie_name(request), httponly=True)
    return response
