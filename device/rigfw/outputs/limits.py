"""Keeps each output within its limits, whoever drives it, and ends its pulses.

Every method must be called with interrupts off, or in the alarm's. An output's pulse is in one of
these phases, and beside that, an output that is no valve may hold a level:

    FREE      A pulse may begin.
    PRIMED    Its state machine waits for an input, and will begin a pulse by itself.
    ACTIVE    A pulse is under way.
    RESTING   It is over, and the next would break the duty.
"""

from array import array

import micropython
from micropython import const

from rigfw import wire
from rigfw.outputs.reports import Reports
from rigfw.ticks import ticks_add

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    object = Any  # viper knows no other name for a Python object

NEVER_US = const(0x1000000)  # as a time to wait
BY_REFLEX = const(0x10000)  # in place of a command's number
NOT_BEGUN = const(-1)  # in place of ticks

_FREE = const(0)
_PRIMED = const(1)
_ACTIVE = const(2)
_RESTING = const(3)

# A row for each output.
_LONGEST_US = const(0)
_DUTY_PERCENT = const(1)
_IS_VALVE = const(2)
_TIMES_ITSELF = const(3)  # else the alarm ends its pulses
_MOST_VALUE = const(4)
_PHASE = const(5)
_HELD = const(6)
_COMMAND = const(7)
_ENDS = const(8)
_RESTED = const(9)
_VALUE = const(10)  # that has been admitted
_WIDTH_US = const(11)  # of that
_BEGAN = const(12)
_FIELDS = const(13)

_TICKS_MASK = const(0x3FFFFFFF)
_HALF_PERIOD = const(0x20000000)


class Limits:
    """`is_busy` says that some output is not free, or holds a level."""

    def __init__(self, rows: "list[dict[str, Any]]", drivers: "Any", reports: Reports) -> None:
        self.is_busy = False
        self.count, self._drivers, self._report = len(rows), drivers, reports.add
        self._widths_us = array("i", [0] * max(1, len(rows)))  # for those that time themselves
        state = self._state = array("i", [0] * _FIELDS * max(1, len(rows)))
        for index, row in enumerate(rows):
            at = index * _FIELDS
            state[at + _LONGEST_US] = row["longest_us"]
            state[at + _DUTY_PERCENT] = row["duty_percent"]
            state[at + _IS_VALVE], state[at + _TIMES_ITSELF] = row["valve"], row["machine"] > 0
            state[at + _MOST_VALUE] = (1 << row["bits"]) - 1

    @micropython.viper
    def allows(self, index: int, value: int, width_us: int) -> bool:
        """Whether this could ever be given. A width of 0 is a level."""
        if index >= int(self.count):
            return False
        state, at = ptr32(self._state), index * _FIELDS
        is_within = value <= state[at + _MOST_VALUE] and width_us <= state[at + _LONGEST_US]
        return is_within and (value > 0 or width_us == 0)

    @micropython.viper
    def admit(self, index: int, value: int, width_us: int) -> bool:
        """Makes what it `allows` ready for `begin`, if it may be given now."""
        state, at = ptr32(self._state), index * _FIELDS
        if state[at + _PHASE] == _PRIMED:
            self.unprime(index)
        if state[at + _IS_VALVE] and value and not width_us:
            width_us = state[at + _LONGEST_US]
        if width_us and (state[at + _PHASE] != _FREE or state[at + _HELD]):
            return False
        state[at + _VALUE] = value
        state[at + _WIDTH_US] = width_us
        if state[at + _TIMES_ITSELF]:
            ptr32(self._widths_us)[index] = width_us
        return True

    @micropython.viper
    def begin(self) -> int:
        """Starts the admitted pulses that time themselves, together. Returns the ticks of that."""
        return int(self._drivers.fire(self._widths_us))

    @micropython.viper
    def complete(self, index: int, began: int, command: int) -> int:
        """After `begin`, sees to one that was admitted. Returns the ticks at which it was given."""
        state, at, drivers = ptr32(self._state), index * _FIELDS, self._drivers
        value, width_us = state[at + _VALUE], state[at + _WIDTH_US]
        is_active = state[at + _PHASE] == _ACTIVE
        if width_us:
            if not state[at + _TIMES_ITSELF]:
                began = int(drivers.drive(index, value))
            ptr32(self._widths_us)[index] = 0
            self._note_pulse(index, began, command)
        elif not state[at + _IS_VALVE]:
            state[at + _HELD] = value
            if value or not is_active:
                began = int(drivers.drive(index, value))
        elif is_active:
            drivers.cut(index)
            state[at + _WIDTH_US] = (began - state[at + _BEGAN]) & _TICKS_MASK
            self._note_pulse(index, state[at + _BEGAN], state[at + _COMMAND])  # for a shorter rest
        self.is_busy = True
        return began

    @micropython.viper
    def pulse_at_once(self, index: int, width_us: int, command: int) -> int:
        """The four methods above in one call, for a free output that times itself.

        Returns the ticks at which the pulse began. In any other case it does nothing, and
        returns NOT_BEGUN.
        """
        state, at = ptr32(self._state), index * _FIELDS
        if index >= int(self.count) or not state[at + _TIMES_ITSELF]:
            return NOT_BEGUN
        is_free = state[at + _PHASE] == _FREE and state[at + _HELD] == 0
        if not is_free or width_us == 0 or width_us > state[at + _LONGEST_US]:
            return NOT_BEGUN
        began = int(self._drivers.pulse(index, width_us))
        state[at + _WIDTH_US] = width_us
        self._note_pulse(index, began, command)
        return began

    @micropython.viper
    def advance(self, now: int) -> int:
        """Ends pulses and rests. Returns how long the alarm may wait."""
        state, wait_us, is_busy = ptr32(self._state), NEVER_US, False
        for index in range(int(self.count)):
            at = index * _FIELDS
            while state[at + _PHASE] >= _ACTIVE:
                is_active = state[at + _PHASE] == _ACTIVE
                left_us = (state[at + (_ENDS if is_active else _RESTED)] - now) & _TICKS_MASK
                if left_us and left_us < _HALF_PERIOD:
                    if left_us < wait_us or wait_us == NEVER_US:
                        wait_us = left_us if left_us < NEVER_US else NEVER_US - 1
                    break
                if is_active:
                    self._end_pulse(index)
                else:
                    state[at + _PHASE] = _FREE
            if state[at + _PHASE] | state[at + _HELD]:
                is_busy = True
        self.is_busy = is_busy
        return wait_us

    @micropython.viper
    def prime(self, index: int, trigger: int, width_us: int) -> bool:
        """Lets a free output pulse by itself at a pin's level. Tells whether it is primed."""
        state, at = ptr32(self._state), index * _FIELDS
        if state[at + _PHASE] | state[at + _HELD]:
            return False
        state[at + _PHASE] = _PRIMED
        self._drivers.prime(index, trigger, width_us)
        return True

    @micropython.viper
    def unprime(self, index: int) -> object:
        """One that has just sprung stays primed, until `spring` has been told."""
        state, at = ptr32(self._state), index * _FIELDS
        if state[at + _PHASE] == _PRIMED and self._drivers.unprime(index):
            state[at + _PHASE] = _FREE

    @micropython.viper
    def is_primed(self, index: int) -> bool:
        """Whether the output waits for its trigger."""
        return ptr32(self._state)[index * _FIELDS + _PHASE] == _PRIMED

    @micropython.viper
    def spring(self, index: int, began: int, width_us: int) -> object:
        """A primed output has begun its pulse."""
        ptr32(self._state)[index * _FIELDS + _WIDTH_US] = width_us
        self._note_pulse(index, began, BY_REFLEX)

    @micropython.native
    def drop_levels(self, now: int) -> None:
        """Ends and reports every held level."""
        for index in range(self.count):
            if self._state[index * _FIELDS + _HELD]:
                self._state[index * _FIELDS + _HELD] = 0
                self._drivers.drive(index, 0)
                self._report(now, wire.KIND_FELL | index << 8, 0)

    @micropython.native
    def reset(self) -> None:
        """Ends every pulse and every level. The outputs still need their rest."""
        state = self._state
        for index in range(self.count):
            at = index * _FIELDS
            self._drivers.cut(index)
            self._widths_us[index] = state[at + _HELD] = 0
            state[at + _PHASE] = _RESTING if state[at + _PHASE] >= _ACTIVE else _FREE

    @micropython.viper
    def _note_pulse(self, index: int, began: int, command: int) -> object:
        state, at = ptr32(self._state), index * _FIELDS
        width_us = state[at + _WIDTH_US]
        cycle_us = width_us * 100 // state[at + _DUTY_PERCENT]
        state[at + _PHASE] = _ACTIVE
        state[at + _COMMAND] = command
        state[at + _BEGAN] = began
        state[at + _ENDS] = int(ticks_add(began, width_us))
        state[at + _RESTED] = int(ticks_add(began, cycle_us))
        self.is_busy = True

    @micropython.viper
    def _end_pulse(self, index: int) -> object:
        state, at = ptr32(self._state), index * _FIELDS
        state[at + _PHASE] = _RESTING
        ended = state[at + _ENDS]
        if not state[at + _TIMES_ITSELF]:
            ended = int(self._drivers.drive(index, state[at + _HELD]))
        if state[at + _COMMAND] != BY_REFLEX:
            self._report(ended, int(wire.KIND_ENDED) | index << 8, state[at + _COMMAND])
