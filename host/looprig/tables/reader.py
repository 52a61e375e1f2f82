"""Reads a CSV file or a workbook as people really save it, or says why it cannot."""

import csv
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from typing import NamedTuple, Self, SupportsIndex

from looprig.errors import InputError, choices
from looprig.files import read_bytes
from looprig.tables.grid import LIMIT_MB, Grid, grids_of
from looprig.tables.labels import likeness

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none"}
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
_WIDE_SIGNS = {0xFEE0 + ord(sign): sign for sign in "0123456789.,+-"} | {0x2212: "-"}
_LIKE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class Table:
    """The wanted columns of a file, with the line on which each row stands.

    `rest` names the other columns, as the file spells them, if they were asked for.
    """

    path: Path
    delimiter: str
    lines: list[int]
    columns: dict[str, list[str]]
    rest: list[str]

    def error(self, row: SupportsIndex, column: str, cure: str) -> InputError:
        """An error that names a cell's line, column and content."""
        cell = self.columns[column][row]
        found = repr(cell) if cell else "empty"
        return InputError(f"{self.path}: line {self.lines[row]}: {column} is {found}; {cure}")

    def only(self, is_kept: Sequence[bool]) -> Self:
        """The table with only the rows that are to be kept."""
        columns = {name: list(compress(cells, is_kept)) for name, cells in self.columns.items()}
        return replace(self, lines=list(compress(self.lines, is_kept)), columns=columns)

    def numbers(self, column: str, may_lack: bool = False) -> list[float]:
        """Finite numbers, with a decimal point or a decimal comma. A lacking one is NaN."""
        cells = list(map(in_ascii, self.columns[column]))
        for row, cell in enumerate(cells):
            if may_lack and cell.lower() in MISSING:
                cells[row] = "nan"
            elif not NUMBER.fullmatch(cell) or math.isinf(float(cell.replace(",", "."))):
                raise self.error(row, column, "write a plain number, such as 1250.5")
        self._check_decimal_mark(column, cells)
        return [float(cell.replace(",", ".")) for cell in cells]

    def labels(self, column: str) -> list[str]:
        """Names, none of them empty; no names at all if the column is absent."""
        cells = [unicodedata.normalize("NFC", cell) for cell in self.columns.get(column, [])]
        spellings: dict[str, str] = {}
        for row, cell in enumerate(cells):
            if not cell:
                raise self.error(row, column, "fill it in on every row")
            if any(unicodedata.category(character) == "Cc" for character in cell):
                raise self.error(row, column, "remove the control character")
            if (first := spellings.setdefault(likeness(cell), cell)) != cell:
                raise self.error(
                    row, column, f"another line has {first!r}; spell them alike or apart"
                )
        return cells

    def _check_decimal_mark(self, column: str, cells: list[str]) -> None:
        """Refuses a mark that could as well separate thousands."""
        points, commas = ([row for row, cell in enumerate(cells) if mark in cell] for mark in ".,")
        if points and commas:
            cure = f"line {self.lines[points[0]]} has a decimal point, so use one throughout"
            raise self.error(commas[0], column, cure)
        unexpected = {",": commas, ";": points}.get(self.delimiter, commas)
        if unexpected and all(_LIKE_THOUSANDS.fullmatch(cells[row]) for row in unexpected):
            cure = "that could be a decimal or thousands, so add a decimal place or drop the mark"
            raise self.error(unexpected[0], column, cure)


class _Header(NamedTuple):
    grid: Grid
    line: int
    titles: list[str]


def read_table(
    path: Path, columns: Sequence[str], optional: Sequence[str] = (), takes_rest: bool = False
) -> Table:
    """Finds the header that has all `columns`, and reads the rows below it."""
    return parse_table(path, read_bytes(path, LIMIT_MB), columns, optional, takes_rest)


def parse_table(
    path: Path,
    content: bytes,
    columns: Sequence[str],
    optional: Sequence[str] = (),
    takes_rest: bool = False,
    sheet: str | None = None,
) -> Table:
    """Takes the file's content. Without `columns`, the header is found by its width."""
    try:
        grids = _chosen(path, grids_of(path, content), sheet)
        found = _header_with(path, grids, columns) if columns else _widest_header(path, grids)
        return _table_below(path, found, columns, optional, takes_rest)
    except csv.Error as error:
        raise InputError(f"{path}: not a CSV table ({error}); check its quotes") from None


def _table_below(
    path: Path, found: _Header, columns: Sequence[str], optional: Sequence[str], takes_rest: bool
) -> Table:
    header, delimiter = _names(found.titles), found.grid.delimiter
    wanted = [name for name in (*columns, *optional) if _name(name) in header]
    rest = [
        title
        for title in found.titles
        if takes_rest and title and _name(title) not in _names(wanted)
    ]
    places = {name: header.index(_name(name)) for name in (*wanted, *rest)}
    for name in (name for name in places if header.count(_name(name)) > 1):
        raise InputError(f"{path}: line {found.line}: two columns are named {name}; rename one")
    table, line = Table(path, delimiter, [], {name: [] for name in places}, rest), 0
    for row in found.grid.rows():
        previous, (line, cells) = line, row
        if line <= found.line or not any(cells) or _repeats(header, cells):
            continue
        if any(cells[len(header) :]):
            cure = f"put quotes around a cell that holds {delimiter!r}"
            cure = cure if delimiter else "give that column a name, or clear it"
            raise InputError(f"{path}: line {line}: more cells than the header has; {cure}")
        if line > previous + 1 and _holds_rows(cells, delimiter, len(header)):
            raise InputError(
                f"{path}: line {previous + 1}: a lone quote takes the lines up to {line} into "
                "one cell; remove it"
            )
        table.lines.append(line)
        for name, place in places.items():
            table.columns[name].append(cells[place] if place < len(cells) else "")
    return table


def _holds_rows(cells: list[str], delimiter: str, width: int) -> bool:
    """Of a row on several lines. A note may have those, but hardly a whole row's delimiters."""
    return any(cell.count(delimiter) >= max(1, width - 1) for cell in cells)


def in_ascii(cell: str) -> str:
    """Of a number that has a true minus sign, or was typed on a Chinese keyboard."""
    return cell if cell.isascii() else cell.translate(_WIDE_SIGNS)


def key_of(title: str) -> str:
    """A column's title in lower case, with `_` for spaces and hyphens."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFC", title).strip().lower())


def _name(cell: str) -> str:
    return key_of(cell).replace("color", "colour")


def _names(cells: Sequence[str]) -> list[str]:
    names = [_name(cell) for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names


def _repeats(header: list[str], cells: list[str]) -> bool:
    """As where two files were joined."""
    return _name(cells[0]) == header[0] and _names(cells) == header


def _chosen(path: Path, grids: list[Grid], sheet: str | None) -> list[Grid]:
    if not grids:
        raise InputError(f"{path}: all its sheets are empty or hidden")
    if sheet is None:
        return grids
    if named := [grid for grid in grids if grid.sheet.casefold() == sheet.casefold()]:
        return named
    sheets = [grid.sheet for grid in grids if grid.sheet]
    raise InputError(f"{path}: has no sheet {sheet!r}; {choices(sheet, sheets)}")


def _header_with(path: Path, grids: list[Grid], columns: Sequence[str]) -> _Header:
    names = _names(columns)
    candidates = [_Header(grid, line, cells) for grid in grids for line, cells in grid.top]
    best = max(
        candidates,
        key=lambda header: len(set(_names(header.titles)) & set(names)),
        default=_Header(grids[0], 1, []),
    )
    if missing := [name for name in names if name not in _names(best.titles)]:
        raise InputError(
            f"{path}: line {best.line}: no column {', '.join(missing)}; "
            f"the header must name {', '.join(names)}"
        )
    fitting = (
        candidate.grid for candidate in candidates if set(names) <= set(_names(candidate.titles))
    )
    _require_one_sheet(path, list(fitting))
    return best


def _widest_header(path: Path, grids: list[Grid]) -> _Header:
    """The first row that is as wide as most. The delimiter is that which gives most such rows."""

    def usual_width(grid: Grid) -> tuple[int, int]:
        """How many rows have it, and the width."""
        widths = Counter(len(_names(cells)) for _, cells in grid.top)
        return max(((rows, width) for width, rows in widths.items() if width > 1), default=(0, 1))

    _require_one_sheet(path, grids)
    grid = max(grids, key=usual_width)
    filled = [(line, cells) for line, cells in grid.top if any(cells)]
    if not filled:
        raise InputError(f"{path}: is empty; its first row must name the columns")
    rows, width = usual_width(grid)
    width = width if 2 * rows > len(filled) or len(_names(filled[-1][1])) > 1 else 1
    line, titles = next(row for row in filled if len(_names(row[1])) >= width)
    if number := next(filter(NUMBER.fullmatch, titles), None):
        raise InputError(
            f"{path}: line {line}: this seems to be the header, but has the number {number}; "
            "give every column a name in words"
        )
    return _Header(grid, line, titles)


def _require_one_sheet(path: Path, grids: list[Grid]) -> None:
    if len(sheets := dict.fromkeys(repr(grid.sheet) for grid in grids)) > 1:
        raise InputError(
            f"{path}: the table could be any of the sheets {', '.join(sheets)}; hide the others, "
            "or in a task, give `sheet`"
        )
