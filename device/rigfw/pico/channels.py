"""Samples up to three analog channels without the processor.

The ADC converts each channel many times in a period. A scan has the mean of those for each
channel, and is stamped with their middle. A record of the stream has a few scans.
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
    from typing import Any

    ptr16 = memoryview

_LONGEST_INTERVAL_US = const(125)  # between one channel's conversions, for its thresholds' sake
_RING_SLOTS = const(4096)
_SAFE_SLOTS = const(_RING_SLOTS - 256)  # older conversions might be overwritten as they are read
_COUNTER_MASK = const(0x7FFFFFF)
_TICKS_MASK = const(0x3FFFFFFF)

_NEXT = const(0)  # what the counter holds before the next record's first conversion
_CHANNELS = const(1)  # the alarm reads these two
_TICKS = const(2)  # of the next record
_AVERAGED_BITS = const(3)  # a sample is the mean of 2 to the power of this
_SCANS = const(4)
_PERIOD_US = const(5)


class AdcChannels:
    """Averages conversions into scans."""

    def __init__(self, channels: "dict[str, Any]", samples: Stream, buffers: Buffers) -> None:
        pins, period_us, bits = [row["pin"] for row in channels["rows"]], channels["period_us"], 0
        while period_us > _LONGEST_INTERVAL_US << bits:
            bits += 1
        self._adc, self._append = Adc(pins, buffers), samples.append_words
        self._state = array("i", (0, len(pins), 0, bits, channels["scans"], period_us))
        self._words = array("i", [0] * len(pins) * channels["scans"])
        self._ring, self._counter = self._adc.ring, self._adc.counter
        self.sources = self._state, self._ring, self._counter  # for the alarm
        self.stop, self.close = self._adc.stop, self._adc.close

    def start(self, period_us: int) -> None:
        """Starts scanning."""
        conversions = self._state[_CHANNELS] << self._state[_AVERAGED_BITS]
        first = self._adc.start(period_us, conversions, self._state)
        self._state[_TICKS] = ticks_add(first, (conversions - 1) * period_us // (2 * conversions))

    @micropython.viper
    def collect(self) -> bool:
        """Adds a record to the stream, if one is complete. Tells whether another may be."""
        state, ring, words = ptr32(self._state), ptr16(self._ring), ptr32(self._words)
        channels, bits = state[_CHANNELS], state[_AVERAGED_BITS]
        per_scan = channels << bits
        per_record = per_scan * state[_SCANS]
        while True:
            converted = (state[_NEXT] - ptr32(self._counter)[0]) & _COUNTER_MASK
            if converted < per_record or converted > _COUNTER_MASK >> 1:
                return False
            first, ticks = 0 - state[_NEXT], state[_TICKS]
            state[_NEXT] = (state[_NEXT] - per_record) & _COUNTER_MASK
            state[_TICKS] = (ticks + state[_SCANS] * state[_PERIOD_US]) & _TICKS_MASK
            if converted <= _SAFE_SLOTS:  # an older one is missed, as the stamps will show
                break
        word = 0
        for _ in range(state[_SCANS]):
            for channel in range(channels):
                total, slot, end = 0, first + channel, first + per_scan
                while slot < end:
                    total += ring[slot & (_RING_SLOTS - 1)]
                    slot += channels
                total = (total << 4) >> bits
                words[word] = total + (total >> 12)  # which stretches 12 bits to 65,535
                word += 1
            first += per_scan
        self._append(ticks, self._words)
        return converted >= 2 * per_record

    @micropython.viper
    def newest(self, channel: int) -> int:
        """A channel's last single conversion, in counts."""
        state = ptr32(self._state)
        converted = (state[_NEXT] - ptr32(self._counter)[0]) & _COUNTER_MASK
        back = (converted + state[_CHANNELS] - 1 - channel) % state[_CHANNELS]
        slot = converted - 1 - back - state[_NEXT]
        return ptr16(self._ring)[slot & (_RING_SLOTS - 1)] << 4
