"""A hard interrupt from a state machine, at a chosen time or when a reflex's input has news.

MicroPython's own timers are soft. A whole look at the reflexes takes 0.2 ms, which is too long to
do again and again. So the interrupt first takes a glance, which needs no call and only one
attribute. For that, its state holds the addresses of all that it has to read.
"""

from array import array

import machine
import micropython
import rp2
from micropython import const
from uctypes import addressof

from rigfw.outputs.limits import NEVER_US
from rigfw.outputs.reflexes import Reflexes
from rigfw.pico import chip
from rigfw.pico.programs import MICROSECOND_HZ, alarm_program

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    def ptr32(_address: Any) -> Any: ...

    ptr16 = ptr32

_GLANCE_US = const(70)  # from the end of one glance to the next
_OVERHEAD_US = const(10)  # the least from the interrupt to the handler's look at the clock
_MOST_WORDS = const(16)  # of the capture's ring, in one glance

_DUE = const(0)  # in ticks
_IS_LOOKING = const(1)
_START = const(2)  # the program's first address
_PIO = const(3)
_TIMER = const(4)
_PLACE = const(5)  # the reflexes' place in the capture's ring
_PIN_RING = const(6)
_PIN_COUNTER = const(7)
_CALM = const(8)  # the thresholds' bounds for each channel, or 0 if there are none
_ADC_PLACE = const(9)  # what the ADC's counter held before a scan, and then how many channels
_ADC_RING = const(10)
_ADC_COUNTER = const(11)

# The words of the reflexes' place.
_UNREAD = const(0)
_PINS = const(1)
_WATCHED_PINS = const(2)
_RING_WORDS = const(3)

# The registers of state machine 1, in words, and its bits.
_SET = const(0x800)
_TXF = const(5)
_IRQ = const(12)
_EXECCTRL = const(0x39)
_INSTR = const(0x3C)
_RESTART = const(0x20)
_FLAG = const(2)

_ADC_SLOTS = const(4096)
_COUNTER_MASK = const(0x7FFFFFF)
_TICKS_MASK = const(0x3FFFFFFF)
_HALF_PERIOD = const(0x20000000)


class PioAlarm:
    """Calls a handler from a PIO interrupt."""

    def __init__(self, handler: "Callable[[Any], Any]", reflexes: Reflexes) -> None:
        self._handler = handler
        self._program, self._machine = alarm_program(), rp2.StateMachine(1)
        self._machine.init(self._program, freq=MICROSECOND_HZ)
        start = machine.mem32[chip.PIO0 + 4 * _EXECCTRL] >> 7 & 31
        self._state = array("I", [0, 0, start, chip.PIO0, addressof(chip.MICROSECONDS)])
        self._state.extend(array("I", map(addressof, reflexes.sources)))
        if not reflexes.thresholds:
            self._state.append(0)
        self._machine.irq(self._glance, hard=True)
        self._machine.active(1)

    @micropython.viper
    def set(self, now: int, wait_us: int, is_looking: bool) -> object:
        """The handler is called so long after `now`. If it `is_looking`, news calls it sooner."""
        state = ptr32(self._state)
        pio = ptr32(state[_PIO])
        state[_DUE] = (now + wait_us) & _TICKS_MASK
        state[_IS_LOOKING] = 1 if is_looking else 0
        pio[_SET] = _RESTART
        pio[_INSTR] = state[_START]  # a jump
        pio[_IRQ] = _FLAG  # if it has rung meanwhile, the handler would run without a rest
        if is_looking or wait_us < int(NEVER_US):
            wait_us -= _OVERHEAD_US + ((ptr32(state[_TIMER])[0] - now) & _TICKS_MASK)
            if is_looking and wait_us > _GLANCE_US:
                wait_us = _GLANCE_US
            pio[_TXF] = wait_us if wait_us > 0 else 0

    def close(self) -> None:
        """Frees the state machine."""
        self._machine.active(0)
        self._machine.irq(None)
        rp2.PIO(0).remove_program(self._program)

    @micropython.viper
    def _glance(self, source: object) -> object:
        state = ptr32(self._state)
        left_us = (state[_DUE] - _OVERHEAD_US - ptr32(state[_TIMER])[0]) & _TICKS_MASK
        has_news = left_us >= _HALF_PERIOD or state[_IS_LOOKING] == 0

        place, ring = ptr32(state[_PLACE]), ptr32(state[_PIN_RING])
        words = (place[_UNREAD] - ptr32(state[_PIN_COUNTER])[0]) & (_COUNTER_MASK - 1)
        while words and place[_WATCHED_PINS] and not has_news:
            pins = ring[(0 - place[_UNREAD]) & (place[_RING_WORDS] - 1)]
            if words > _MOST_WORDS or (pins ^ place[_PINS]) & place[_WATCHED_PINS]:
                has_news = True
            else:
                place[_UNREAD] = (place[_UNREAD] - 2) & _COUNTER_MASK
                place[_PINS] = pins
                words -= 2

        if state[_CALM] and not has_news:
            calm, scan = ptr32(state[_CALM]), ptr32(state[_ADC_PLACE])
            converted = (scan[0] - ptr32(state[_ADC_COUNTER])[0]) & _COUNTER_MASK
            channel, slot = converted % scan[1], converted - scan[0] - scan[1]
            for _ in range(scan[1]):  # the last conversion of each channel
                counts = ptr16(state[_ADC_RING])[slot & (_ADC_SLOTS - 1)] << 4
                if counts <= calm[2 * channel] or counts >= calm[2 * channel + 1]:
                    has_news = True
                channel = channel + 1 if channel + 1 < scan[1] else 0
                slot += 1

        if has_news:
            self._handler(source)
        else:
            ptr32(state[_PIO])[_TXF] = left_us if left_us < _GLANCE_US else _GLANCE_US
