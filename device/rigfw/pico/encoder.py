"""Counts a quadrature encoder's steps with a state machine, which takes no time from the loop."""

import micropython
import rp2
from machine import Pin
from micropython import const

from rigfw.pico import chip
from rigfw.pico.programs import ENCODER_HZ, encoder_program

_FSTAT = const(1)
_RXF0 = const(8)
_RX_EMPTY = const(0x100)
_FIFO_DEPTH = const(4)


class PioEncoder:
    """It must be made before any other user of the second PIO, so that its program lies last."""

    def __init__(self, first_pin: int) -> None:
        pins = [Pin(first_pin + number, Pin.IN, Pin.PULL_UP) for number in range(2)]
        self._program, self._machine = encoder_program(), rp2.StateMachine(4)
        self._machine.init(self._program, freq=ENCODER_HZ, in_base=pins[0])
        self._machine.exec("mov(osr, pins)")
        self._machine.active(1)
        self._pio = chip.registers(chip.PIO1)

    @micropython.viper
    def read(self) -> int:
        """The count now, in 24 bits. Those that wait in the FIFO are old."""
        pio, count = ptr32(self._pio), 0
        for _ in range(_FIFO_DEPTH + 1):
            while pio[_FSTAT] & _RX_EMPTY:
                pass
            count = pio[_RXF0]
        return count & 0xFFFFFF

    def close(self) -> None:
        """Frees the state machine."""
        self._machine.active(0)
        rp2.PIO(1).remove_program(self._program)
