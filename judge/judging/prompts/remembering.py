"""Keep what was worked out for a run while its rubrics are planned, one after another."""

from collections.abc import Callable
from typing import TypeVar

from judge.records import Case

Made = TypeVar("Made")


def remember_last(make: Callable[[Case], Made]) -> Callable[[Case], Made]:
    """Cache a function's result for the latest case. Unlike `lru_cache`, this does not hash the whole run each time."""
    latest: tuple[Case, Made] | None = None

    def remembered(case: Case) -> Made:
        nonlocal latest
        # Read once, since another thread may replace it.
        entry = latest
        if entry is None or entry[0] is not case:
            entry = latest = (case, make(case))
        return entry[1]

    return remembered
