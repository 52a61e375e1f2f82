"""The ledger's file: its tables in each version, and how processes share it."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from looprig.errors import InputError
from looprig.files import make_folder
from looprig.system.folders import data_folder

# What each version adds to the one before. A run is one process, and is known by its start on the
# wall clock. It and the runs that resume it are one session, which has the number of the first.
_VERSIONS = (
    (
        "CREATE TABLE runs (run INTEGER PRIMARY KEY, session INTEGER NOT NULL)",
        "CREATE TABLE subjects (session INTEGER, subject TEXT, PRIMARY KEY (session, subject))",
        """CREATE TABLE doses (
            dose INTEGER PRIMARY KEY AUTOINCREMENT, session INTEGER NOT NULL, day TEXT NOT NULL,
            unix_ns INTEGER NOT NULL, ml REAL NOT NULL, valve TEXT NOT NULL, cause TEXT NOT NULL
        )""",
        "CREATE INDEX doses_by_day ON doses (day, session, ml)",
    ),
    (
        "CREATE TABLE names (subject TEXT PRIMARY KEY, name TEXT NOT NULL)",
        """INSERT INTO names SELECT DISTINCT subject, substr(subject, instr(subject, ':') + 1)
            FROM subjects""",
        """CREATE TABLE entries (
            entry INTEGER PRIMARY KEY AUTOINCREMENT, subject TEXT NOT NULL, day TEXT NOT NULL,
            kind TEXT NOT NULL, value, was, why TEXT, who TEXT NOT NULL, unix_ns INTEGER NOT NULL
        )""",
        "CREATE INDEX entries_by_subject ON entries (subject, day)",
        "CREATE INDEX doses_by_session ON doses (session)",
        "CREATE TABLE visits (run INTEGER PRIMARY KEY, day TEXT NOT NULL, facts TEXT NOT NULL)",
        """CREATE TABLE memories (
            memory INTEGER PRIMARY KEY AUTOINCREMENT, owner TEXT NOT NULL, task TEXT NOT NULL,
            session INTEGER UNIQUE, unix_ns INTEGER NOT NULL, content TEXT NOT NULL
        )""",
        "CREATE INDEX memories_by_owner ON memories (owner, task)",
    ),
)
VERSION = len(_VERSIONS)
_PATIENCE_S = 10


def ledger_path() -> Path:
    """Where the user's ledger is."""
    return data_folder() / "ledger.sqlite"


class Database:
    """Several processes may use it at once. Each method raises InputError if the file fails."""

    def __init__(self) -> None:
        make_folder(data_folder())
        self.path = ledger_path()
        with self._naming_the_file():
            self._connection = sqlite3.connect(
                self.path, _PATIENCE_S, isolation_level=None, check_same_thread=False
            )
            self._connection.execute("PRAGMA fullfsync = ON")  # macOS would stop short of the disk
        if self.value("PRAGMA user_version") != VERSION:
            self._upgrade()

    def close(self) -> None:
        self._connection.close()

    def rows(self, query: str, *values: object) -> list[Any]:
        """The rows that a query gives."""
        with self._naming_the_file():
            return self._connection.execute(query, values).fetchall()

    def value(self, query: str, *values: object) -> Any:
        """The first of the first row, or None."""
        return next((row[0] for row in self.rows(query, *values)), None)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Shuts other writers out from its start, so that two cannot both take the last drop."""
        if self._connection.in_transaction:
            yield self._connection
            return
        with self._naming_the_file(), self._connection as connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    def _upgrade(self) -> None:
        with self.transaction() as connection:
            if (version := self.value("PRAGMA user_version")) > VERSION:
                raise InputError(f"{self.path}: is from a newer looprig; upgrade this one")
            for statements in _VERSIONS[version:]:
                for statement in statements:
                    connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {VERSION}")

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise InputError(
                f"{self.path}: the ledger cannot be used ({error}); without it, no valve opens "
                "and nothing is kept of a subject"
            ) from None
