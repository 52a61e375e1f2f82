"""The programs of the PIO state machines, in MicroPython's PIO assembler."""

import rp2

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from rp2.asm_pio import *

CAPTURE_HZ = 10_000_000
ENCODER_HZ = 5_000_000
MICROSECOND_HZ = 1_000_000


def capture_program(pin_count: int) -> "Any":
    """Pushes the pins' levels and the time, whenever the levels change.

    Y holds the last levels. The OSR is the clock, and counts down by one in each round. A round
    takes ten cycles, or one microsecond, whether or not it pushes.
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


def pulse_program() -> "Any":
    """For each number that it is given, a pulse of that many cycles and one more.

    To prime it, start it at its top. It then takes the first word as an instruction, which is to
    wait for a pin, and the second as the pulse's width.
    """

    @rp2.asm_pio(sideset_init=rp2.PIO.OUT_LOW, out_shiftdir=rp2.PIO.SHIFT_RIGHT)
    def program() -> None:
        pull().side(0)
        out(exec, 16).side(0)  # pyright: ignore[reportArgumentType]
        wrap_target()
        pull().side(0)
        mov(x, osr).side(0)
        label("hold")
        jmp(x_dec, "hold").side(1)

    return program


def alarm_program() -> "Any":
    """For each number that it is given, an interrupt after that many cycles."""

    @rp2.asm_pio()
    def program() -> None:
        pull()
        mov(x, osr)
        label("wait")
        jmp(x_dec, "wait")
        irq(rel(0))

    return program


def encoder_program() -> "Any":
    """Counts an encoder's steps in Y, and keeps pushing the count.

    A round takes at most eleven cycles.
    The last two levels and the new two make a number. Its complement is an address in the table of
    jumps, which therefore has to be the last 16 instructions of the block.
    """

    @rp2.asm_pio(out_shiftdir=rp2.PIO.SHIFT_RIGHT)
    def program() -> None:
        label("down")
        jmp(y_dec, "look")
        label("look")
        wrap_target()
        mov(isr, y)
        push(noblock)
        in_(osr, 2)
        in_(pins, 2)
        mov(osr, isr)
        mov(pc, invert(isr))
        label("up")
        mov(y, invert(y))
        jmp(y_dec, "back")
        label("back")
        mov(y, invert(y))
        wrap()
        for levels in range(15, -1, -1):
            if levels in (0b0001, 0b0111, 0b1110, 0b1000):  # the first pin leads
                jmp("up")
            elif levels in (0b0010, 0b1011, 0b1101, 0b0100):
                jmp("down")
            else:
                jmp("look")

    return program
