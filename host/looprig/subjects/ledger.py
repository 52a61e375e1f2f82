"""The ledger's account of liquid: how much, to whom, and on which day."""

import getpass
import time
from collections.abc import Collection
from contextlib import suppress
from datetime import date, datetime

from looprig.session.parts.rewards import ROUNDING_ML
from looprig.subjects.database import Database
from looprig.subjects.subject import Subject

BY_HAND, LIQUID_CORRECTION = "by_hand_ml", "correction_ml"
"""The kinds of entry that add to a day's liquid."""
MOVED = "session"
"""The kind of entry that says that a session has gone from one code to another."""


class Ledger(Database):
    """Keeps each dose, so that a day's cap holds across sessions."""

    def given_ml(self, subject: Subject, day: date | None = None) -> float:
        """By valves and by hand. By default today, by this computer's calendar."""
        return self._given_ml(subject.key, day or date.today())

    def session_of(self, run: int) -> int | None:
        """The session that a run belongs to, if the ledger knows it."""
        return self.value("SELECT session FROM runs WHERE run = ?", run)

    def begin(self, run: int, resumes: int | None, subjects: Collection[Subject]) -> int:
        """Gives the number of the session. It does no harm if it is done again."""
        with self.transaction() as connection:
            session = (resumes and self.session_of(resumes)) or run
            connection.execute("INSERT OR REPLACE INTO runs VALUES (?, ?)", (run, session))
            self.assign(session, subjects)
        return session

    def assign(self, session: int, subjects: Collection[Subject]) -> None:
        """All of the session's liquid is theirs, also what it has given already."""
        with self.transaction() as connection:
            self._note_move(session, subjects)
            connection.execute("DELETE FROM subjects WHERE session = ?", (session,))
            for subject in subjects:
                row = session, subject.key
                connection.execute("INSERT OR IGNORE INTO subjects VALUES (?, ?)", row)
                self.name(subject)

    def add_entry(
        self,
        subject: Subject,
        day: date,
        kind: str,
        value: float | str,
        was: float | str | None = None,
        why: str | None = None,
    ) -> None:
        """Adds something that a user has entered, with who did so and when."""
        row = subject.key, day.isoformat(), kind, value, was, why, _account(), time.time_ns()
        with self.transaction() as connection:
            self.name(subject)
            connection.execute("INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", row)

    def name(self, subject: Subject) -> None:
        """The first spelling of a code stays."""
        with self.transaction() as connection:
            row = subject.key, subject.name
            connection.execute("INSERT OR IGNORE INTO names VALUES (?, ?)", row)

    def charge(self, session: int, ml: float, cap_ml: float, valve: str, cause: str) -> int | None:
        """Writes a dose to the disk, and gives its number. None if it would exceed anyone's cap."""
        with self.transaction() as connection:
            keys = self.rows("SELECT subject FROM subjects WHERE session = ?", session)
            today = date.today()
            if any(self._given_ml(key, today) + ml > cap_ml + ROUNDING_ML for (key,) in keys):
                return None
            dose = session, today.isoformat(), time.time_ns(), ml, valve, cause
            return connection.execute(
                "INSERT INTO doses VALUES (NULL, ?, ?, ?, ?, ?, ?)", dose
            ).lastrowid

    def reduce(self, dose: int, ml: float) -> None:
        """The board has reported that it gave only so much, which may be nothing."""
        with self.transaction() as connection:
            connection.execute("UPDATE doses SET ml = min(ml, ?) WHERE dose = ?", (ml, dose))
            connection.execute("DELETE FROM doses WHERE dose = ? AND ml = 0", (dose,))

    def _note_move(self, session: int, subjects: Collection[Subject]) -> None:
        """With those who lose the session, and those who get it, unless it has nothing yet."""
        query = "SELECT subject, name FROM subjects JOIN names USING (subject) WHERE session = ?"
        before, after = (
            dict(self.rows(query, session)),
            {subject.key: subject.name for subject in subjects},
        )
        ml = self.value("SELECT total(ml) FROM doses WHERE session = ?", session)
        query = "SELECT 1 FROM visits JOIN runs USING (run) WHERE session = ?"
        if not (ml or self.value(query, session)):
            return
        began = datetime.fromtimestamp(session // 10**9)
        why = f"the code of the session of {began:%Y-%m-%d %H:%M} was corrected"
        why += f", and its {ml:.4g} ml went with it" if ml else ""
        was, now = ", ".join(before.values()), ", ".join(after.values())
        for key in sorted(before.keys() ^ after.keys()):
            subject = Subject(key, (before | after)[key])
            self.add_entry(subject, date.today(), MOVED, now, was, why)

    def _given_ml(self, key: str, day: date) -> float:
        query = """SELECT
            (SELECT total(ml) FROM doses JOIN subjects USING (session)
                WHERE subject = ?1 AND day = ?2)
            + (SELECT total(value) FROM entries
                WHERE subject = ?1 AND day = ?2 AND kind IN (?3, ?4))"""
        return max(0.0, self.value(query, key, day.isoformat(), BY_HAND, LIQUID_CORRECTION))


def _account() -> str:
    with suppress(KeyError, OSError):  # a container's user may have no name
        return getpass.getuser()
    return ""
