"""Keeps the two tables that say what a cohort holds, and all that it has left out."""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from looprig.cohort.choices import UNANSWERED
from looprig.cohort.identity import consent
from looprig.cohort.identity.likeness import Facts
from looprig.cohort.loading import Screening
from looprig.cohort.members import LeftOut, Member
from looprig.files import as_text
from looprig.record.tables.frames import frame_of, values_of
from looprig.record.tables.session import Session
from looprig.tables.columns import Column, Role, Table

_SESSION = Column("session", "text", "The session's name, or its number if the export is shared")
SESSIONS = Table(
    "A session, or a user's table, that is in the cohort",
    (
        _SESSION,
        Column("files", "text", "Its files, in order", role=Role.PRIVATE),
        Column("mode", "text", "`live`, `simulated`, or `table` for a user's table"),
        Column("task", "text", "The task"),
        Column("group", "integer", "The number of the study's group"),
        Column("condition", "text", "The group's condition"),
        Column("take", "integer", "Which run of the group it is, from 1"),
        Column("finished", "truth", "Its record has an end"),
        Column("trials_recorded", "integer", "All its trials; of a user's table, its rows"),
        Column("trials_used", "integer", "Those that analyses use"),
        Column("trials_excluded", "integer", "Those that `exclusions` lists"),
        Column("looprig", "text", "The versions of looprig that recorded it"),
        Column("python", "text", "The versions of Python", role=Role.PRIVATE),
        Column("system", "text", "The operating systems and processors", role=Role.PRIVATE),
        Column("rules_sha256", "text", "The hashes of the source of the task's rules"),
    ),
)
EXCLUSIONS = Table(
    "A file, a person or a trial that is left out",
    (
        Column("level", "text", "`file`, `person` or `trial`"),
        _SESSION,
        Column("file", "text", "The file, or the first one of its session", role=Role.PRIVATE),
        Column("seat", "integer", "A person's seat"),
        Column("attempt", "integer", "A trial's row of `trials`"),
        Column("trials", "integer", "How many recorded trials this takes out"),
        Column("reason", "text", "The reason, as one word"),
        Column("why", "text", "The reason, in a sentence"),
    ),
)


class Account:
    """The trials that are used, and those of the exclusions, add up to all that were recorded."""

    def __init__(self) -> None:
        self.warnings: list[str] = []
        self._sessions: list[dict[str, Any]] = []
        self._exclusions: list[dict[str, Any]] = []
        self._differing: dict[str, Column] = {}

    def leave_out(self, left_out: LeftOut, trials: int) -> None:
        """Lists each file of something that is left out whole, with its reason."""
        paths = (
            [part.path for part in left_out.member.parts] if left_out.member else [left_out.path]
        )
        for path in paths:
            self._exclude("file", None, path, trials, left_out.reason, f"it {left_out.why}")
            trials = 0

    def add_session(
        self,
        label: object,
        member: Member,
        session: Session,
        screening: Screening,
        differences: Facts,
    ) -> None:
        """Lists a session that is used, and those of its trials that are not."""
        headers, place = [part.header for part in member.parts], member.experiment.allocation
        row = {
            "session": label,
            "files": "; ".join(as_text(part.path) for part in member.parts),
            "mode": "simulated" if member.is_simulated else "live",
            "task": member.experiment.task,
            "finished": session.is_finished,
            "rules_sha256": _distinct([header.rules_sha256 for header in headers]),
        }
        for key in ("looprig", "python", "system"):
            row[key] = _distinct([header.versions.get(key, "") for header in headers])
        if place:
            row |= {"group": place.group, "condition": place.condition, "take": place.take}
        for key in differences:
            role = Role.PRIVATE if key == "study" else Role.VALUE
            self._differing[key] = Column(key, "any", "It differs between the sessions", role=role)
        used = screening.rules.count(None)
        self._sessions.append(row | _counts(used, len(screening.rules) - used) | dict(differences))
        self.warnings += map(as_text, session.warnings)

        for seat, reason in sorted(member.withheld.items()):
            why = f"seat {seat} {consent.WHY[reason]}"
            why += f"; {consent.WAY_ON}" if reason == UNANSWERED else ""
            self._exclude("person", label, member.path, 0, reason, why, seat=seat)
        attempts = values_of(screening.data.trials["attempt"])
        for attempt, rule in zip(attempts, screening.rules, strict=True):
            if rule:
                self._exclude(
                    "trial", label, member.path, 1, rule.reason, rule.meaning, attempt=attempt
                )

    def add_table(self, path: Path, used: int, left_out: Mapping[str, int]) -> None:
        """Lists a table of the user's own, with the rows that each reason leaves out."""
        name = as_text(path.stem)
        row = {"session": name, "files": as_text(path), "mode": "table"}
        self._sessions.append(row | _counts(used, sum(left_out.values())))
        for reason, rows in left_out.items():
            self._exclude("trial", name, path, rows, reason, f"the rows are of the {reason}")

    def declarations(self) -> dict[str, Table]:
        """The columns of the two tables."""
        return {"sessions": SESSIONS.appending(*self._differing.values()), "exclusions": EXCLUSIONS}

    def tables(self) -> dict[str, pd.DataFrame]:
        """The two tables, `sessions` and `exclusions`."""
        rows = {"sessions": self._sessions, "exclusions": self._exclusions}
        return {
            name: frame_of(table, ([row.get(key) for key in table.names] for row in rows[name]))
            for name, table in self.declarations().items()
        }

    def summary(self) -> str:
        """Says how many trials are used, and why the others are not."""
        used = sum(row["trials_used"] for row in self._sessions)
        reasons = Counter[str]()
        for row in self._exclusions:
            reasons[row["reason"]] += row["trials"]
        listed = ", ".join(f"{count} {reason}" for reason, count in (+reasons).most_common())
        text = f"Analyses use {used} of {used + reasons.total()} recorded trials."
        return f"{text} Left out: {listed}." if listed else text

    def omissions(self) -> Iterator[str]:
        """A line for each file, person and whole session that is left out."""
        for row in self._exclusions:
            if row["level"] != "trial":
                yield f"{row['file']}: left out: {row['why']}"
        for row in self._sessions:
            if not row["trials_used"]:
                own = (
                    exclusion
                    for exclusion in self._exclusions
                    if exclusion["session"] == row["session"] and exclusion["trials"]
                )
                reasons = (
                    "; ".join(dict.fromkeys(found["why"] for found in own)) or "none was begun"
                )
                yield f"{row['files']}: left out of analyses, as no trial counts: {reasons}"

    def _exclude(
        self,
        level: str,
        label: object,
        path: Path,
        trials: int,
        reason: str,
        why: str,
        **place: int,
    ) -> None:
        row = {"level": level, "session": label, "file": as_text(path), "trials": trials}
        self._exclusions.append(row | {"reason": reason, "why": as_text(why), **place})


def _counts(used: int, excluded: int) -> dict[str, int]:
    return {"trials_recorded": used + excluded, "trials_used": used, "trials_excluded": excluded}


def _distinct(texts: list[str]) -> str:
    return "; ".join(dict.fromkeys(texts))
