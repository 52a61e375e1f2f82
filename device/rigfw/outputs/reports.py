"""Carries events from the alarm's interrupt to the stream, which only the main loop may touch."""

from array import array

import micropython
from micropython import const

from rigfw import wire
from rigfw.link.stream import Stream

_SLOTS = const(64)
_HEAD = const(0)  # moved only with interrupts off, or in one
_TAIL = const(1)  # moved only by the main loop
_LOST_UNTIL = const(2)  # the ticks of the last that found no room, made odd, or 0
_LAST = const(3)  # the ticks of the last that did
_RING = const(4)  # three words for each


class Reports:
    """A queue of events."""

    def __init__(self, events: Stream) -> None:
        self._append = events.append
        self._state = array("i", [0] * (_RING + 3 * _SLOTS))

    @micropython.viper
    def add(self, ticks: int, kind_and_index: int, value: int) -> object:
        """Queues an event, or notes its loss."""
        state = ptr32(self._state)
        head = state[_HEAD]
        if state[_LOST_UNTIL] or (head + 1) & (_SLOTS - 1) == state[_TAIL]:
            state[_LOST_UNTIL] = ticks | 1
            return
        at = _RING + 3 * head
        state[at] = state[_LAST] = ticks
        state[at + 1] = kind_and_index
        state[at + 2] = value
        state[_HEAD] = (head + 1) & (_SLOTS - 1)

    @micropython.viper
    def flush(self) -> bool:
        """Tells whether there were any. Those that a stalled loop has lost are an overrun."""
        state = ptr32(self._state)
        has_any = False
        while state[_TAIL] != state[_HEAD]:
            at = _RING + 3 * state[_TAIL]
            self._append(state[at], state[at + 1], state[at + 2])
            state[_TAIL] = (state[_TAIL] + 1) & (_SLOTS - 1)
            has_any = True
        if state[_LOST_UNTIL]:
            began, ended = state[_LAST], state[_LOST_UNTIL]
            state[_LOST_UNTIL] = 0
            self._append(began, int(wire.KIND_OVERRUN_BEGAN), 0)
            self._append(ended, int(wire.KIND_OVERRUN_ENDED), 0)
            has_any = True
        return has_any
