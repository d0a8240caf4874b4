"""Runs for the commands that read them without scoring them."""

from collections.abc import Iterable, Iterator

from judge.cli.terminal import say
from judge.records import Case, Unreadable


class ReadableCases:
    """Passes the cases on, and tells the user of each log that gave none."""

    def __init__(self, found: Iterable[Case | Unreadable]) -> None:
        self._found = found
        self.unreadable = 0

    def __iter__(self) -> Iterator[Case]:
        for item in self._found:
            if isinstance(item, Case):
                yield item
            else:
                self.unreadable += 1
                say(f"unreadable: {item.place}: {item.cause}", style="yellow")
