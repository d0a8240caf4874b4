"""Reading, measuring and model calls on an existing Dask cluster. The cache, study and budget stay with the caller."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager
from functools import cache
from itertools import count
from typing import TYPE_CHECKING, Any, TypeVar, cast

from judge.child_process import ChildDied
from judge.errors import JudgeError
from judge.fingerprint import code_fingerprint
from judge.judging.model.completions import Json
from judge.judging.model.failures import RequestFailed
from judge.judging.model.providers import provider_for
from judge.judging.model.settings import ModelSettings

if TYPE_CHECKING:
    from distributed import Client

T = TypeVar("T")

_CONNECT_SECONDS = 15
_NO_WORKERS_SECONDS = 120


@asynccontextmanager
async def connect(address: str) -> AsyncIterator["Cluster"]:
    """Connect to the Dask scheduler at this address, and wait until it has a worker."""
    try:
        from distributed import Client
    except ImportError as error:
        raise JudgeError(
            "--cluster needs the `cluster` extra: in a clone of judge, pip install '.[cluster]'"
        ) from error
    try:
        client = await Client(address, asynchronous=True, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise JudgeError(f"no Dask scheduler answers at {address}: {error}") from error
    try:
        cluster = Cluster(client)
        cluster.size = sum((await cluster.threads_by_worker()).values())
        yield cluster
    finally:
        await client.close()


class Cluster:
    """The workers of a Dask cluster, as `Workers`."""

    def __init__(self, client: "Client") -> None:
        self.size = 0
        self._client: Any = client
        self._loop = asyncio.get_running_loop()
        self._turns = count()

    def submit(self, function: Callable[..., T], *arguments: object) -> Future[T]:
        """Start a call on the cluster, and return its future."""
        return asyncio.run_coroutine_threadsafe(self._compute(function, arguments), self._loop)

    async def threads_by_worker(self) -> dict[str, int]:
        """Return each worker's number of threads.

        It waits a while for a first worker, since a cluster may be starting or replacing dead ones.
        """
        for _ in range(_NO_WORKERS_SECONDS):
            try:
                if threads := await self._client.nthreads():
                    return cast(dict[str, int], threads)
            except (OSError, AttributeError) as error:
                raise JudgeError(f"the Dask scheduler is gone: {error}") from error
            await asyncio.sleep(1)
        raise JudgeError(f"the Dask cluster has had no workers for {_NO_WORKERS_SECONDS} s")

    async def call_once(self, function: Callable[..., Awaitable[T]], *arguments: object) -> T:
        """Run a coroutine on the next worker. Dask may repeat a task, which would be billed twice, but never this."""
        workers = sorted(await self.threads_by_worker())
        worker = workers[next(self._turns) % len(workers)]
        return cast(T, (await self._client.run(function, *arguments, workers=[worker]))[worker])

    async def _compute(self, function: Callable[..., T], arguments: tuple[object, ...]) -> T:
        from distributed import KilledWorker

        call = _Call(code_fingerprint(), function, arguments)
        task = asyncio.ensure_future(self._client.submit(call, pure=False).result())
        try:
            while not (await asyncio.wait([task], timeout=_CONNECT_SECONDS))[0]:
                await self.threads_by_worker()
            return cast(T, task.result())
        except KilledWorker as error:
            raise ChildDied("on the cluster") from error
        except JudgeError:
            raise
        except Exception as error:
            raise JudgeError(f"the Dask cluster failed: {error!r:.300}. Is judge installed on each worker?") from error
        finally:
            task.cancel()


class _Call:
    """A call that runs only on a worker with the same code as the caller.

    As an object it is opaque to Dask, which would otherwise walk and rebuild the arguments.
    """

    def __init__(self, fingerprint: str, function: Callable[..., object], arguments: tuple[object, ...]) -> None:
        self._fingerprint, self._function, self._arguments = fingerprint, function, arguments

    def __call__(self) -> object:
        if code_fingerprint() != self._fingerprint:
            raise JudgeError("a Dask worker has another release of judge or of its grammars; install the same on all")
        return self._function(*self._arguments)


class ClusterTransport:
    """A Transport that sends from the workers, each with the key in its own environment."""

    def __init__(self, cluster: Cluster, settings: ModelSettings) -> None:
        self._cluster = cluster
        self._settings = settings

    async def send(self, body: Json) -> Json:
        try:
            reply = await self._cluster.call_once(_send, self._settings, body)
        except OSError as error:
            raise RequestFailed("dropped", f"the worker was lost ({error})") from None
        if isinstance(reply, RequestFailed):
            raise reply
        return reply

    async def context_window(self) -> int | None:
        try:
            return await self._cluster.call_once(_context_window, self._settings)
        except OSError:
            return None

    async def close(self) -> None:
        """Do nothing: the workers keep their connections for the next scoring."""


# On a worker, so that its connections last from one request to the next.
_provider = cache(provider_for)


async def _send(settings: ModelSettings, body: Json) -> Json | RequestFailed:
    try:
        return await _provider(settings).send(body)
    except RequestFailed as failure:
        # Returned, since Dask logs the arguments of a call that raises, and they hold the prompt.
        return failure


async def _context_window(settings: ModelSettings) -> int | None:
    return await _provider(settings).context_window()
