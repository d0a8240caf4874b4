"""How far a scoring has got and what it has spent: a live line on a terminal, an occasional one in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from judge.cli.terminal import console, say
from judge.pipeline import Tally

_LIVE_SECONDS = 0.1
_LOGGED_SECONDS = 10


@contextmanager
def progress_line() -> Iterator[Callable[[Tally], None]]:
    if not sys.stderr.isatty():
        yield _every(_LOGGED_SECONDS, say)
        return
    with console(stderr=True).status("reading") as status:
        yield _every(_LIVE_SECONDS, status.update)


def _every(seconds: float, write: Callable[[str], None]) -> Callable[[Tally], None]:
    started = last = time.monotonic()

    def update(tally: Tally) -> None:
        nonlocal last
        if (now := time.monotonic()) - last < seconds:
            return
        last = now
        parts = [f"{tally.reviewed:,} reviewed in {now - started:,.0f} s"]
        parts += [f"{len(tally.unreadable):,} not scored"] if tally.unreadable else []
        parts += [str(tally.model.spend)] if tally.model else []
        write("; ".join(parts))

    return update
