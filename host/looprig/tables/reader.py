"""Reads a CSV file as people and spreadsheets really save it, or says why it cannot."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress, pairwise
from pathlib import Path
from typing import Self, SupportsIndex

from looprig.errors import InputError
from looprig.files import read_text
from looprig.tables.formulas import unguarded
from looprig.tables.labels import likeness

LIMIT_MB = 500
_DELIMITERS = ",;\t|"
_TITLE_LINES = 50
MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none"}
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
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
        cell = self.columns[column][row]
        found = repr(cell) if cell else "empty"
        return InputError(f"{self.path}: line {self.lines[row]}: {column} is {found}; {cure}")

    def only(self, is_kept: Sequence[bool]) -> Self:
        columns = {name: list(compress(cells, is_kept)) for name, cells in self.columns.items()}
        return replace(self, lines=list(compress(self.lines, is_kept)), columns=columns)

    def numbers(self, column: str, may_lack: bool = False) -> list[float]:
        """Finite numbers, with a decimal point or a decimal comma. A lacking one is NaN."""
        cells = [cell.replace("\N{MINUS SIGN}", "-") for cell in self.columns[column]]
        for row, cell in enumerate(cells):
            if may_lack and cell.lower() in MISSING:
                cells[row] = "nan"
            elif not _NUMBER.fullmatch(cell) or math.isinf(float(cell.replace(",", "."))):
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
            if any(unicodedata.category(it) == "Cc" for it in cell):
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


def read_table(
    path: Path, columns: Sequence[str], optional: Sequence[str] = (), takes_rest: bool = False
) -> Table:
    """Finds the header that has all `columns`, and reads the rows below it."""
    text = read_text(path, LIMIT_MB).replace("\ufeff", "")  # each of two joined files has one
    try:
        delimiter, header_line, titles = _find_header(path, text, _names(columns))
        header = _names(titles)
        wanted = [name for name in (*columns, *optional) if _name(name) in header]
        rest = [it for it in titles if takes_rest and it and _name(it) not in _names(wanted)]
        places = {name: header.index(_name(name)) for name in (*wanted, *rest)}
        for name in (name for name in places if header.count(_name(name)) > 1):
            raise InputError(
                f"{path}: line {header_line}: two columns are named {name}; rename one"
            )
        table = Table(path, delimiter, [], {name: [] for name in places}, rest)
        for (previous, _), (line, cells) in pairwise(_rows(text, delimiter)):
            if line <= header_line or not any(cells) or _repeats(header, cells):
                continue
            if any(cells[len(header) :]):
                raise InputError(
                    f"{path}: line {line}: more cells than the header has; "
                    f"put quotes around a cell that holds {delimiter!r}"
                )
            if line > previous + 1 and _holds_rows(cells, delimiter, len(header)):
                raise InputError(
                    f"{path}: line {previous + 1}: a lone quote takes the lines up to {line} into "
                    "one cell; remove it"
                )
            table.lines.append(line)
            for name, place in places.items():
                table.columns[name].append(unguarded(cells[place]) if place < len(cells) else "")
    except csv.Error as error:
        raise InputError(f"{path}: not a CSV table ({error}); check its quotes") from None
    return table


def _rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        yield reader.line_num, [cell.strip() for cell in cells]


def _holds_rows(cells: list[str], delimiter: str, width: int) -> bool:
    """Of a row on several lines. A note may have those, but hardly a whole row's delimiters."""
    return any(cell.count(delimiter) >= max(1, width - 1) for cell in cells)


def _name(cell: str) -> str:
    return re.sub(r"[\s_-]+", "_", cell.strip().lower()).replace("color", "colour")


def _names(cells: Sequence[str]) -> list[str]:
    names = [_name(cell) for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names


def _repeats(header: list[str], cells: list[str]) -> bool:
    """As where two files were joined."""
    return _name(cells[0]) == header[0] and _names(cells) == header


def _find_header(path: Path, text: str, columns: Sequence[str]) -> tuple[str, int, list[str]]:
    top = "\n".join(text.split("\n", _TITLE_LINES)[:_TITLE_LINES])
    candidates = [
        (delimiter, line, cells)
        for delimiter in _DELIMITERS
        for line, cells in _rows(top, delimiter)
    ]
    delimiter, line, titles = max(
        candidates, key=lambda row: len(set(_names(row[2])) & set(columns)), default=(",", 1, [])
    )
    if missing := [name for name in columns if name not in _names(titles)]:
        raise InputError(
            f"{path}: line {line}: no column {', '.join(missing)}; "
            f"the header must name {', '.join(columns)}"
        )
    return delimiter, line, titles
