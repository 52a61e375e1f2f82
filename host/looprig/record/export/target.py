"""What every format of export takes, and the little that they all do alike."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import pandas as pd
from msgspec import json

from looprig.record.format.codec import to_bytes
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

    def add(self, exported: Exported) -> None: ...

    def finish(self, declarations: Mapping[str, Table], tables: Mapping[str, pd.DataFrame]) -> None:
        """Takes the tables that are about all the sessions."""


def write_json(path: Path, facts: object) -> None:
    path.write_bytes(json.format(to_bytes(facts)))


def rounded(table: Table, frame: pd.DataFrame) -> pd.DataFrame:
    """The seconds that looprig has worked out are good only to the nanosecond."""
    return frame.round(dict.fromkeys(table.names_of(Role.TIME, Role.SPAN), 9))


def free_stem(stem: str, taken: Collection[str]) -> str:
    """A file's name that differs from the others, also on a disk that ignores case."""
    used, name, number = {other.casefold() for other in taken}, stem, 1
    while name.casefold() in used:
        number += 1
        name = f"{stem}{number}"
    return name
