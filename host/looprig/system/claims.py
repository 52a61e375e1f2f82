"""Shows other processes that a file is being written."""

import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

_TRIES = 10
_BEYOND_ANY_END = 1 << 42


def claim(path: Path) -> BinaryIO:
    """Shows other processes that the file is being written, until what this gives is closed.

    The claim also ends with the process. A disk that has no locks shows nothing.
    """
    handle = path.open("r+b")
    for _ in range(_TRIES):  # another process may be testing the lock at this moment
        with suppress(OSError):
            _lock(handle)
            break
        time.sleep(0.01)
    return handle


def is_claimed(path: Path) -> bool:
    """Whether another process is writing this file."""
    with suppress(OSError), path.open("rb") as handle:
        try:
            _lock(handle)
        except (BlockingIOError, PermissionError):
            return True
    return False


def _lock(handle: BinaryIO) -> None:
    """Those who only test the lock open the file for reading, and do not shut each other out."""
    if sys.platform == "win32":
        import msvcrt

        handle.seek(_BEYOND_ANY_END)  # a lock here also bars reading
        msvcrt.locking(handle.fileno(), msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(handle, (fcntl.LOCK_EX if handle.writable() else fcntl.LOCK_SH) | fcntl.LOCK_NB)
