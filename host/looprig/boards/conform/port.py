"""A serial port as the examiner's wire."""

import serial

from looprig.boards.link.transport import OpenPort
from looprig.errors import InputError
from looprig.system.clock import now_ns


class PortWire:
    now_ns = staticmethod(now_ns)

    def __init__(self, port: OpenPort) -> None:
        self._port = port
        port.timeout = 0.002

    def write(self, data: bytes) -> None:
        try:
            self._port.write(data)
        except serial.SerialTimeoutException:
            pass  # the rule then fails for want of an answer
        except OSError:
            raise self._gone() from None

    def read(self) -> bytes:
        try:
            return self._port.read(max(1, self._port.in_waiting))
        except OSError:
            raise self._gone() from None

    def _gone(self) -> InputError:
        return InputError(f"the port {self._port.name} has gone; plug the board in again")
