"""Writes frames to the host without ever blocking.

A write blocks only when the USB buffer is full. So a frame is written whole if it fits beside the
bytes that the host has not confirmed, and otherwise trickles out as the port says it has room.
"""

from array import array

import micropython
from micropython import const

from rigfw import wire
from rigfw.link.codec import put, seal
from rigfw.link.port import Port

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    ptr8 = bytearray
    object = Any  # viper knows no other name for a Python object

_USB_BUFFER_SIZE = const(256)
_FRAME_OVERHEAD = const(22)  # of a frame of records, with its usual few escapes
_REMEMBERED_FRAMES = const(32)  # more than fit in the USB buffer

_FRAME = const(0)
_ROOM = const(1)
_TRICKLING = const(2)  # bytes still to go
_UNCONFIRMED_FRAMES = const(3)
_SIZES = const(4)  # of the remembered frames


class Sender:
    """Numbers, seals and writes frames."""

    def __init__(self, port: Port, boot: int) -> None:
        self.body = bytearray(wire.MAX_FRAME_SIZE)
        self.body[wire.HEADER_VERSION] = wire.VERSION
        put(self.body, wire.HEADER_BOOT, 4, boot)
        self.is_trickling = False
        # It begins with no room, since the buffer may still hold what an earlier start wrote.
        self._state = array("i", [0] * (_SIZES + _REMEMBERED_FRAMES))
        self._out = bytearray(2 * wire.MAX_FRAME_SIZE + 2)
        self._trickled = 0
        self._port = port
        self._write = port.write

    @micropython.viper
    def room(self) -> int:
        """Bytes that surely fit in the USB buffer."""
        return ptr32(self._state)[_ROOM]

    def next_frame(self) -> int:
        """The next frame's number."""
        return self._state[_FRAME]

    @micropython.viper
    def send_records(self, stream: object, room_kept: int) -> bool:
        """Sends a stream's unsent records, if there are any and they fit."""
        state = ptr32(self._state)
        if state[_TRICKLING]:
            return False
        room = state[_ROOM] - _FRAME_OVERHEAD - room_kept
        size = int(stream.write_into(self.body, room, state[_FRAME]))
        if size:
            self.send(stream.message_type, size)
        return size > 0

    @micropython.viper
    def send(self, message_type: int, size: int) -> object:
        """Sends `body` up to `size`. No frame may be trickling."""
        state, buffer, out = ptr32(self._state), self.body, self._out
        body = ptr8(buffer)
        body[int(wire.HEADER_TYPE)] = message_type
        size = int(seal(buffer, size, out))
        if size <= state[_ROOM]:
            self._write(out, size)
            state[_ROOM] = state[_ROOM] - size
        else:
            state[_TRICKLING] = size
            state[_ROOM] = 0
            self._trickled = 0
            self.is_trickling = True
        state[_SIZES + (state[_FRAME] & (_REMEMBERED_FRAMES - 1))] = size
        if state[_UNCONFIRMED_FRAMES] < _REMEMBERED_FRAMES:
            state[_UNCONFIRMED_FRAMES] = state[_UNCONFIRMED_FRAMES] + 1
        state[_FRAME] = (state[_FRAME] + 1) & 0xFFFF
        at = int(wire.HEADER_FRAME)
        body[at] = state[_FRAME] & 0xFF
        body[at + 1] = state[_FRAME] >> 8

    @micropython.viper
    def confirm(self, heard_frame: int) -> object:
        """Frees the room of frames up to `heard_frame`."""
        state = ptr32(self._state)
        later = (state[_FRAME] - 1 - heard_frame) & 0xFFFF
        if later < state[_UNCONFIRMED_FRAMES]:
            state[_UNCONFIRMED_FRAMES] = later
            room = _USB_BUFFER_SIZE
            for age in range(later):
                room -= state[_SIZES + ((state[_FRAME] - 1 - age) & (_REMEMBERED_FRAMES - 1))]
            state[_ROOM] = room if room > 0 else 0
            if state[_TRICKLING] and room >= 0:
                self._write_on(state[_TRICKLING])  # now the whole of that frame fits

    @micropython.native
    def trickle(self) -> None:
        """Writes one more byte, which is all that a poll promises room for."""
        if self._port.can_write():
            self._write_on(1)

    def _write_on(self, size: int) -> None:
        self._write(self._out, self._trickled, size)
        self._trickled += size
        self._state[_TRICKLING] -= size
        self.is_trickling = self._state[_TRICKLING] > 0
