"""Moves bytes between a serial port and asyncio, without ever blocking the loop."""

import asyncio
import contextlib
import errno
import os
import queue
import sys
import threading
import time
from collections.abc import Callable
from typing import Protocol

import serial

from looprig.boards.link.loopback import LoopbackPort, linked_socket
from looprig.errors import InputError
from looprig.system.clock import now_ns

BAUD_RATES = (921_600, 500_000, 1_000_000)
"""The protocol's, and those that a 16 MHz chip can make. USB ignores them."""
ANSWER_S = 0.5
"""A device answers within this time, if the rate is right."""
RESTART_S = 3 + len(BAUD_RATES) * ANSWER_S
"""Covers a board that resets when its port opens, and then a try at each rate."""
_STANDARD_BAUD = 115_200
_DRAIN_S = 0.2
_READ_SIZE, _READ_S = 4096, 0.1
_MOST_WAITING_WRITES = 64
_BUSY = "is in use by another program; close that one"
_CURES = {
    errno.ENOENT: "does not exist; plug the board in, or correct the port's name",
    errno.EACCES: "needs permission; join the group that owns it (often dialout), and log in again",
    errno.ECONNREFUSED: "is left from a virtual board that has ended; start that again",
    errno.EAGAIN: _BUSY,
    errno.EBUSY: _BUSY,
}
# There pyserial gives the cause only in its message.
_WINDOWS_CURES = {"FileNotFoundError": _CURES[errno.ENOENT], "PermissionError": _BUSY}

OnData = Callable[[bytes, int], None]
OnLost = Callable[[], None]


class SerialPort(serial.Serial):
    """A serial port that closes promptly."""

    def close(self) -> None:
        """Drops what the board does not read soon. Linux would wait 30 s for it to be read."""
        if self.is_open:
            with contextlib.suppress(Exception):  # a port that has gone raises several kinds
                give_up = time.monotonic() + _DRAIN_S
                while self.out_waiting and time.monotonic() < give_up:
                    time.sleep(0.002)
                if self.out_waiting:
                    self.reset_output_buffer()
        super().close()


OpenPort = SerialPort | LoopbackPort


def open_port(name: str, baud: int = BAUD_RATES[0]) -> OpenPort:
    """Opens a real or a virtual port. Raises InputError, with the cure, if it cannot."""
    try:
        if number := linked_socket(name):
            return LoopbackPort(name, number, _READ_S)
        return _open_serial(name, baud)
    except (OSError, ValueError) as error:
        cure = _CURES.get(getattr(error, "errno", None) or 0)
        cure = cure or next(
            (advice for word, advice in _WINDOWS_CURES.items() if word in str(error)), None
        )
        cure = cure or f"cannot be opened as a serial port: {error}"
        raise InputError(f"the port {name} {cure}") from None


def try_next_baud(port: OpenPort, baud: int) -> int:
    """Changes from this rate to the next, and returns that. Reopening would reset an Uno."""
    baud = BAUD_RATES[(BAUD_RATES.index(baud) + 1) % len(BAUD_RATES)]
    if isinstance(port, SerialPort):
        with contextlib.suppress(Exception):  # not every adapter has every rate, or is still there
            port.baudrate = baud
    return baud


def _open_serial(name: str, baud: int) -> SerialPort:
    try:
        return SerialPort(name, baud, timeout=_READ_S, write_timeout=0.5, exclusive=True)
    except OSError as error:
        if error.errno != errno.ENOTTY:
            raise
    # macOS sets such a speed by a call that a pty does not know. A pty ignores any speed.
    return SerialPort(name, _STANDARD_BAUD, timeout=_READ_S, write_timeout=0.5, exclusive=True)


class Transport(Protocol):
    """Calls `on_data` with bytes and the time that they came, and `on_lost` at most once."""

    def __init__(self, port: OpenPort, on_data: OnData, on_lost: OnLost) -> None: ...

    def write(self, data: bytes) -> None:
        """Drops what the port has no room for: the protocol recovers, and nothing piles up."""

    def stop(self) -> None:
        """Makes no more calls. It does not wait."""

    def close(self) -> None:
        """After `stop`. It may wait for the system, so it is not for the loop's thread."""


class DescriptorTransport:
    """For systems where the loop can watch the port itself."""

    def __init__(self, port: OpenPort, on_data: OnData, on_lost: OnLost) -> None:
        self._port = port
        self._descriptor = port.fileno()
        self._is_stopped = False
        self._on_data, self._on_lost = on_data, on_lost
        self._loop = asyncio.get_running_loop()
        add_reader = getattr(self._loop, "add_urgent_reader", self._loop.add_reader)
        add_reader(self._descriptor, self._read)

    def write(self, data: bytes) -> None:
        if not self._is_stopped:
            with contextlib.suppress(OSError):  # reading tells when the port has gone
                os.write(self._descriptor, data)

    def stop(self) -> None:
        """Stops reading and writing, but leaves the port open."""
        if not self._is_stopped:
            self._is_stopped = True
            self._loop.remove_reader(self._descriptor)

    def close(self) -> None:
        self._port.close()

    def _read(self) -> None:
        try:
            data = os.read(self._descriptor, _READ_SIZE)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if data:
            self._on_data(data, now_ns())
        else:
            self.stop()
            self._on_lost()


class ThreadTransport:
    """For Windows, where a port has no descriptor."""

    def __init__(self, port: OpenPort, on_data: OnData, on_lost: OnLost) -> None:
        self._port = port
        self._on_data, self._on_lost = on_data, on_lost
        self._is_stopped = False
        self._loop = asyncio.get_running_loop()
        self._writes: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._threads = [threading.Thread(target=job) for job in (self._read, self._write)]
        for thread in self._threads:
            thread.daemon = True
            thread.start()

    def write(self, data: bytes) -> None:
        if data and not self._is_stopped and self._writes.qsize() < _MOST_WAITING_WRITES:
            self._writes.put(data)

    def stop(self) -> None:
        """Stops reading and writing, but leaves the port open."""
        self._is_stopped = True
        self._writes.put(b"")

    def close(self) -> None:
        self._port.cancel_read()
        for thread in self._threads:
            thread.join()
        self._port.close()

    def _write(self) -> None:
        while data := self._writes.get():
            try:
                self._port.write(data)
            except OSError:  # reading tells when the port has gone
                if self._is_stopped:
                    return

    def _read(self) -> None:
        try:
            while not self._is_stopped:
                if data := self._port.read(max(1, self._port.in_waiting)):
                    self._loop.call_soon_threadsafe(self._deliver, data, now_ns())
        except OSError:
            self._loop.call_soon_threadsafe(self._lose)

    def _deliver(self, data: bytes, time_ns: int) -> None:
        if not self._is_stopped:
            self._on_data(data, time_ns)

    def _lose(self) -> None:
        if not self._is_stopped:
            self.stop()
            self._on_lost()


NATIVE_TRANSPORT: type[Transport] = (
    ThreadTransport if sys.platform == "win32" else DescriptorTransport
)
