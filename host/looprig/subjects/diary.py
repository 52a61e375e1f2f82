"""What the ledger keeps of a subject beside its doses: entries, sessions, and tasks' memories.

An entry is never changed. A correction is one more, which says what was there before, and why.
"""

import time
from collections.abc import Collection
from datetime import date
from typing import Any

from msgspec import Struct, json

from looprig.engine.memory import Stored
from looprig.experiment.schema.study import SubjectTable
from looprig.subjects.ledger import Ledger
from looprig.subjects.subject import Subject

WEIGHT, MEMORY = "weight_g", "memory"
"""Kinds of entry. The others are the ledger's, and the keys of SubjectTable."""


class Visit(Struct, frozen=True):
    """How one run stands. `measures` are the means and shares of its trials' outcomes."""

    task: str
    rig: str
    record: str
    trials: int
    measures: dict[str, float]
    progress: dict[str, str]
    least_ml: float
    cap_ml: float | None


def owner_of(subjects: Collection[Subject]) -> str:
    """A group's memory is that of just these people together."""
    return "\n".join(sorted({subject.key for subject in subjects}))


class Diary(Ledger):
    """The ledger, with all that is not about liquid."""

    def facts(self, subject: Subject) -> SubjectTable:
        """The subject's species, sex and birth, each as it was entered last."""
        query = "SELECT value FROM entries WHERE subject = ? AND kind = ? ORDER BY entry DESC"
        known = {kind: self.value(query, subject.key, kind) for kind in SubjectTable.model_fields}
        return SubjectTable(**known)

    def describe(self, subject: Subject, facts: SubjectTable, why: str | None) -> None:
        """Enters those that are given, and new."""
        with self.transaction():
            self.name(subject)
            known = self.facts(subject).model_dump(mode="json")
            for kind, value in facts.model_dump(mode="json", exclude_none=True).items():
                if value != known[kind]:
                    self.add_entry(subject, date.today(), kind, value, known[kind], why)

    def weights_g(self, subject: Subject) -> dict[date, float]:
        """The last entry of each day, by rising days. A 0 has taken that day's weight back."""
        query = "SELECT day, value FROM entries WHERE subject = ? AND kind = ? ORDER BY day, entry"
        last = dict(self.rows(query, subject.key, WEIGHT))
        return {date.fromisoformat(day): float(value) for day, value in last.items() if value}

    def memory(self, owner: str, task: str, but_of: int | None = None) -> Stored:
        """The newest, but for what one session has left."""
        query = """SELECT content FROM memories WHERE owner = ? AND task = ?
            AND (session IS NULL OR session IS NOT ?) ORDER BY memory DESC"""
        return json.decode(self.value(query, owner, task, but_of) or "{}")

    def owner_of_memory(self, session: int) -> str | None:
        """For whom this session has left a memory, if it has."""
        return self.value("SELECT owner FROM memories WHERE session = ?", session)

    def has_memory_since(self, owner: str, task: str, session: int) -> bool:
        """Whether another session, or a correction, has changed it since this one did."""
        query = """SELECT 1 FROM memories WHERE owner = ? AND task = ?
            AND memory > (SELECT memory FROM memories WHERE session = ?)"""
        return bool(self.value(query, owner, task, session))

    def remember(self, owner: str, task: str, session: int | None, memory: Stored) -> None:
        """A session has one row, which takes the place of its last. A correction has no session."""
        row = owner, task, session, time.time_ns(), _text(memory)
        with self.transaction() as connection:
            connection.execute("REPLACE INTO memories VALUES (NULL, ?, ?, ?, ?, ?)", row)

    def forget(self, session: int) -> None:
        """Takes back what a session has left in a memory."""
        with self.transaction() as connection:
            connection.execute("DELETE FROM memories WHERE session = ?", (session,))

    def note_visit(self, run: int, visit: Visit) -> None:
        """Stores what a run has done so far, in place of what was stored of it before."""
        query = "INSERT INTO visits VALUES (?, ?, ?) ON CONFLICT (run) DO UPDATE SET facts = ?3"
        with self.transaction() as connection:
            connection.execute(query, (run, date.today().isoformat(), _text(visit)))


def _text(value: Any) -> str:
    return json.encode(value).decode()
