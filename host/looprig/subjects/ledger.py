"""The ledger of all the liquid that this computer has given: to whom, and on which day."""

import sqlite3
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date

from looprig.errors import InputError
from looprig.experiment.schema import ExperimentFile
from looprig.files import make_folder
from looprig.session.rewards import ROUNDING_ML
from looprig.system.folders import data_folder
from looprig.tables.labels import likeness

_VERSION = 1
# A run is one process. It and the runs that resume it are one session.
_SCHEMA = (
    "CREATE TABLE runs (run INTEGER PRIMARY KEY, session INTEGER NOT NULL)",
    "CREATE TABLE subjects (session INTEGER, subject TEXT, PRIMARY KEY (session, subject))",
    """CREATE TABLE doses (
        dose INTEGER PRIMARY KEY AUTOINCREMENT, session INTEGER NOT NULL, day TEXT NOT NULL,
        unix_ns INTEGER NOT NULL, ml REAL NOT NULL, valve TEXT NOT NULL, cause TEXT NOT NULL
    )""",
    "CREATE INDEX doses_by_day ON doses (day, session, ml)",
    f"PRAGMA user_version = {_VERSION}",
)
_PATIENCE_S = 10


@dataclass(frozen=True)
class Subject:
    """`key` is the ledger's name for them, and `name` is for messages."""

    key: str
    name: str
    has_code: bool = True


def subjects_of(file: ExperimentFile, codes: Mapping[int, str]) -> list[Subject]:
    """Everyone who has a code, and otherwise the rig.

    Codes that are much alike share a budget. So do the codes of a study's takes.
    """
    subjects, place = list[Subject](), file.allocation
    for seat, code in codes.items():
        if place and code == place.code_of(seat):
            subjects.append(Subject(f"study:{place.study}:{place.group}:{seat}", code))
        elif code:
            subjects.append(Subject(f"code:{likeness(code)}", code))
    return subjects or [Subject(f"rig:{file.rig}", f"the rig {file.rig!r}", has_code=False)]


class Ledger:
    """Several processes may use it at once. Each method raises InputError if the file fails."""

    def __init__(self) -> None:
        make_folder(data_folder())
        self.path = data_folder() / "ledger.sqlite"
        with self._naming_the_file():
            self._database = sqlite3.connect(
                self.path, _PATIENCE_S, isolation_level=None, check_same_thread=False
            )
            self._database.execute("PRAGMA fullfsync = ON")  # macOS would stop short of the disk
        with self._transaction() as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > _VERSION:
                raise InputError(f"{self.path}: is from a newer looprig; upgrade this one")
            for statement in () if version else _SCHEMA:
                database.execute(statement)

    def close(self) -> None:
        self._database.close()

    def given_ml(self, subject: Subject) -> float:
        """Today, by this computer's calendar."""
        with self._naming_the_file():
            return self._given_ml(subject.key)

    def knows(self, run: int) -> bool:
        return self._session_of(run) is not None

    def begin(self, run: int, resumes: int | None, subjects: Collection[Subject]) -> int:
        """Runs are known by their start on the wall clock. Gives the number of the session."""
        session = (resumes and self._session_of(resumes)) or run
        with self._transaction() as database:
            database.execute("INSERT OR REPLACE INTO runs VALUES (?, ?)", (run, session))
        self.assign(session, subjects)
        return session

    def assign(self, session: int, subjects: Collection[Subject]) -> None:
        """All of the session's liquid is theirs, also what it has given already."""
        with self._transaction() as database:
            database.execute("DELETE FROM subjects WHERE session = ?", (session,))
            rows = [(session, subject.key) for subject in subjects]
            database.executemany("INSERT OR IGNORE INTO subjects VALUES (?, ?)", rows)

    def charge(self, session: int, ml: float, cap_ml: float, valve: str, cause: str) -> int | None:
        """Writes a dose to the disk, and gives its number. None if it would exceed anyone's cap."""
        with self._transaction() as database:
            keys = database.execute("SELECT subject FROM subjects WHERE session = ?", (session,))
            if any(self._given_ml(key) + ml > cap_ml + ROUNDING_ML for (key,) in keys.fetchall()):
                return None
            dose = session, date.today().isoformat(), time.time_ns(), ml, valve, cause
            return database.execute(
                "INSERT INTO doses VALUES (NULL, ?, ?, ?, ?, ?, ?)", dose
            ).lastrowid

    def reduce(self, dose: int, ml: float) -> None:
        """The board has reported that it gave only so much, which may be nothing."""
        with self._transaction() as database:
            database.execute("UPDATE doses SET ml = min(ml, ?) WHERE dose = ?", (ml, dose))
            database.execute("DELETE FROM doses WHERE dose = ? AND ml = 0", (dose,))

    def _given_ml(self, key: str) -> float:
        query = """SELECT total(ml) FROM doses JOIN subjects USING (session)
            WHERE subject = ? AND day = ?"""
        return self._database.execute(query, (key, date.today().isoformat())).fetchone()[0]

    def _session_of(self, run: int) -> int | None:
        with self._naming_the_file():
            row = self._database.execute(
                "SELECT session FROM runs WHERE run = ?", (run,)
            ).fetchone()
        return row and row[0]

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        """Shuts other writers out from its start, so that two cannot both take the last drop."""
        with self._naming_the_file(), self._database as database:
            database.execute("BEGIN IMMEDIATE")
            yield database

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise InputError(
                f"{self.path}: the ledger cannot be used ({error}), and no valve opens without it"
            ) from None
