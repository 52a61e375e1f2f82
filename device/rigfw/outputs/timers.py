"""Drives the outputs and keeps the alarm with `machine` alone, on boards without PIO."""

import machine
import micropython
from machine import Pin, Timer
from micropython import const

from rigfw.outputs.limits import NEVER_US
from rigfw.ticks import ticks_us

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from collections.abc import Callable
    from typing import Any

_LOOK_US = const(250)
_DIMMED = const(16)  # bits


class _Output:
    def __init__(self, row: "dict[str, Any]") -> None:
        self._idle, self._held = 1 - row["active"], 0
        self._pins = [Pin(number, Pin.OUT, value=self._idle) for number in row["pins"]]
        self._pwm = None
        if row["bits"] == _DIMMED:
            self._pwm = machine.PWM(self._pins[0], freq=row["pwm_hz"], duty_u16=0xFFFF * self._idle)
        self._timer = Timer(-1)
        self._on_time = lambda _: self._put(self._held)

    @micropython.native
    def fire(self, width_us: int) -> None:
        self._put(1)
        self._timer.init(  # pyright: ignore[reportCallIssue]
            mode=Timer.ONE_SHOT, period=width_us, tick_hz=1_000_000, callback=self._on_time
        )

    def hold(self, value: int) -> None:
        self._held = value
        self._put(value)

    def cut(self) -> None:
        self.hold(0)
        self._timer.deinit()

    @micropython.native
    def _put(self, value: int) -> None:
        if self._pwm:
            self._pwm.duty_u16(value ^ 0xFFFF * self._idle)
            return
        for bit in range(len(self._pins)):
            self._pins[bit].value((value >> bit & 1) ^ self._idle)


class TimerDrivers:
    """pico/drivers.py says what each method does."""

    CAN_PRIME, LEAD_US = False, 0

    def __init__(self, rows: "list[dict[str, Any]]") -> None:
        self._outputs = [_Output(row) for row in rows]

    def fire(self, widths_us: "array[int]") -> int:
        """Begins a pulse on each output whose width is not 0. Returns the time, in ticks."""
        began = ticks_us()
        for index in range(len(self._outputs)):
            if widths_us[index]:
                self._outputs[index].fire(widths_us[index])
        return began

    def pulse(self, index: int, width_us: int) -> int:
        """As `fire`, for one output."""
        began = ticks_us()
        self._outputs[index].fire(width_us)
        return began

    def drive(self, index: int, value: int) -> int:
        """Gives an output a value until further notice. Returns the time, in ticks."""
        self._outputs[index].hold(value)
        return ticks_us()

    def cut(self, index: int) -> None:
        """Ends an output's pulse and its level."""
        self._outputs[index].cut()

    def close(self) -> None:
        """Leaves every output at its safe level."""
        for output in self._outputs:
            output.cut()


class TimerAlarm:
    """Calls a handler from timers."""

    def __init__(self, handler: "Callable[[Any], Any]", _reflexes: "Any") -> None:
        self._handler, self._once, self._steady = handler, Timer(-1), Timer(-1)
        self._is_looking = False

    @micropython.native
    def set(self, _now: int, wait_us: int, is_looking: bool) -> None:
        """The handler is called after this wait, and also steadily while it `is_looking`."""
        if wait_us < NEVER_US:
            self._start(self._once, Timer.ONE_SHOT, max(wait_us, 1))
        if is_looking and not self._is_looking:
            self._start(self._steady, Timer.PERIODIC, _LOOK_US)
        elif self._is_looking and not is_looking:
            self._steady.deinit()
        self._is_looking = is_looking

    def close(self) -> None:
        """Stops both timers."""
        self._once.deinit()
        self._steady.deinit()

    @micropython.native
    def _start(self, timer: "Any", mode: int, period_us: int) -> None:
        timer.init(mode=mode, period=period_us, tick_hz=1_000_000, callback=self._handler)
