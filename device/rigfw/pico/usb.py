"""The Pico's USB port, read in two ways that are quicker than a byte at a time.

MicroPython says only whether one byte waits, and a longer read waits until all have come. But
when USB has no byte, it takes one from a second terminal. So for the length of a read, the second
terminal is a supply of padding, and the read always returns at once.

Even so, MicroPython spends 8 µs on each byte. Until it begins on a packet, that lies in the USB
controller's memory, where it can be looked at. This only looks, and changes nothing.
"""

import io
import os
from array import array

import micropython
from micropython import const

from rigfw.link.codec import unseal
from rigfw.link.port import CHUNK_SIZE, Port
from rigfw.link.receiver import PADDING
from rigfw.pico import chip

_SOF_RD = const(0x48)
# Words of the controller's memory, for the endpoint that brings the host's bytes: number 2, OUT.
_ENDPOINT = const(5)
_BUFFER = const(37)
_OFFSET_MASK = const(0xFC0)
_FULL = const(0x8000)
_DATA1 = const(0x2000)  # it alternates from packet to packet
_SIZE_MASK = const(0x3FF)
_WHOLE_PACKET = const(64)  # a write goes on after such a packet

_NEXT_PACKET = const(0)  # its flags, if every byte before it has been read; else _UNKNOWN
_UNKNOWN = const(1)


class UsbPort(Port):
    """A `Port` with faster reads."""

    def __init__(self) -> None:
        self._padding = io.BytesIO(bytes([PADDING]) * CHUNK_SIZE)
        self._rewind = self._padding.seek  # pyright: ignore[reportAttributeAccessIssue]
        self._attach = os.dupterm
        self._frame_register = chip.registers(chip.USB + _SOF_RD)
        super().__init__()
        self._memory = chip.registers(chip.USB_MEMORY, 4096)
        self._state = array("i", [_UNKNOWN])

    @micropython.viper
    def has_bytes(self) -> bool:
        state = ptr32(self._state)
        for _ in self._poll_in(0):
            state[_NEXT_PACKET] = _UNKNOWN
            return True
        state[_NEXT_PACKET] = _FULL | (ptr32(self._memory)[_BUFFER] & _DATA1)
        return False

    @micropython.viper
    def read(self, size: int) -> int:
        """Fills so much of `chunk` with waiting bytes and then with padding, unless none waits."""
        if not self.has_bytes():
            return 0
        attach = self._attach
        attach(self._padding)
        self._readinto(self.chunk, size)
        attach(None)
        self._rewind(0)
        return size

    @micropython.viper
    def peek(self) -> int:
        """Sees a frame that has a packet to itself."""
        memory = self._memory
        words = ptr32(memory)
        buffer = words[_BUFFER]
        if not buffer & _FULL:
            return 0
        size = buffer & _SIZE_MASK
        is_next = buffer & (_FULL | _DATA1) == ptr32(self._state)[_NEXT_PACKET]
        if not is_next or size >= _WHOLE_PACKET:
            return 0
        start = words[_ENDPOINT] & _OFFSET_MASK
        return int(unseal(start + 1, start + size - 1, memory, self.peeked))

    @micropython.viper
    def usb_frame_number(self) -> int:
        return ptr32(self._frame_register)[0] & 0x7FF

    def close(self) -> None:
        self._attach(None)  # Ctrl-C may have come in the middle of a read
