"""What the routes of pages are handed: the reader's study and judge, and a form's fields."""

from typing import Annotated
from urllib.parse import parse_qsl

from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse

from judge.study import choose_judge, list_judges
from judge.study.jobs import count_jobs
from judge.web.links import Links
from judge.web.rendering import Page, render
from judge.web.service import TheService, TheStudy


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
