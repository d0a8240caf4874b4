"""The HTTP API for audits and labels."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from judge.errors import JudgeError
from judge.insight.audit import Audit, audit
from judge.insight.audit.label_transfer import Imported, import_content, labels_file, select_labels
from judge.study import choose_judge
from judge.study.labels import Label, amend_label, held_label, put_label, remove_labels
from judge.web.api import Many, Where, problems
from judge.web.messages import Name, Seed
from judge.web.pages.label import find_rubric
from judge.web.raters import RaterName
from judge.web.service import TheStudy

_Levels = Annotated[str, Field(min_length=1, max_length=1000, description="A level, or several joined by |.")]
_MEDIA_TYPES = {
    "csv": "text/csv",
    "jsonl": "application/jsonl",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_FILE_BODY = {"required": True, "content": {"application/octet-stream": {"schema": {"type": "string"}}}}

router = APIRouter(responses=problems(401, 403, 422, 503))


class NewLabel(BaseModel):
    """A person's label to store for a run. Each label that `GET /api/labels` gives can be posted as it is."""

    model_config = ConfigDict(extra="forbid")

    run_id: str = Field(max_length=1000)
    rubric: Name
    label: _Levels | None
    rater: RaterName
    log_hash: str | None = Field(default=None, description="If given, it must be that of the run's present log.")
    draw: Seed | None = Field(default=None, description="The seed of the random order that offered the run.")
    revised: _Levels | None = None
    settled: _Levels | None = None
    note: str | None = Field(default=None, max_length=4000)
    withdrawn: bool | None = None


@router.get("/api/audit")
def read_audit(
    study: TheStudy,
    where: Where = (),
    judge: str | None = None,
    against: str | None = None,
    rubric: Many = (),
    revised: bool = False,
) -> Audit:
    """Against the study's labels. Each of `lines` is a line of `judge audit --json`."""
    return audit(study, judge=judge, against=against, where=where, rubrics=rubric, revised=revised)


@router.get("/api/labels")
def read_labels(study: TheStudy, run_id: Many = (), rater: Many = (), rubric: Many = ()) -> list[Label]:
    return select_labels(study, rater, rubric, run_id)


@router.post("/api/labels", status_code=201, responses=problems(400, 404, 413))
def add_label(sent: NewLabel, study: TheStudy) -> Label:
    """Counts in audits, but corrects rates only with a `draw`. A change to a drawn label is stored as `revised`."""
    rubric = find_rubric(choose_judge(study), sent.rubric)
    remarks = sent.model_dump(include={"revised", "settled", "note", "withdrawn"}, exclude_none=True)
    if sent.label is None and sent.draw is None and not remarks:
        raise JudgeError("`label` may be null only with a `draw`, which records a skip, or with a remark on the run")
    with study.transaction():
        stored = put_label(study, sent.run_id, rubric, sent.label, sent.rater, sent.draw)
        if not str(stored.log_hash).startswith(sent.log_hash or ""):
            raise JudgeError(f"that label is for a different log than the study holds for {sent.run_id}")
        if remarks:
            amend_label(study, sent.run_id, rubric, sent.rater, **remarks)
        return held_label(study, sent.run_id, rubric, sent.rater)


@router.delete("/api/labels")
def delete_labels(study: TheStudy, rater: str, run_id: Many = (), rubric: Many = ()) -> list[Label]:
    """Deletes a rater's labels for good, and answers with them."""
    labels = select_labels(study, [rater], rubric, run_id)
    remove_labels(study, labels)
    return labels


@router.get("/api/labels/export", response_class=Response)
def export_labels(
    study: TheStudy,
    file_format: Annotated[Literal["csv", "jsonl", "xlsx"], Query(alias="format")] = "csv",
    rater: Many = (),
    rubric: Many = (),
) -> Response:
    """As `judge labels export`."""
    content = labels_file(select_labels(study, rater, rubric), file_format)
    headers = {"Content-Disposition": f'attachment; filename="labels.{file_format}"'}
    return Response(content, media_type=_MEDIA_TYPES[file_format], headers=headers)


async def _body(request: Request) -> bytes:
    return await request.body()


@router.post("/api/labels/import", responses=problems(413), openapi_extra={"requestBody": _FILE_BODY})
def import_labels(study: TheStudy, content: Annotated[bytes, Depends(_body)]) -> Imported:
    """As `judge labels import`. The body is the label file itself."""
    return import_content(study, content)
