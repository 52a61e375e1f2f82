"""A recorded session as data frames."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import pandas as pd

from looprig.record.format.entries import Entry, Header
from looprig.record.format.reader import Record
from looprig.record.format.repeats import Bulk, Choice
from looprig.record.format.upgrade import upgraded
from looprig.record.tables.tabulate import Tabulator
from looprig.system.garbage import seldom_collected
from looprig.tables.columns import Table

Reading = Callable[[Choice], Iterable[Entry | Bulk]]


@dataclass(frozen=True)
class Session:
    """Each table is also an attribute: `session.inputs`, `session.trials` and so on.

    `warnings` says if the file is unfinished, damaged or altered. `declarations` has the type,
    unit and meaning of each table's columns.
    """

    header: Header
    tables: dict[str, pd.DataFrame]
    is_finished: bool
    warnings: list[str]
    declarations: dict[str, Table]

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name not in vars(self).get("tables", ()):
            raise AttributeError(f"the session has no table {name!r}")
        return self.tables[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]


def load(path: str | PathLike[str], every_sample: bool = True) -> Session:
    """Reads a session file as far as it can be read. Raises InputError if it is none.

    Without `every_sample` it needs far less memory, and `samples` has only a few of them.
    """
    record = Record(Path(path))
    return session_of(record, record.header, record.in_bulk, every_sample)


def session_of(record: Record, header: Header, read: Reading, every_sample: bool = True) -> Session:
    """Takes the record's header and its `in_bulk`, or those of a censor."""
    tabulator = Tabulator(header, every_sample)
    with seldom_collected():
        for entry in upgraded(header, read(tabulator.can_take_in_bulk)):
            tabulator.take(entry, record.position)
        tables = tabulator.tables()
    warnings = record.warnings()
    if faults := tabulator.faults:
        warnings.append(f"{record.path}: {faults[0]}, and is a gap; such entries: {len(faults)}")
    return Session(header, tables, record.ending is not None, warnings, tabulator.layout)
