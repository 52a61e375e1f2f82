"""Writes tables in which text stays text, also when a spreadsheet opens them."""

import json
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from looprig.files import draft
from looprig.tables.formulas import guarded

if TYPE_CHECKING:
    from pandas import DataFrame

Rows = Iterable[Iterable[object]]

CSV_ENCODING = "utf-8-sig"  # without the byte-order mark, Excel misreads all but ASCII
_NEEDS_QUOTES = re.compile(r'[,"\r\n]|^$')
_NEEDS_QUOTES_IN_TSV = re.compile(r'["\r]|^$|^n/a$')
# BIDS tools split at these even within quotes, so they are written as Unicode's signs for them.
_SIGNS = str.maketrans(
    {"\t": "\N{SYMBOL FOR HORIZONTAL TABULATION}", "\n": "\N{SYMBOL FOR LINE FEED}"}
)


def csv_bytes(columns: Sequence[str], rows: Rows) -> bytes:
    """None and NaN are empty, truth is 1 or 0, and a list or a dict is JSON."""
    lines = (",".join(map(csv_cell, row)) + "\n" for row in (columns, *rows))
    return "".join(lines).encode(CSV_ENCODING)


def write_table(path: Path, columns: Sequence[str], rows: Rows) -> None:
    """Creates a CSV file, whole or not at all."""
    with draft(path) as file:
        file.write(csv_bytes(columns, rows))


def rows_of(frame: "DataFrame") -> Rows:
    """With Python's own values, and None for all that is missing."""
    columns = (
        column.astype(object).where(column.notna(), None).tolist() for _, column in frame.items()
    )
    return zip(*columns, strict=True)


def csv_cell(value: object) -> str:
    """Python's own writer leaves a bare carriage return unquoted, which splits the row."""
    return _cell(value, "", _NEEDS_QUOTES)


def tsv_cell(value: object) -> str:
    """As BIDS wants it: what is missing is n/a."""
    return _cell(value, "n/a", _NEEDS_QUOTES_IN_TSV).translate(_SIGNS)


def _cell(value: object, missing: str, needs_quotes: re.Pattern[str]) -> str:
    if isinstance(value, float):
        return str(value) if value == value else missing
    if isinstance(value, int):
        return str(int(value))
    if value is None:
        return missing
    plain = _plain(value)
    text = guarded(plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False))
    return '"' + text.replace('"', '""') + '"' if needs_quotes.search(text) else text


def _plain(value: object) -> object:
    """As JSON can hold it. A dict whose keys would be the same as text becomes a list of pairs."""
    if isinstance(value, str | int | None):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    if isinstance(value, dict):
        members = {str(_plain(key)): _plain(member) for key, member in value.items()}
        return members if len(members) == len(value) else _plain(list(value.items()))
    if isinstance(value, set | frozenset):
        return _plain(sorted(value, key=repr))
    if isinstance(value, list | tuple):
        return [_plain(member) for member in value]
    return msgspec.to_builtins(value, enc_hook=str)
