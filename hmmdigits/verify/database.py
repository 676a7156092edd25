"""The store's file: SQLite, which makes each change atomic and safe between processes."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from hmmdigits.base.errors import InputError
from hmmdigits.verify import records

VERSION = 2

_APPLICATION = int.from_bytes(b"hmmd")
_OWNER_ONLY = 0o600  # Voices and hashed PINs are personal data.
_WAIT_SECONDS = 30  # For another process's change, which takes milliseconds.
# A new store is made as version 1 and then migrated, so that there is only one path.
_SCHEMA_1 = (
    # The small columns are apart from the large, so that reading everyone's stays quick.
    """CREATE TABLE people (
        id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, rate INTEGER NOT NULL,
        seconds REAL NOT NULL, mean BLOB NOT NULL, pin TEXT, challenge TEXT, expires REAL)""",
    """CREATE TABLE voices (
        id INTEGER PRIMARY KEY REFERENCES people ON DELETE CASCADE,
        frames BLOB NOT NULL, scatter BLOB NOT NULL)""",
    # Id 0 stands for every name that is not enrolled.
    """CREATE TABLE failures (
        id INTEGER NOT NULL, kind TEXT NOT NULL, count INTEGER NOT NULL, locked_until REAL NOT NULL,
        PRIMARY KEY (id, kind))""",
    f"PRAGMA application_id = {_APPLICATION}",
)
# `voices` keeps version 1's enrolments, and `people.mean` becomes a mean spectrum.
_SCHEMA_2 = (
    "ALTER TABLE people ADD COLUMN band INTEGER NOT NULL DEFAULT 0",
    """CREATE TABLE spectrograms (
        id INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
        band INTEGER NOT NULL, pitches BLOB NOT NULL, odds BLOB NOT NULL, levels BLOB NOT NULL)""",
    "CREATE INDEX spectrograms_by_person ON spectrograms (id)",
    "CREATE TABLE refusals (id INTEGER PRIMARY KEY, time REAL NOT NULL, reasons TEXT NOT NULL)",
    "PRAGMA user_version = 2",
)


def damaged(path: Path, detail: object) -> InputError:
    """The error for a file that is no sound store."""
    problem = f"this is not a speaker store, or it is damaged ({detail})."
    return InputError(problem, "Check the path, or restore a copy.", path)


def _migrate_from_1(connection: sqlite3.Connection) -> None:
    for statement in _SCHEMA_2:
        connection.execute(statement)
    for (person,) in connection.execute("SELECT id FROM people").fetchall():
        # One damaged voice must not shut the others out. It is named when it is used.
        with suppress(records.DamagedVoiceError):
            records.summarise(connection, person, records.read_voice(connection, person))


def _prepare(connection: sqlite3.Connection, path: Path) -> None:
    application, version, tables = connection.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if not (application or tables):
        for statement in _SCHEMA_1:
            connection.execute(statement)
    elif application != _APPLICATION:
        raise damaged(path, "it is another program's database")
    elif version > VERSION:
        problem = f"this store has format version {version}, newer than {VERSION}."
        raise InputError(problem, "Upgrade hmmdigits.", path)
    if version < VERSION:
        _migrate_from_1(connection)
    if os.name == "posix" and path.stat().st_mode & 0o077:
        path.chmod(_OWNER_ONLY)


@contextmanager
def transaction(path: Path, create: bool = False) -> Iterator[sqlite3.Connection]:
    """Have the store to oneself. Changes are kept only if the block ends without an error."""
    try:
        if not path.exists():
            if not create:
                remedy = "Enrol someone first, or check --store."
                raise InputError("there is no speaker store here.", remedy, path)
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
            path.touch(_OWNER_ONLY)  # SQLite gives its journal the same permissions.
        connection = sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None)
        with closing(connection):
            connection.execute("PRAGMA secure_delete = ON")
            connection.execute("PRAGMA foreign_keys = ON")
            connection.execute("BEGIN IMMEDIATE")
            _prepare(connection, path)
            yield connection
            connection.commit()
    except (OSError, sqlite3.OperationalError) as error:
        reason = getattr(error, "strerror", None) or error
        remedy = "Check the path, its permissions and the free space."
        raise InputError(f"cannot use this speaker store: {reason}.", remedy, path) from error
    except sqlite3.DatabaseError as error:
        raise damaged(path, error) from error
