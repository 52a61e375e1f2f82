"""Captures changes with hard interrupts, where PIO cannot. debounce.py has the ring's layout."""

from array import array

import machine
import micropython
from machine import Pin
from micropython import const

from rigfw.memory import Buffers
from rigfw.ticks import ticks_us

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_RING_WORDS = const(2048)
_HANDLER_US = const(45)
_BOTH_EDGES = Pin.IRQ_RISING | Pin.IRQ_FALLING
# Interrupts can leave the main loop no time to mute them. So a handler switches itself off when
# it has noted this many changes that the loop has not come round to.
_MOST_UNSEEN = const(256)
_TICKS_MASK = const(0x3FFFFFFF)
_COUNTER_MASK = const(0x7FFFFFF)
_GAVE_UP = const(0x20000000)

_COUNTER = const(0)
_PINS = const(1)
_UNSEEN = const(2)  # one for each input


class InterruptCapture:
    """Timestamps pin changes into a ring."""

    NAME = "interrupt"
    origin = _TICKS_MASK
    ring_words = _RING_WORDS

    def __init__(self, pins: list[Pin], _numbers: list[int], buffers: Buffers) -> None:
        self.stamp_error_us = max(300, _HANDLER_US * len(pins))  # edges at once wait in turn
        self.bits = bytes(range(len(pins)))
        self.ring = memoryview(buffers.dma_words)[:_RING_WORDS]  # no DMA takes the inputs' place
        self.first_pins = sum(pin.value() << index for index, pin in enumerate(pins))
        self.counter = self._state = array("I", [0, self.first_pins] + [0] * len(pins))
        self._pins, self._count = pins, len(pins)
        self._handlers = [self._handler(index) for index in range(len(pins))]
        for index, pin in enumerate(pins):
            pin.irq(self._handlers[index], _BOTH_EDGES, hard=True)

    def deafen(self, index: int, level: int) -> None:
        """Ignores an input, which last had this level."""
        self._pins[index].irq(None)

    def listen(self, index: int) -> None:
        """Notes an input's changes again, beginning with one that it has made meanwhile."""
        pin, handler = self._pins[index], self._handlers[index]
        self._state[_UNSEEN + index] = _MOST_UNSEEN - 1
        interrupts = machine.disable_irq()
        pin.irq(handler, _BOTH_EDGES, hard=True)
        if pin.value() != self._state[_PINS] >> index & 1:
            handler(pin)
        machine.enable_irq(interrupts)

    @micropython.viper
    def keep_up(self, flooding: int) -> object:
        """The loop has seen all changes so far. The inputs with these bits still flood."""
        state = ptr32(self._state)
        for index in range(int(self._count)):
            if not (flooding >> index) & 1:
                if state[_UNSEEN + index] >= _MOST_UNSEEN:  # its giving up was lost in an overrun
                    self.listen(index)
                state[_UNSEEN + index] = 0

    def close(self) -> None:
        """Removes the interrupts."""
        for pin in self._pins:
            pin.irq(None)

    def _handler(self, number: int) -> "Callable[[Pin], Any]":
        state_words, ring_words = self._state, self.ring

        @micropython.viper
        def on_edge(pin) -> object:  # noqa: ANN001 - to viper, a Pin is just an object
            ticks = int(ticks_us())
            level, index = int(pin.value()), int(number)
            state, ring = ptr32(state_words), ptr32(ring_words)
            # If the level is back already, there and back are two changes at one time.
            changes = 2 if level == (state[_PINS] >> index) & 1 else 1
            unseen = state[_UNSEEN + index] = state[_UNSEEN + index] + changes
            while changes:
                changes -= 1
                slot = (0 - state[_COUNTER]) & (_RING_WORDS - 1)
                ring[slot] = state[_PINS] = state[_PINS] ^ (1 << index)
                ring[slot + 1] = _TICKS_MASK - ticks
                if not changes and unseen >= _MOST_UNSEEN:
                    ring[slot] = state[_PINS] | _GAVE_UP
                    pin.irq(None)
                state[_COUNTER] = (state[_COUNTER] - 2) & _COUNTER_MASK

        return on_edge
