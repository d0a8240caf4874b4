"""Put the rows of subagents' logs among those of the session that started them."""

import heapq
from collections.abc import Callable, Iterator, Mapping

from judge.fileio import Json, Object
from judge.fileio.values import moment

# The key under which a subagent's row holds the subagent's id.
SUBAGENT = "$subagent"


def interleave(
    rows: list[Object],
    subagents: Mapping[str, list[Object]],
    time_of: Callable[[Object], Json] = lambda row: row.get("timestamp"),
) -> list[Object]:
    """Merge the rows by time. Each log keeps its own order, and a row with no time stays after the one before it."""

    def timed(log: list[Object]) -> Iterator[tuple[float, Object]]:
        time = next(filter(None, (moment(time_of(row)) for row in log)), 0.0)
        for row in log:
            time = max(time, moment(time_of(row)) or 0)
            yield time, row

    marked = ([row | {SUBAGENT: subagent} for row in log] for subagent, log in subagents.items())
    return [row for _, row in heapq.merge(timed(rows), *map(timed, marked), key=lambda pair: pair[0])]
