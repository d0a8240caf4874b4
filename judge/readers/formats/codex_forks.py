"""Tell a Codex fork's own rows from the copy of its parent's history that it starts with."""

import re

from judge.fileio import Json, Object
from judge.fileio.values import dig, integer, moment

# The key that marks a copied row, which is kept only for the settings and token totals that the fork inherits.
COPIED = "$copied"
# Codex writes the copy at once. A person takes longer than this many seconds to make a request.
_COPY_PAUSE = 0.5


def own_rows(rows: list[Object], parent: list[Object] | None = None) -> list[Object]:
    """Return a rollout without the history that it copied. `parent` is the rollout that it was forked from."""
    thread = dig(rows, 0, "payload", "id")
    if not any(row.get("type") == "session_meta" and dig(row, "payload", "id") != thread for row in rows[1:3]):
        return rows
    start = (
        _after_ordinal(rows) or _after_older_turns(rows, thread) or _after_parent(rows, parent) or _after_pause(rows)
    )
    inherited = [
        row | {COPIED: True}
        for row in rows[1:start]
        if row.get("type") == "turn_context" or dig(row, "payload", "type") == "token_count"
    ]
    return [rows[0], *inherited, *(row for row in rows[start:] if row.get("type") != "session_meta")]


def _after_ordinal(rows: list[Object]) -> int | None:
    """Return where a subagent's header says that its own rows start."""
    ordinal = integer(dig(rows, 0, "payload", "subagent_history_start_ordinal"))
    return ordinal and sum((integer(row.get("ordinal")) or 0) < ordinal for row in rows)


def _after_older_turns(rows: list[Object], thread: Json) -> int | None:
    """Return where the first turn starts that is newer than the thread. Ids of version 7 start with their time."""
    turns = [(index, _time_in(dig(row, "payload", "turn_id"))) for index, row in enumerate(rows)]
    forked_at = _time_in(thread)
    if not forked_at or not any(time for _, time in turns):
        return None
    return next((index for index, time in turns if time and time >= forked_at), len(rows))


def _time_in(identifier: Json) -> str:
    found = re.match(r"[0-9a-f]{8}-[0-9a-f]{4}(?=-7)", str(identifier))
    return found[0] if found else ""


def _after_parent(rows: list[Object], parent: list[Object] | None) -> int | None:
    """Return where the rows stop following the parent's, some of which the copy leaves out."""
    if not parent:
        return None
    remaining = (row.get("payload") for row in parent)
    return next((index for index, row in enumerate(rows) if index and row.get("payload") not in remaining), len(rows))


def _after_pause(rows: list[Object]) -> int:
    """Return where the last turn starts that was written in one go with the header."""
    times = [moment(row.get("timestamp")) or 0 for row in rows]
    pause = next((index for index in range(2, len(rows)) if times[index] - times[index - 1] > _COPY_PAUSE), len(rows))
    ended = (
        index + 1 for index in range(pause) if dig(rows[index], "payload", "type") in ("task_complete", "turn_aborted")
    )
    return max(ended, default=1)
