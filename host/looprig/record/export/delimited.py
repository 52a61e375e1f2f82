"""Writes data frames of any length as CSV or TSV, a column at a time."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from msgspec import Raw, json

from looprig.record.tables.frames import values_of
from looprig.tables.writer import csv_bytes, csv_cell, tsv_cell

Cell = Callable[[object], str]

_ROWS_AT_ONCE = 1 << 14
_COMMA, _LINE_END = b"\xfe", b"\xff"  # UTF-8 never has these bytes


def append_csv(path: Path, frame: pd.DataFrame) -> None:
    """The first frame of a file also gives its header."""
    with path.open("ab") as file:
        if not file.tell():
            file.write(csv_bytes(list(frame.columns), ()))
        file.writelines(_lines(frame, csv_cell, b","))


def write_tsv(path: Path, frame: pd.DataFrame) -> None:
    """Creates the file."""
    with path.open("xb") as file:
        file.write(("\t".join(map(tsv_cell, frame.columns)) + "\n").encode())
        file.writelines(_lines(frame, tsv_cell, b"\t"))


def _lines(frame: pd.DataFrame, cell: Cell, separator: bytes) -> Iterator[bytes]:
    """The JSON encoder writes numbers ten times as fast as Python does, and as exactly.

    So the cells go to it as one long list, in which all but the numbers are written already. Its
    commas then become the separators.
    """
    separators = bytes.maketrans(b"," + _COMMA, separator + b",")
    for first in range(0, len(frame), _ROWS_AT_ONCE):
        part = frame.iloc[first : first + _ROWS_AT_ONCE]
        cells = np.empty((len(part), len(part.columns) + 1), object)
        for place, (_, column) in enumerate(part.items()):
            cells[:, place] = _cells_of(column, cell)
        cells[:, -1] = _objects([Raw(_LINE_END)])
        text = json.encode(cells.ravel().tolist())[1:-1] + b","
        yield text.replace(b"," + _LINE_END + b",", b"\n").translate(separators)


def _cells_of(column: pd.Series, cell: Cell) -> np.ndarray:
    def written(values: list[object]) -> np.ndarray:
        return _objects([Raw(cell(value).encode().replace(b",", _COMMA)) for value in values])

    if column.dtype == object:
        return written(values_of(column))
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "bif":
        numbers = column.to_numpy(int if column.dtype == bool else None)
        if (is_finite := np.isfinite(numbers)).all():
            return numbers
        cells = numbers.astype(object)
        cells[~is_finite] = _cells_of(column[~is_finite].astype("category"), cell)
        return cells
    codes, kinds = column.factorize()  # the code of what is missing is -1
    return written([*kinds.tolist(), None])[codes]


def _objects(cells: list[Raw]) -> np.ndarray:
    return np.fromiter(cells, object, len(cells))
