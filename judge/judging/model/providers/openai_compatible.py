"""Any OpenAI-compatible HTTP endpoint."""

import asyncio
import json
import os
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

from pydantic_core import to_json

from judge.judging.model.completions import Json, tokens_used
from judge.judging.model.failures import RequestFailed, failure_of
from judge.judging.model.providers.base import Provider
from judge.judging.model.settings import OPENAI_KEY, OPENAI_URL, OTHER_KEY, SMALLEST_WINDOW, ModelSettings

if TYPE_CHECKING:
    from openai import AsyncOpenAI

_CONNECT_SECONDS = 10
# What vLLM, OpenRouter and Groq call the window in their lists of models.
_WINDOW_FIELDS = ("max_model_len", "context_length", "context_window")


class OpenAICompatible(Provider):
    """A model behind OpenAI's chat-completions API, at OpenAI or anywhere else."""

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__(settings)
        self._root = settings.base_url.removesuffix("/v1")
        self._key = os.environ.get(settings.key_variable, "").strip()

    @staticmethod
    def serves(settings: ModelSettings) -> bool:
        return bool(settings.base_url)

    async def send(self, body: Json) -> Json:
        import httpx2

        with self.failures():
            async with asyncio.timeout(self._settings.timeout):
                # The typed `create` would walk the body and build a tree of models, at several times the CPU.
                response = await self.client.post("/chat/completions", content=to_json(body), cast_to=httpx2.Response)
        try:
            reply = json.loads(response.content)
        except (ValueError, RecursionError):
            reply = None
        if not isinstance(reply, dict):
            raise RequestFailed("dropped", f"{self._settings.base_url} answered with something that is not JSON")
        if reply.get("error"):
            reply["error"] = json.loads(self._without_key(json.dumps(reply["error"])))
        if reply.get("system_fingerprint") == "fp_ollama":
            await self._check_ollama_read_all(reply)
        return reply

    async def context_window(self) -> int | None:
        return None if self._settings.base_url == OPENAI_URL else await _if_told(self._listed_window())

    async def close(self) -> None:
        if "client" in self.__dict__:
            await self.client.close()

    @cached_property
    def client(self) -> "AsyncOpenAI":
        """The SDK's client for this endpoint. Raises RequestFailed if the key is missing or malformed."""
        import httpx2
        import openai

        variable = self._settings.key_variable
        if not self._key and (self._settings.api_key_env or self._settings.base_url == OPENAI_URL):
            raise RequestFailed("fatal", f"{variable} is not set; for a server of your own, give --base-url")
        if not (self._key.isascii() and self._key.isprintable()):
            raise RequestFailed("fatal", f"{variable} holds characters that no key has")
        # The SDK adds headers from OPENAI_* variables, which are meant for one key at one endpoint.
        is_theirs = variable == OPENAI_KEY and self._settings.is_usual_endpoint
        custom = [line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()]
        withheld = [] if is_theirs else ["OpenAI-Organization", "OpenAI-Project", *filter(None, custom)]
        key = self._key or "none"
        headers: dict[str, Any] = dict.fromkeys(withheld, openai.omit)
        return openai.AsyncOpenAI(
            base_url=self._settings.base_url,
            api_key=key,
            admin_api_key="",
            default_headers=headers | ({"Authorization": f"Bearer {key}"} if withheld else {}),
            max_retries=0,
            timeout=httpx2.Timeout(self._settings.timeout, connect=_CONNECT_SECONDS),
            http_client=httpx2.AsyncClient(
                # A redirect would carry the logs to an address that the user never named.
                follow_redirects=False,
                # The sender bounds the requests. The SDK's limit would make all past the hundredth connect anew.
                limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
            ),
        )

    @contextmanager
    def failures(self) -> Iterator[None]:
        """Turn the SDK's errors, which cannot be pickled and may repeat the key, into RequestFailed."""
        import httpx2
        import openai

        try:
            yield
        except openai.APIStatusError as error:
            failure = failure_of(error.status_code, self._without_key(error.response.text), error.response.headers)
            if failure.kind == "fatal" or error.status_code == 403:
                failure.message += f"; {self._key_advice()}"
            elif failure.kind == "denied":
                failure.message += f"; check --model, and the base URL {self._settings.base_url} (most end in /v1)"
            raise failure from None
        except (openai.APIConnectionError, TimeoutError) as error:
            cause = self._without_key(str(error.__cause__ or "")) or "no reply"
            if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
                raise RequestFailed("unreachable", f"cannot reach {self._settings.base_url} ({cause})") from None
            if isinstance(error, TimeoutError | openai.APITimeoutError):
                raise RequestFailed("timeout", f"no reply within {self._settings.timeout:g} s (--timeout)") from None
            raise RequestFailed("dropped", f"the connection was lost ({cause})") from None

    def _key_advice(self) -> str:
        variable = self._settings.key_variable
        advice = f"the key for {self._settings.base_url} is read from {variable}"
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
        named = [model for model in models if model.get("id") == self._settings.model]
        if any(model.get("owned_by") == "llamacpp" for model in models):
            properties = await self._get(f"{self._root}/props")
            return properties["default_generation_settings"]["n_ctx"]
        return next((model[field] for model in named for field in _WINDOW_FIELDS if field in model), None)

    async def _check_ollama_read_all(self, reply: Json) -> None:
        """Raise an overflow if the token count shows that Ollama cut the prompt.

        Ollama cuts a long prompt to its window, or to half of it, and tells the window only of a loaded model.
        """
        window, used = await _if_told(self._loaded_window()), tokens_used(reply)
        if window and used and (used.input >= window - 1 or used.input == window // 2 + 2):
            raise RequestFailed("overflow", f"Ollama cut a prompt to fit {window:,} tokens", window=window)

    async def _loaded_window(self) -> object:
        names = (self._settings.model, f"{self._settings.model}:latest")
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
