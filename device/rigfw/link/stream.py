"""A ring of numbered records, each kept until the host acknowledges it."""

from array import array

import micropython
from micropython import const

from rigfw import wire
from rigfw.clock import Clock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    ptr8 = bytearray
    object = Any  # viper knows no other name for a Python object

_MOST_IN_FRAME = const(96)  # bytes. The next edge waits while a frame is sealed

_CAPACITY = const(0)
_RECORD_SIZE = const(1)
_HELD = const(2)
_SENT = const(3)  # of those held
_OLDEST = const(4)  # its number
_OLDEST_SLOT = const(5)
_LAST_FRAME = const(6)
# One frame is watched at a time: once the host has heard it, it must have these oldest records.
_WATCHED_FRAME = const(7)
_WATCHED_RECORDS = const(8)
_EVER_SENT = const(9)  # more than _SENT while records are sent again
_IS_OPEN = const(10)


class Stream:
    """A record is a stamp and some 16-bit words: two, unless it has the scans of channels."""

    def __init__(self, message_type: int, ring: memoryview, clock: Clock, words: int = 2) -> None:
        self.message_type, self.capacity = message_type, len(ring) // (6 + 2 * words)
        self._stamp = clock.stamp
        self._ring = ring
        self._state = array("i", [self.capacity, 6 + 2 * words] + [0] * (_IS_OPEN - 1))

    def reset(self, is_open: bool) -> None:
        """Unless it is open, it records nothing."""
        for index in range(_HELD, len(self._state)):
            self._state[index] = 0
        self._state[_IS_OPEN] = int(is_open)

    def next_number(self) -> int:
        """The next record's number."""
        return (self._state[_OLDEST] + self._state[_HELD]) & wire.SEQUENCE_MASK

    @micropython.viper
    def unsent(self) -> int:
        """How many records wait to be sent."""
        state = ptr32(self._state)
        return state[_HELD] - state[_SENT]

    @micropython.viper
    def append(self, ticks: int, first_word: int, second_word: int) -> object:
        """Adds a record. A full ring drops its oldest."""
        state = ptr32(self._state)
        if not state[_IS_OPEN]:
            return
        if state[_HELD] == state[_CAPACITY]:
            self._release(1)
        slot = state[_OLDEST_SLOT] + state[_HELD]
        if slot >= state[_CAPACITY]:
            slot -= state[_CAPACITY]
        ring = self._ring
        self._stamp(ring, slot * state[_RECORD_SIZE], ticks)
        record = ptr8(ring)
        at = slot * state[_RECORD_SIZE] + 6
        record[at] = first_word & 0xFF
        record[at + 1] = first_word >> 8
        record[at + 2] = second_word & 0xFF
        record[at + 3] = second_word >> 8
        state[_HELD] = state[_HELD] + 1

    @micropython.viper
    def append_words(self, ticks: int, values: object) -> object:
        """For a record of any size."""
        state, record, words = ptr32(self._state), ptr8(self._ring), ptr32(values)
        self.append(ticks, 0, 0)
        if state[_IS_OPEN]:
            slot = (state[_OLDEST_SLOT] + state[_HELD] - 1) % state[_CAPACITY]
            at = slot * state[_RECORD_SIZE] + 6
            for word in range((state[_RECORD_SIZE] - 6) >> 1):
                record[at + 2 * word] = words[word] & 0xFF
                record[at + 2 * word + 1] = words[word] >> 8

    @micropython.viper
    def write_into(self, body: ptr8, room: int, frame: int) -> int:
        """Puts unsent records, up to `room` bytes, into the frame with this number.

        Returns the size of the body, or 0 if there was no record or no room.
        """
        state = ptr32(self._state)
        ring = ptr8(self._ring)
        at = int(wire.EVENTS_FIRST)
        sent = state[_SENT]
        number = (state[_OLDEST] + sent) & int(wire.SEQUENCE_MASK)
        for i in range(4):
            body[at + i] = (number >> (8 * i)) & 0xFF
        body[at + 4] = 0 if sent else 1
        at += 5
        room = room if room < _MOST_IN_FRAME else _MOST_IN_FRAME
        size = state[_RECORD_SIZE]
        on_wire = size + (size >> 3) + 1  # with its usual escapes
        while sent < state[_HELD] and room >= on_wire:
            slot = state[_OLDEST_SLOT] + sent
            if slot >= state[_CAPACITY]:
                slot -= state[_CAPACITY]
            start = slot * size
            for i in range(size):
                body[at + i] = ring[start + i]
            at += size
            room -= on_wire
            sent += 1
        if sent == state[_SENT]:
            return 0
        state[_SENT] = sent
        if sent > state[_EVER_SENT]:
            state[_EVER_SENT] = sent
        state[_LAST_FRAME] = frame
        if not state[_WATCHED_RECORDS]:
            state[_WATCHED_FRAME] = frame
            state[_WATCHED_RECORDS] = sent
        return at

    @micropython.viper
    def acknowledge(self, wanted: int, heard_frame: int, next_frame: int) -> object:
        """Frees records before `wanted`, and rewinds after a loss."""
        state = ptr32(self._state)
        count = (wanted - state[_OLDEST]) & int(wire.SEQUENCE_MASK)
        if count and count <= state[_EVER_SENT]:
            self._release(count)
        if not state[_WATCHED_RECORDS]:
            state[_WATCHED_FRAME] = state[_LAST_FRAME]
            state[_WATCHED_RECORDS] = state[_SENT]
        if (next_frame - heard_frame) & 0xFFFF <= (next_frame - state[_WATCHED_FRAME]) & 0xFFFF:
            state[_SENT] = 0
            state[_WATCHED_RECORDS] = 0

    @micropython.viper
    def _release(self, count: int) -> object:
        state = ptr32(self._state)
        state[_OLDEST] = (state[_OLDEST] + count) & int(wire.SEQUENCE_MASK)
        slot = state[_OLDEST_SLOT] + count
        state[_OLDEST_SLOT] = slot - state[_CAPACITY] if slot >= state[_CAPACITY] else slot
        state[_HELD] = state[_HELD] - count
        state[_SENT] = state[_SENT] - count if state[_SENT] > count else 0
        state[_EVER_SENT] = state[_EVER_SENT] - count if state[_EVER_SENT] > count else 0
        watched = state[_WATCHED_RECORDS]
        state[_WATCHED_RECORDS] = watched - count if watched > count else 0
