"""Keeps hold of a record's file, whatever becomes of its name while it is being written."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Literal

from looprig.system.claims import claim
from looprig.system.disk import sync
from looprig.system.folders import data_folder


class Keeper:
    """`file` stays the same object throughout. `path` is where it was when `locate` last looked."""

    def __init__(self, path: Path) -> None:
        self.path, self.file = path, path.open("a+b")
        self._claim = claim(path)
        _sync_folder(path.parent)

    def locate(self) -> Literal["moved", "deleted"] | None:
        """Follows the file if it has been moved, and writes it anew if it has been deleted.

        Says which of the two has happened, if any. Raises OSError if there is nowhere to write it.
        """
        if self._is_at(self.path):
            return None
        import psutil

        for open_file in psutil.Process().open_files():
            if self._is_at(Path(open_file.path)):
                self.path = Path(open_file.path)
                return "moved"
        self._write_anew()
        return "deleted"

    def _is_at(self, path: Path) -> bool:
        try:
            return os.path.samestat(path.stat(), os.fstat(self.file.fileno()))
        except (FileNotFoundError, NotADirectoryError):
            return False
        except PermissionError:  # its folder has been closed to us, but nothing is lost
            return True

    def _write_anew(self) -> None:
        try:
            self._copy_into(self.path.parent)
        except OSError:
            self._copy_into(data_folder() / "rescued")

    def _copy_into(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        path = next(other for other in self._names(folder) if not os.path.lexists(other))
        with path.open("x+b") as copy:
            try:
                self.file.seek(0)
                shutil.copyfileobj(self.file, copy)
                copy.flush()
                sync(copy.fileno())
            except OSError:
                path.unlink()
                raise
            os.dup2(copy.fileno(), self.file.fileno())
        self._claim.close()
        self.path, self._claim = path, claim(path)
        _sync_folder(folder)

    def _names(self, folder: Path) -> Iterator[Path]:
        yield folder / self.path.name
        for number in count(1):
            yield folder / f"{self.path.stem}-rescued-{number}{self.path.suffix}"


def _sync_folder(folder: Path) -> None:
    with suppress(OSError):  # Windows cannot sync a folder, and has no need to
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            sync(descriptor)
        finally:
            os.close(descriptor)
