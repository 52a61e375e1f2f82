"""The ledger's account of liquid: how much, to whom, and on which day."""

import time
from collections.abc import Collection
from datetime import date

from looprig.session.rewards import ROUNDING_ML
from looprig.subjects.database import Database
from looprig.subjects.subject import Subject

BY_HAND, LIQUID_CORRECTION = "by_hand_ml", "correction_ml"
"""The kinds of entry that add to a day's liquid."""


class Ledger(Database):
    def given_ml(self, subject: Subject, day: date | None = None) -> float:
        """By valves and by hand. By default today, by this computer's calendar."""
        return self._given_ml(subject.key, day or date.today())

    def session_of(self, run: int) -> int | None:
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
            connection.execute("DELETE FROM subjects WHERE session = ?", (session,))
            for subject in subjects:
                row = session, subject.key
                connection.execute("INSERT OR IGNORE INTO subjects VALUES (?, ?)", row)
                self.name(subject)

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

    def _given_ml(self, key: str, day: date) -> float:
        query = """SELECT
            (SELECT total(ml) FROM doses JOIN subjects USING (session)
                WHERE subject = ?1 AND day = ?2)
            + (SELECT total(value) FROM entries
                WHERE subject = ?1 AND day = ?2 AND kind IN (?3, ?4))"""
        return max(0.0, self.value(query, key, day.isoformat(), BY_HAND, LIQUID_CORRECTION))
