"""Collects the host's frames from the port's bytes."""

from array import array

import micropython
from micropython import const

from rigfw import wire
from rigfw.link.codec import unseal
from rigfw.link.port import Port
from rigfw.ticks import ticks_us

TYPE_CHECKING = False
if TYPE_CHECKING:
    ptr8 = bytearray

IDLE = const(-1)
PADDING = const(0x05)  # a port may fill a read with it, since it is escaped in every frame
_CTRL_C = const(0x03)
_RETURN = const(0x0D)
# Padding takes longer than a byte that has come, so a read asks for about the rest of a PULSE.
_USUAL_FRAME = const(29)
_LEAST_READ = const(4)
_ROOM = const(320)  # for the longest frame with every byte escaped

_SIZE = const(0)  # of the frame so far
_AT = const(1)  # in the port's chunk
_COUNT = const(2)
_READ_TICKS = const(3)
_BEGAN = const(4)
_PREVIOUS = const(5)  # byte


class Receiver:
    """While it is `interruptible`, it answers mpremote's way of saying Ctrl-C."""

    def __init__(self, port: Port) -> None:
        self.body = bytearray(_ROOM)
        self.bad_frames = 0
        self.interruptible = False
        self._state = array("i", [0] * (_PREVIOUS + 1))
        self._raw = bytearray(_ROOM)
        self._chunk, self._read_chunk = port.chunk, port.read

    def began(self) -> int:
        """The ticks at which the first byte of the frame in `body` had been read."""
        return self._state[_BEGAN]

    @micropython.viper
    def is_in_frame(self) -> bool:
        """Whether a frame is partly read."""
        return ptr32(self._state)[_SIZE] > 0

    @micropython.viper
    def read(self) -> int:
        """Takes some bytes. Returns the size of the body that they complete, else 0, or IDLE."""
        state = ptr32(self._state)
        at, count, size = state[_AT], state[_COUNT], state[_SIZE]
        if at == count:
            wanted = _USUAL_FRAME - size
            count = int(self._read_chunk(wanted if wanted > _LEAST_READ else _LEAST_READ))
            if not count:
                return IDLE
            at = 0
            state[_COUNT] = count
            state[_READ_TICKS] = int(ticks_us())
        if not size:
            state[_BEGAN] = state[_READ_TICKS]
        chunk, raw, previous = ptr8(self._chunk), ptr8(self._raw), state[_PREVIOUS]
        has_ended = False
        while at < count:
            byte = chunk[at]
            if byte != PADDING:
                if has_ended:
                    break
                if byte == _CTRL_C and self._is_ctrl_c(previous):
                    raise KeyboardInterrupt
                previous = byte
                if byte == int(wire.DELIMITER):
                    has_ended = size > 0
                elif size < _ROOM:
                    raw[size] = byte
                    size += 1
            at += 1
        state[_AT] = at
        state[_PREVIOUS] = previous
        state[_SIZE] = 0 if has_ended else size
        if not has_ended:
            return 0
        size = int(unseal(0, size, self._raw, self.body))
        if size and size <= int(wire.MAX_HOST_FRAME_SIZE) - int(wire.CRC_SIZE):
            return size
        self.bad_frames = (int(self.bad_frames) + 1) & 0xFFFF
        return 0

    def _is_ctrl_c(self, previous: int) -> bool:
        return self.interruptible and previous in (_RETURN, _CTRL_C)
