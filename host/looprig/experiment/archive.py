"""The files that a task reads. Each is read once, and goes into the record as it was then."""

import hashlib
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from looprig.engine.inputs import Tagged
from looprig.errors import InputError, choices
from looprig.files import read_bytes
from looprig.tables.reader import parse_table
from looprig.tables.records import records_of

LARGEST_MB, ALL_MB = 20, 100


class FileUsed(Tagged, frozen=True, tag="file"):
    """A file that the task has read, with its `content`. Of media and policies, only the hash."""

    name: str
    sha256: str
    size: int
    content: bytes | None = None


class Archive:
    """A file comes from `stored` if that has it, and else from the `folder`, if there is one.

    One whose name is in `hashes` must have that hash. `cells` are the texts in the tables that
    have been read, each with where it stands.
    """

    def __init__(
        self,
        folder: Path | None,
        stored: Callable[[], Mapping[str, bytes]] = dict,
        hashes: Mapping[str, str] | None = None,
    ) -> None:
        self.cells: dict[str, str] = {}
        self._folder, self._stored = folder, cache(stored)
        self._hashes = hashes or {}
        self._contents: dict[str, bytes] = {}
        self._entries: list[FileUsed] = []
        self._write: Callable[[FileUsed], None] = lambda entry: None
        self._table = cache(self._parse)

    def record_with(self, write: Callable[[FileUsed], None]) -> None:
        """`write` gets each file so far, and from now on each as it is first used."""
        self._write = write
        for entry in self._entries:
            write(entry)

    def content(self, name: str) -> bytes:
        """Raises InputError if the file is missing or too large."""
        name = portable(name)
        if name not in self._contents:
            content = self._read(name)
            if len(content) + sum(map(len, self._contents.values())) > ALL_MB * 1_000_000:
                raise InputError(f"{name}: with it, the task's files are over {ALL_MB} MB")
            self._contents[name] = content
            self.note(FileUsed(name, hashlib.sha256(content).hexdigest(), len(content), content))
        return self._contents[name]

    def table(self, name: str, columns: Sequence[str], sheet: str | None) -> list[dict[str, Any]]:
        """New dicts each time, so that a task may change them."""
        columns = (columns,) if isinstance(columns, str) else tuple(columns)
        return [dict(row) for row in self._table(portable(name), columns, sheet)]

    def name_by_hash(self, name: str, limit_mb: int) -> None:
        """For a file that the session depends on, and that a replay does not need."""
        content = read_bytes(existing(self._folder or Path(), name), limit_mb)
        self.note(FileUsed(name, hashlib.sha256(content).hexdigest(), len(content)))

    def note(self, entry: FileUsed) -> None:
        """Adds a file to the record."""
        if self._hashes.get(entry.name, entry.sha256) != entry.sha256:
            raise InputError(f"{entry.name}: has changed since the session began; put it back")
        self._entries.append(entry)
        self._write(entry)

    def _read(self, name: str) -> bytes:
        if name in self._stored():
            return self._stored()[name]
        if self._folder is None:
            raise InputError(f"{name}: the task reads this file, but the record does not have it")
        return read_bytes(existing(self._folder, name), LARGEST_MB)

    def _parse(self, name: str, columns: Sequence[str], sheet: str | None) -> list[dict[str, Any]]:
        table = parse_table(Path(name), self.content(name), columns, takes_rest=True, sheet=sheet)
        for cells in table.columns.values():
            for line, cell in zip(table.lines, cells, strict=True):
                self.cells.setdefault(cell, f"{name}, line {line}")
        return records_of(table)


def portable(name: str | PathLike[str]) -> str:
    """A file's name as it is on every system, also if it was typed on Windows."""
    return Path(fspath(name).strip().replace("\\", "/")).as_posix()


def existing(folder: Path, name: str) -> Path:
    """macOS stores an accent apart from its letter, and a keyboard gives the two as one."""
    for form in (name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)):
        if (folder / form).is_file():
            return folder / form
    path = folder / name
    alike = (
        other.name for other in path.parent.glob("*") if other.suffix.lower() == path.suffix.lower()
    )
    cure = choices(path.name, alike)
    cure = cure if cure.startswith("did you") else "names count from the experiment file's folder"
    raise InputError(f"{path}: there is no such file; {cure}")
