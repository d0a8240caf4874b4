import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from judge.study import Study, StudyError, database, system_names


def version_of(path):
    with closing(sqlite3.connect(path)) as db:
        return db.execute("PRAGMA user_version").fetchone()[0]


def test_reading_a_missing_study_makes_no_file(tmp_path):
    with pytest.raises(StudyError, match="there is no study"):
        Study(tmp_path / "study.db")
    assert list(tmp_path.iterdir()) == []


def test_a_study_from_a_newer_release_is_refused_and_left_alone(tmp_path):
    path = tmp_path / "study.db"
    with Study(path, create=True) as study:
        study.db.execute("PRAGMA user_version = 999")
    before = path.read_bytes()
    with pytest.raises(StudyError, match="newer release"):
        Study(path, create=True)
    assert path.read_bytes() == before


def test_another_programs_database_is_refused_and_left_alone(tmp_path):
    path = tmp_path / "shop.db"
    with closing(sqlite3.connect(path)) as db:
        db.execute("CREATE TABLE orders (id)")
    before = path.read_bytes()
    with pytest.raises(StudyError, match="another program's database"):
        Study(path, create=True)
    assert path.read_bytes() == before


def test_a_file_that_is_no_database_is_named(tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("not a database, but long enough to be looked at\n" * 10)
    with pytest.raises(StudyError, match=r"notes\.txt: file is not a database"):
        Study(path, create=True)


@pytest.fixture
def next_migration(tmp_path, monkeypatch):
    folder = shutil.copytree(database._MIGRATIONS, tmp_path / "migrations")
    monkeypatch.setattr(database, "_MIGRATIONS", folder)
    return folder / "999_next.sql"


def test_an_older_study_gets_only_the_migrations_that_it_lacks(tmp_path, next_migration):
    path = tmp_path / "study.db"
    Study(path, create=True).close()
    before = version_of(path)
    next_migration.write_text("ALTER TABLE runs ADD COLUMN note TEXT;\n")
    with Study(path) as study:
        assert study.db.execute("SELECT note FROM runs").fetchall() == []
    assert version_of(path) == before + 1


def test_a_migration_that_fails_changes_nothing(tmp_path, next_migration):
    path = tmp_path / "study.db"
    Study(path, create=True).close()
    next_migration.write_text("DROP TABLE labels;\nSELECT no_such_function();\n")
    with pytest.raises(StudyError):
        Study(path)
    next_migration.unlink()
    with Study(path) as study:
        assert study.db.execute("SELECT count(*) FROM labels").fetchone() == (0,)


def test_many_commands_can_create_one_study_at_once(tmp_path):
    def open_it(_):
        with Study(tmp_path / "study.db", create=True) as study:
            return system_names(study)

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(open_it, range(8))) == [[]] * 8
