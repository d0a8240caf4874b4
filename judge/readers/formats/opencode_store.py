"""OpenCode's store, the SQLite file `opencode.db`, as the sessions that `opencode export` would write."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from judge.errors import JudgeError
from judge.fileio import Json, Object
from judge.fileio.values import as_object
from judge.readers.formats import opencode

FILE_NAME = r"opencode(?:-[\w.-]+)?\.db"
_FAMILY = """
    WITH RECURSIVE family(id) AS (SELECT ? UNION SELECT session.id FROM session JOIN family ON parent_id = family.id)
    SELECT id, directory, version, time_created FROM session WHERE id IN family ORDER BY id != ?, time_created
"""


def session_ids(path: str) -> list[str]:
    """Return the ids of the sessions that a user started and that hold a message, oldest first."""
    with _open(path) as store:
        rows = store.execute(
            "SELECT id FROM session WHERE (parent_id IS NULL OR parent_id NOT IN (SELECT id FROM session)) "
            "AND EXISTS (SELECT 1 FROM message WHERE session_id = session.id) ORDER BY time_created, id"
        )
        return [str(session_id) for (session_id,) in rows]


def export(path: str, session_id: str) -> Json:
    """Return a session with the messages of its subagents, as a log that the OpenCode reader reads."""
    with _open(path) as store:
        main, *subagents = (
            {
                "info": {"id": member, "directory": directory, "version": version, "time": {"created": created}},
                "messages": _messages(store, member),
            }
            for member, directory, version, created in store.execute(_FAMILY, (session_id, session_id)).fetchall()
        )
    return opencode.join(main, list(subagents))


def _messages(store: sqlite3.Connection, session_id: str) -> list[Object]:
    parts = defaultdict(list)
    for message_id, data in store.execute(
        "SELECT message_id, data FROM part WHERE session_id = ? ORDER BY id", (session_id,)
    ):
        parts[message_id].append(as_object(data))
    rows = store.execute("SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id", (session_id,))
    return [{"info": as_object(data), "parts": parts[message_id]} for message_id, data in rows]


@contextmanager
def _open(path: str) -> Iterator[sqlite3.Connection]:
    """Open the store for reading. With no write-ahead log beside it, nothing needs to be locked or made there."""
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{Path(path).absolute().as_uri()}?{mode}", uri=True)) as store:
            yield store
    except sqlite3.Error as error:
        raise JudgeError(f"it cannot be read as OpenCode's store: {error}") from error
