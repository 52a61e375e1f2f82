"""Reports a quadrature encoder's count whenever it has changed, at a steady pace at most."""

import micropython
from machine import Pin
from micropython import const

from rigfw import wire
from rigfw.link.stream import Stream
from rigfw.ticks import ticks_add, ticks_diff, ticks_us

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_COUNT_MASK = const(0xFFFFFF)
_PLACES = b"\x00\x01\x03\x02"  # in a cycle of four steps, by the two levels


class Wheel:
    """Turns the encoder's count into events."""

    def __init__(self, row: "dict[str, Any]", counter: "Any", events: Stream) -> None:
        self._counter, self._append, self._period_us = counter, events.append, row["period_us"]
        self.reset()

    def reset(self) -> None:
        """A new session is told the count that it begins with."""
        self._told, self._due = -1, ticks_us()

    @micropython.native
    def watch(self, now: int) -> bool:
        """Tells whether there is a new event."""
        late_us = ticks_diff(now, self._due)
        if late_us < 0:
            return False
        self._due = ticks_add(now, self._period_us - late_us % self._period_us)
        count, ticks = self._counter.read(), ticks_us()
        if count == self._told:
            return False
        self._told = count
        self._append(ticks, wire.KIND_TURNED | count >> 16 << 8, count & 0xFFFF)
        return True

    def close(self) -> None:
        """Stops counting."""
        self._counter.close()


class InterruptEncoder:
    """Counts by interrupts, on boards without PIO."""

    def __init__(self, first_pin: int) -> None:
        self._pins = [Pin(first_pin + number, Pin.IN, Pin.PULL_UP) for number in range(2)]
        self._count, self._place = 0, self._look()
        for pin in self._pins:
            pin.irq(self._step, Pin.IRQ_RISING | Pin.IRQ_FALLING, hard=True)

    def read(self) -> int:
        """The count now, in 24 bits."""
        return self._count

    def close(self) -> None:
        """Removes the interrupts."""
        for pin in self._pins:
            pin.irq(None)

    def _look(self) -> int:
        return _PLACES[self._pins[0].value() | self._pins[1].value() << 1]

    def _step(self, _pin: Pin) -> None:
        before, self._place = self._place, self._look()
        self._count = (self._count + (self._place - before + 1) % 4 - 1) & _COUNT_MASK
