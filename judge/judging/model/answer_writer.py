"""Write the answers that arrive together to the cache together, since one commit costs as much as several answers."""

import asyncio
from collections.abc import Callable, Iterable

from judge.judging.model.cache import CacheEntry

# Long enough for a busy endpoint to give several answers, and next to nothing beside the time that a model takes.
_GATHERING_SECONDS = 0.01


class AnswerWriter:
    """Gathers cache entries for a moment, and then writes them all with one call of `put`."""

    def __init__(self, put: Callable[..., None]) -> None:
        self._put = put
        self._entries: list[CacheEntry] = []
        self._waiting: list[asyncio.Future[None]] = []
        self._timer: asyncio.TimerHandle | None = None

    async def write(self, entries: Iterable[CacheEntry], *, expects_more: bool) -> None:
        """Return once the entries are on disk. They are written even if this is cancelled. Raises JudgeError."""
        loop = asyncio.get_running_loop()
        self._entries += entries
        self._waiting.append(written := loop.create_future())
        if not expects_more:
            self.flush()
        elif self._timer is None:
            self._timer = loop.call_later(_GATHERING_SECONDS, self.flush)
        await written

    def flush(self) -> None:
        """Write what has gathered, now."""
        if self._timer:
            self._timer.cancel()
            self._timer = None
        entries, self._entries = self._entries, []
        waiting, self._waiting = [written for written in self._waiting if not written.cancelled()], []
        try:
            if entries:
                self._put(*entries)
        except Exception as error:  # Raised here, it would leave them all waiting for ever.
            for written in waiting:
                written.set_exception(error)
        else:
            for written in waiting:
                written.set_result(None)
