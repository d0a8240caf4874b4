"""What the cache holds."""

from typing import Literal

from pydantic import AwareDatetime, Field

from judge.records import Evidence, Record, digest


class Entry(Record):
    kind: str
    key: str


class Inputs(Record):
    """All that can change an answer, and nothing else."""

    model: str
    # The endpoint's address, or a hash of the model file.
    source: str
    temperature: float
    max_output_tokens: int | None
    reasoning_effort: str | None
    system_message: str
    user_message: str
    reply_schema: str
    sample: int

    @property
    def key(self) -> str:
        return digest(self.model_dump())


class Answer(Entry):
    """A reply that passed the checks."""

    kind: Literal["answer"] = "answer"
    inputs: Inputs
    level: str
    reason: str
    evidence: tuple[Evidence, ...]
    served_model: str | None
    # The rest is for upkeep, and is no part of the key.
    judge: str
    run_id: str
    log_hash: str
    rubric: str
    rubric_version: str
    made: AwareDatetime


class Shrunk(Entry):
    """Questions that the server had no room for, and the budget at which they were answered instead."""

    kind: Literal["shrunk"] = "shrunk"
    judge: str
    max_chars: int = Field(gt=0)


class Served(Entry):
    """What a model's server said of itself when its first answers were stored."""

    kind: Literal["served"] = "served"
    judge: str
    window: int | None = Field(gt=0)
    model: str | None = None


class Weights(Entry):
    """The hash of a model file, which takes seconds to work out."""

    kind: Literal["weights"] = "weights"
    sha256: str


class Submitted(Entry):
    """A batch that the provider has, and whose answers have not been collected."""

    kind: Literal["submitted"] = "submitted"
    base_url: str
    model: str
    requests: tuple[str, ...]
