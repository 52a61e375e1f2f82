"""Samples a two-axis stick without the processor: the ADC paces itself, and DMA fills a ring.

The ADC converts x and y in turn, a whole number of times in each sample's period. A sample is the
mean of the first four of each axis in its period, and is stamped with the middle of those eight.
"""

from array import array

import micropython
from micropython import const

from rigfw.link.stream import Stream
from rigfw.memory import Buffers
from rigfw.pico.adc import Adc
from rigfw.ticks import ticks_add

TYPE_CHECKING = False
if TYPE_CHECKING:
    ptr16 = memoryview

_AVERAGED = const(8)  # conversions in a sample, of both axes
_LONGEST_INTERVAL_US = const(250)  # between conversions
_RING_SLOTS = const(4096)
_SAFE_SLOTS = const(_RING_SLOTS - 32)  # older conversions might be overwritten as they are read
_SAMPLES_PER_COLLECTION = const(2)
_CATCH_UP_SHIFT = const(6)  # a collection takes one more for each 64 conversions that wait
_COUNTER_MASK = const(0x7FFFFFF)
_TICKS_MASK = const(0x3FFFFFFF)

_NEXT = const(0)  # what the counter holds before the next sample's first conversion
_TICKS = const(1)  # of the next sample
_PERIOD_US = const(2)
_CONVERSIONS = const(3)  # in a period
_FLIP_X = const(4)
_FLIP_Y = const(5)


class AdcStick:
    """Averages conversions into samples."""

    def __init__(self, axes: "dict[str, int]", samples: Stream, buffers: Buffers) -> None:
        self._adc, self._append = Adc([axes["x"], axes["y"]], buffers), samples.append
        flips = 0xFFFF * axes["invert_x"], 0xFFFF * axes["invert_y"]
        self._state = array("i", (0, 0, 0, 0) + flips)
        self._ring, self._counter = self._adc.ring, self._adc.counter
        self.stop, self.close = self._adc.stop, self._adc.close

    def start(self, period_us: int) -> None:
        """Starts sampling."""
        conversions = _AVERAGED
        while period_us > conversions * _LONGEST_INTERVAL_US:
            conversions *= 2  # a power of two keeps the divider whole
        self._state[_PERIOD_US], self._state[_CONVERSIONS] = period_us, conversions
        first = self._adc.start(period_us, conversions, self._state)
        to_middle_us = (_AVERAGED - 1) * period_us // (2 * conversions)
        self._state[_TICKS] = ticks_add(first, to_middle_us)

    @micropython.viper
    def collect(self) -> bool:
        """Adds a few samples to the stream. Tells whether more are waiting."""
        state, ring, counter = ptr32(self._state), ptr16(self._ring), ptr32(self._counter)
        waiting = (state[_NEXT] - counter[0]) & _COUNTER_MASK
        waiting = waiting if waiting < _RING_SLOTS else _RING_SLOTS
        allowed = _SAMPLES_PER_COLLECTION + (waiting >> _CATCH_UP_SHIFT)
        while True:
            converted = (state[_NEXT] - counter[0]) & _COUNTER_MASK
            if converted < _AVERAGED or converted > _COUNTER_MASK >> 1:
                return False
            if not allowed:
                return True
            # An older sample is missed, and the host sees that from the stamps.
            if converted <= _SAFE_SLOTS:
                first = 0 - state[_NEXT]
                x = y = 0
                for pair in range(_AVERAGED // 2):
                    x += ring[(first + 2 * pair) & (_RING_SLOTS - 1)]
                    y += ring[(first + 2 * pair + 1) & (_RING_SLOTS - 1)]
                # Four 12-bit results make 14 bits. Repeating the top stretches that to 65,535.
                x = ((x << 2) + (x >> 10)) ^ state[_FLIP_X]
                self._append(state[_TICKS], x, ((y << 2) + (y >> 10)) ^ state[_FLIP_Y])
                allowed -= 1
            state[_NEXT] = (state[_NEXT] - state[_CONVERSIONS]) & _COUNTER_MASK
            state[_TICKS] = (state[_TICKS] + state[_PERIOD_US]) & _TICKS_MASK
