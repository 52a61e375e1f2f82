"""The programs of the PIO state machines, in MicroPython's PIO assembler."""

import rp2

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from rp2.asm_pio import *

CAPTURE_HZ = 10_000_000
PULSE_HZ = 1_000_000


def capture_program(pin_count: int) -> "Any":
    """Whenever the pins differ from Y, pushes them and the time.

    The OSR counts microseconds downwards: both ways round the loop take ten cycles.
    """

    @rp2.asm_pio(autopush=True, fifo_join=rp2.PIO.JOIN_RX)
    def program() -> None:
        mov(isr, null)
        in_(pins, pin_count)
        mov(x, isr)
        jmp(x_not_y, "push")
        jmp("count")[2]
        label("push")
        mov(y, x)
        in_(x, 32)
        in_(osr, 32)
        label("count")
        mov(x, osr)
        jmp(x_dec, "keep")
        label("keep")
        mov(osr, x)

    return program


def pulse_program(active: int) -> "Any":
    """For each number that it is given, a pulse of that many cycles and two more."""

    @rp2.asm_pio(set_init=rp2.PIO.OUT_LOW if active else rp2.PIO.OUT_HIGH)
    def program() -> None:
        set(pins, 1 - active)
        pull()
        mov(x, osr)
        set(pins, active)
        label("hold")
        jmp(x_dec, "hold")

    return program
