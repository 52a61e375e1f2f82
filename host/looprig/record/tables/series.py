"""Gathers a table column by column, from single rows and from whole series of them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from looprig.engine.values import from_stored
from looprig.record.tables.frames import column_of
from looprig.tables.columns import Column


class Series:
    """A row has a moment of the timeline, and lies some nanoseconds after it.

    Adding raises LookupError, TypeError or ValueError if the values do not fit, and adds nothing.
    """

    def __init__(self, columns: Sequence[Column]) -> None:
        self._declared = columns
        self._names = [column.name for column in columns]
        self._columns: list[list[Any]] = [[] for _ in columns]
        self._offsets_ns: list[int] = []
        self._parts: list[tuple[int, int, bool, int]] = []  # the last is the number of rows

    def add(
        self, moment: int, attempt: int | None, values: Mapping[str, Any], practice: bool = False
    ) -> None:
        cells = [values[name] for name in self._names]
        self._parts.append((moment, -1 if attempt is None else attempt, practice, 1))
        self._offsets_ns.append(0)
        for column, cell in zip(self._columns, cells, strict=True):
            column.append(cell)

    def extend(
        self,
        moment: int,
        attempt: int | None,
        offsets_ns: Sequence[int],
        values: Mapping[str, Any],
        practice: bool = False,
    ) -> None:
        lists = [values[name] for name in self._names]
        if any(len(cells) != len(offsets_ns) for cells in lists):
            raise ValueError("its columns differ in length")
        self._parts.append((moment, -1 if attempt is None else attempt, practice, len(offsets_ns)))
        self._offsets_ns += offsets_ns
        for column, cells in zip(self._columns, lists, strict=True):
            column += cells

    @property
    def moments(self) -> np.ndarray:
        return self._of_each_row(0)

    def table(self, times_s: np.ndarray) -> pd.DataFrame:
        """With `time_s`, `attempt` and `practice`. `times_s` has an entry for each moment."""
        columns = {
            column.name: column_of(_read_back(values) if column.is_own else values, column.type)
            for column, values in zip(self._declared, self._columns, strict=True)
        }
        attempts = self._of_each_row(1)
        return pd.DataFrame(
            {
                "time_s": times_s[self.moments] + np.array(self._offsets_ns) / 1e9,
                **columns,
                "attempt": pd.arrays.IntegerArray(attempts, attempts < 0),
                "practice": self._of_each_row(2).astype(bool),
            }
        )

    def _of_each_row(self, place: int) -> np.ndarray:
        values, counts = ([part[index] for part in self._parts] for index in (place, 3))
        return np.repeat(np.array(values, np.int64), np.array(counts, np.int64))


def _read_back(values: list[Any]) -> list[Any]:
    if {list, dict}.isdisjoint(map(type, values)):
        return values
    return [from_stored(value) for value in values]
