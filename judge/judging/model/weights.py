"""Where an embedded model's file is, and what it holds."""

import asyncio
import hashlib
import importlib.util
import threading
from concurrent.futures import Future
from pathlib import Path

from judge.errors import JudgeError
from judge.judging.cache.entries import Weights
from judge.judging.cache.store import VerdictCache
from judge.records import digest

LOCAL = "hf:Qwen/Qwen3-4B-GGUF/Qwen3-4B-Q4_K_M.gguf"


def hub_name(model: str) -> str | None:
    """`hf:OWNER/REPO/FILE` for a model on the Hugging Face hub, None for a file of the user's."""
    return LOCAL if model == "local" else model if model.startswith("hf:") else None


def require_extra(package: str) -> None:
    if importlib.util.find_spec(package) is None:
        raise JudgeError(
            "running a model in this process needs the `local` extra: in a clone of judge, pip install '.[local]'"
        )


def find(model: str) -> Path | None:
    """The file on this machine. None for a hub model that has not been downloaded."""
    if name := hub_name(model):
        repository, filename = _on_hub(name)
        from huggingface_hub import try_to_load_from_cache

        found = try_to_load_from_cache(repository, filename)
        return Path(found) if isinstance(found, str) else None
    path = Path(model).expanduser()
    if not path.is_file():
        raise JudgeError(f"there is no model file {model}; for a model on a server, give --base-url")
    return path


async def download(model: str) -> None:
    """The hub's client shows progress on stderr."""
    require_extra("xllamacpp")
    name = hub_name(model) or model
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


def content_hash(path: Path, cache: VerdictCache) -> str:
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
    parts = name.removeprefix("hf:").split("/", 2)
    if len(parts) < 3 or not all(parts) or not name.lower().endswith(".gguf"):
        raise JudgeError(f"a model on the hub is written hf:OWNER/REPO/FILE.gguf, not {name}")
    require_extra("huggingface_hub")
    return f"{parts[0]}/{parts[1]}", parts[2]
