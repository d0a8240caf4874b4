"""Ask, and after a bad reply ask once more with the reason. Slow to import: only a cache miss needs it."""

import logging
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import instructor
from instructor.core import InstructorRetryException, ResponseParsingError
from instructor.v2.core.function_calls import ResponseSchema
from openai.types import CompletionUsage
from openai.types.chat import ChatCompletion, ChatCompletionMessage
from openai.types.chat.chat_completion import Choice

from judge.judging.model.completions import Completion
from judge.judging.model.replies import Accepted, Refused
from judge.judging.transport import Json, RequestFailed


@dataclass
class _Exchange:
    complete: Callable[[list[Json]], Awaitable[Completion]]
    accept: Callable[[str], Accepted]
    served_model: str | None = None
    accepted: Accepted | None = None
    refused: Refused | None = None


# instructor's own `context=` would run the logs in the prompt as Jinja templates.
_exchange: ContextVar[_Exchange] = ContextVar("exchange")


class _CheckedReply(ResponseSchema):
    """Hands instructor's validation to the checks that batch answers pass too."""

    @classmethod
    def model_validate_json(cls, json_data: Any, **_: Any) -> Self:
        exchange = _exchange.get()
        try:
            exchange.accepted = exchange.accept(json_data)
        except Refused as refused:
            if exchange.refused and not refused.claimed_level:
                refused.claimed_level = exchange.refused.claimed_level
            exchange.refused = refused
            raise ResponseParsingError(str(refused)) from None
        return cls()

    @classmethod
    def model_json_schema(cls, *_: Any, **__: Any) -> Json:
        # The rubric's schema goes into the request below instructor, in the form that the endpoint takes.
        return {"type": "object", "properties": {}}


async def ask(
    messages: list[Json], complete: Callable[[list[Json]], Awaitable[Completion]], accept: Callable[[str], Accepted]
) -> tuple[Accepted, str | None]:
    """A checked reply and the model that served it. Raises Refused, or whatever `complete` raises."""
    exchange = _Exchange(complete, accept)
    _exchange.set(exchange)
    try:
        await _create()(messages=messages, response_model=_CheckedReply, max_retries=1)
    except InstructorRetryException as error:
        cause = error.__cause__ or error
        if exchange.refused and isinstance(cause, ResponseParsingError):
            raise exchange.refused from None
        if exchange.refused and isinstance(cause, RequestFailed) and cause.kind != "overflow":
            raise Refused(f"{exchange.refused} Asking again failed: {cause}", exchange.refused.claimed_level) from None
        raise cause from None
    assert exchange.accepted
    return exchange.accepted, exchange.served_model


@cache
def _create() -> Any:
    # Failures are reported with their verdicts; without a handler instructor would also print each to stderr.
    logging.getLogger("instructor").addHandler(logging.NullHandler())
    return instructor.patch(create=_send, mode=instructor.Mode.JSON_SCHEMA)


async def _send(messages: list[Json], **_: Any) -> ChatCompletion:
    exchange = _exchange.get()
    text, exchange.served_model = await exchange.complete(messages)
    choice = Choice(index=0, finish_reason="stop", message=ChatCompletionMessage(role="assistant", content=text))
    # Tokens are counted below. With no usage at all, instructor tries to import other SDKs on every call.
    usage = CompletionUsage(prompt_tokens=0, completion_tokens=0, total_tokens=0)
    return ChatCompletion(id="", object="chat.completion", created=0, model="", choices=[choice], usage=usage)
