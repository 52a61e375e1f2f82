"""Reads all that the ledger has on a subject."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from msgspec import json

from looprig.errors import InputError, choices
from looprig.subjects.diary import Diary, Visit
from looprig.subjects.ledger import BY_HAND, LIQUID_CORRECTION, MOVED
from looprig.subjects.subject import Subject, coded, is_in_a_session

_ROUNDING_ML = 1e-6


@dataclass
class Day:
    """`least_ml` and `cap_ml` are those of its last session, or of the last before it."""

    day: date
    weight_g: float | None = None
    valves_ml: float = 0
    by_hand_ml: float = 0
    correction_ml: float = 0
    total_ml: float = 0
    least_ml: float = 0
    cap_ml: float | None = None

    @property
    def warning(self) -> str:
        """Says by how much the day's liquid is outside its limits, if it is."""
        if self.total_ml < self.least_ml - _ROUNDING_ML:
            return f"{self.least_ml - self.total_ml:.3g} ml too little"
        if self.cap_ml and self.total_ml > self.cap_ml + _ROUNDING_ML:
            return f"{self.total_ml - self.cap_ml:.3g} ml too much"
        return ""


@dataclass(frozen=True)
class Run:
    """One file's worth of a session. If it `is_resumed`, it goes on from the one before."""

    day: date
    began: datetime
    is_resumed: bool
    visit: Visit


@dataclass(frozen=True)
class Entry:
    """One with a `why` is a correction of what `was` there."""

    day: date
    kind: str
    value: float | str
    was: float | str | None
    why: str | None
    who: str
    entered: datetime


@dataclass(frozen=True)
class History:
    """`days` always end with today. `memory` is by task."""

    code: str
    species: str | None
    sex: str | None
    born: date | None
    is_in_a_session: bool
    days: list[Day]
    runs: list[Run]
    entries: list[Entry]
    memory: dict[str, dict[str, Any]]


def known_subjects(diary: Diary) -> list[Subject]:
    """Not those whose only trace was a code that has been corrected."""
    query = """SELECT subject, name FROM names WHERE subject IN (SELECT subject FROM subjects)
        OR subject IN (SELECT subject FROM entries WHERE kind != ?) ORDER BY name"""
    return [Subject(*row) for row in diary.rows(query, MOVED)]


def find_subject(diary: Diary, code: str) -> Subject:
    """Raises InputError for a code that the ledger lacks, since that may be a slip."""
    known = known_subjects(diary)
    for subject in known:
        if subject.key == coded(code).key or subject.name == code:
            return subject
    other = f", or {choices(code, [subject.name for subject in known])}" if known else ""
    raise InputError(f"the ledger has no {code!r}; add it with `looprig subjects add`{other}")


def history_of(diary: Diary, subject: Subject) -> History:
    """Reads a subject's facts, days, runs and memories."""
    facts, runs, entries = diary.facts(subject), _runs(diary, subject), _entries(diary, subject)
    tasks = diary.rows("SELECT DISTINCT task FROM memories WHERE owner = ?", subject.key)
    return History(
        subject.name,
        facts.species,
        facts.sex,
        facts.born,
        is_in_a_session(subject),
        _days(diary, subject, runs, entries),
        runs,
        entries,
        {task: diary.memory(subject.key, task) for (task,) in tasks},
    )


def _runs(diary: Diary, subject: Subject) -> list[Run]:
    query = """SELECT day, run, run != session, facts
        FROM visits JOIN runs USING (run) JOIN subjects USING (session)
        WHERE subject = ? ORDER BY day, run"""
    return [
        Run(date.fromisoformat(day), _time(run), bool(is_resumed), json.decode(facts, type=Visit))
        for day, run, is_resumed, facts in diary.rows(query, subject.key)
    ]


def _entries(diary: Diary, subject: Subject) -> list[Entry]:
    query = """SELECT day, kind, value, was, why, who, unix_ns FROM entries
        WHERE subject = ? ORDER BY entry"""
    return [
        Entry(date.fromisoformat(day), kind, value, was, why, who, _time(unix_ns))
        for day, kind, value, was, why, who, unix_ns in diary.rows(query, subject.key)
    ]


def _days(diary: Diary, subject: Subject, runs: list[Run], entries: list[Entry]) -> list[Day]:
    query = """SELECT day, total(ml) FROM doses JOIN subjects USING (session)
        WHERE subject = ? GROUP BY day"""
    by_valves = {date.fromisoformat(day): ml for day, ml in diary.rows(query, subject.key)}
    entered = {BY_HAND: defaultdict[date, float](float), LIQUID_CORRECTION: defaultdict(float)}
    for entry in entries:
        if entry.kind in entered:
            entered[entry.kind][entry.day] += float(entry.value)
    weights_g = diary.weights_g(subject)
    limits = {run.day: (run.visit.least_ml, run.visit.cap_ml) for run in runs if run.visit.cap_ml}
    dates = {date.today(), *by_valves, *weights_g, *(run.day for run in runs)}
    days, limit = list[Day](), (0.0, None)
    for day in sorted(dates.union(*entered.values())):
        limit = limits.get(day, limit)
        parts = by_valves.get(day, 0), entered[BY_HAND][day], entered[LIQUID_CORRECTION][day]
        parts = [round(ml, 9) for ml in (*parts, max(0, sum(parts)))]
        days.append(Day(day, weights_g.get(day), parts[0], parts[1], parts[2], parts[3], *limit))
    return days


def _time(unix_ns: int) -> datetime:
    return datetime.fromtimestamp(unix_ns // 10**9).astimezone()
