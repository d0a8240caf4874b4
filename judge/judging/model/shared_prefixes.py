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

    def __init__(self, first: PlannedQuestion) -> None:
        self._first = first
        # The length of the start of the user message that they all have. It is 0 while there is only one.
        self.chars = 0
        self.first_ended = asyncio.Event()

    def admit(self, question: PlannedQuestion) -> bool:
        """Add a request, and return True, if it has most of its text in common with the first."""
        if (common := _common_lines(self._first.user, question.user)) < max(_LEAST_CHARS, len(question.user) // 2):
            return False
        self.chars = min(self.chars or common, common)
        return True


class SharedPrefixes:
    """Groups the requests that are about to be sent, and says when each may go."""

    def __init__(self) -> None:
        # By the run, and by all that providers put ahead of the user message: the schema and the system message.
        self._gathering: dict[tuple[str, str, str], list[_Group]] = {}

    @asynccontextmanager
    async def turn(self, run_id: str, question: PlannedQuestion) -> AsyncIterator[int]:
        """Let a group's first request through, and the others when it has ended, however it ends.

        Yields the length of the start of the user message that the request shares with others.
        """
        key = run_id, question.schema_hash, question.system_hash
        groups = self._gathering.setdefault(key, [])
        if group := next((group for group in groups if group.admit(question)), None):
            await group.first_ended.wait()
            yield group.chars
            return
        groups.append(group := _Group(question))
        try:
            try:
                # A run's requests start together, so the others join the group during this pause.
                await asyncio.sleep(0)
            finally:
                groups.remove(group)
                if not groups:
                    del self._gathering[key]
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
