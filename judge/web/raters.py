"""Who is labelling: the name that a browser remembers, and a record of the verdicts that its rater has seen."""

from typing import Annotated
from urllib.parse import quote, unquote

from fastapi import Depends, Request, Response
from pydantic import BeforeValidator, TypeAdapter, ValidationError

from judge.study import Study
from judge.study.labels import record_seen
from judge.web.messages import Name
from judge.web.service import TheService

_COOKIE = "judge_rater"
_YEAR = 365 * 24 * 3600

RaterName = Annotated[Name, BeforeValidator(lambda typed: typed.strip() if isinstance(typed, str) else typed)]
_NAMES: TypeAdapter[str] = TypeAdapter(RaterName)


def remembering(response: Response, rater: str | None) -> Response:
    """Have the browser remember the rater's name. It is a convenience, and proves nothing."""
    if rater:
        response.set_cookie(_COOKIE, quote(rater), max_age=_YEAR, httponly=True, samesite="lax")
    return response


async def _remembered(request: Request) -> str | None:
    try:
        return _NAMES.validate_python(unquote(request.cookies.get(_COOKIE, "")))
    except ValidationError:
        return None


RememberedRater = Annotated[str | None, Depends(_remembered)]


def note_verdicts_seen(request: Request, service: TheService, rater: RememberedRater) -> None:
    """Record that the browser's rater opens a page with verdicts, and the runs that it shows in full."""
    if rater is None or not request.state.trusted:
        return
    run_ids = [request.path_params["run_id"]] if "run_id" in request.path_params else []
    if request.url.path == "/pair":
        run_ids += [request.query_params.get(side, "") for side in ("a", "b")]
    with Study(service.settings.setup.study) as study:
        record_seen(study, rater, run_ids)
