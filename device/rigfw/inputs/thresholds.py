"""Makes edges of analog channels. To the host, each threshold is one more digital input.

It goes on when its channel reaches one level, and off when it is back at another. After an edge it
makes no other for its quiet time.
"""

from array import array

import micropython
from micropython import const

from rigfw import wire
from rigfw.outputs.reports import Reports
from rigfw.ticks import ticks_us

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_LEVELS = const(0)
_IS_KNOWN = const(1)  # the first look only takes the levels as they are
_FIRST_INDEX = const(2)
_COUNT = const(3)
_ROWS = const(4)

_CHANNEL = const(0)
_ON = const(1)  # in counts. If it is below _OFF, it is on for low values
_OFF = const(2)
_QUIET_US = const(3)
_LAST = const(4)
_FIELDS = const(5)

_MOST_CHANNELS = const(3)
_BELOW_ALL = const(-1)
_ABOVE_ALL = const(0x10000)
_LONGEST_WAIT_US = const(10_000_000)
_SETTLING_US = const(1000)  # after the start, until every channel has been converted
_TICKS_MASK = const(0x3FFFFFFF)


class Thresholds:
    """The first word of `state` has their levels as bits.

    `calm` has two counts for each channel. While it lies between them, no look is needed.
    """

    def __init__(self, profile: "dict[str, Any]", sampler: "Any", reports: Reports) -> None:
        rows = profile["thresholds"]
        self._newest, self._report = sampler.newest, reports.add
        self.count, self.calm = len(rows), array("i", [_BELOW_ALL, _ABOVE_ALL] * _MOST_CHANNELS)
        self.state = array("i", (0, 0, len(profile["inputs"]), len(rows)))
        for row in rows:
            self.state.extend(
                array("i", (row["channel"], row["on"], row["off"], row["quiet_us"], 0))
            )

    @property
    def levels(self) -> int:
        """As bits, each at its input's index."""
        return self.state[_LEVELS] << self.state[_FIRST_INDEX]

    def reset(self) -> None:
        """Forgets the levels."""
        self.state[_IS_KNOWN] = self.state[_LEVELS] = 0
        self.state[_ROWS + _LAST] = ticks_us()

    @micropython.viper
    def look(self, now: int) -> int:
        """Reports the edges. Returns how long it may wait while the channels are calm."""
        state, calm, wait_us = ptr32(self.state), ptr32(self.calm), _LONGEST_WAIT_US
        for channel in range(_MOST_CHANNELS):
            calm[2 * channel] = _BELOW_ALL
            calm[2 * channel + 1] = _ABOVE_ALL
        is_known = state[_IS_KNOWN]
        if not is_known and (now - state[_ROWS + _LAST]) & _TICKS_MASK < _SETTLING_US:
            return _SETTLING_US
        for number in range(state[_COUNT]):
            at, level = _ROWS + number * _FIELDS, (state[_LEVELS] >> number) & 1
            left_us = state[at + _QUIET_US] - ((now - state[at + _LAST]) & _TICKS_MASK)
            if is_known and left_us > 0:
                wait_us = left_us if left_us < wait_us else wait_us
                continue
            # Its last edge is kept just beyond the quiet time, so that those ticks never wrap.
            state[at + _LAST] = (now - state[at + _QUIET_US]) & _TICKS_MASK
            channel, bound = state[at + _CHANNEL], state[at + _ON + level]
            is_upwards = (1 if state[at + _ON] > state[at + _OFF] else 0) ^ level
            beyond = int(self._newest(channel)) - bound
            if (beyond if is_upwards else 0 - beyond) >= 0:
                state[_LEVELS] = state[_LEVELS] ^ 1 << number
                left_us = 0  # for the bound of its new level
                if is_known:
                    state[at + _LAST] = now
                    left_us = state[at + _QUIET_US]
                    index = state[_FIRST_INDEX] + number
                    self._report(now, int(wire.KIND_EDGE) | index << 8, 1 - level)
                wait_us = left_us if left_us < wait_us else wait_us
            elif is_upwards and bound < calm[2 * channel + 1]:
                calm[2 * channel + 1] = bound
            elif not is_upwards and bound > calm[2 * channel]:
                calm[2 * channel] = bound
        state[_IS_KNOWN] = 1
        return wait_us
