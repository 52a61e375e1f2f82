"""What every format of export takes, and the little that they all do alike."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import pandas as pd
from msgspec import json

from looprig.record.format.codec import to_bytes
from looprig.record.tables.frames import values_of
from looprig.record.tables.session import Session
from looprig.tables.columns import Role, Table


@dataclass(frozen=True)
class Exported:
    """A whole session. `people` says who sat in each seat, where more is known than the seat."""

    name: str | int
    session: Session
    people: Mapping[int, str | int]


class Target(Protocol):
    """Writes sessions into a folder, one after the other."""

    def add(self, exported: Exported) -> None:
        """Writes one session."""
        ...

    def finish(self, declarations: Mapping[str, Table], tables: Mapping[str, pd.DataFrame]) -> None:
        """Takes the tables that are about all the sessions."""


@dataclass
class NumberedSubject:
    """`places` has their group, condition and seat in each session, and whether that was a sham."""

    label: str
    code: str | None
    places: list[tuple[object, ...]] = field(default_factory=list)


class SubjectNumbers:
    """Subjects are numbered, so that no code reaches a file's name."""

    def __init__(self) -> None:
        self.subjects: dict[object, NumberedSubject] = {}

    def enter(self, exported: Exported) -> dict[int, NumberedSubject]:
        """The people of one more session, by seat."""
        people = exported.session.tables["participants"]
        place, entered = exported.session.header.experiment.allocation, {}
        columns = (values_of(people[name]) for name in ("seat", "participant", "sham"))
        for seat, code, is_sham in zip(*columns, strict=True):
            who = exported.people.get(seat, (exported.name, seat))
            new = NumberedSubject(f"sub-{len(self.subjects) + 1:03}", code)
            subject = entered[seat] = self.subjects.setdefault(who, new)
            subject.places.append((place and place.group, place and place.condition, seat, is_sham))
        return entered


def write_json(path: Path, facts: object) -> None:
    """Writes a JSON file, indented for people to read."""
    path.write_bytes(json.format(to_bytes(facts)))


def rounded(table: Table, frame: pd.DataFrame) -> pd.DataFrame:
    """The seconds that looprig has worked out are good only to the nanosecond."""
    names = frame.columns.intersection(table.names_of(Role.TIME, Role.SPAN))
    frame = frame.copy(deep=False)
    for name in names:
        frame[name] = frame[[name]].round(9)[name]
    return frame


def free_stem(stem: str, taken: Collection[str]) -> str:
    """A file's name that differs from the others, also on a disk that ignores case."""
    used, name, number = {other.casefold() for other in taken}, stem, 1
    while name.casefold() in used:
        number += 1
        name = f"{stem}{number}"
    return name
