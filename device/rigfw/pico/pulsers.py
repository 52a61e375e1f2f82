"""Times each output's pulses with a state machine, whatever the processor does."""

import micropython
import rp2
from machine import Pin
from micropython import const

from rigfw.pico import chip
from rigfw.pico.programs import PULSE_HZ, pulse_program

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_FIRST_STATE_MACHINE = const(4)  # the first of the second PIO block
_PIO_TXF0 = const(0x10)
_OVERHEAD_US = const(2)  # of the program: before its pulse begins, and in its width
_TICKS_MASK = const(0x3FFFFFFF)


class PioPulsers:
    def __init__(self, rows: "list[dict[str, Any]]") -> None:
        self._count = len(rows)
        self._idle_levels = [1 - row["active"] for row in rows]
        self._pins = [Pin(row["pin"], Pin.OUT, value=1 - row["active"]) for row in rows]
        self._programs = [pulse_program(row["active"]) for row in rows]
        self._machines = [rp2.StateMachine(_FIRST_STATE_MACHINE + n) for n in range(len(rows))]
        self._fifos, self._timer = chip.registers(chip.PIO1 + _PIO_TXF0), chip.MICROSECONDS
        for index, machine in enumerate(self._machines):
            machine.init(self._programs[index], freq=PULSE_HZ, set_base=self._pins[index])
            machine.active(1)

    @micropython.viper
    def fire(self, widths_us: ptr32) -> int:
        """Begins a pulse on each output whose width is not 0, and returns the ticks of that."""
        fifos, timer, count = ptr32(self._fifos), ptr32(self._timer), int(self._count)
        for index in range(count):
            width_us = widths_us[index]
            if width_us:
                fifos[index] = width_us - _OVERHEAD_US if width_us > _OVERHEAD_US else 0
        return (timer[0] + _OVERHEAD_US) & _TICKS_MASK

    def end(self) -> None:
        for index in range(self._count):
            machine = self._machines[index]
            machine.active(0)  # or it might reach its `pull` again in the middle of the restart
            machine.restart()
            machine.active(1)

    def close(self) -> None:
        """Takes the pins back from PIO, which a soft reset would freeze at any level."""
        for index in range(self._count):
            self._pins[index].init(Pin.OUT, value=self._idle_levels[index])
        for index in range(self._count):
            self._machines[index].active(0)
            rp2.PIO(1).remove_program(self._programs[index])
