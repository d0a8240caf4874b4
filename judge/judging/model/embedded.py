"""llama.cpp in this process."""

import asyncio
import copy
import os
import secrets
import tempfile
import threading
from pathlib import Path
from typing import Any

from judge.judging.model import weights
from judge.judging.model.failures import failure_in
from judge.judging.settings import ModelSettings
from judge.judging.transport import Json, RequestFailed

# A model's full window can take more memory than its weights. One trained on less says so at the first overflow.
DEFAULT_WINDOW = 16_384
# Only a streamed request can be stopped, as Ctrl-C must.
_STREAMED = {"stream": True, "return_progress": True, "stream_options": {"include_usage": True}}


class EmbeddedModel:
    """Loads the model at the first request. Takes one request at a time."""

    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._server: Any = None
        self._private: tempfile.TemporaryDirectory[str] | None = None

    async def send(self, body: Json) -> Json:
        self._server = self._server or await asyncio.to_thread(self._load)
        abandoned = threading.Event()
        try:
            async with asyncio.timeout(self._settings.timeout):
                return await asyncio.to_thread(self._complete, body, abandoned)
        except TimeoutError:
            raise RequestFailed("no_answer", f"no reply within {self._settings.timeout:g} s (--timeout)") from None
        finally:
            abandoned.set()

    async def context_window(self) -> int:
        return self._settings.context_window or DEFAULT_WINDOW

    async def close(self) -> None:
        self._server = None
        if self._private:
            self._private.cleanup()

    def _complete(self, body: Json, abandoned: threading.Event) -> Json:
        chunks: list[Json] = []

        def keep(chunk: Json) -> bool:
            chunks.append(chunk)
            return abandoned.is_set()

        # On a CPU, thinking takes minutes a verdict, so it is off unless asked for.
        thinking = {"enable_thinking": self._settings.reasoning_effort not in (None, "none")}
        self._server.handle_chat_completions(_bounded(body) | _STREAMED | {"chat_template_kwargs": thinking}, keep)
        return _joined(chunks)

    def _load(self) -> Any:
        weights.require_extra("xllamacpp")
        import xllamacpp

        self._private = tempfile.TemporaryDirectory(prefix="judge-")
        params = xllamacpp.CommonParams()
        params.model.path = str(weights.find(self._settings.model))
        params.n_ctx = self._settings.context_window or DEFAULT_WINDOW
        params.n_parallel = 1
        params.n_batch = params.n_ubatch
        params.cache_ram_mib = 0
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = _threads()
        params.verbosity = 0
        # The library always listens. Nothing needs that, so it gets a socket that only this user can open.
        params.hostnames = [str(Path(self._private.name, "llama.sock"))]
        params.api_keys = [secrets.token_hex()]
        params.ui = False
        try:
            return xllamacpp.Server(params)
        except RuntimeError as error:
            raise RequestFailed("fatal", f"llama.cpp cannot load {self._settings.model}: {error}") from None


def _threads() -> int:
    """llama.cpp's own variable, or else about one a physical core: with more, the threads wait on each other."""
    given = os.environ.get("LLAMA_ARG_THREADS", "")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return int(given) if given.isdecimal() else max(min(cores, 2), cores // 2)


def _joined(chunks: list[Json]) -> Json:
    for chunk in chunks:
        if "error" in chunk:
            raise failure_in(chunk["error"])
    choices = [choice for chunk in chunks for choice in chunk["choices"]]
    if not choices:
        return {}
    content = "".join(choice["delta"].get("content") or "" for choice in choices)
    return {
        "choices": [{"message": {"content": content}, "finish_reason": choices[-1]["finish_reason"]}],
        "usage": chunks[-1].get("usage"),
    }


def _bounded(body: Json) -> Json:
    """Small models repeat themselves until the output limit, unless the grammar makes the reply end."""
    body = copy.deepcopy(body)
    if wanted := body.get("response_format", {}).get("json_schema"):
        fields = wanted["schema"]["properties"]
        fields["reason"]["maxLength"] = 500
        fields["evidence"]["maxItems"] = 3
        fields["evidence"]["items"]["properties"]["quote"]["maxLength"] = 200
    return body
