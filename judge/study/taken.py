"""The runs that one scoring has taken, and the rule for a run that it meets twice."""

import sqlite3
import weakref
from collections.abc import Iterator, Mapping

from judge.study.runs import RunConflict


class TakenRuns(Mapping[str, str]):
    """The origin of each run by its id, in the order taken. They are in a temporary file, so memory does not grow."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._db.close)
        self._db.execute("CREATE TABLE taken (run_id TEXT UNIQUE, origin TEXT, reading TEXT)")
        self._count = 0

    def is_copy(self, run_id: str, reading: str) -> bool:
        """Return whether this very run has been taken. Raises RunConflict if another one with its id has."""
        taken = self._db.execute("SELECT origin, reading FROM taken WHERE run_id = ?", (run_id,)).fetchone()
        if taken and taken[1] != reading:
            raise RunConflict(run_id, taken[0])
        return taken is not None

    def add(self, run_id: str, origin: str, reading: str) -> None:
        """Take a run that is no copy."""
        self._db.execute("INSERT INTO taken VALUES (?, ?, ?)", (run_id, origin, reading))
        self._count += 1

    def __getitem__(self, run_id: str) -> str:
        taken = self._db.execute("SELECT origin FROM taken WHERE run_id = ?", (run_id,)).fetchone()
        if taken is None:
            raise KeyError(run_id)
        return str(taken[0])

    def __iter__(self) -> Iterator[str]:
        return (run_id for (run_id,) in self._db.execute("SELECT run_id FROM taken ORDER BY rowid"))

    def __len__(self) -> int:
        return self._count
