"""Gathers the rows that a task has emitted into its tables."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from looprig.engine.stage import Row
from looprig.record.format.entries import Header
from looprig.record.format.header import declarations_of
from looprig.record.tables.builders.tenures import Tenures
from looprig.record.tables.builders.trials import join_trials
from looprig.record.tables.numbers import Numbers
from looprig.record.tables.rows import Rows
from looprig.record.tables.timeline import DELAY, MOMENT, Placed, Timeline
from looprig.tables.columns import Column, Role, Table

_ATTEMPT = Column("its attempt", "integer", "-1 between the trials")
_PRACTICE = Column("its practice", "truth", "Whether it is of the practice")
_OURS = (MOMENT, DELAY, _ATTEMPT, _PRACTICE)


class TaskRows:
    """Adding raises an error if a row is not one of its table's, and then adds nothing."""

    def __init__(self, header: Header, layout: Mapping[str, Table], timeline: Timeline) -> None:
        self._layout, self._timeline = layout, timeline
        lacking = dict.fromkeys(("trials", "outcomes"), Table("", ()))
        declarations = lacking | declarations_of(header)
        self._names = {name: table.names for name, table in declarations.items()}
        self.rows = {name: Rows([*_OURS, *table.columns]) for name, table in declarations.items()}
        self._begun = Rows(_OURS)  # the first row of each attempt
        self._last_attempt = -1

    def take(self, row: Row, moment: int) -> None:
        """Takes a row or a series."""
        position, attempt = self._timeline.position, _numbered(row.attempt)
        cells = [row.values[name] for name in self._names[row.table]]
        if row.offsets_ns is None:
            self.rows[row.table].add(position, (moment, 0.0, attempt, row.practice, *cells))
        else:
            delays_s = np.fromiter(row.offsets_ns, np.int64) / 1e9
            if any(type(column) is not list or len(column) != len(delays_s) for column in cells):
                raise ValueError("its columns differ in length")
            columns = moment, delays_s, attempt, row.practice, *cells
            self.rows[row.table].extend(np.full(len(delays_s), position), columns)
        if attempt > self._last_attempt:
            self._last_attempt = attempt
            self._begun.add(position, (moment, 0.0, attempt, row.practice))

    def take_many(self, numbers: Numbers, index: int, moments: np.ndarray) -> None:
        """Takes the row with this index from each of many steps. None is a trial's first."""
        row = numbers.example.rows[index]
        cells = [numbers.at("rows", index, "values", name) for name in self._names[row.table]]
        attempts = -1 if row.attempt is None else numbers.at("rows", index, "attempt")
        columns = moments, 0.0, attempts, row.practice, *cells
        self.rows[row.table].extend(numbers.positions, columns)

    def tables(
        self, placed: Placed, tenures: Tenures, gaps: pd.DataFrame, last_s: float
    ) -> dict[str, pd.DataFrame]:
        """The trials still lack their flags."""
        parts = {name: _table_of(rows, placed) for name, rows in self.rows.items()}
        begun, positions = _table_of(self._begun, placed)
        plans, outcomes = parts["trials"][0], parts.pop("outcomes")[0]
        trials = join_trials(self._layout["trials"], begun, plans, outcomes, gaps, last_s)
        parts["trials"] = trials, positions
        for name, (table, positions) in parts.items():
            layout = self._layout[name]
            if kind := layout.name_of(Role.KIND):
                seat = layout.name_of(Role.SEAT)
                table[kind] = tenures.kinds(table[seat] if seat else None, positions)
        return {name: table for name, (table, _) in parts.items()}


def _numbered(attempt: int | None) -> int:
    if attempt is not None and abs(attempt) >= 2**63:
        raise OverflowError("its attempt is too large")
    return -1 if attempt is None else attempt


def _table_of(rows: Rows, placed: Placed) -> tuple[pd.DataFrame, np.ndarray]:
    """With `time_s`, `attempt` and `practice`; and the position of each row's entry."""
    moments, attempts = rows.pop(MOMENT), rows.pop(_ATTEMPT).astype(np.int64)
    times = {"time_s": placed.times_of(rows, moments)}
    trial = {
        "attempt": pd.arrays.IntegerArray(attempts, attempts < 0),
        "practice": rows.pop(_PRACTICE),
    }
    return pd.DataFrame(times | rows.columns() | trial, copy=False), placed.positions[moments]
