"""Any OpenAI-compatible HTTP endpoint."""

import asyncio
import json
import os
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

from pydantic_core import to_json

from judge.errors import JudgeError
from judge.judging.model.completions import Json, error_in, prompt_text, tokens_used
from judge.judging.model.context_window import was_cut
from judge.judging.model.failures import RequestFailed, failure_of
from judge.judging.model.providers.base import Provider
from judge.judging.model.providers.presets import PRESETS
from judge.judging.model.settings import (
    OPENAI_KEY,
    OPENAI_URL,
    OTHER_KEY,
    SMALLEST_WINDOW,
    ModelSettings,
    usual_endpoint,
)

if TYPE_CHECKING:
    import httpx2
    from openai import AsyncOpenAI

_CONNECT_SECONDS = 10
# What vLLM, OpenRouter and Groq call the window in their lists of models.
_WINDOW_FIELDS = ("max_model_len", "context_length", "context_window")
# The tokens that Ollama keeps at the start of a prompt that it cuts: one more for a model with a BOS token.
_OLLAMA_KEEPS = (4, 5)


class OpenAICompatible(Provider):
    """A model behind OpenAI's chat-completions API, at OpenAI or anywhere else."""

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__(settings)
        self._root = settings.address.removesuffix("/v1")
        self._key = os.environ.get(settings.key_variable, "").strip()

    @staticmethod
    def serves(settings: ModelSettings) -> bool:
        return True

    @staticmethod
    def with_defaults(settings: ModelSettings) -> ModelSettings:
        """Supply the address and key of the preset that the model's name begins with, or else OpenAI's address."""
        if settings.base_url:
            return settings
        prefix, colon, name = settings.model.partition(":")
        if not colon or (preset := PRESETS.get(prefix)) is None:
            return ModelSettings(**dict(settings) | {"base_url": usual_endpoint()})
        if not name:
            raise JudgeError(f"--model {prefix}:NAME needs the model's name after the colon")
        key = settings.api_key_env or preset.key_variable()
        return ModelSettings(**dict(settings) | {"model": name, "base_url": preset.base_url(), "api_key_env": key})

    async def send(self, body: Json) -> Json:
        import httpx2

        with self.failures():
            async with asyncio.timeout(self.settings.timeout):
                # The SDK's own calls build the address and headers anew for each request, at twice the CPU.
                url, headers = self._chat_route
                request = httpx2.Request("POST", url, headers=headers, content=to_json(body))
                response = await self._http.send(request)
        if not response.is_success:
            raise self._failure_of(response)
        try:
            reply = json.loads(response.content)
        except (ValueError, RecursionError):
            reply = None
        if not isinstance(reply, dict):
            raise RequestFailed("dropped", f"{self.settings.base_url} answered with something that is not JSON")
        if error := error_in(reply):
            reply["error"] = json.loads(self._without_key(json.dumps(error)))
        if reply.get("system_fingerprint") == "fp_ollama":
            await self._check_ollama_read_all(body, reply)
        return reply

    async def context_window(self) -> int | None:
        return None if self.settings.base_url == OPENAI_URL else await _if_told(self._listed_window())

    async def close(self) -> None:
        if "client" in self.__dict__:
            await self.client.close()

    @cached_property
    def client(self) -> "AsyncOpenAI":
        """The SDK's client for this endpoint. Raises RequestFailed if the key is missing or malformed."""
        import openai

        variable = self.settings.key_variable
        if not self._key and (self.settings.api_key_env or self.settings.base_url == OPENAI_URL):
            raise RequestFailed("fatal", f"{variable} is not set; for a server of your own, give --base-url")
        if not (self._key.isascii() and self._key.isprintable()):
            raise RequestFailed("fatal", f"{variable} holds characters that no key has")
        # The SDK adds headers from OPENAI_* variables, which are meant for one key at one endpoint.
        is_theirs = variable == OPENAI_KEY and self.settings.is_usual_endpoint
        custom = [line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()]
        withheld = [] if is_theirs else ["OpenAI-Organization", "OpenAI-Project", *filter(None, custom)]
        key = self._key or "none"
        headers: dict[str, Any] = dict.fromkeys(withheld, openai.omit)
        version = self.settings.api_version
        if version:
            # Azure's versioned routes take a key in this header, and only an Entra token as a bearer.
            headers["api-key"] = key
        return openai.AsyncOpenAI(
            base_url=self.settings.address,
            default_query={"api-version": version} if version else None,
            api_key=key,
            admin_api_key="",
            default_headers=headers | ({"Authorization": f"Bearer {key}"} if withheld else {}),
            max_retries=0,
            timeout=self._http.timeout,
            http_client=self._http,
        )

    @cached_property
    def _http(self) -> "httpx2.AsyncClient":
        import httpx2

        return httpx2.AsyncClient(
            timeout=httpx2.Timeout(self.settings.timeout, connect=_CONNECT_SECONDS),
            # A redirect would carry the logs to an address that the user never named.
            follow_redirects=False,
            # The sender bounds the requests. The SDK's limit would make all past the hundredth connect anew.
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
        )

    @cached_property
    def _chat_route(self) -> tuple["httpx2.URL", "httpx2.Headers"]:
        """The address and headers that the SDK would give a chat completion."""
        import httpx2

        client, version = self.client, self.settings.api_version
        url = httpx2.URL(
            f"{self.settings.address}/chat/completions", params={"api-version": version} if version else None
        )
        headers = httpx2.Headers(self._http.headers)
        for name, value in (client.auth_headers | client.default_headers).items():
            if isinstance(value, str):
                headers[name] = value
        return url, headers

    @contextmanager
    def failures(self) -> Iterator[None]:
        """Turn the client's errors, which cannot be pickled and may repeat the key, into RequestFailed."""
        import httpx2
        import openai

        try:
            yield
        except openai.APIStatusError as error:
            raise self._failure_of(error.response) from None
        except (openai.APIConnectionError, httpx2.RequestError, OSError) as error:
            fault = error.__cause__ if isinstance(error, openai.APIConnectionError) else error
            cause = self._without_key(str(fault or "")) or "no reply"
            if isinstance(fault, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
                raise RequestFailed("unreachable", f"cannot reach {self.settings.base_url} ({cause})") from None
            if isinstance(fault, TimeoutError | httpx2.TimeoutException):
                raise RequestFailed("timeout", f"no reply within {self.settings.timeout:g} s (--timeout)") from None
            raise RequestFailed("dropped", f"the connection was lost ({cause})") from None

    def _failure_of(self, response: "httpx2.Response") -> RequestFailed:
        failure = failure_of(response.status_code, self._without_key(response.text), response.headers)
        if failure.kind == "fatal" or response.status_code == 403:
            failure.message += f"; {self._key_advice()}"
        elif failure.kind == "denied":
            failure.message += f"; check --model, and the base URL {self.settings.base_url} (most end in /v1)"
        return failure

    def _key_advice(self) -> str:
        variable = self.settings.key_variable
        advice = f"the key for {self.settings.base_url} is read from {variable}"
        if not self._key:
            advice += ", which is not set"
        if variable == OTHER_KEY and os.environ.get(OPENAI_KEY):
            advice += f". {OPENAI_KEY} was not sent: if it is meant for this endpoint, add --api-key-env {OPENAI_KEY}"
        return advice

    def _without_key(self, text: str) -> str:
        # A placeholder such as "x" is no secret, and replacing it would garble the text.
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text

    async def _listed_window(self) -> object:
        models = (await self._get("/models"))["data"]
        named = [model for model in models if model.get("id") == self.settings.model]
        if any(model.get("owned_by") == "llamacpp" for model in models):
            properties = await self._get(f"{self._root}/props")
            return properties["default_generation_settings"]["n_ctx"]
        return next((model[field] for model in named for field in _WINDOW_FIELDS if field in model), None)

    async def _check_ollama_read_all(self, body: Json, reply: Json) -> None:
        """Raise an overflow if the token count shows that Ollama cut the prompt.

        Ollama cuts a long prompt to its window, or to a little over half of it, and tells the window only of a loaded
        model. The count is therefore never taken for the window.
        """
        window, used = await _if_told(self._loaded_window()), tokens_used(reply)
        if not (window and used):
            return
        is_halved = used.input in [window - (window - kept) // 2 for kept in _OLLAMA_KEEPS]
        # A model may set its own number of tokens to keep.
        is_cut_otherwise = used.input > window // 2 and was_cut(prompt_text(body), used.input)
        if used.input >= window - 1 or is_halved or is_cut_otherwise:
            raise RequestFailed("overflow", f"Ollama cut a prompt to fit {window:,} tokens", window=window)

    async def _loaded_window(self) -> object:
        names = (self.settings.model, f"{self.settings.model}:latest")
        loaded = (await self._get(f"{self._root}/api/ps"))["models"]
        return next((model["context_length"] for model in loaded if model["name"] in names), None)

    async def _get(self, path: str) -> Any:
        import httpx2

        with self.failures():
            return (await self.client.get(path, cast_to=httpx2.Response)).json()


async def _if_told(asking: Awaitable[object]) -> int | None:
    """Return the window that a server reports, or None if it gives no usable one. Servers need not report it."""
    try:
        window = await asyncio.wait_for(asking, _CONNECT_SECONDS)
    except (RequestFailed, TimeoutError, ValueError, LookupError, TypeError, AttributeError):
        return None
    return window if isinstance(window, int) and window >= SMALLEST_WINDOW else None
