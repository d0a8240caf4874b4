"""How many requests are in flight, and when to hold back."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class Throttle:
    """A rate limit pauses every request and halves their number, which then grows back by one a round."""

    def __init__(self, concurrency: int) -> None:
        self._most = concurrency
        self._allowed = float(concurrency)
        self._in_flight = 0
        self._resume_at = 0.0
        self._freed = asyncio.Event()

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        """Wait until one attempt may be made."""
        while True:
            if (pause := self._resume_at - time.monotonic()) > 0:
                await asyncio.sleep(pause)
            elif self._in_flight >= int(self._allowed):
                self._freed.clear()
                await self._freed.wait()
            else:
                break
        self._in_flight += 1
        try:
            yield
        finally:
            self._in_flight -= 1
            self._freed.set()

    def back_off(self, seconds: float) -> None:
        now = time.monotonic()
        # The requests of one burst are refused together, and count once.
        if now >= self._resume_at:
            self._allowed = max(1.0, self._allowed / 2)
        self._resume_at = max(self._resume_at, now + seconds)

    def recover(self) -> None:
        self._allowed = min(self._most, self._allowed + 1 / self._allowed)
