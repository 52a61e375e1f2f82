"""Gathers the rows that a task has emitted into its tables."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from looprig.engine.stage import Row
from looprig.record.format.entries import Header
from looprig.record.format.header import declarations_of
from looprig.record.tables.series import Series
from looprig.record.tables.tenures import Tenures
from looprig.record.tables.trials import join_trials
from looprig.tables.columns import Role, Table


class TaskRows:
    def __init__(self, header: Header, layout: Mapping[str, Table]) -> None:
        self._layout = layout
        self._series = {"trials": Series(()), "outcomes": Series(())}
        for name, table in declarations_of(header).items():
            self._series[name] = Series(table.columns)
        self._begun = Series(())
        self._last_attempt = -1

    def take(self, row: Row, moment: int) -> None:
        """Raises LookupError, TypeError or ValueError if the row is not one of its table's."""
        series = self._series[row.table]
        if row.offsets_ns is None:
            series.add(moment, row.attempt, row.values, row.practice)
        else:
            series.extend(moment, row.attempt, row.offsets_ns, row.values, row.practice)
        if row.attempt is not None and row.attempt > self._last_attempt:
            self._last_attempt = row.attempt
            self._begun.add(moment, row.attempt, {}, row.practice)

    def tables(
        self, times_s: np.ndarray, tenures: Tenures, gaps: pd.DataFrame, last_s: float
    ) -> dict[str, pd.DataFrame]:
        """The trials still lack their flags."""
        tables = {name: series.table(times_s) for name, series in self._series.items()}
        moments = {name: series.moments for name, series in self._series.items()}
        begun, plans, outcomes = (
            self._begun.table(times_s),
            tables["trials"],
            tables.pop("outcomes"),
        )
        tables["trials"] = join_trials(self._layout["trials"], begun, plans, outcomes, gaps, last_s)
        moments["trials"] = self._begun.moments
        for name, table in tables.items():
            layout = self._layout[name]
            if kind := layout.name_of(Role.KIND):
                seat = layout.name_of(Role.SEAT)
                seats = table[seat] if seat else pd.Series(0, table.index)
                table[kind] = tenures.kinds(seats, moments[name])
        return tables
