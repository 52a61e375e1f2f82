"""Makes a list of dicts of a table about which nothing is known, such as a trial list."""

import math
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from looprig.errors import InputError
from looprig.tables.reader import MISSING, NUMBER, Table, in_ascii, key_of

_WHOLE = re.compile(r"[+-]?\d{1,300}", re.ASCII)
_LIKE_A_CODE = re.compile(r"0\d+", re.ASCII)
_GROUPED = re.compile(r"[+-]?\d{1,3}([.,'\s]\d{3})+([.,]\d+)?")
_FAILED_FORMULA = re.compile(r"#(DIV/0!|NAME\?|NULL!|NUM!|REF!|VALUE!|SPILL!|CALC!)")
_TRUTHS = {"true": True, "false": False}
_TOTALS = ("total", "sum", "mean", "average", "summe", "gesamt", "合计")


def records_of(table: Table) -> list[dict[str, Any]]:
    """Keys are in lower case, with `_` for spaces."""
    if not table.lines:
        raise InputError(f"{table.path}: has no row below its header")
    _refuse_units_and_totals(table)
    columns = {key_of(name): _values(table, name) for name in table.columns}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _values(table: Table, column: str) -> Sequence[object]:
    """Numbers or truth values if all its cells are such, and else text. 007 is text."""
    cells = [unicodedata.normalize("NFC", cell) for cell in table.columns[column]]
    for row in (row for row, cell in enumerate(cells) if _FAILED_FORMULA.fullmatch(cell)):
        raise table.error(row, column, "mend its formula")
    plain = [in_ascii(cell).lower() for cell in cells]
    given = [cell for cell in plain if cell not in MISSING]
    if given and all(cell in _TRUTHS for cell in given):
        return [_TRUTHS.get(cell) for cell in plain]
    is_numeric = any(map(NUMBER.fullmatch, given)) and all(
        NUMBER.fullmatch(cell) or _GROUPED.fullmatch(cell) for cell in given
    )
    if not is_numeric or any(map(_LIKE_A_CODE.fullmatch, given)):
        return cells
    if all(map(_WHOLE.fullmatch, given)):
        return [None if cell in MISSING else int(cell) for cell in plain]
    numbers = table.numbers(column, may_lack=True)  # which refuses grouped thousands
    return [None if math.isnan(number) else number for number in numbers]


def _refuse_units_and_totals(table: Table) -> None:
    """Such a row would pass for a trial."""
    (first_name, first), *others = table.columns.items()
    if first[-1].lower().rstrip(":") in _TOTALS and any(not cells[-1] for _, cells in others):
        raise table.error(len(first) - 1, first_name, "remove the row of totals")
    for name, (top, *rest) in others if not first[0] and len(first) > 1 else ():
        is_word = top.lower() not in MISSING and not NUMBER.fullmatch(top)
        if is_word and all(map(NUMBER.fullmatch, rest)):
            raise table.error(0, name, "if that is its unit, put it into the header")
