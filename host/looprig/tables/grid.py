"""Cuts a CSV file or a workbook into rows of text. Which row is the header is left open."""

import csv
import io
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, time
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from looprig.errors import InputError
from looprig.files import decoded
from looprig.tables.formulas import unguarded

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
LIMIT_MB = 500
TITLE_LINES = 50
_DELIMITERS = ",;\t|"

Row = tuple[int, list[str]]
"""The line on which it ends, and its cells."""


@dataclass(frozen=True)
class Grid:
    """One way to read a file: with a `delimiter`, or one `sheet` of it. `top` is its start."""

    top: list[Row]
    rows: Callable[[], Iterator[Row]]
    delimiter: str = ""
    sheet: str = ""


def grids_of(path: Path, content: bytes) -> list[Grid]:
    """Raises csv.Error, also later, for quotes that make no sense."""
    if path.suffix.lower() in WORKBOOKS:
        return _sheets(path, content)
    text = decoded(path, content).replace("\ufeff", "")  # each of two joined files has one
    top = "\n".join(text.split("\n", TITLE_LINES)[:TITLE_LINES])
    return [
        Grid(list(_csv_rows(top, delimiter)), partial(_csv_rows, text, delimiter), delimiter)
        for delimiter in _DELIMITERS
    ]


def _csv_rows(text: str, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        yield reader.line_num, [unguarded(cell.strip()) for cell in cells]


def _sheets(path: Path, content: bytes) -> list[Grid]:
    """Those that are neither hidden nor empty."""
    import python_calamine as calamine

    with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(content)) as parts:
        if sum(part.file_size for part in parts.infolist()) > LIMIT_MB * 1_000_000:
            raise InputError(f"{path}: unpacked, it is over the limit of {LIMIT_MB} MB")
    wanted = calamine.SheetTypeEnum.WorkSheet, calamine.SheetVisibleEnum.Visible
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [
            sheet.name for sheet in book.sheets_metadata if (sheet.typ, sheet.visible) == wanted
        ]
        has_merges = path.suffix.lower() != ".ods"  # of which the library cannot tell
        sheets = {
            name: _cells_of(book.get_sheet_by_name(name, load_merged_cells=has_merges), has_merges)
            for name in names
        }
    except calamine.PasswordError:
        raise InputError(f"{path}: has a password; save a copy without one") from None
    except calamine.CalamineError as error:
        raise InputError(f"{path}: is no workbook that can be read ({error})") from None

    def text_of(cell: object) -> str:
        return cell.value if isinstance(cell, calamine.CellError) else _as_typed(cell)

    grids: list[Grid] = []
    for name, cells in sheets.items():
        rows = [(line, list(map(text_of, row))) for line, row in enumerate(cells, start=1)]
        if any(any(row) for _, row in rows):
            grids.append(Grid(rows[:TITLE_LINES], rows.__iter__, sheet=name))
    return grids


def _cells_of(sheet: "CalamineSheet", has_merges: bool) -> list[list[Any]]:
    """A cell that is merged with those below it counts for each of their rows."""
    rows: list[list[Any]] = sheet.to_python(False, preserve_errors=True)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if has_merges else ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _as_typed(cell: object) -> str:
    """A workbook holds every number as a float."""
    match cell:
        case bool():
            return "TRUE" if cell else "FALSE"
        case float():
            return repr(cell).removesuffix(".0")
        case date() | time():
            return cell.isoformat()
        case _:
            return str(cell).strip()
