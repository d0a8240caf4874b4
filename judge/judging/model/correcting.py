"""Have a bad reply corrected: instructor finds its fault by the reply model, and asks once more with the reason.

This module is slow to import, so only a reply that fails the checks imports it.
"""

import logging
from collections.abc import Awaitable, Callable
from functools import lru_cache
from typing import Any

import instructor
from instructor.core import InstructorRetryException
from instructor.core.hooks import Hooks
from openai.types import CompletionUsage
from openai.types.chat import ChatCompletion, ChatCompletionMessage
from openai.types.chat.chat_completion import Choice
from pydantic import ValidationError

from judge.judging.model.completions import Completion, Json
from judge.judging.model.failures import RequestFailed
from judge.judging.model.requests import Request
from judge.judging.prompts.replies import Refused, Reply, checking_against, claimed_level, refusal_reason, reply_model

_CORRECT = "Correct your JSON ONLY RESPONSE, based on the following errors:"
# Failures are reported with their verdicts; without a handler instructor would also print each to stderr.
logging.getLogger("instructor").addHandler(logging.NullHandler())
# instructor derives a class from each reply model, which is too slow to do for every request.
_response_model = lru_cache(maxsize=256)(instructor.openai_schema)


async def corrected(
    request: Request, first: Completion, complete: Callable[[list[Json]], Awaitable[Completion]]
) -> tuple[Reply, str | None]:
    """Return a checked reply in place of the first, and the model that served it.

    Raises Refused, or whatever `complete` raises.
    """
    rubric, completions = request.as_asked, [first]

    faults: list[str] = []
    hooks = Hooks()
    hooks.on("parse:error", lambda error, **_: faults.append(refusal_reason(error, rubric)))

    async def send(messages: list[Json]) -> Completion:
        # Until instructor has found a fault, it is given the first reply, which has been paid for already.
        if faults:
            # instructor quotes pydantic's whole report, which has no limit on its length.
            reason = {"role": "user", "content": f"{_CORRECT}\n{faults[-1]}"}
            completions.append(await complete([*messages[:-1], reason]))
        return completions[-1]

    asked = [message | {"content": str(message["content"])} for message in request.messages]
    model = _response_model(reply_model(rubric.level_names))
    try:
        with checking_against(request.subject.texts, rubric, request.question.user):
            # Not strict, so that a step number written as "3" does not cost a second request.
            reply = await _create(
                messages=asked, response_model=model, max_retries=1, strict=False, send=send, hooks=hooks
            )
    except InstructorRetryException as error:
        cause = error.__cause__ or error
        claimed = claimed_level([completion.text for completion in completions], rubric)
        if isinstance(cause, ValidationError):
            raise Refused(faults[-1], claimed) from None
        if faults and isinstance(cause, RequestFailed) and cause.kind != "overflow":
            raise Refused(f"{faults[-1]} Asking again failed: {cause}", claimed) from cause
        raise cause from None
    return reply, completions[-1].served_model


async def _chat_completion(
    messages: list[Json], send: Callable[[list[Json]], Awaitable[Completion]], **_: Any
) -> ChatCompletion:
    """Send the messages, and hand instructor the completion without thinking or code fences.

    `Dialect` puts the reply model's schema into the request, in whichever form the server takes.
    """
    text, model = await send(messages)
    # With no usage at all, instructor tries to import other SDKs on every call.
    usage = CompletionUsage(prompt_tokens=0, completion_tokens=0, total_tokens=0)
    choice = Choice(index=0, finish_reason="stop", message=ChatCompletionMessage(role="assistant", content=text))
    return ChatCompletion(id="", object="chat.completion", created=0, model=model or "", choices=[choice], usage=usage)


_create: Any = instructor.patch(create=_chat_completion, mode=instructor.Mode.JSON_SCHEMA)
