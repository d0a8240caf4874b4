"""A model's reply as a pydantic model. It is the source of the schema, and the quote check is its validator."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache, cached_property, lru_cache
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError, create_model, model_validator

from judge.judging.encoded_text import EncodedText
from judge.judging.prompts.evidence import BadReply, RunTexts, check_evidence
from judge.records import Case, Evidence, Rubric

# Pydantic's validation context is not used, because instructor would then run the prompt as a Jinja template.
_asked_about: ContextVar[tuple[Case | RunTexts, Rubric, str | EncodedText]] = ContextVar("asked_about")


class Reply(BaseModel):
    """A reply that has passed the checks. It can be validated only inside `checking_against`."""

    model_config = ConfigDict(hide_input_in_errors=True, defer_build=True)

    # A model writes the keys in this order, so it commits to a level only after its evidence and reason.
    evidence: tuple[Evidence, ...]
    reason: str
    level: str

    @model_validator(mode="after")
    def _check_quotes(self) -> Self:
        _ = self.checked_evidence
        return self

    @cached_property
    def checked_evidence(self) -> tuple[Evidence, ...]:
        """The reply's quotes as they stand in the run. Validating works them out, and fails if they are not there."""
        return check_evidence(self.evidence, self.level, *_asked_about.get())

    @classmethod
    @cache
    def model_json_schema(cls, *_: Any, **__: Any) -> dict[str, Any]:  # type: ignore[override]
        """Return the schema in the plain form that every server's strict mode takes."""
        schema = super().model_json_schema()
        return _plain_schema(schema, schema["$defs"])


class Refused(ValueError):
    """Raised when no reply passed the checks. `claimed_level` is the last valid level that one of them named."""

    def __init__(self, reason: str, claimed_level: str | None) -> None:
        super().__init__(reason)
        self.claimed_level = claimed_level


@lru_cache(maxsize=256)
def reply_model(levels: tuple[str, ...]) -> type[Reply]:
    """Make the reply model of a rubric with these levels."""
    level: Any = Literal[levels]
    return create_model("verdict", __base__=Reply, level=level)


@contextmanager
def checking_against(run: Case | RunTexts, rubric: Rubric, prompt: str | EncodedText) -> Iterator[None]:
    """Give the validator of `Reply` the run to look for quotes in. Concurrent tasks each have their own."""
    token = _asked_about.set((run, rubric, prompt))
    try:
        yield
    finally:
        _asked_about.reset(token)


def accept(text: str, run: Case | RunTexts, rubric: Rubric, prompt: str | EncodedText) -> Reply:
    """Check the text of a reply, whether it is from a model, a batch or the cache. Raises Refused."""
    try:
        with checking_against(run, rubric, prompt):
            return reply_model(rubric.level_names).model_validate_json(text)
    except ValidationError as error:
        raise Refused(refusal_reason(error, rubric), claimed_level([text], rubric)) from None


def refusal_reason(error: ValidationError, rubric: Rubric) -> str:
    """Say in a sentence what was wrong with a reply."""
    first = error.errors()[0]
    if isinstance(cause := first.get("ctx", {}).get("error"), BadReply):
        return str(cause)
    if first["type"] == "literal_error":
        return f"The level must be one of {', '.join(rubric.level_names)}."
    fault = f"{'.'.join(map(str, first['loc']))}: {first['msg']}".removeprefix(": ")
    return f'The reply must be exactly one JSON object with "evidence", "reason" and "level" ({fault}).'


def claimed_level(replies: Sequence[str], rubric: Rubric) -> str | None:
    """Return the last valid level that these refused replies name."""
    for text in reversed(replies):
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            if (level := json.loads(text)["level"]) in rubric.level_names:
                return str(level)
    return None


def _plain_schema(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Inline references, drop titles and descriptions, and allow no other keys than those named."""
    if "$ref" in schema:
        return _plain_schema(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    plain: dict[str, Any] = {key: schema[key] for key in ("type", "enum") if key in schema}
    if "items" in schema:
        plain["items"] = _plain_schema(schema["items"], definitions)
    if "properties" in schema:
        fields = {name: _plain_schema(field, definitions) for name, field in schema["properties"].items()}
        plain |= {"properties": fields, "required": list(fields), "additionalProperties": False}
    return plain
