"""Chooses each part for the chip. Those for any MicroPython serve the virtual board too.

A part is imported only if the profile has it, since its code takes memory from the rings.
"""

import sys

from machine import Pin

from rigfw.link.stream import Stream
from rigfw.memory import Buffers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from rigfw.board import Board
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


class _NoOutputs:
    """Saves the memory of their code."""

    is_busy, threshold_levels = False, 0

    def take(self, _frame: "Any", _is_alone: bool) -> None:
        pass

    def watch(self, _is_host_silent: bool) -> None:
        pass

    def fire(self) -> None:
        pass

    reset = watch
    close = fire


if _IS_PICO:
    from rigfw.pico.usb import UsbPort as Port
    from rigfw.pico.watchdog import Watchdog
else:
    from rigfw.link.port import Port

    Watchdog = _NoWatchdog

__all__ = [
    "Port",
    "Watchdog",
    "load",
    "make_capture",
    "make_outputs",
    "make_sampler",
    "make_wheel",
]


def load(profile: "dict[str, Any]") -> None:
    """Compiles every part that the profile has, so that making them later compiles nothing."""
    if _has_outputs(profile):
        _output_types()
    if profile["thresholds"]:
        __import__("rigfw.inputs.thresholds")  # the reflexes make this part
    if profile["encoder"]:
        _wheel_types()
    _sampler_type(profile)
    _capture_type(profile)


def make_sampler(profile: "dict[str, Any]", samples: Stream, buffers: Buffers) -> "Any":
    """What fills the stream of samples: the stick, the channels, or None."""
    sampler = _sampler_type(profile)
    if sampler is None:
        return None
    return sampler(profile["stick"] or profile["channels"], samples, buffers)


def make_wheel(profile: "dict[str, Any]", events: Stream) -> "Any":
    """What reports the encoder, or None."""
    if not profile["encoder"]:
        return None
    wheel, encoder = _wheel_types()
    return wheel(profile["encoder"], encoder(profile["encoder"]["pin"]), events)


def make_outputs(profile: "dict[str, Any]", board: "Board") -> "Any":
    """The outputs, or a stub if there are none."""
    if not _has_outputs(profile):
        return _NoOutputs()
    outputs, drivers, alarm = _output_types()
    return outputs(profile, board, drivers(profile["outputs"]), alarm)


def make_capture(profile: "dict[str, Any]", buffers: Buffers) -> "Capture":
    """Sets the input pins up, and begins to note their changes."""
    numbers = [row["pin"] for row in profile["inputs"]]
    pins = [Pin(row["pin"], Pin.IN, _PULLS[row["active"]]) for row in profile["inputs"]]
    return _capture_type(profile)(pins, numbers, buffers)


def _has_outputs(profile: "dict[str, Any]") -> bool:
    """They also look at the thresholds, since those are for their reflexes."""
    return bool(profile["outputs"] or profile["thresholds"])


def _sampler_type(profile: "dict[str, Any]") -> "Any":
    if profile["stick"]:
        if _IS_PICO:
            from rigfw.pico.stick import AdcStick as Stick
        else:
            from rigfw.inputs.stick import TimerStick as Stick
        return Stick
    if profile["channels"]:
        if _IS_PICO:
            from rigfw.pico.channels import AdcChannels as Channels
        else:
            from rigfw.inputs.channels import TimerChannels as Channels
        return Channels
    return None


def _wheel_types() -> "tuple[Any, Any]":
    from rigfw.inputs.encoder import Wheel

    if _IS_PICO:
        from rigfw.pico.encoder import PioEncoder as Encoder
    else:
        from rigfw.inputs.encoder import InterruptEncoder as Encoder
    return Wheel, Encoder


def _output_types() -> "tuple[Any, Any, Any]":
    from rigfw.outputs.commands import Outputs

    if _IS_PICO:
        from rigfw.pico.alarm import PioAlarm as Alarm
        from rigfw.pico.drivers import PicoDrivers as Drivers
    else:
        from rigfw.outputs.timers import TimerAlarm as Alarm
        from rigfw.outputs.timers import TimerDrivers as Drivers
    return Outputs, Drivers, Alarm


def _capture_type(profile: "dict[str, Any]") -> "Any":
    if _IS_PICO and profile["inputs"] and profile["capture"] == "best":
        from rigfw.pico.capture import PioCapture

        if PioCapture.is_exact():
            return PioCapture
    from rigfw.inputs.interrupts import InterruptCapture

    return InterruptCapture
