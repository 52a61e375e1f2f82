"""What a process has to know of the system that it runs on."""

import os
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from platformdirs import user_data_path

_TRIES = 10
_BEYOND_ANY_END = 1 << 42

STOP_SIGNALS = [
    it for it in signal.Signals if it.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
]
"""Ctrl-C, a request to terminate, and a closed terminal."""


def interrupt_at_end_of_input() -> None:
    """For a child process, whose standard input ends when its parent closes it or dies."""

    def wait() -> None:
        while os.read(0, 4096):
            pass
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=wait, daemon=True).start()


def free_port(address: str = "127.0.0.1") -> int:
    with socket.create_server((address, 0)) as server:
        return server.getsockname()[1]


def data_folder() -> Path:
    """Where looprig keeps what lasts from one session to the next."""
    return Path(os.environ.get("LOOPRIG_DATA") or user_data_path("looprig"))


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
