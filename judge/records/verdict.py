"""A judge's answer to one rubric. A failure is its own type, so that it cannot be averaged."""

from typing import Annotated, Literal

from pydantic import Field, JsonValue

from judge.records.base import Record
from judge.records.process import Evidence


class JudgeIdentity(Record):
    """A judge's name and settings. Changing either makes another judge. It never holds an API key."""

    name: str
    settings: dict[str, JsonValue] = Field(default_factory=dict)


class _Verdict(Record):
    judge: str
    rubric_version: str


class Rated(_Verdict):
    """A verdict that gives a level, with its reason and evidence."""

    status: Literal["rated"] = "rated"
    level: str
    reason: str
    evidence: tuple[Evidence, ...] = ()
    # The level stands in for a judgement that rules cannot make.
    proxy: bool = False
    # The model that the server said it used.
    served_model: str | None = None
    # With several samples: each one's level, and the share that differ from `level`.
    samples: tuple[str, ...] = ()
    flip_rate: float | None = None


class Unscored(_Verdict):
    """A verdict that failed, with the error. It has no level."""

    status: Literal["unscored"] = "unscored"
    level: None = None
    error: str
    claimed_level: str | None = None
    # The model's server was not working, so asking again later may succeed.
    outage: bool = False


class Undetermined(_Verdict):
    """This judge cannot tell. That is no failure, so it is not asked again, but the run's level is unknown."""

    status: Literal["undetermined"] = "undetermined"
    level: None = None
    reason: str


class NotApplicable(_Verdict):
    """A verdict that the rubric does not apply to the run, with the reason."""

    status: Literal["not_applicable"] = "not_applicable"
    level: None = None
    reason: str


Verdict = Annotated[Rated | Undetermined | Unscored | NotApplicable, Field(discriminator="status")]
