"""A serial port as the examiner's wire."""

import time
from contextlib import suppress

import serial

from looprig.boards.link.identify import greet
from looprig.boards.link.transport import BAUD_RATES, OpenPort, open_port
from looprig.errors import InputError
from looprig.system.clock import now_ns


class PortWire:
    """Raises InputError if the port goes away."""

    now_ns = staticmethod(now_ns)

    def __init__(self, name: str) -> None:
        self._name, self._baud = name, BAUD_RATES[0]
        self._port = self._open()
        with suppress(InputError):  # the first rule tells what is wrong with its answer
            if answer := greet(self._port):
                self._baud = answer.baud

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
        port = open_port(self._name, self._baud)
        port.timeout = 0.002
        return port

    def _gone(self) -> InputError:
        return InputError(f"the port {self._name} has gone; plug the board in again")
