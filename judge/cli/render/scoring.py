"""Show a scoring in the terminal: how far it has got, and the tables that end it."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Group
from rich.text import Text

from judge.cli.render.terminal import console, grid, say
from judge.judging.protocol import Spend
from judge.pipeline import Scoring
from judge.present.scoring import ScoringSummary

_LIVE_SECONDS = 0.1
_LOGGED_SECONDS = 10


@contextmanager
def progress_line() -> Iterator[Callable[[Scoring], None]]:
    """Yield a function that shows progress: a live line on a terminal, an occasional one in a log."""
    if not sys.stderr.isatty():
        yield _every(_LOGGED_SECONDS, say)
        return
    with console(stderr=True).status("reading") as status:
        yield _every(_LIVE_SECONDS, status.update)


def _every(seconds: float, write: Callable[[str], None]) -> Callable[[Scoring], None]:
    started = last = time.monotonic()

    def update(scoring: Scoring) -> None:
        nonlocal last
        if (now := time.monotonic()) - last < seconds:
            return
        last = now
        parts = [f"{scoring.reviewed:,} reviewed in {now - started:,.0f} s"]
        if scoring.unreadable:
            parts.append(f"{len(scoring.unreadable):,} not scored")
        if scoring.judge.spend != Spend():
            parts.append(str(scoring.judge.spend))
        write("; ".join(parts))

    return update


def summary_tables(summary: ScoringSummary, judge: str | None) -> Group:
    """Lay out the facts and the ratings of each system."""
    facts = grid(["system", "runs", "resolved", "total cost", "median steps", "no check"], summary.systems, "<>>>>>")
    ratings = [
        Group(Text(name, "bold"), grid(["rubric", "counted", f"by {judge}", "no level"], rows, "<w>w"), "")
        for name, rows in summary.ratings.items()
    ]
    return Group(facts, "", *ratings) if summary.systems else Group()
