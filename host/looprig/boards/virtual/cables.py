"""The virtual board's end of its cable: a pty, or a loopback socket."""

import os
import select
import socket
import sys
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from looprig.boards.link import loopback
from looprig.errors import InputError


def open_pty() -> tuple[int, int, str]:
    """The descriptors of the board's end and of the host's, and the port's name."""
    if sys.platform == "win32":
        raise InputError("this needs a pty, and Windows has none; use Linux or macOS for it")
    import tty

    board_end, host_end = os.openpty()
    tty.setraw(host_end)
    return board_end, host_end, os.ttyname(host_end)


class _Inbox(ABC):
    def __init__(self) -> None:
        self._received: deque[int] = deque()

    @abstractmethod
    def wait(self, duration_us: int) -> None:
        """Or until the host has written."""

    def can_read(self) -> bool:
        if not self._received:
            self.wait(0)
        return bool(self._received)

    def read_byte(self) -> int:
        return self._received.popleft()


class PtyCable(_Inbox):
    """The host's end stays open here too, so that hosts can come and go."""

    def __init__(self) -> None:
        super().__init__()
        self.descriptor, self._host_end, self._port = open_pty()

    def link(self, path: Path) -> None:
        """Makes the path lead to this cable."""
        path.symlink_to(self._port)

    def close(self) -> None:
        os.close(self.descriptor)
        os.close(self._host_end)

    def can_write(self) -> bool:
        return bool(select.select([], [self.descriptor], [], 0)[1])

    def write(self, data: bytes) -> None:
        os.write(self.descriptor, data)

    def wait(self, duration_us: int) -> None:
        if select.select([self.descriptor], [], [], duration_us / 1e6)[0]:
            self._received.extend(os.read(self.descriptor, 256))


class SocketCable(_Inbox):
    """It serves one host at a time. Without one, what the board writes is lost."""

    def __init__(self) -> None:
        super().__init__()
        self._listener = socket.create_server((loopback.HOST, 0))
        self._host: socket.socket | None = None

    def link(self, path: Path) -> None:
        """Makes the path lead to this cable."""
        path.write_text(loopback.link_text(self._listener.getsockname()[1]), encoding="utf-8")

    def close(self) -> None:
        self._hang_up()
        self._listener.close()

    def can_write(self) -> bool:
        return not self._host or bool(select.select([], [self._host], [], 0)[1])

    def write(self, data: bytes) -> None:
        try:
            if self._host:
                self._host.sendall(data)
        except ConnectionError:
            pass  # reading takes its last words, and then tells that it has gone

    def wait(self, duration_us: int) -> None:
        watched = [self._listener, *filter(None, [self._host])]
        ready = select.select(watched, [], [], duration_us / 1e6)[0]
        if self._host in ready:  # first, since a host may have just made way for the next
            self._receive()
        elif ready:
            self._greet(self._listener.accept()[0])

    def _receive(self) -> None:
        assert self._host
        try:
            data = self._host.recv(256)
        except ConnectionError:
            data = b""
        self._received.extend(data)
        if not data:
            self._hang_up()

    def _greet(self, host: socket.socket) -> None:
        with suppress(OSError):
            host.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            host.sendall(loopback.BUSY if self._host else loopback.WELCOME)
        if self._host:
            host.close()
        else:
            self._host = host

    def _hang_up(self) -> None:
        if self._host:
            self._host.close()
        self._host = None


Cable = PtyCable | SocketCable


def is_leftover(link: Path) -> bool:
    """Whether a virtual board has left this behind."""
    if link.is_symlink():
        return str(link.readlink()).startswith(("/dev/pts/", "/dev/ttys"))
    return loopback.linked_socket(str(link)) is not None


@contextmanager
def linked_cable(link: Path, on_socket: bool) -> Iterator[Cable]:
    """A new cable that the link leads to, for as long as the context lasts."""
    with closing(SocketCable() if on_socket else PtyCable()) as cable:
        try:
            link.unlink(missing_ok=True)
            cable.link(link)
        except OSError as error:
            raise InputError(f"{link}: cannot be created: {error.strerror}") from None
        try:
            yield cable
        finally:
            link.unlink(missing_ok=True)
