"""Makes data frames in which no value is rounded or converted, whatever stands beside it."""

from collections.abc import Iterable, Sequence
from types import NoneType
from typing import Any

import pandas as pd

from looprig.tables.columns import Table, ValueType

_EXACT_AS_FLOAT = 2**53
_INT64 = 2**63
_EMPTY = {"integer": "int64", "number": "float64", "truth": "bool"}
_ALL_MISSING = {"integer": "Int64", "number": "float64"}


def column_of(values: Sequence[Any], declared: ValueType) -> pd.Series:
    """None is missing. The values decide on the dtype, and the declared type if there are none."""
    kinds = set(map(type, values))
    has_missing = NoneType in kinds
    kinds.discard(NoneType)
    dtype: Any = object
    if not kinds:
        dtype = (_ALL_MISSING if has_missing else _EMPTY).get(declared, object)
    elif kinds == {bool} and not has_missing:
        dtype = bool
    elif kinds == {str}:
        dtype = None  # pandas's own for text
    elif kinds == {float}:
        dtype = float
    elif kinds <= {int, float}:
        whole = (
            [value for value in values if type(value) is int]
            if has_missing or len(kinds) > 1
            else values
        )
        least, most = min(whole), max(whole)
        if (float in kinds or declared == "number") and is_exact_as_float(least, most):
            dtype = float
        elif float not in kinds and max(most, -least) < _INT64:
            dtype = "Int64" if has_missing else "int64"
    return pd.Series(values, dtype=dtype)


def is_exact_as_float(least: int, most: int) -> bool:
    """Whether floats can hold all whole numbers between these."""
    return max(most, -least) <= _EXACT_AS_FLOAT


def values_of(column: pd.Series) -> list[Any]:
    """Undoes `column_of`."""
    return column.astype(object).where(column.notna(), None).tolist()


def frame_of(table: Table, rows: Iterable[Sequence[Any]]) -> pd.DataFrame:
    """A data frame with the table's columns and their declared types."""
    by_column = list(zip(*rows, strict=True)) or [()] * len(table.columns)
    return pd.DataFrame(
        {
            column.name: column_of(list(values), column.type)
            for column, values in zip(table.columns, by_column, strict=True)
        }
    )


def stacked(table: Table, frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """One below the other. A column that a frame lacks is missing in its rows."""
    columns: dict[str, pd.Series] = {}
    for column in table.columns:
        parts = [
            frame[column.name] if column.name in frame else pd.Series([None] * len(frame))
            for frame in frames
        ]
        if len({str(part.dtype) for part in parts}) == 1:
            columns[column.name] = pd.concat(parts, ignore_index=True)
        else:
            values = [value for part in parts for value in values_of(part)]
            columns[column.name] = column_of(values, column.type)
    return pd.DataFrame(columns)
