"""Extends MicroPython's microsecond ticks, which wrap every 17.9 minutes, to 48-bit stamps."""

from array import array

import micropython
from micropython import const

from rigfw.ticks import ticks_us

TYPE_CHECKING = False
if TYPE_CHECKING:
    ptr8 = bytearray | memoryview

_TICKS = const(0)
_WRAPS = const(1)
_TICKS_MASK = const(0x3FFFFFFF)
_HALF_PERIOD = const(0x20000000)
_SIXTEENTH = const(0x4000000)


class Clock:
    """Counts the wraps of the ticks."""

    def __init__(self) -> None:
        self._last = array("i", (ticks_us(), 0))

    @micropython.viper
    def read(self) -> int:
        """The ticks now. Must be called at least every eight minutes."""
        last = ptr32(self._last)
        ticks = int(ticks_us())
        if ticks < last[_TICKS]:
            last[_WRAPS] = last[_WRAPS] + 1
        last[_TICKS] = ticks
        return ticks

    @micropython.viper
    def stamp(self, buffer: ptr8, at: int, ticks: int) -> object:
        """Writes wraps * 2**30 + ticks, for ticks from shortly before or after the last reading."""
        last = ptr32(self._last)
        wraps = last[_WRAPS]
        if ticks - last[_TICKS] > _HALF_PERIOD:
            wraps -= 1
        elif last[_TICKS] - ticks > _HALF_PERIOD:
            wraps += 1
        buffer[at] = ticks & 0xFF
        buffer[at + 1] = (ticks >> 8) & 0xFF
        buffer[at + 2] = (ticks >> 16) & 0xFF
        buffer[at + 3] = (ticks >> 24) | ((wraps & 3) << 6)
        buffer[at + 4] = (wraps >> 2) & 0xFF
        buffer[at + 5] = (wraps >> 10) & 0xFF

    @micropython.viper
    def deadline(self, buffer: ptr8, at: int) -> int:
        """The ticks of the stamp in a buffer. A distant one is brought nearer, but not past now."""
        last = ptr32(self._last)
        ticks = buffer[at] | buffer[at + 1] << 8 | buffer[at + 2] << 16
        ticks |= (buffer[at + 3] & 0x3F) << 24
        wraps = buffer[at + 3] >> 6 | buffer[at + 4] << 2 | buffer[at + 5] << 10
        # Sixteenths of a period are coarse enough to count without overflow.
        sixteenths = (wraps - last[_WRAPS]) * 16 + (ticks >> 26) - (last[_TICKS] >> 26)
        if sixteenths > 1:
            return (last[_TICKS] - (_TICKS_MASK - _SIXTEENTH)) & _TICKS_MASK
        if sixteenths < -1:
            return (last[_TICKS] - _SIXTEENTH) & _TICKS_MASK
        return ticks
