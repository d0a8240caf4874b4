"""Requests about one run that begin with the same text, sent so that the provider can cache that text.

A provider caches a prefix only once it has read it. So the first such request goes alone, and the rest follow it.
"""

import asyncio
from bisect import bisect_left
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from judge.judging.planned_question import PlannedQuestion

# Providers cache no prefix of fewer than 1,024 tokens.
_LEAST_CHARS = 4000


class _Group:
    """The requests that begin as one question does."""

    def __init__(self, run_id: str, first: PlannedQuestion) -> None:
        self._run_id, self._first = run_id, first
        # The length of the start of the user message that they all have. It is 0 while there is only one.
        self.chars = 0
        self.first_ended = asyncio.Event()

    def admit(self, run_id: str, question: PlannedQuestion) -> bool:
        """Add a request, and return True, if it has most of its text in common with the first."""
        first = self._first
        # Providers put the reply's schema ahead of the messages.
        if (run_id, question.schema_hash, question.system_hash) != (self._run_id, first.schema_hash, first.system_hash):
            return False
        if (common := _common_lines(first.user, question.user)) < max(_LEAST_CHARS, len(question.user) // 2):
            return False
        self.chars = min(self.chars or common, common)
        return True


class SharedPrefixes:
    """Groups the requests that are about to be sent, and says when each may go."""

    def __init__(self) -> None:
        self._gathering: list[_Group] = []

    @asynccontextmanager
    async def turn(self, run_id: str, question: PlannedQuestion) -> AsyncIterator[int]:
        """Let a group's first request through, and the others when it has ended, however it ends.

        Yields the length of the start of the user message that the request shares with others.
        """
        if group := next((group for group in self._gathering if group.admit(run_id, question)), None):
            await group.first_ended.wait()
            yield group.chars
            return
        self._gathering.append(group := _Group(run_id, question))
        try:
            try:
                # A run's requests start together, so the others join the group during this pause.
                await asyncio.sleep(0)
            finally:
                self._gathering.remove(group)
            yield group.chars
        finally:
            group.first_ended.set()


def _common_lines(one: str, other: str) -> int:
    """Return the length of the whole lines that both texts begin with, short of their last line."""
    if one[:_LEAST_CHARS] != other[:_LEAST_CHARS]:
        return 0
    common = bisect_left(range(len(one)), True, key=lambda length: not other.startswith(one[: length + 1]))
    # A provider refuses a part of a message that is only white space.
    return one.rfind("\n", 0, min(common, len(one.rstrip()), len(other.rstrip()))) + 1
