"""The study file: opening it, bringing it up to date, and transactions."""

import os
import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from types import TracebackType
from typing import Self

from judge.errors import JudgeError

_APPLICATION_ID = int.from_bytes(b"JUDG")
_LOCK_SECONDS = 60
# A study's version is the number of these that it has had. A released one is never edited.
_MIGRATIONS = Path(__file__).parent / "migrations"


class StudyError(JudgeError):
    """The study cannot be opened, read or written."""


class Study:
    """An open connection to a study, for one thread at a time. Any number may be open on one file."""

    def __init__(self, path: Path, *, create: bool = False) -> None:
        self.path = path
        if create:
            path.parent.mkdir(parents=True, exist_ok=True)
        elif not path.is_file():
            raise StudyError(f"there is no study at {path}; `judge score` makes one, and --study names another")
        try:
            self.db = sqlite3.connect(path, timeout=_LOCK_SECONDS, isolation_level=None, check_same_thread=False)
        except sqlite3.Error as error:
            raise self._failure(error) from error
        try:
            self.db.execute("PRAGMA foreign_keys = ON")
            # Replaced text may hold a secret, and only some builds of SQLite overwrite it by default.
            self.db.execute("PRAGMA secure_delete = ON")
            self.db.create_collation("by_numbers", _compare_by_numbers)
            self._migrate()
        except BaseException as error:
            self.__exit__(type(error), error, None)
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()
        if isinstance(error, sqlite3.Error):
            raise self._failure(error) from error

    def close(self) -> None:
        self.db.close()

    def commit_without_waiting(self) -> None:
        """Stop waiting for the disk at each commit. Safe against a kill; a power cut may lose the last commits."""
        self.db.execute("PRAGMA synchronous = NORMAL")

    def drop_deleted_text(self) -> None:
        """Rewrite the file and empty its write-ahead log, so that neither holds anything that was deleted."""
        self.db.execute("VACUUM")
        self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Run a block as one transaction, taking the write lock first. An inner transaction joins the outer one."""
        if self.db.in_transaction:
            yield self.db
            return
        try:
            with self.db:
                self.db.execute("BEGIN IMMEDIATE")
                yield self.db
        except sqlite3.Error as error:
            raise self._failure(error) from error

    def _failure(self, error: sqlite3.Error) -> StudyError:
        read_only = not os.access(self.path.parent, os.W_OK)
        cause = "its folder is read-only, and SQLite writes there even to read. Use another" if read_only else error
        return StudyError(f"cannot use the study {self.path}: {cause}")

    def _migrate(self) -> None:
        migrations = sorted(_MIGRATIONS.glob("*.sql"))
        if self._version(len(migrations)) == len(migrations):
            return
        self._use_write_ahead_log()
        with self.transaction() as db:
            # Asked again under the lock: another process may have got here first.
            for migration in migrations[self._version(len(migrations)) :]:
                for statement in _statements(migration.read_text(encoding="utf-8")):
                    db.execute(statement)
            db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
            db.execute(f"PRAGMA user_version = {len(migrations)}")

    def _version(self, newest: int) -> int:
        version, application, tables = self.db.execute(
            "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_user_version, pragma_application_id"
        ).fetchone()
        if tables and application != _APPLICATION_ID:
            raise StudyError(f"{self.path} is another program's database, not a study; name another with --study")
        if version > newest:
            raise StudyError(
                f"{self.path} was written by a newer release of judge (study version {version}; this one reads up to "
                f"{newest}). It has not been changed. Upgrade judge to open it."
            )
        return int(version)

    def _use_write_ahead_log(self) -> None:
        # SQLite does not wait for a lock when it changes the journal mode, and two commands may start together.
        deadline = time.monotonic() + _LOCK_SECONDS
        while True:
            try:
                self.db.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.05)


def open_if_present(path: Path | None) -> AbstractContextManager[Study | None]:
    """Open the study for work that can do without one. The context gives None if there is no such file."""
    return Study(path) if path and path.is_file() else nullcontext()


def _compare_by_numbers(a: str, b: str) -> int:
    """Order two texts by the values of the numbers in them, so that version 1.9 comes before 1.10."""
    first, second = ([(len(it) if it.isdigit() else 0, it) for it in re.split("0*([0-9]+)", text)] for text in (a, b))
    return (first > second) - (first < second)


def _statements(script: str) -> Iterator[str]:
    """Split a script into statements. `executescript` cannot be used: it would commit the enclosing transaction."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
