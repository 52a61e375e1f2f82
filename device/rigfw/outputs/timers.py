"""Times pulses with a timer for each output, on boards without PIO."""

import micropython
from machine import Pin, Timer

from rigfw.ticks import ticks_us

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from typing import Any


class _Pulser:
    def __init__(self, number: int, active: int) -> None:
        self._pin = Pin(number, Pin.OUT, value=1 - active)
        self._active = active
        self._timer = Timer(-1)
        self._on_time = lambda _: self._pin.value(1 - active)

    @micropython.native
    def fire(self, width_us: int) -> None:
        self._pin.value(self._active)
        self._timer.init(  # pyright: ignore[reportCallIssue]
            mode=Timer.ONE_SHOT, period=width_us, tick_hz=1_000_000, callback=self._on_time
        )

    def end(self) -> None:
        self._pin.value(1 - self._active)
        self._timer.deinit()


class TimerPulsers:
    def __init__(self, rows: "list[dict[str, Any]]") -> None:
        self._pulsers = [_Pulser(row["pin"], row["active"]) for row in rows]

    def fire(self, widths_us: "array[int]") -> int:
        """Begins a pulse on each output whose width is not 0, and returns the ticks of that."""
        began = ticks_us()
        for index in range(len(self._pulsers)):
            if widths_us[index]:
                self._pulsers[index].fire(widths_us[index])
        return began

    def end(self) -> None:
        for index in range(len(self._pulsers)):
            self._pulsers[index].end()

    close = end
