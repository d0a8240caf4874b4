"""Run a GGUF model in this process with llama.cpp, downloading its file if need be."""

import asyncio
import hashlib
import importlib.util
import os
import secrets
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from judge.child_process import usable_cores
from judge.errors import JudgeError
from judge.judging.model.cache import VerdictCache, Weights
from judge.judging.model.completions import Json, as_plain_json
from judge.judging.model.failures import RequestFailed, failure_in
from judge.judging.model.providers.base import Provider
from judge.judging.model.settings import ModelSettings
from judge.records import digest

LOCAL = "hf:Qwen/Qwen3-4B-GGUF/Qwen3-4B-Q4_K_M.gguf"
# A model's full window can take more memory than its weights. One trained on less says so at the first overflow.
DEFAULT_WINDOW = 16_384
# Only a streamed request can be stopped, as Ctrl-C must.
_STREAMED = {"stream": True, "return_progress": True, "stream_options": {"include_usage": True}}


def hub_name(model: str) -> str | None:
    """Return `hf:OWNER/REPO/FILE` for a model on the Hugging Face hub, and None for a file of the user's."""
    return LOCAL if model == "local" else model if model.startswith("hf:") else None


def require_extra(package: str) -> None:
    """Raise JudgeError, saying what to install, if this package of the `local` extra is missing."""
    if importlib.util.find_spec(package) is None:
        raise JudgeError(
            "running a model in this process needs the `local` extra: in a clone of judge, pip install '.[local]'"
        )


def find(model: str) -> Path | None:
    """Return the model's file on this machine, or None for a hub model that has not been downloaded."""
    if name := hub_name(model):
        repository, filename = _on_hub(name)
        from huggingface_hub import try_to_load_from_cache

        found = try_to_load_from_cache(repository, filename)
        return Path(found) if isinstance(found, str) else None
    path = Path(model).expanduser()
    if not path.is_file():
        raise JudgeError(f"there is no model file {model}; for a model on a server, give --base-url")
    return path


def content_hash(path: Path, cache: VerdictCache) -> str:
    """Return the SHA-256 of a GGUF file. It is cached until the file changes."""
    status = path.stat()
    key = digest([str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns])
    if (known := cache.get(Weights, key)) is None:
        with path.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise JudgeError(f"{path} is not a GGUF file")
            file.seek(0)
            known = Weights(key=key, sha256=hashlib.file_digest(file, "sha256").hexdigest())
        cache.put(known)
    return f"sha256:{known.sha256}"


def _on_hub(name: str) -> tuple[str, str]:
    """Split a hub model's name into its repository and file."""
    parts = name.removeprefix("hf:").split("/", 2)
    if len(parts) < 3 or not all(parts) or not name.lower().endswith(".gguf"):
        raise JudgeError(f"a model on the hub is written hf:OWNER/REPO/FILE.gguf, not {name}")
    require_extra("huggingface_hub")
    return f"{parts[0]}/{parts[1]}", parts[2]


class LlamaCpp(Provider):
    """A GGUF model that runs in this process. It is loaded at the first request, and takes one at a time."""

    is_free = True
    is_remote = False

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__(settings)
        self.judge_name = settings.model if settings.model.startswith("hf:") else Path(settings.model).name
        # A model file is known by its content, whatever it is called.
        self.cached_name = ""
        self.most_in_flight = 1
        self._server: Any = None
        self._private: tempfile.TemporaryDirectory[str] | None = None

    @staticmethod
    def serves(settings: ModelSettings) -> bool:
        names_a_file = bool(hub_name(settings.model)) or settings.model.lower().endswith(".gguf")
        return names_a_file and not settings.base_url

    def locate(self, cache: VerdictCache) -> str | None:
        path = find(self.settings.model)
        return content_hash(path, cache) if path else None

    def identify(self, cache: VerdictCache) -> dict[str, str | None]:
        return {"weights": hub_name(self.settings.model) or self.locate(cache)}

    async def download(self, notify: Callable[[str], None]) -> None:
        """Download the model from the hub, whose client shows progress on stderr."""
        name = hub_name(self.settings.model) or self.settings.model
        notify(f"downloading {name}")
        require_extra("xllamacpp")
        repository, filename = _on_hub(name)
        from huggingface_hub import hf_hub_download

        def fetch() -> None:
            try:
                done.set_result(hf_hub_download(repository, filename))
            except Exception as error:  # The client's errors share no narrower base.
                done.set_exception(JudgeError(f"cannot download {name}: {' '.join(str(error).split())[:300]}"))

        done: Future[object] = Future()
        done.set_running_or_notify_cancel()
        # A daemon thread, so that Ctrl-C does not wait for gigabytes.
        threading.Thread(target=fetch, daemon=True).start()
        await asyncio.wrap_future(done)

    async def send(self, body: Json) -> Json:
        self._server = self._server or await asyncio.to_thread(self._load)
        abandoned = threading.Event()
        try:
            async with asyncio.timeout(self.settings.timeout):
                return await asyncio.to_thread(self._complete, body, abandoned)
        except TimeoutError:
            raise RequestFailed("no_answer", f"no reply within {self.settings.timeout:g} s (--timeout)") from None
        finally:
            abandoned.set()

    async def context_window(self) -> int:
        return self.settings.context_window or DEFAULT_WINDOW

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
        thinking = {"enable_thinking": self.settings.reasoning_effort not in (None, "none")}
        self._server.handle_chat_completions(_bounded(body) | _STREAMED | {"chat_template_kwargs": thinking}, keep)
        return _joined(chunks)

    def _load(self) -> Any:
        require_extra("xllamacpp")
        import xllamacpp

        self._private = tempfile.TemporaryDirectory(prefix="judge-")
        params = xllamacpp.CommonParams()
        params.model.path = str(find(self.settings.model))
        params.n_ctx = self.settings.context_window or DEFAULT_WINDOW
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
            raise RequestFailed("fatal", f"llama.cpp cannot load {self.settings.model}: {error}") from None


def _threads() -> int:
    """Return the number of threads: LLAMA_ARG_THREADS, or else about one for each physical core.

    With more, the threads wait on each other.
    """
    given, cores = os.environ.get("LLAMA_ARG_THREADS", ""), usable_cores()
    return int(given) if given.isdecimal() else max(min(cores, 2), cores // 2)


def _joined(chunks: list[Json]) -> Json:
    """Join streamed chunks into one chat completion."""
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
    """Return the request as plain JSON, with length limits in its schema.

    Small models repeat themselves until the output limit, unless the grammar makes the reply end.
    """
    body = as_plain_json(body)
    if wanted := body.get("response_format", {}).get("json_schema"):
        fields = wanted["schema"]["properties"]
        fields["reason"]["maxLength"] = 500
        fields["evidence"]["maxItems"] = 3
        fields["evidence"]["items"]["properties"]["quote"]["maxLength"] = 200
    return body
