"""The host's end of a virtual board's socket, which stands in for a pty where there is none.

The port's name is then that of a small file, which holds the socket's address.
"""

import errno
import re
import select
import socket
from pathlib import Path
from typing import Self

import serial

HOST = "127.0.0.1"
WELCOME, BUSY = b"looprig+", b"looprig-"
_LINK = re.compile(rf"looprig virtual board on {HOST}:(\d{{1,5}})\s*".encode())
_COM_PORT = re.compile(r"(\\\\\.\\)?COM\d+", re.IGNORECASE)  # even a look at it opens it
_PATIENCE_S = 5
_WRITE_S = 0.5


def link_text(number: int) -> str:
    """The content of the file that stands for a virtual board's port."""
    return f"looprig virtual board on {HOST}:{number}\n"


def linked_socket(name: str) -> int | None:
    """The socket's port number, if that is what the file of this name holds."""
    path = Path(name)
    if _COM_PORT.fullmatch(name) or not path.is_file() or path.stat().st_size > 100:
        return None
    return int(found[1]) if (found := _LINK.fullmatch(path.read_bytes())) else None


class LoopbackPort:
    """As much of pyserial's port as looprig uses. pyserial's own `socket://` reads bytes singly."""

    def __init__(self, name: str, number: int, timeout: float) -> None:
        self.name, self.timeout = name, timeout
        self._socket = socket.socket()
        self._socket.settimeout(_PATIENCE_S)
        try:
            self._socket.connect((HOST, number))
            greeting = self._socket.recv(len(WELCOME))
        except OSError:
            greeting = b""
        if greeting != WELCOME:
            self._socket.close()
            raise OSError(errno.EBUSY if greeting == BUSY else errno.ECONNREFUSED, name)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket.settimeout(_WRITE_S)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def is_open(self) -> bool:
        return self.fileno() >= 0

    @property
    def in_waiting(self) -> int:
        return len(self._socket.recv(4096, socket.MSG_PEEK)) if self._is_readable(0) else 0

    def fileno(self) -> int:
        return self._socket.fileno()

    def read(self, size: int) -> bytes:
        if not self._is_readable(self.timeout):
            return b""
        if data := self._socket.recv(size):
            return data
        raise serial.SerialException("the virtual board has ended")

    def write(self, data: bytes) -> None:
        try:
            self._socket.sendall(data)
        except TimeoutError:
            raise serial.SerialTimeoutException from None

    def cancel_read(self) -> None:
        """A read ends by itself within the timeout."""

    def close(self) -> None:
        self._socket.close()

    def _is_readable(self, within_s: float) -> bool:
        return bool(select.select([self._socket], [], [], within_s)[0])
