"""The serial port, as standard input and output, used so that no call waits."""

import select
import sys

import micropython
from micropython import const

from rigfw.ticks import ticks_diff, ticks_us

CHUNK_SIZE = const(32)
_PACKET_SIZE = const(64)
_SURELY_AWAKE_US = const(2500)  # after a USB frame; a device is suspended after 3,000 without one
_BETWEEN_USB_FRAMES_US = const(500)
_LOOKS_PER_FRAME = const(8)  # at most, by a loop that rests
_ASLEEP_US = const(20_000)


class Port:
    """Non-blocking reads and writes."""

    def __init__(self) -> None:
        self.chunk = bytearray(CHUNK_SIZE)
        self.peeked = bytearray(_PACKET_SIZE)
        self.write = sys.stdout.buffer.write
        self._readinto = sys.stdin.buffer.readinto
        self._byte = bytearray(1)
        reading, writing = select.poll(), select.poll()
        reading.register(sys.stdin, select.POLLIN)
        writing.register(sys.stdout, select.POLLOUT)
        self._poll_in, self._poll_out = reading.ipoll, writing.ipoll
        self._looked = self._awake_at = ticks_us()
        self._frame_number = self.usb_frame_number()
        self._is_usb, self._is_awake = self._frame_number != 0, False
        self._frames_expected = _LOOKS_PER_FRAME  # in so many more looks

    @micropython.native
    def has_bytes(self) -> bool:
        """Whether a byte is waiting."""
        for _ in self._poll_in(0):
            return True
        return False

    @micropython.native
    def read(self, size: int) -> int:
        """Puts up to so many waiting bytes into `chunk`, and returns their count."""
        count = 0
        while count < size and self.has_bytes() and self._readinto(self._byte):
            self.chunk[count] = self._byte[0]
            count += 1
        return count

    def peek(self) -> int:
        """If it can see the next frame sooner than `read` gives it, puts its body into `peeked`.

        Returns the body's size, or 0.
        """
        return 0

    def can_write(self) -> bool:
        """Whether there is surely room for one byte.

        While USB is suspended, MicroPython says that there is room, and then waits for it.
        """
        if self._may_be_suspended():
            return False
        for _, flags in self._poll_out(0):
            return bool(flags & select.POLLOUT)
        return False

    def retry_us(self) -> int:
        """After `can_write` has said no: how long to wait before it is asked again."""
        is_waking = not self._is_awake and self._frames_expected > 0
        return _BETWEEN_USB_FRAMES_US if is_waking else _ASLEEP_US

    def usb_frame_number(self) -> int:
        """It counts the host's milliseconds. A port that is not USB has 0 for ever."""
        return 0

    def close(self) -> None:
        """This port has nothing to release."""
        pass

    def _may_be_suspended(self) -> bool:
        now, number = ticks_us(), self.usb_frame_number()
        self._frames_expected = max(0, self._frames_expected - 1)
        if number != self._frame_number:
            self._frame_number, self._frames_expected = number, _LOOKS_PER_FRAME
            self._is_usb = self._is_awake = True
            self._awake_at = self._looked  # that frame came after the look before this one
        self._looked = now
        if not 0 <= ticks_diff(now, self._awake_at) < _SURELY_AWAKE_US:
            self._is_awake = False
        return self._is_usb and not self._is_awake
