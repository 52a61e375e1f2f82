"""Sorts the files that a command was given into sessions, users' tables, and the rest."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from looprig.cohort.members import LeftOut
from looprig.errors import InputError
from looprig.record.format.entries import Header
from looprig.record.format.reader import Record
from looprig.tables.grid import WORKBOOKS

_TABLES = (".csv", ".tsv", ".txt", *WORKBOOKS)
_HIDDEN = (".", "~$")  # Excel has a file of the second kind while a workbook is open
_NUMBERS = "is a file of Apple's Numbers; export it for Excel, or as CSV"


@dataclass
class Files:
    """`named` are those that were given one by one, and not through a folder."""

    sessions: dict[Path, Header] = field(default_factory=dict)
    tables: list[Path] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    named: set[Path] = field(default_factory=set)

    @classmethod
    def find(cls, paths: Sequence[Path]) -> Self:
        """A folder stands for its session files, or for its tables if it has no sessions."""
        files = cls()
        for path in {os.path.realpath(path): path for path in paths}.values():
            if path.is_dir():
                files._add_folder(path)
            elif path.suffix.lower() == ".numbers":
                raise InputError(f"{path}: {_NUMBERS}")
            elif path.suffix.lower() in _TABLES:
                files.tables.append(path)
            else:
                files.sessions[path] = Record(path).header
                files.named.add(path)
        return files

    def task(self, named: str | None) -> str:
        """The one that was named, or that of most sessions. Live ones count before simulations."""
        if named:
            return named
        if not self.sessions:
            raise InputError(
                f"{self.tables[0]}: a table does not say what its task is; add --task TASK"
            )
        headers = [
            outline for outline in self.sessions.values() if outline.mode == "live"
        ] or self.sessions.values()
        starts = {
            (header.experiment.task, header.resumes or header.started_unix_ns) for header in headers
        }
        (task, most), *others = Counter(task for task, _ in starts).most_common()
        if others and others[0][1] == most:
            examples = {outline.experiment.task: path for path, outline in self.sessions.items()}
            listed = " and ".join(f"{path} is of {name}" for name, path in examples.items())
            raise InputError(
                f"the sessions are of different tasks: {listed}; choose one with --task"
            )
        return task

    def _add_folder(self, folder: Path) -> None:
        try:
            inside = sorted(filter(_may_be_data, folder.iterdir()))
        except OSError as error:
            raise InputError(f"{folder}: cannot be read: {error.strerror}") from None
        has_sessions = any(path.suffix.lower() == ".mcap" for path in inside)
        count, others = len(self.sessions) + len(self.tables), len(self.left_out)
        for path in inside:
            suffix = path.suffix.lower()
            if path.is_dir():
                self.left_out.append(LeftOut(path, "folder", "is a folder; name it to include it"))
            elif suffix == ".mcap":
                self._add_session(path)
            elif has_sessions:
                self.left_out.append(LeftOut(path, "other_file", "is not a session file"))
            elif suffix in _TABLES:
                self.tables.append(path)
            else:
                why = _NUMBERS if suffix == ".numbers" else "is not a table"
                self.left_out.append(LeftOut(path, "other_file", why))
        if count == len(self.sessions) + len(self.tables):
            reasons = "".join(
                f"; {left_out.path.name} {left_out.why}" for left_out in self.left_out[others:][:3]
            )
            raise InputError(
                f"{folder}: holds no session file and no table that can be read{reasons}"
            )

    def _add_session(self, path: Path) -> None:
        try:
            self.sessions[path] = Record(path).header
        except InputError as error:
            cause = str(error).removeprefix(f"{path}: ")
            self.left_out.append(LeftOut(path, "unreadable", f"is unreadable ({cause})"))


def _may_be_data(path: Path) -> bool:
    """Hidden files and logs, such as a lab's, are not worth a word."""
    return not (path.name.startswith(_HIDDEN) or path.suffix.lower() == ".log")
