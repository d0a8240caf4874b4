"""The bodies of the API's requests and answers."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StrictBool, StrictInt

from judge.records import Record, Review
from judge.study.search import Match


def _addressable(name: str) -> str:
    if name != name.strip() or not name.isprintable() or "|" in name or {".", ".."} & set(name.split("/")):
        raise ValueError(
            "a name holds no control character, no |, no space at either end and no . or .. between slashes"
        )
    return name


Name = Annotated[str, Field(min_length=1, max_length=200), AfterValidator(_addressable)]
Seed = Annotated[int, Field(ge=0, lt=2**31)]


class Submission(BaseModel):
    """A run sent for review. Every field is content: none names a file, an endpoint or a key."""

    model_config = ConfigDict(extra="forbid")

    system: Name
    task_id: Name
    trajectory: dict[str, Any] | list[Any] | str = Field(description="The log, as JSON or as text, in any format.")
    attempt: Name | StrictInt | None = None
    patch: str | None = Field(default=None, description="The agent's final diff. Default: the one in the log.")
    gold: str | None = Field(default=None, description="The reference diff.")
    issue: str | None = None
    resolved: StrictBool | None = None


class Receipt(Record):
    """A submitted run's id, and whether it has been reviewed yet."""

    run_id: str
    status: Literal["queued", "reviewed"]


class ReviewPage(Record):
    """One page of the reviews that match a query."""

    total: int
    page: int
    per_page: int
    reviews: list[Review]


class MatchPage(Record):
    """The lines that match a search, from whole runs."""

    matches: list[Match]
    # If not every run was searched: the `start` with which to go on.
    next_start: str | None
    # The number of runs that could not be read, and so were not searched.
    damaged: int


class Health(Record):
    """Whether the judge is working, and how many runs are waiting or have failed."""

    status: Literal["ok", "stopped"]
    queued: int
    failed: int
    # These two are only for those who have the token.
    judge: str | None = None
    detail: str | None = None


class ErrorDetail(Record):
    """The body of every error response."""

    detail: str
