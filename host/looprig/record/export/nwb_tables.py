"""Turns looprig's tables into NWB's columns and series, which know no missing value."""

# pynwb makes its classes' signatures as it is imported, so a type checker cannot see them.
# pyright: reportCallIssue=false, reportInvalidTypeForm=false, reportAttributeAccessIssue=false

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from pynwb import H5DataIO, TimeSeries
from pynwb.core import VectorData

from looprig.engine.plain import to_json
from looprig.record.export.dictionary import meaning_of
from looprig.record.export.target import free_stem
from looprig.record.tables.frames import values_of
from looprig.tables.columns import Table, free_name

# A table has attributes or columns of these names already.
_RESERVED = (
    "id", "name", "description", "colnames", "columns", "namespace", "neurodata_type", "object_id",
    "parent", "children", "fields", "start_time", "stop_time", "tags", "timeseries",
    "meanings_tables",
)  # fmt: skip
_LARGE = 1000  # values, from which on they are compressed
_EXACT_AS_FLOAT = 2**53


def legal(name: str) -> str:
    """HDF5 and NWB give some signs in a name a meaning."""
    return re.sub(r"[/\\:]|^\.$", "_", name) or "_"


def columns_of(table: Table, frame: pd.DataFrame) -> list[VectorData]:
    """One whose name NWB needs has `looprig_` in front. One that ends in `_index` gets a `_`."""
    columns, taken = list[VectorData](), list[str](_RESERVED)
    for column in table.columns:
        name = legal(column.name) + "_" * column.name.endswith("_index")
        taken.append(name := free_name(name, taken, "looprig_"))
        meaning = (meaning_of(column) or f"The task's column {column.name}").rstrip(".")
        meaning += f". Unit: {column.unit}" if column.unit else ""
        columns.append(_column(name, meaning, _array_of(frame[column.name])))
    return columns


def interval_columns(table: Table, frame: pd.DataFrame, start: str, stop: str) -> list[VectorData]:
    """With NWB's own two in front. What has no end stops with the last time in the table."""
    starts_s, stops_s = frame[start].to_numpy(float), frame[stop].to_numpy(float)
    stops_s = np.where(np.isnan(stops_s), np.nanmax([*starts_s, *stops_s]), stops_s)
    return [
        _column("start_time", "When it began. Unit: s", starts_s),
        _column("stop_time", "When it ended. Unit: s", stops_s),
        *columns_of(table, frame),
    ]


def series_of(samples: pd.DataFrame) -> Iterator[TimeSeries]:
    """One for each channel of `channel_samples`, under the task's name if it has one."""
    taken: list[str] = []
    for keys, rows in samples.groupby(["source", "channel", "unit"], observed=True, sort=False):
        source, channel, unit = map(str, keys)
        name = next(iter(rows["name"].dropna()), channel)
        taken.append(free_stem(legal(name), taken))
        rows = rows.sort_values("time_s", kind="stable")
        yield TimeSeries(
            name=taken[-1],
            data=_packed(rows["value"].to_numpy(float)),
            timestamps=_packed(rows["time_s"].to_numpy(float)),
            unit=unit or "unknown",
            description=f"The channel {channel} of {source}. An encoder has samples as it turns.",
            comments=f"No time is wrong by more than {rows['error_s'].max():.6f} s.",
        )


def _column(name: str, meaning: str, values: Any) -> VectorData:
    return VectorData(name=name, description=meaning, data=_packed(values))


def _array_of(column: pd.Series) -> Any:
    """A missing number or truth is NaN, a missing text is empty, and all else is JSON."""
    if column.dtype.kind in "biuf" and not column.hasnans:
        return column.to_numpy(getattr(column.dtype, "numpy_dtype", None))
    if column.dtype.kind == "f":
        return column.to_numpy(float)
    values = values_of(column)
    present = [value for value in values if value is not None]
    if all(isinstance(value, str) for value in present):
        texts = [value or "" for value in values]
    elif all(isinstance(value, int | float) and abs(value) <= _EXACT_AS_FLOAT for value in present):
        return np.array([np.nan if value is None else value for value in values], float)
    else:
        texts = ["" if value is None else to_json(value).decode() for value in values]
    return [text.replace("\0", "\N{SYMBOL FOR NULL}") for text in texts]  # which HDF5 cannot hold


def _packed(values: Any) -> Any:
    is_large = isinstance(values, np.ndarray) and len(values) >= _LARGE
    return H5DataIO(values, compression="gzip", shuffle=True) if is_large else values
