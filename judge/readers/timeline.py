"""When a run started, how long it took, and how much of that it spent waiting for the user."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import pairwise

from judge.fileio import Json
from judge.fileio.values import moment

# Where a person attends the agent, no reply or command takes this many seconds: an approval was left waiting.
_LONGEST_SILENCE = 30 * 60
# A number beyond this, which as seconds is in the year 5138, counts milliseconds.
_LATEST_SECOND = 10**11
# An earlier time, before the year 2001, counts from the run's start and gives no date.
_EARLIEST_DATE = 10**9


@dataclass
class Timeline:
    """The times in a log. A reader calls `tick` with a row's time before it records what the row holds."""

    attended: bool = False
    _times: list[float] = field(default_factory=list)
    _waits: list[tuple[float, float]] = field(default_factory=list)
    _last_work: float | None = None

    def tick(self, timestamp: Json) -> None:
        """Record a time, given as an ISO date or as seconds or milliseconds since the epoch."""
        if (time := moment(timestamp)) is not None:
            self._times.append(time / 1000 if time > _LATEST_SECOND else time)

    def work(self) -> None:
        """Record that the agent was at work at the latest time."""
        if self._times:
            self._last_work = max(self._times[-1], self._last_work or 0)

    def wait(self) -> None:
        """Record that the agent waited for the user from its last work until the latest time."""
        if self._times:
            self._waits.append((self._last_work or self._times[0], self._times[-1]))
            self.work()

    def started_at(self) -> str | None:
        """Return the earliest time in UTC, as 2026-01-31T09:30:00Z."""
        start = min(self._times, default=0)
        if not _EARLIEST_DATE <= start <= _LATEST_SECOND:
            return None
        return datetime.fromtimestamp(start, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")

    def seconds(self) -> float:
        """Return the time from the first timestamp to the last."""
        return max(self._times, default=0) - min(self._times, default=0)

    def waited(self) -> float:
        """Return the seconds spent waiting for the user. Waits that overlap count once."""
        waits = list(self._waits)
        if self.attended:
            waits += [(start, end) for start, end in pairwise(sorted(self._times)) if end - start > _LONGEST_SILENCE]
            if self._last_work:
                waits.append((self._last_work, max(self._times)))
        total = counted_until = 0.0
        for start, end in sorted(waits):
            total += max(0, end - max(start, counted_until))
            counted_until = max(counted_until, end)
        return total

    def active_seconds(self) -> float:
        """Return the run's time without its waits."""
        return self.seconds() - self.waited()
