"""Any OpenAI-compatible HTTP endpoint."""

import asyncio
import json
import os
from collections.abc import Awaitable
from functools import cached_property
from typing import Any

from judge.errors import JudgeError
from judge.judging.model.completions import Json, PromptText, error_in, request_json, tokens_used
from judge.judging.model.context_window import was_cut
from judge.judging.model.failures import RequestFailed, failure_of
from judge.judging.model.providers.base import Provider
from judge.judging.model.providers.http import CONNECT_SECONDS, HttpClient, HttpReply, NoReply
from judge.judging.model.providers.presets import PRESETS
from judge.judging.model.settings import (
    OPENAI_KEY,
    OPENAI_URL,
    OTHER_KEY,
    SMALLEST_WINDOW,
    ModelSettings,
    usual_endpoint,
)

# What vLLM, OpenRouter and Groq call the window in their lists of models.
_WINDOW_FIELDS = ("max_model_len", "context_length", "context_window")
# The tokens that Ollama keeps at the start of a prompt that it cuts: one more for a model with a BOS token.
_OLLAMA_KEEPS = (4, 5)
_USUAL_HEADERS = {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": "judge"}


class OpenAICompatible(Provider):
    """A model behind OpenAI's chat-completions API, at OpenAI or anywhere else."""

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__(settings)
        self._root = settings.address.removesuffix("/v1")
        self._key = os.environ.get(settings.key_variable, "").strip()
        self._http: HttpClient | None = None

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
        address, key = preset.base_url(name), settings.api_key_env or preset.key_variable()
        return ModelSettings(**dict(settings) | {"model": name, "base_url": address, "api_key_env": key})

    async def send(self, body: Json) -> Json:
        content = await self._request("POST", f"{self.settings.address}/chat/completions", request_json(body))
        try:
            reply = json.loads(content)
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
        http, self._http = self._http, None
        if http:
            await http.close()

    @cached_property
    def key_headers(self) -> dict[str, str]:
        """The headers that say whose request it is. Raises RequestFailed if the key is missing or malformed."""
        variable = self.settings.key_variable
        if not self._key and (self.settings.api_key_env or self.settings.base_url == OPENAI_URL):
            raise RequestFailed("fatal", f"{variable} is not set; for a server of your own, give --base-url")
        if not (self._key.isascii() and self._key.isprintable()):
            raise RequestFailed("fatal", f"{variable} holds characters that no key has")
        key = self._key or "none"
        headers = {"Authorization": f"Bearer {key}"}
        if variable == OPENAI_KEY and self.settings.is_usual_endpoint:
            headers |= headers_from_openai_variables()
        if self.settings.api_version:
            # Azure's versioned routes take a key in this header, and only an Entra token as a bearer.
            headers["Api-Key"] = key
        return headers

    async def _request(self, method: str, url: str, content: bytes | None = None) -> bytes:
        """Return the content of a successful reply. Raises RequestFailed."""
        headers, version = _USUAL_HEADERS | self.key_headers, self.settings.api_version
        query = f"?api-version={version}" if version else ""
        self._http = self._http or HttpClient(url)
        try:
            async with asyncio.timeout(self.settings.timeout):
                reply = await self._http.request(method, url + query, headers, content)
        except TimeoutError as error:
            raise self.failure_without_reply(NoReply("timeout", error)) from None
        except NoReply as error:
            raise self.failure_without_reply(error) from None
        if not 200 <= reply.status < 300:
            raise self.failure_in_reply(reply)
        return reply.content

    def failure_without_reply(self, error: NoReply) -> RequestFailed:
        """Word a request that got no reply, without the key."""
        cause = self._without_key(error.cause) or "no reply"
        messages = {
            "unreachable": f"cannot reach {self.settings.base_url} ({cause})",
            "timeout": f"no reply within {self.settings.timeout:g} s (--timeout)",
            "dropped": f"the connection was lost ({cause})",
        }
        return RequestFailed(error.kind, messages[error.kind])

    def failure_in_reply(self, reply: HttpReply) -> RequestFailed:
        """Classify and word a reply whose status is no success, without the key."""
        failure = failure_of(reply.status, self._without_key(reply.content.decode(errors="replace")), reply.headers)
        if failure.kind == "fatal" or reply.status == 403:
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
        models = (await self._get(f"{self.settings.address}/models"))["data"]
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
        is_cut_otherwise = used.input > window // 2 and was_cut(PromptText(body), used.input)
        if used.input >= window - 1 or is_halved or is_cut_otherwise:
            raise RequestFailed("overflow", f"Ollama cut a prompt to fit {window:,} tokens", window=window)

    async def _loaded_window(self) -> object:
        names = (self.settings.model, f"{self.settings.model}:latest")
        loaded = (await self._get(f"{self._root}/api/ps"))["models"]
        return next((model["context_length"] for model in loaded if model["name"] in names), None)

    async def _get(self, url: str) -> Any:
        return json.loads(await self._request("GET", url))


def headers_from_openai_variables() -> dict[str, str]:
    """Return the headers that OpenAI's SDK takes from the environment. They are meant for one key at one endpoint."""
    named = {"Openai-Organization": "OPENAI_ORG_ID", "Openai-Project": "OPENAI_PROJECT_ID"}
    headers = {name: os.environ[variable].strip() for name, variable in named.items() if variable in os.environ}
    lines = (line.partition(":") for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines())
    return headers | {name.strip().title(): value.strip() for name, colon, value in lines if colon}


async def _if_told(asking: Awaitable[object]) -> int | None:
    """Return the window that a server reports, or None if it gives no usable one. Servers need not report it."""
    try:
        window = await asyncio.wait_for(asking, CONNECT_SECONDS)
    except (RequestFailed, TimeoutError, ValueError, LookupError, TypeError, AttributeError):
        return None
    return window if isinstance(window, int) and window >= SMALLEST_WINDOW else None
