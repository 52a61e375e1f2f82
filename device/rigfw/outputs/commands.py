"""Fires each command at most once, never late, and within its output's limits.

`command` only makes a pulse ready. `fire` then begins all that are ready, together.
"""

from array import array

import micropython
from micropython import const

from rigfw import wire
from rigfw.clock import Clock
from rigfw.link.stream import Stream
from rigfw.ticks import ticks_add, ticks_us

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    ptr8 = bytearray
    object = Any  # viper knows no other name for a Python object

_FREE = const(0)
_READY = const(1)
_ACTIVE = const(2)
_RESTING = const(3)

_OUTPUTS = const(0)
_READY_COUNT = const(1)
_NEWEST = const(2)  # the newest command's number plus one, or 0 before the first
_SEEN = const(3)  # as many as the protocol's window, each a command's number plus one
_WINDOW = const(64)
_ROWS = const(_SEEN + _WINDOW)

# A row for each output.
_LONGEST_US = const(0)
_DUTY_PERCENT = const(1)
_PHASE = const(2)
_COMMAND = const(3)
_EXPIRES = const(4)
_ENDS = const(5)
_RESTED = const(6)
_FIELDS = const(7)

_FIRING_US = const(30)  # from the last look at the clock to the pin
_TICKS_MASK = const(0x3FFFFFFF)
_HALF_PERIOD = const(0x20000000)


class Outputs:
    """`is_busy` says that an output is active or resting, so that `watch` has work."""

    def __init__(
        self, rows: "list[dict[str, Any]]", pulsers: "Any", clock: Clock, events: Stream
    ) -> None:
        assert wire.COMMAND_WINDOW == _WINDOW
        self.is_busy = False
        self._pulsers = pulsers(rows)
        self._widths_us = array("i", [0] * max(1, len(rows)))  # of the pulses that are ready
        self._deadline, self._append = clock.deadline, events.append
        self._state = array("i", [len(rows)] + [0] * (_ROWS - 1 + _FIELDS * len(rows)))
        for index, row in enumerate(rows):
            self._state[_ROWS + index * _FIELDS + _LONGEST_US] = row["longest_us"]
            self._state[_ROWS + index * _FIELDS + _DUTY_PERCENT] = row["duty_percent"]

    @micropython.viper
    def command(self, frame: object) -> object:
        """Takes a PULSE."""
        state, body = ptr32(self._state), ptr8(frame)
        at = int(wire.PULSE_COMMAND)
        command, index = body[at] | body[at + 1] << 8, body[int(wire.PULSE_OUTPUT)]
        behind = (state[_NEWEST] - 1 - command) & 0xFFFF
        if not state[_NEWEST] or behind >= 0x8000:
            state[_NEWEST] = command + 1
        elif behind >= _WINDOW or state[_SEEN + (command & (_WINDOW - 1))] == command + 1:
            return
        state[_SEEN + (command & (_WINDOW - 1))] = command + 1

        at = int(wire.PULSE_WIDTH_US)
        width_us = body[at] | body[at + 1] << 8 | body[at + 2] << 16
        if body[at + 3]:  # far above any output's longest
            width_us = 0
        expires = int(self._deadline(frame, int(wire.PULSE_EXPIRES_US)))
        at = _ROWS + index * _FIELDS
        if index < state[_OUTPUTS] and state[at + _PHASE] != _FREE:
            self.fire()
            self.watch(ticks_us())
        is_free = index < state[_OUTPUTS] and state[at + _PHASE] == _FREE
        if is_free and width_us > 0 and width_us <= state[at + _LONGEST_US]:
            state[at + _PHASE] = _READY
            state[at + _COMMAND] = command
            state[at + _EXPIRES] = expires
            state[_READY_COUNT] = state[_READY_COUNT] + 1
            ptr32(self._widths_us)[index] = width_us
        else:
            now = int(ticks_us())
            is_late = (expires - now) & _TICKS_MASK >= _HALF_PERIOD
            kind = int(wire.KIND_EXPIRED) if is_late else int(wire.KIND_REFUSED)
            self._append(now, kind | index << 8, command)

    @micropython.viper
    def fire(self) -> object:
        """Begins the pulses that are ready, unless they have expired."""
        state = ptr32(self._state)
        if not state[_READY_COUNT]:
            return
        state[_READY_COUNT] = 0
        widths_us, pulsers = ptr32(self._widths_us), self._pulsers
        now = int(ticks_us())
        for index in range(state[_OUTPUTS]):
            spare_us = (state[_ROWS + index * _FIELDS + _EXPIRES] - now) & _TICKS_MASK
            if spare_us >= _HALF_PERIOD or spare_us < _FIRING_US:
                widths_us[index] = 0
        began = int(pulsers.fire(self._widths_us))
        for index in range(state[_OUTPUTS]):
            at = _ROWS + index * _FIELDS
            if state[at + _PHASE] != _READY:
                continue
            width_us = widths_us[index]
            widths_us[index] = 0
            state[at + _PHASE] = _ACTIVE if width_us else _FREE
            state[at + _ENDS] = int(ticks_add(began, width_us))
            cycle_us = width_us * 100 // state[at + _DUTY_PERCENT]
            state[at + _RESTED] = int(ticks_add(began, cycle_us))
            kind = int(wire.KIND_FIRED) if width_us else int(wire.KIND_EXPIRED)
            self._append(began, kind | index << 8, state[at + _COMMAND])
        self.is_busy = True

    @micropython.viper
    def watch(self, now: int) -> object:
        """Reports the pulses that have ended, and frees the outputs that have rested."""
        state = ptr32(self._state)
        is_busy = False
        for index in range(state[_OUTPUTS]):
            at = _ROWS + index * _FIELDS
            has_ended = (now - state[at + _ENDS]) & _TICKS_MASK < _HALF_PERIOD
            if state[at + _PHASE] == _ACTIVE and has_ended:
                state[at + _PHASE] = _RESTING
                kind = int(wire.KIND_ENDED)
                self._append(state[at + _ENDS], kind | index << 8, state[at + _COMMAND])
            has_rested = (now - state[at + _RESTED]) & _TICKS_MASK < _HALF_PERIOD
            if state[at + _PHASE] == _RESTING and has_rested:
                state[at + _PHASE] = _FREE
            if state[at + _PHASE] != _FREE:
                is_busy = True
        self.is_busy = is_busy

    def reset(self) -> None:
        """Ends every pulse and forgets every command. The outputs still need their rest."""
        state = self._state
        self._pulsers.end()
        for at in range(_READY_COUNT, _ROWS):
            state[at] = 0
        for index in range(state[_OUTPUTS]):
            at = _ROWS + index * _FIELDS + _PHASE
            self._widths_us[index] = 0
            state[at] = _RESTING if state[at] >= _ACTIVE else _FREE

    def close(self) -> None:
        self._pulsers.close()
