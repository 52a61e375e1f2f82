"""Chooses each part for the chip. Those for any MicroPython serve the virtual board too."""

import sys

from machine import Pin

from rigfw.memory import Buffers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from rigfw.inputs.interrupts import InterruptCapture
    from rigfw.pico.capture import PioCapture

    Capture = InterruptCapture | PioCapture

_IS_PICO = sys.platform.startswith("rp2")
_PULLS = (Pin.PULL_UP, Pin.PULL_DOWN)  # by the active level, so that a loose wire reads as idle


class _NoWatchdog:
    has_bitten = False

    def start(self) -> None:
        pass

    feed = stop = start


if _IS_PICO:
    from rigfw.pico.pulsers import PioPulsers as Pulsers
    from rigfw.pico.stick import AdcStick as Stick
    from rigfw.pico.usb import UsbPort as Port
    from rigfw.pico.watchdog import Watchdog
else:
    from rigfw.inputs.stick import TimerStick as Stick
    from rigfw.link.port import Port
    from rigfw.outputs.timers import TimerPulsers as Pulsers

    Watchdog = _NoWatchdog

__all__ = ["Port", "Pulsers", "Stick", "Watchdog", "make_capture"]


def make_capture(profile: "dict[str, Any]", buffers: Buffers) -> "Capture":
    """Sets the input pins up, and begins to note their changes."""
    numbers = [row["pin"] for row in profile["inputs"]]
    pins = [Pin(row["pin"], Pin.IN, _PULLS[row["active"]]) for row in profile["inputs"]]
    if _IS_PICO and pins and profile["capture"] == "best":
        from rigfw.pico.capture import PioCapture

        if PioCapture.is_exact():
            return PioCapture(pins, numbers, buffers)
    from rigfw.inputs.interrupts import InterruptCapture

    return InterruptCapture(pins)
