"""The HTTP API."""

from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import JSONResponse

from judge.insight.compare import Comparison, compare
from judge.insight.profile import Profile, profile
from judge.readers import read_submission
from judge.records import Review, Run
from judge.study import Selection, SystemListing, choose_judge, get_case, get_review, list_systems, search, select_ids
from judge.study.jobs import accept_run, count_jobs, find_job
from judge.study.queries import judge_of_run
from judge.web.links import address_of
from judge.web.messages import ErrorDetail, Health, MatchPage, Receipt, ReviewPage, Submission
from judge.web.pages.run_lists import SEARCH_SECONDS
from judge.web.service import TheService, TheStudy

Many = Annotated[tuple[str, ...], Query()]
Where = Annotated[tuple[str, ...], Query(description="A comparison such as FIELD=VALUE, as in `--where`.")]
_MEANINGS = {
    400: "The body is not JSON.",
    401: "The token is missing or wrong.",
    403: "The Host or Origin is refused.",
    404: "There is no such run.",
    409: "A different log has this id.",
    413: "The body is too large.",
    422: "The request cannot be carried out; `detail` says why.",
    429: "The queue is full.",
    503: "The study cannot be used just now.",
}


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """Describe these error statuses for a route's OpenAPI entry."""
    return {status: {"model": ErrorDetail, "description": _MEANINGS[status]} for status in statuses}


router = APIRouter(responses=problems(401, 403, 422, 503))


@router.post("/api/runs", status_code=202, responses=problems(400, 409, 413, 429))
def submit_run(sent: Submission, service: TheService, study: TheStudy, response: Response) -> Receipt:
    """Answers once the run is on disk. The same log again is the same run."""
    stated = {name: value for name, value in sent if value is not None}
    stated["attempt"] = None if sent.attempt is None else str(sent.attempt)
    run = read_submission(**stated, tasks=service.settings.tasks)
    with service.writing:
        waits = accept_run(study, run, stated, service.worker.judge, service.settings.max_queue)
    response.headers["Location"] = f"/api/reviews/{address_of(run.run_id)}"
    return Receipt(run_id=run.run_id, status="queued" if waits else "reviewed")


@router.get("/api/runs/{run_id:path}", responses=problems(404))
def read_run(run_id: str, study: TheStudy) -> Run:
    """The steps that a review's evidence cites."""
    # Where the log lies on the server is no client's business.
    return get_case(study, run_id).run.model_copy(update={"origin": ""})


@router.get("/api/reviews")
def list_reviews(
    study: TheStudy,
    where: Where = (),
    q: str = "",
    sort: str = "run_id",
    judge: str | None = None,
    page: Annotated[int, Query(ge=1)] = 1,
    per_page: Annotated[int, Query(ge=1, le=500)] = 50,
) -> ReviewPage:
    """`q` searches ids, repositories, models, and changed files and symbols. `sort=-cost` sorts downwards."""
    chosen = choose_judge(study, judge)
    selection = Selection(where, q)
    selection.check_size()
    run_ids = select_ids(study, chosen, selection, sort)
    reviews = [get_review(study, run_id, chosen) for run_id in run_ids[(page - 1) * per_page : page * per_page]]
    return ReviewPage(total=len(run_ids), page=page, per_page=per_page, reviews=reviews)


@router.get(
    "/api/reviews/{run_id:path}",
    response_model=Review,
    responses={202: {"model": Receipt, "description": "The run waits for its review."}, **problems(404)},
)
def read_review(run_id: str, study: TheStudy, judge: str | None = None) -> Review | Response:
    job = find_job(study, run_id)
    if job is None:
        return get_review(study, run_id, judge_of_run(study, run_id, judge))
    if job.error:
        raise HTTPException(422, job.error)
    return JSONResponse(Receipt(run_id=run_id, status="queued").model_dump(), 202, {"Retry-After": "1"})


@router.get("/api/search")
def search_runs(
    study: TheStudy,
    pattern: str,
    literal: bool = False,
    ignore_case: bool = False,
    part: Many = (),
    context: int = 0,
    where: Where = (),
    judge: str | None = None,
    start: str = "",
    limit: Annotated[int, Query(ge=1, le=10_000)] = 200,
) -> MatchPage:
    """As `judge grep --json`. It stops after the run that brings it to `limit` matches, or after a few seconds."""
    selection = Selection(where)
    selection.check_size()
    wanted = search.Query(pattern, literal, ignore_case, part, context)
    found = search.Search(study, choose_judge(study, judge), wanted, selection, seconds=SEARCH_SECONDS, start=start)
    matches: list[search.Match] = []
    for match in found:
        if len(matches) >= limit and match.run_id != matches[-1].run_id:
            return MatchPage(matches=matches, next_start=match.run_id, damaged=len(found.damaged))
        matches.append(match)
    return MatchPage(matches=matches, next_start=found.stopped_at, damaged=len(found.damaged))


@router.get("/api/systems")
def read_systems(study: TheStudy) -> list[SystemListing]:
    return list_systems(study)


@router.get("/api/profile")
def read_profile(
    study: TheStudy,
    system: Many = (),
    where: Where = (),
    by: str | None = None,
    judge: str | None = None,
) -> Profile:
    """As `judge profile --json`."""
    return profile(study, system, judge=judge, where=where, by=by)


@router.get("/api/compare")
def read_comparison(
    study: TheStudy, a: str, b: str, where: Where = (), by: str | None = None, judge: str | None = None
) -> Comparison:
    """As `judge compare --json`."""
    return compare(study, a, b, judge=judge, where=where, by=by)


@router.get("/healthz", responses={503: {"model": Health | ErrorDetail, "description": "The judge has stopped."}})
def read_health(request: Request, response: Response, service: TheService, study: TheStudy) -> Health:
    worker, (queued, failed) = service.worker, count_jobs(study)
    response.status_code = 503 if worker.stopped else 200
    private = {"judge": worker.judge.name, "detail": worker.stopped} if request.state.trusted else {}
    return Health(status="stopped" if worker.stopped else "ok", queued=queued, failed=failed, **private)
