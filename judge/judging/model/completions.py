"""Reading a chat completion: what it used, and the answer in it."""

import json
import re
from collections.abc import Sized
from typing import Any, NamedTuple

from pydantic_core import to_json

from judge.fileio.values import as_object
from judge.judging.encoded_text import EncodedText
from judge.judging.model.context_window import CutCheck
from judge.judging.model.failures import RequestFailed, failure_in

Json = dict[str, Any]

_THINKING_STARTS = ("<think>", "<thinking>", "[THINK]")
_THINKING_END = re.compile(r"</think(?:ing)?>|\[/THINK\]")
_OBJECT_START = re.compile(r'\{\s*"(?:evidence|reason|level)"\s*:')
_MOST_CANDIDATES = 8


class BilledTokens(NamedTuple):
    """The token counts that one request is billed for."""

    # `input` includes the two that follow it.
    input: int
    output: int
    cached: int = 0
    cache_written: int = 0


class Completion(NamedTuple):
    """A model's answer text, with the model that the server named."""

    text: str
    served_model: str | None


class PromptText:
    """All the text of a request's messages. Most checks need only its length, so it is joined only by `str`."""

    def __init__(self, body: Json) -> None:
        contents = (message["content"] for message in body["messages"])
        self._texts = [content if isinstance(content, EncodedText) else _text(content) for content in contents]

    def __len__(self) -> int:
        return sum(map(len, self._texts)) + len(self._texts) - 1

    def __str__(self) -> str:
        return "\n".join(map(str, self._texts))


def request_json(body: Json) -> bytes:
    """Serialise a request, in which a message's content may be an EncodedText."""
    settings = to_json({name: value for name, value in body.items() if name != "messages"})
    return b'%b,"messages":[%b]}' % (settings.removesuffix(b"}"), b",".join(map(_message_json, body["messages"])))


def as_plain_json(body: Json) -> Json:
    """Return a copy of a request that holds no EncodedText."""
    return dict(json.loads(request_json(body)))


def _message_json(message: Json) -> bytes:
    if isinstance(content := message["content"], EncodedText):
        return b'{"role":%b,"content":%b}' % (to_json(message["role"]), content.json)
    return to_json(message)


def tokens_used(reply: Json) -> BilledTokens | None:
    """Return a reply's token counts, or None if the server gave none. A prompt of zero tokens counts as none."""
    usage = as_object(reply.get("usage"))
    read, cached, stored = _input_tokens(usage)
    if not read or usage.get("completion_tokens") is None:
        return None
    # Some servers leave thinking out of the completion's count.
    written = max(_count(usage, "completion_tokens"), _count(usage, "total_tokens") - read)
    return BilledTokens(read, written, cached, stored)


def _input_tokens(usage: Json) -> tuple[int, int, int]:
    """Return the tokens of the whole prompt, and how many of them were read from and written to a cache."""
    read, details = _count(usage, "prompt_tokens"), as_object(usage.get("prompt_tokens_details"))
    # OpenAI's and DeepSeek's counts are parts of `prompt_tokens`. Anthropic's stand beside it, except where a gateway
    # has converted them, and so gives them under both names.
    cached_within = _count(details, "cached_tokens") or _count(usage, "prompt_cache_hit_tokens")
    stored_within = _count(details, "cache_write_tokens") or _count(details, "cache_creation_tokens")
    cached = cached_within or _count(usage, "cache_read_input_tokens")
    stored = stored_within or _count(usage, "cache_creation_input_tokens")
    if cached + stored > read or not (cached_within or stored_within):
        read += cached + stored
    return read, cached, stored


def error_in(reply: Json) -> object:
    """Return the error that a reply with status 200 reports, or None. OpenRouter puts an outage in the first choice."""
    choices = reply.get("choices")
    choice = as_object(choices[0]) if choices and isinstance(choices, list) else {}
    unexplained = {"message": "the reply ended in an error"} if choice.get("finish_reason") == "error" else None
    return reply.get("error") or choice.get("error") or unexplained


def read_completion(reply: Json, prompt: Sized, cuts: CutCheck) -> Completion:
    """Extract the answer from a server's reply to this prompt, which is a text or a PromptText.

    Raises RequestFailed for a fault that the model could not put right if it were told of it.
    """
    if error := error_in(reply):
        raise failure_in(error)
    choices = reply.get("choices")
    if not choices or not isinstance(choices, list):
        raise RequestFailed("dropped", "the server's reply has no choices")
    if read := _input_tokens(as_object(reply.get("usage")))[0]:
        cuts.check(prompt, read)
    finish, message = as_object(choices[0]).get("finish_reason"), as_object(as_object(choices[0]).get("message"))
    if finish == "length":
        way_out = "raise --max-output-tokens, or a --max-cost that is nearly spent"
        raise RequestFailed("no_answer", f"the reply was cut off at the output limit; {way_out}")
    if finish == "content_filter" or message.get("refusal"):
        raise RequestFailed("no_answer", "the model refused to answer, or a content filter stopped it")
    served = reply.get("model")
    served_model = _valid(served) if served and isinstance(served, str) else None
    return Completion(_valid(answer_in(_text(message.get("content")))), served_model)


def answer_in(content: str) -> str:
    """Return the one JSON answer in a reply, without thinking, code fences or prose.

    If there is not exactly one, return text that will not parse.
    """
    text = content.strip()
    if _is_json(text):
        return text
    # The opening tag may be in the chat template, and so not in the reply.
    end = _THINKING_END.search(text)
    starts_thinking = text.startswith(_THINKING_STARTS)
    if end and (starts_thinking or _answers(text[end.end() :]) or not _quoted(text, end.start())):
        text = text[end.end() :].strip()
    elif starts_thinking:
        text = ""
    answers = _answers(text)
    return text[slice(*answers[0])] if len(answers) == 1 else text or "(no answer)"


def _quoted(text: str, position: int) -> bool:
    """Return whether this position lies inside a JSON answer."""
    return any(start < position < end for start, end in _answers(text))


def _answers(text: str) -> list[tuple[int, int]]:
    """Return the start and end of each JSON answer.

    A broken one counts too, so that a draft beside it is not taken for the answer.
    """
    spans: list[tuple[int, int]] = []
    position = 0
    while len(spans) < _MOST_CANDIDATES and (start := _OBJECT_START.search(text, position)):
        try:
            position = json.JSONDecoder().raw_decode(text, start.start())[1]
        except (ValueError, RecursionError):
            position = start.end()
        spans.append((start.start(), position))
    return spans


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _text(content: object) -> str:
    if isinstance(content, list):
        return "".join(str(part.get("text", "")) for part in map(as_object, content) if part.get("type") == "text")
    return content if isinstance(content, str) else ""


def _valid(text: str) -> str:
    return text.encode(errors="replace").decode()


def _count(usage: Json, name: str) -> int:
    value = usage.get(name)
    return value if isinstance(value, int) and value > 0 else 0
