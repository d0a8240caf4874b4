"""The seeded random order of runs. Samples for a judge and for people both come from its start, so they overlap."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain
from typing import Protocol, TypeVar

DEFAULT_SEED = 0


class Drawable(Protocol):
    """What decides a run's place in the order."""

    @property
    def system(self) -> str: ...

    @property
    def task_id(self) -> str: ...

    @property
    def attempt(self) -> str | None: ...

    @property
    def log_hash(self) -> str: ...


_Run = TypeVar("_Run", bound=Drawable)


def random_order(runs: Iterable[_Run], seed: int = DEFAULT_SEED) -> list[_Run]:
    """Shuffle each system's runs and interleave the systems, so that any prefix is a random sample of every system.

    A run's place within its system follows from the seed and the run alone. So anyone can check a sample by drawing it
    again, whatever was renamed or filtered out. Stored labels and sheets rely on this hash: never change it.
    """

    def lot(run: _Run) -> bytes:
        return hashlib.sha256(f"{seed}\n{run.task_id}\n{run.attempt or ''}\n{run.log_hash}".encode()).digest()

    turns: Counter[str] = Counter()
    placed = []
    for run in sorted(runs, key=lot):
        turns[run.system] += 1
        placed.append((turns[run.system], lot(run)[::-1], run))
    return [run for *_, run in sorted(placed, key=lambda place: place[:2])]


def sample(runs: Iterable[_Run], size: int, seed: int) -> list[_Run]:
    """Return the first runs of the random order, without holding them all. A larger sample holds a smaller one."""
    candidates: defaultdict[str, list[_Run]] = defaultdict(list)
    for run in runs:
        own = candidates[run.system]
        own.append(run)
        if len(own) > 2 * size:
            own[:] = random_order(own, seed)[:size]
    return random_order(chain.from_iterable(candidates.values()), seed)[:size]
