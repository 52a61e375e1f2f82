"""A serial port as the examiner's wire."""

import time

import serial

from looprig.boards.link.transport import OpenPort, open_port
from looprig.errors import InputError
from looprig.system.clock import now_ns


class PortWire:
    now_ns = staticmethod(now_ns)

    def __init__(self, name: str) -> None:
        self._name = name
        self._port = self._open()

    def close(self) -> None:
        self._port.close()

    def hang_up(self, seconds: float) -> None:
        self._port.close()
        time.sleep(seconds)
        self._port = self._open()

    def write(self, data: bytes) -> None:
        try:
            self._port.write(data)
        except serial.SerialTimeoutException:
            pass  # the rule then fails for want of an answer
        except (OSError, ValueError):
            raise self._gone() from None

    def read(self) -> bytes:
        try:
            return self._port.read(max(1, self._port.in_waiting))
        except OSError:
            raise self._gone() from None

    def _open(self) -> OpenPort:
        port = open_port(self._name)
        port.timeout = 0.002
        return port

    def _gone(self) -> InputError:
        return InputError(f"the port {self._name} has gone; plug the board in again")
