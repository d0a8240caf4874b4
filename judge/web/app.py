"""The FastAPI application: its routes, its request guard, and the replies that errors become."""

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from judge import __version__
from judge.errors import JudgeError
from judge.study import StudyError, UnknownRun
from judge.study.jobs import IdTaken, QueueFull
from judge.web import api, audit_api, audit_site, site
from judge.web.guard import Guard
from judge.web.links import Links
from judge.web.pages.run_lists import RecentSearches
from judge.web.raters import note_verdicts_seen
from judge.web.rendering import STATIC, Page, in_page_words, render
from judge.web.service import Service

_STATUSES = {UnknownRun: 404, IdTaken: 409, QueueFull: 429, StudyError: 503}
_RETRY = {"Retry-After": "5"}


def create_app(service: Service) -> FastAPI:
    """Build the application that serves the API and the pages."""
    # FastAPI's own documentation pages load scripts from elsewhere.
    app = FastAPI(title="judge", version=__version__, docs_url=None, redoc_url=None)
    app.state.service = service
    app.state.searches = RecentSearches()
    app.include_router(api.router)
    app.include_router(audit_api.router)
    app.include_router(site.router, include_in_schema=False, dependencies=[Depends(note_verdicts_seen)])
    app.include_router(audit_site.router, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=STATIC))
    app.add_middleware(Guard, token=service.settings.token, max_body=service.settings.max_body)
    for kind in (JudgeError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _answer_error)
    return app


def _answer_error(request: Request, error: Exception) -> Response:
    status, detail = _explain(request, error)
    headers = _RETRY if status in (429, 503) else getattr(error, "headers", None)
    if request.scope["path"].startswith(("/api/", "/healthz")):
        return JSONResponse({"detail": detail}, status, headers)
    page = Page("message", "This page cannot be shown", {"text": detail})
    return HTMLResponse(render(page, Links()), status, headers)


def _explain(request: Request, error: Exception) -> tuple[int, str]:
    """Return the HTTP status and the message for an error, without the server's paths."""
    if isinstance(error, HTTPException):
        return error.status_code, error.detail
    if isinstance(error, RequestValidationError):
        # Never the input itself, which may be a whole log that is not yet redacted.
        if isinstance(error.body, bytes):
            return 400, "Send the body as JSON, with `Content-Type: application/json`."
        if (first := error.errors()[0])["type"] == "json_invalid":
            return 400, f"The body is not JSON: {first['ctx']['error']} (character {first['loc'][1]:,})."
        status = 422
        text = "; ".join(f"{'.'.join(map(str, fault['loc'][:2]))}: {fault['msg']}" for fault in error.errors()[:5])
    else:
        status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 422)
        text = in_page_words(error, request.app.state.service.settings.setup.study)
    return status, text[:2000].encode(errors="replace").decode()
