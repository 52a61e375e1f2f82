"""Resets the chip if the main loop hangs. Every pin then lets go, and its resistor takes over."""

import machine
from micropython import const

from rigfw.pico import chip

_TIMEOUT_MS = const(2000)  # longer than any write to flash
_CTRL_ENABLE = 1 << 30
_SCRATCH0 = const(0x0C)  # it outlasts a reset, but not a loss of power
_IS_RUNNING = const(0x100B216)


class Watchdog:
    """`has_bitten` says that the last run never stopped it."""

    def __init__(self) -> None:
        self.has_bitten = machine.mem32[chip.WATCHDOG + _SCRATCH0] == _IS_RUNNING
        self.feed = lambda: None

    def start(self) -> None:
        """Starts the countdown that `feed` renews."""
        machine.mem32[chip.WATCHDOG + _SCRATCH0] = _IS_RUNNING
        self.feed = machine.WDT(timeout=_TIMEOUT_MS).feed

    def stop(self) -> None:
        """MicroPython has no way to stop it, but the chip has."""
        machine.mem32[chip.WATCHDOG + chip.CLEAR_BITS] = _CTRL_ENABLE
        machine.mem32[chip.WATCHDOG + _SCRATCH0] = 0
