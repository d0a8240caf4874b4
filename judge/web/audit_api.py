"""The HTTP API for audits and labels."""

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from judge.insight.audit import Audit, audit
from judge.study import choose_judge
from judge.study.labels import Label, list_labels, put_label
from judge.web.api import Where, problems
from judge.web.messages import Name
from judge.web.pages.label import find_rubric
from judge.web.service import TheStudy

router = APIRouter(responses=problems(401, 403, 422, 503))


class NewLabel(BaseModel):
    """A person's label to store for a run."""

    model_config = ConfigDict(extra="forbid")

    run_id: str = Field(max_length=1000)
    rubric: Name
    label: str = Field(max_length=1000, description="A level, or several joined by |.")
    rater: Name


@router.get("/api/audit")
def read_audit(study: TheStudy, where: Where = (), judge: str | None = None, against: str | None = None) -> Audit:
    """Against the study's labels. Each of `lines` is a line of `judge audit --json`."""
    return audit(study, judge=judge, against=against, where=where)


@router.get("/api/labels")
def read_labels(study: TheStudy, run_id: str | None = None) -> list[Label]:
    return list_labels(study, run_id)


@router.post("/api/labels", status_code=201, responses=problems(400, 404, 413))
def add_label(sent: NewLabel, study: TheStudy) -> Label:
    """Counts in audits. It does not correct rates, since its run is not known to be drawn at random."""
    return put_label(study, sent.run_id, find_rubric(choose_judge(study), sent.rubric), sent.label, sent.rater)
