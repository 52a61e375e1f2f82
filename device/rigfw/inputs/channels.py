"""Samples analog channels from a timer, on boards whose ADC cannot be left to itself."""

from array import array

import micropython
from machine import ADC, Timer
from micropython import const

from rigfw.link.stream import Stream
from rigfw.memory import Buffers
from rigfw.ticks import ticks_us

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_RECORDS = const(128)


class TimerChannels:
    """The timer moves only the head and the main loop only the tail, so neither needs a lock."""

    sources = ()  # there is nothing that an alarm could read by itself

    def __init__(self, channels: "dict[str, Any]", samples: Stream, _buffers: Buffers) -> None:
        self._append = samples.append_words
        self._readers = [ADC(row["pin"]).read_u16 for row in channels["rows"]]
        size = len(self._readers) * channels["scans"]
        self._records = [array("i", range(size)) for _ in range(_RECORDS)]
        self._ticks = array("I", range(_RECORDS))
        self._head = self._tail = self._word = 0
        self._timer = Timer(-1)
        self._on_time = self._scan  # bound once, since binding allocates

    @micropython.native
    def start(self, period_us: int) -> None:
        """Starts scanning."""
        self._head = self._tail = self._word = 0
        self._timer.init(  # pyright: ignore[reportCallIssue]
            mode=Timer.PERIODIC, period=period_us, tick_hz=1_000_000, callback=self._on_time
        )

    @micropython.native
    def collect(self) -> bool:
        """Adds a record to the stream, if one is complete. Tells whether another is."""
        if self._tail != self._head:
            self._append(self._ticks[self._tail], self._records[self._tail])
            self._tail = (self._tail + 1) % _RECORDS
        return self._tail != self._head

    def newest(self, channel: int) -> int:
        """A channel's value now, in counts."""
        return self._readers[channel]()

    def stop(self) -> None:
        """Stops scanning."""
        self._timer.deinit()

    close = stop

    @micropython.native
    def _scan(self, _timer: Timer) -> None:
        """A record for which there is no room is missed. The host sees that from the stamps."""
        head, record = self._head, self._records[self._head]
        if not self._word:
            self._ticks[head] = ticks_us()
        for channel in range(len(self._readers)):
            record[self._word + channel] = self._readers[channel]()
        self._word = (self._word + len(self._readers)) % len(record)
        if not self._word and (head + 1) % _RECORDS != self._tail:
            self._head = (head + 1) % _RECORDS
