"""Requests about one run that begin with the same text, sent so that the provider can cache that text.

A provider caches a prefix only once it has read it. So the first such request goes alone, and the rest follow it.
"""

import asyncio
from bisect import bisect_left
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from weakref import WeakSet

from judge.judging.planned_question import PlannedQuestion

# Providers cache no prefix of fewer than 1,024 tokens.
_LEAST_CHARS = 4000


class SharedPrefix:
    """The requests that begin as one question does."""

    def __init__(self, run_id: str, first: PlannedQuestion) -> None:
        self._run_id, self._first = run_id, first
        # The length of the start of the user message that they all have. It is 0 while there is only one.
        self.chars = 0
        self._has_begun = False
        self._first_ended = asyncio.Event()

    def admit(self, run_id: str, question: PlannedQuestion) -> bool:
        """Add a request, and return True, if it has most of its text in common with the first."""
        first = self._first
        if self._has_begun or run_id != self._run_id:
            return False
        # Providers put the reply's schema ahead of the messages.
        if (question.schema_hash, question.system_hash) != (first.schema_hash, first.system_hash):
            return False
        if (common := _common_lines(first.user, question.user)) < max(_LEAST_CHARS, len(question.user) // 2):
            return False
        self.chars = min(self.chars or common, common)
        return True

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Let the first request through at once, and the others when it has ended, however it ends."""
        if self._has_begun:
            await self._first_ended.wait()
        self._has_begun = True
        try:
            yield
        finally:
            self._first_ended.set()


class SharedPrefixes:
    """Groups the requests that are about to be sent. A group lasts as long as one of its requests holds it."""

    def __init__(self) -> None:
        self._groups: WeakSet[SharedPrefix] = WeakSet()

    def join(self, run_id: str, question: PlannedQuestion) -> SharedPrefix:
        """Return the group of a request about this run, which is a new one if no other begins as it does."""
        group = next((group for group in self._groups if group.admit(run_id, question)), None)
        if group is None:
            self._groups.add(group := SharedPrefix(run_id, question))
        return group


def _common_lines(one: str, other: str) -> int:
    """Return the length of the whole lines that both texts begin with, short of their last line."""
    if one[:_LEAST_CHARS] != other[:_LEAST_CHARS]:
        return 0
    common = bisect_left(range(len(one)), True, key=lambda length: not other.startswith(one[: length + 1]))
    # A provider refuses a part of a message that is only white space.
    return one.rfind("\n", 0, min(common, len(one.rstrip()), len(other.rstrip()))) + 1
