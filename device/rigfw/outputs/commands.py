"""Carries out each command at most once, and never late.

`take` only makes a command ready. `fire` then carries out all that are ready, together. One that is
for a later time waits for the alarm, whose interrupt also serves the reflexes and the thresholds.

Each call on that way costs 15 to 25 µs. So a PULSE that comes alone takes a shortcut, if nothing
speaks against it. Only the long way refuses a command.
"""

from array import array

import micropython
from machine import disable_irq, enable_irq
from micropython import const

from rigfw import wire
from rigfw.outputs.limits import NEVER_US, NOT_BEGUN, Limits
from rigfw.outputs.reflexes import Reflexes
from rigfw.outputs.reports import Reports
from rigfw.ticks import ticks_us

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from rigfw.board import Board

    ptr8 = bytearray
    object = Any  # viper knows no other name for a Python object

_OUTPUTS = const(0)
_READY_BITS = const(1)  # of the outputs whose command is to be carried out now
_WAITING_BITS = const(2)  # of those whose command is for a later time
_NEWEST = const(3)  # the newest command's number plus one, or 0 before the first
_SEEN = const(4)  # as many as the protocol's window, each a command's number plus one
_WINDOW = const(64)
_ROWS = const(_SEEN + _WINDOW)

# A row for each output with its command for now, and then one for each with that for a later time.
_COMMAND = const(0)
_VALUE = const(1)
_WIDTH_US = const(2)
_EXPIRES = const(3)
_AT = const(4)
_FIELDS = const(5)

_FIRING_US = const(60)  # from the last look at the clock to the pin
_TICKS_MASK = const(0x3FFFFFFF)
_HALF_PERIOD = const(0x20000000)


class Outputs:
    """`is_busy` says that `watch` has work."""

    def __init__(
        self, profile: "dict[str, Any]", board: "Board", drivers: "Any", alarm: "Any"
    ) -> None:
        assert wire.COMMAND_WINDOW == _WINDOW
        rows = profile["outputs"]
        self.is_busy = False
        self._deadline, self._append = board.clock.deadline, board.events.append
        self._reports, self._drivers = Reports(board.events), drivers
        self._limits = Limits(rows, self._drivers, self._reports)
        self.reflexes = Reflexes(profile, board, self._limits, self._drivers, self._reports)
        self._state = array("i", [len(rows)] + [0] * (_ROWS - 1 + 2 * _FIELDS * len(rows)))
        self._alarm = alarm(self._tick, self.reflexes)

    @property
    def threshold_levels(self) -> int:
        """As bits, each at its input's index."""
        return self.reflexes.thresholds.levels if self.reflexes.thresholds else 0

    @micropython.viper
    def take(self, frame: object, is_alone: bool) -> object:
        """Takes a PULSE, a SET or an ARM, which all begin alike.

        If it `is_alone`, no other command has to fire with it.
        """
        state, body = ptr32(self._state), ptr8(frame)
        at = int(wire.PULSE_COMMAND)
        command, index = body[at] | body[at + 1] << 8, body[int(wire.PULSE_OUTPUT)]
        behind = (state[_NEWEST] - 1 - command) & 0xFFFF
        if not state[_NEWEST] or behind >= 0x8000:
            state[_NEWEST] = command + 1
        elif behind >= _WINDOW or state[_SEEN + (command & (_WINDOW - 1))] == command + 1:
            return
        state[_SEEN + (command & (_WINDOW - 1))] = command + 1

        at, kind = int(wire.PULSE_WIDTH_US), body[int(wire.HEADER_TYPE)]
        width_us = body[at] | body[at + 1] << 8 | body[at + 2] << 16
        if body[at + 3]:
            width_us = 1 << 24  # far above any output's longest
        expires = int(self._deadline(frame, int(wire.PULSE_EXPIRES_US)))
        if is_alone and kind == int(wire.PULSE):
            interrupts = disable_irq()
            spare_us = (expires - int(ticks_us())) & _TICKS_MASK
            if spare_us >= _FIRING_US and spare_us < _HALF_PERIOD:
                began = int(self._limits.pulse_at_once(index, width_us, command))
                if began != int(NOT_BEGUN):
                    self._reports.add(began, int(wire.KIND_FIRED) | index << 8, command)
                    self._tick(None)
                    enable_irq(interrupts)
                    self._reports.flush()
                    return
            enable_irq(interrupts)
        value = 1 if width_us else 1 << 16  # a PULSE without a width is no level
        if kind != int(wire.PULSE):
            value = body[int(wire.SET_VALUE)] | body[int(wire.SET_VALUE) + 1] << 8
        is_allowed = self._limits.allows(index, value, width_us)
        if kind == int(wire.ARM):
            self._arm(frame, is_allowed, expires)
            return
        due = 0
        is_for_later = False
        if kind == int(wire.SET):
            due = int(self._deadline(frame, int(wire.SET_AT_US)))
            is_for_later = (due - int(ticks_us())) & _TICKS_MASK < _HALF_PERIOD
        if not is_allowed or (is_for_later and (state[_WAITING_BITS] >> index) & 1):
            self._turn_down(index, command, expires)
            return
        at = _ROWS + index * _FIELDS
        if is_for_later:
            at += state[_OUTPUTS] * _FIELDS
        elif (state[_READY_BITS] >> index) & 1:
            self.fire()
        state[at + _COMMAND] = command
        state[at + _VALUE] = value
        state[at + _WIDTH_US] = width_us
        state[at + _EXPIRES] = expires
        state[at + _AT] = due
        if is_for_later:
            self._let_wait(index)
        else:
            state[_READY_BITS] = state[_READY_BITS] | 1 << index  # which no interrupt changes

    @micropython.viper
    def fire(self) -> object:
        """Carries out the commands that are ready."""
        state = ptr32(self._state)
        if not state[_READY_BITS]:
            return
        interrupts = disable_irq()
        if self.is_busy:
            self._limits.advance(ticks_us())
        self._carry_out(state[_READY_BITS], _ROWS)
        state[_READY_BITS] = 0
        self._tick(None)
        enable_irq(interrupts)
        self._reports.flush()

    @micropython.native
    def watch(self, is_host_silent: bool) -> None:
        """Called about every millisecond while it `is_busy`."""
        self.is_busy = False  # first, since an interrupt may set it again
        if self._limits.is_busy or self.reflexes.is_watching or self._state[_WAITING_BITS]:
            self.is_busy = True
            if is_host_silent:
                self._go_safe()
        self._reports.flush()

    @micropython.native
    def reset(self, is_open: bool) -> None:
        """Ends every pulse, level and reflex, and forgets every command."""
        interrupts = disable_irq()
        self._limits.reset()
        self.reflexes.reset(is_open)
        for at in range(_READY_BITS, _ROWS):
            self._state[at] = 0
        self._tick(None)
        enable_irq(interrupts)
        self._reports.flush()

    def close(self) -> None:
        """Stops the alarm and the outputs."""
        self._alarm.close()
        self._drivers.close()

    @micropython.viper
    def _tick(self, _source: object) -> object:
        """The alarm's handler. It does all that is due, and sets the alarm again."""
        now, limits, reflexes = int(ticks_us()), self._limits, self.reflexes
        wait_us = other_us = int(NEVER_US)
        if limits.is_busy:
            limits.advance(now)
        if ptr32(self._state)[_WAITING_BITS]:
            wait_us = int(self._carry_out_due(now))
        if reflexes.is_watching:
            other_us = int(reflexes.look(now))
            wait_us = other_us if other_us < wait_us else wait_us
        if limits.is_busy:  # again, for the pulses that have just begun
            other_us = int(limits.advance(now))
            wait_us = other_us if other_us < wait_us else wait_us
        self._alarm.set(now, wait_us, reflexes.is_watching)
        self.is_busy = True

    @micropython.viper
    def _carry_out_due(self, now: int) -> int:
        """Returns how long the next has to wait."""
        state, due, wait_us = ptr32(self._state), 0, int(NEVER_US)
        lead_us, rows = int(self._drivers.LEAD_US), _ROWS + state[_OUTPUTS] * _FIELDS
        for index in range(state[_OUTPUTS]):
            if (state[_WAITING_BITS] >> index) & 1:
                left_us = (state[rows + index * _FIELDS + _AT] - now) & _TICKS_MASK
                if left_us >= _HALF_PERIOD or left_us <= lead_us:
                    due |= 1 << index
                elif left_us - lead_us < wait_us:
                    wait_us = left_us - lead_us
        if due:
            state[_WAITING_BITS] = state[_WAITING_BITS] ^ due
            self._carry_out(due, rows)
        return wait_us

    @micropython.viper
    def _carry_out(self, outputs: int, rows: int) -> object:
        """Takes them as bits, and where their rows begin."""
        state, limits, report = ptr32(self._state), self._limits, self._reports
        now, admitted = int(ticks_us()), 0
        for index in range(state[_OUTPUTS]):
            if (outputs >> index) & 1:
                at = rows + index * _FIELDS
                spare_us = (state[at + _EXPIRES] - now) & _TICKS_MASK
                if spare_us >= _HALF_PERIOD or spare_us < _FIRING_US:
                    report.add(now, int(wire.KIND_EXPIRED) | index << 8, state[at + _COMMAND])
                elif limits.admit(index, state[at + _VALUE], state[at + _WIDTH_US]):
                    admitted |= 1 << index
                else:
                    report.add(now, int(wire.KIND_REFUSED) | index << 8, state[at + _COMMAND])
        began = limits.begin()
        for index in range(state[_OUTPUTS]):
            if (admitted >> index) & 1:
                command = state[rows + index * _FIELDS + _COMMAND]
                given = limits.complete(index, began, command)
                report.add(given, int(wire.KIND_FIRED) | index << 8, command)

    @micropython.native
    def _let_wait(self, index: int) -> None:
        interrupts = disable_irq()
        self._state[_WAITING_BITS] |= 1 << index
        self._tick(None)
        enable_irq(interrupts)

    @micropython.native
    def _arm(self, body: bytearray, is_allowed: bool, expires: int) -> None:
        index = body[wire.ARM_OUTPUT]
        command = body[wire.ARM_COMMAND] | body[wire.ARM_COMMAND + 1] << 8
        interrupts = disable_irq()
        now = ticks_us()
        is_done = not _has_passed(expires, now) and self.reflexes.arm(body, is_allowed, now)
        if is_done:
            self._reports.add(now, wire.KIND_FIRED | index << 8, command)
            self._tick(None)
        enable_irq(interrupts)
        self._reports.flush()
        if not is_done:
            self._turn_down(index, command, expires)

    @micropython.native
    def _turn_down(self, index: int, command: int, expires: int) -> None:
        now = ticks_us()
        kind = wire.KIND_EXPIRED if _has_passed(expires, now) else wire.KIND_REFUSED
        self._append(now, kind | index << 8, command)

    @micropython.native
    def _go_safe(self) -> None:
        interrupts = disable_irq()
        state, now = self._state, ticks_us()
        self.reflexes.disarm_all(now)
        self._limits.drop_levels(now)
        for index in range(state[_OUTPUTS]):
            if state[_WAITING_BITS] >> index & 1:
                command = state[_ROWS + (state[_OUTPUTS] + index) * _FIELDS + _COMMAND]
                self._reports.add(now, wire.KIND_EXPIRED | index << 8, command)
        state[_WAITING_BITS] = 0
        self._tick(None)
        enable_irq(interrupts)


@micropython.viper
def _has_passed(ticks: int, now: int) -> bool:
    return (ticks - now) & _TICKS_MASK >= _HALF_PERIOD
