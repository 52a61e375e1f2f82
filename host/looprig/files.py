"""Reads users' text files, and creates files and folders whole or not at all, never overwriting."""

import io
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from typing import BinaryIO

from looprig.errors import InputError


def read_bytes(path: Path, limit_mb: int) -> bytes:
    """Raises InputError if the file cannot be read, or is over the limit."""
    try:
        if path.stat().st_size > limit_mb * 1_000_000:
            raise InputError(f"{path}: the file is over the limit of {limit_mb} MB")
        with path.open("rb") as file:
            return file.read(limit_mb * 1_000_000)  # a device has no size, and may have no end
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None


def read_text(path: Path, limit_mb: int) -> str:
    """Reads a UTF-8 file of up to so many megabytes, or raises InputError with the cause.

    It is for a validator of `Settings`, whose context is the experiment's folder. A task reads
    its files through `Stage.file`, so that they are archived.
    """
    return decoded(path, read_bytes(path, limit_mb))


def decoded(path: Path, content: bytes) -> str:
    """The text of a file, with plain line feeds."""
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}: line {line}: not UTF-8 text; save the file as UTF-8") from None


def as_text(name: object) -> str:
    """A file's name, or a message with one, with any bytes that are not text spelt out."""
    return str(name).encode(errors="backslashreplace").decode()


def create(path: Path) -> BinaryIO:
    """Opens a new file. Raises InputError if it exists, or cannot be made."""
    try:
        return path.open("xb")
    except FileExistsError:
        raise InputError(f"{path}: exists, and is never overwritten; choose a new name") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be created: {error.strerror}") from None


def make_folder(folder: Path) -> None:
    """Also makes its parents."""
    for path in (folder, *folder.parents):
        if path.is_symlink() and not path.exists():
            raise InputError(
                f"{path}: is a link to {path.readlink()}, which does not exist; is a drive missing?"
            )
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Turns what the disk refuses into an InputError that names the path."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None


@contextmanager
def draft(path: Path) -> Iterator[BinaryIO]:
    """Claims a new file, perhaps before long work, and removes it again if anything fails."""
    file = create(path)
    try:
        with writing_to(path), file:
            yield file
    except BaseException:
        path.unlink(missing_ok=True)
        raise


@contextmanager
def filling(folder: Path) -> Iterator[Path]:
    """A folder to write into. What it holds goes into `folder` at the end, or nothing does."""
    with writing_to(folder), ExitStack() as undo:
        new_folders = takewhile(lambda path: not os.path.lexists(path), (folder, *folder.parents))
        for path in reversed(list(new_folders)):
            undo.callback(_remove_if_empty, path)
        make_folder(folder)
        with tempfile.TemporaryDirectory(prefix=".looprig-", dir=folder) as name:
            yield Path(name)
            for part in sorted(Path(name).iterdir()):
                target = folder / part.name
                if os.path.lexists(target):
                    raise InputError(
                        f"{target}: exists, and is never overwritten; choose a new folder"
                    )
                shutil.move(part, target)
                undo.callback(_remove, target)
        undo.pop_all()


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
