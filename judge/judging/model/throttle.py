"""How many requests may be in flight, learned from what the server refuses."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class Throttle:
    """Limits the requests in flight.

    A rate limit pauses every request and halves the limit, which then grows back by one each round.
    """

    def __init__(self, concurrency: int) -> None:
        self.most = concurrency
        self._allowed = float(concurrency)
        self.in_flight = self._peak = 0
        self._resume_at = 0.0
        self._freed = asyncio.Event()

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[int]:
        """Wait until one attempt may be made, and yield the limit that it was made under."""
        while True:
            if (pause := self._resume_at - time.monotonic()) > 0:
                await asyncio.sleep(pause)
            elif self.in_flight >= int(self._allowed):
                self._freed.clear()
                await self._freed.wait()
            else:
                break
        self.in_flight += 1
        self._peak = max(self._peak, self.in_flight)
        try:
            yield int(self._allowed)
        finally:
            self.in_flight -= 1
            self._freed.set()

    def back_off(self, seconds: float) -> None:
        """Pause all requests for this long, and halve the limit."""
        now = time.monotonic()
        # The requests of one burst are refused together, and count once.
        if now >= self._resume_at:
            self._allowed = max(1.0, self._allowed / 2)
        self._resume_at = max(self._resume_at, now + seconds)

    def lower_for_good(self, failed_under: int) -> bool:
        """Halve the limit under which requests did not fit together, and return whether it is now lower than before.

        It never grows back, since each such failure costs the work of all the requests in flight.
        """
        if (most := max(1, min(failed_under, self._peak) // 2)) >= self.most:
            return False
        self.most, self._allowed = most, min(self._allowed, most)
        return True

    def recover(self) -> None:
        """Raise the limit a little after a success."""
        self._allowed = min(self.most, self._allowed + 1 / self._allowed)
