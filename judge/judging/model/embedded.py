"""llama.cpp in this process."""

import asyncio
import copy
import secrets
import tempfile
from pathlib import Path
from typing import Any

from judge.judging.model import weights
from judge.judging.model.failures import failure_in
from judge.judging.settings import ModelSettings
from judge.judging.transport import Json, RequestFailed

# A model's full window can take more memory than its weights. One trained on less says so at the first overflow.
DEFAULT_WINDOW = 16_384


class EmbeddedModel:
    """Loads the model at the first request. Takes one request at a time."""

    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._server: Any = None
        self._private: tempfile.TemporaryDirectory[str] | None = None

    async def send(self, body: Json) -> Json:
        return await asyncio.to_thread(self._complete, body)

    async def context_window(self) -> int:
        return self._settings.context_window or DEFAULT_WINDOW

    async def close(self) -> None:
        self._server = None
        if self._private:
            self._private.cleanup()

    def _complete(self, body: Json) -> Json:
        self._server = self._server or self._load()
        # On a CPU, thinking takes minutes a verdict, so it is off unless asked for.
        thinking = {"enable_thinking": self._settings.reasoning_effort not in (None, "none")}
        reply: Json = self._server.handle_chat_completions(_bounded(body) | {"chat_template_kwargs": thinking})
        if "choices" not in reply:
            raise failure_in(reply.get("error", reply))
        # llama.cpp reports the file's path, which says less than the hash in the judge's identity.
        return reply | {"model": None}

    def _load(self) -> Any:
        weights.require_extra("xllamacpp")
        import xllamacpp

        self._private = tempfile.TemporaryDirectory(prefix="judge-")
        params = xllamacpp.CommonParams()
        params.model.path = str(weights.find(self._settings.model))
        params.n_ctx = self._settings.context_window or DEFAULT_WINDOW
        params.n_parallel = 1
        params.verbosity = 0
        # The library always listens. Nothing needs that, so it gets a socket that only this user can open.
        params.hostnames = [str(Path(self._private.name, "llama.sock"))]
        params.api_keys = [secrets.token_hex()]
        params.ui = False
        try:
            return xllamacpp.Server(params)
        except RuntimeError as error:
            raise RequestFailed("fatal", f"llama.cpp cannot load {self._settings.model}: {error}") from None


def _bounded(body: Json) -> Json:
    """Small models repeat themselves until the output limit, unless the grammar makes the reply end."""
    body = copy.deepcopy(body)
    if wanted := body.get("response_format", {}).get("json_schema"):
        fields = wanted["schema"]["properties"]
        fields["reason"]["maxLength"] = 600
        fields["evidence"]["maxItems"] = 3
        fields["evidence"]["items"]["properties"]["quote"]["maxLength"] = 200
    return body
