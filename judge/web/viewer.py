"""What the routes of pages are handed: the reader's study and judge, and a form's fields."""

from typing import Annotated
from urllib.parse import parse_qsl

from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse

from judge.present.marks import judge_names
from judge.study import choose_judge, list_judges
from judge.study.jobs import count_jobs
from judge.web.links import Links
from judge.web.pages.filters import slice_clauses
from judge.web.rendering import Page, render
from judge.web.service import TheService, TheStudy


class _Viewer:
    """One request's study, judge and systems, and the frame that its page goes in."""

    def __init__(self, request: Request, service: TheService, study: TheStudy, judge: str | None = None) -> None:
        self.study = study
        self.judge = judge or None
        self.systems = tuple(dict.fromkeys(request.query_params.getlist("system")))
        self._request = request
        self._service = service

    def show(self, page: Page) -> Response:
        """Render the page under the navigation bar, whose tabs keep the chosen judge, systems and tasks."""
        parameters = self._request.query_params
        shown = page.context.get("judge") or choose_judge(self.study, self.judge)
        html = render(
            page,
            Links(self.judge, self.systems if page.systems is None else page.systems),
            judge_names=judge_names(shown.by_rubric) if shown.name else None,
            judges=list(list_judges(self.study)),
            parameters=[pair for pair in parameters.multi_items() if pair[0] != "judge"],
            tab_slices=slice_clauses(parameters.getlist("where")),
            queued=count_jobs(self.study)[0],
            stopped=self._service.worker.stopped,
            can_sign_out=self._service.settings.token is not None,
        )
        return HTMLResponse(html, page.status)


async def _form(request: Request) -> dict[str, str]:
    return dict(parse_qsl((await request.body()).decode(errors="replace")))


Viewer = Annotated[_Viewer, Depends()]
Form = Annotated[dict[str, str], Depends(_form)]
