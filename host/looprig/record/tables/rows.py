"""Gathers a table by column, so that a million rows need no million objects."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from looprig.engine.values import from_stored
from looprig.record.tables.frames import column_of, is_exact_as_float
from looprig.tables.columns import Column

_SETTLED_AT_ONCE = 1 << 15  # rows
_TEXT = np.dtype(np.uint32)  # a text is kept as its number among the column's texts
_DTYPES = {float: np.dtype(float), int: np.dtype(np.int64), bool: np.dtype(bool), str: _TEXT}


class Rows:
    """Each row has the position of its entry in the record, and the table is in that order."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self._cells = {column.name: _Cells(column) for column in columns}
        self._singles: list[Sequence[Any]] = []
        self._single_positions: list[int] = []
        self._unsettled_positions: list[np.ndarray] = []
        self._unsettled_count = 0

    def add(self, position: int, row: Sequence[Any]) -> None:
        """One row, in the order of the columns."""
        self._singles.append(row)
        self._single_positions.append(position)

    def extend(self, positions: np.ndarray, columns: Sequence[Any]) -> None:
        """Many rows. A column is an array, a list or a tuple, or one value for all the rows."""
        if not len(positions):
            return
        self._take_singles()
        self._unsettled_positions.append(positions)
        self._unsettled_count += len(positions)
        for cells, values in zip(self._cells.values(), columns, strict=True):
            cells.add(values, len(positions))

    def settle(self, least: int = _SETTLED_AT_ONCE) -> None:
        """Says that all rows still to come lie after those so far."""
        if self._unsettled_count + len(self._singles) < least:
            return
        self._take_singles()
        order = np.argsort(np.concatenate(self._unsettled_positions), kind="stable")
        for cells in self._cells.values():
            cells.settle(order)
        self._unsettled_positions, self._unsettled_count = [], 0

    def __contains__(self, column: Column) -> bool:
        return column.name in self._cells

    def pop(self, column: Column) -> np.ndarray:
        """After the last row, takes out a column of numbers. Its type may be a narrow one."""
        self.settle(least=1)
        cells = self._cells.pop(column.name)
        return cells.kept() if cells.is_in_buffer else cells.column().to_numpy()

    def columns(self) -> dict[str, pd.Series]:
        """After the last row, takes out all that remain."""
        self.settle(least=1)
        return {name: self._cells.pop(name).column() for name in list(self._cells)}

    def _take_singles(self) -> None:
        if rows := self._singles:
            positions, self._singles, self._single_positions = self._single_positions, [], []
            self.extend(np.array(positions), list(zip(*rows, strict=True)))


class _Cells:
    """One column: in a single buffer while its values are all of one plain type, else in a list."""

    def __init__(self, column: Column) -> None:
        self._column = column
        self._pieces: list[np.ndarray] = []  # which wait to be put in order
        self._dtype = self._kept_dtype = np.dtype(bool)  # of the values, and in the buffer
        self._buffer = bytearray()
        self._mixed: list[Any] = []
        self._texts: dict[str, int] = {}

    @property
    def is_in_buffer(self) -> bool:
        return bool(self._buffer)

    def add(self, values: Any, count: int) -> None:
        if isinstance(values, list | tuple):
            values = self._as_array(values)
        elif not isinstance(values, np.ndarray):
            values = self._as_array([values]).repeat(count)
        self._pieces.append(values)

    def settle(self, order: np.ndarray) -> None:
        pieces, self._pieces = self._pieces, []
        dtypes = {piece.dtype for piece in pieces} | ({self._dtype} if self._buffer else set())
        if len(dtypes) == 1 and np.dtype(object) not in dtypes and not self._mixed:
            self._dtype = pieces[0].dtype
            self._keep(np.concatenate(pieces)[order])
            return
        if self._buffer:
            self._mixed = self._as_values(self.kept().astype(self._dtype))
            self._buffer = bytearray()
        values = [value for piece in pieces for value in self._as_values(piece)]
        self._mixed += [values[index] for index in order.tolist()]

    def column(self) -> pd.Series:
        """What `column_of` would make of all the values."""
        column = self._column
        if not self._buffer:
            is_stored = column.is_own and not {list, dict}.isdisjoint(map(type, self._mixed))
            return column_of(from_stored(self._mixed) if is_stored else self._mixed, column.type)
        if self._dtype == _TEXT:
            texts = column_of(list(self._texts), column.type)
            return pd.Series(texts.array[self.kept()], copy=False)
        values = self.kept().astype(self._dtype, copy=False)
        is_whole_number = values.dtype.kind == "i" and column.type == "number"
        if is_whole_number and is_exact_as_float(int(values.min()), int(values.max())):
            values = values.astype(float)
        return pd.Series(values, copy=False)

    def _keep(self, values: np.ndarray) -> None:
        """Whole numbers are kept in the narrowest type that holds all of them."""
        dtype = values.dtype
        if dtype.kind in "iu":
            ends = int(values.min()), int(values.max())
            narrowest = np.min_scalar_type(-1 - max(map(abs, ends)))
            dtype = np.promote_types(
                narrowest if narrowest.kind == "i" else dtype, self._kept_dtype
            )
        if dtype != self._kept_dtype:
            self._buffer, self._kept_dtype = bytearray(self.kept().astype(dtype).data), dtype
        self._buffer += values.astype(dtype, copy=False).data

    def kept(self) -> np.ndarray:
        return np.frombuffer(self._buffer, self._kept_dtype)

    def _as_array(self, values: Sequence[Any]) -> np.ndarray:
        kinds = set(map(type, values))
        dtype = _DTYPES.get(kinds.pop()) if len(kinds) == 1 else None
        if dtype is _TEXT:
            values = [self._texts.setdefault(text, len(self._texts)) for text in values]
        try:
            return np.fromiter(values, object if dtype is None else dtype, len(values))
        except OverflowError:
            return np.fromiter(values, object, len(values))

    def _as_values(self, piece: np.ndarray) -> list[Any]:
        if piece.dtype == _TEXT:
            return np.array(list(self._texts), object)[piece].tolist()
        return piece.tolist()
