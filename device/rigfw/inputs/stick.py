"""Samples a two-axis stick from a timer, on boards whose ADC cannot be left to itself."""

from array import array

import micropython
from machine import ADC, Timer
from micropython import const

from rigfw.link.stream import Stream
from rigfw.memory import Buffers
from rigfw.ticks import ticks_us

_SLOTS = const(1024)
_SAMPLES_PER_COLLECTION = const(8)


class TimerStick:
    """The timer moves only the head and the main loop only the tail, so neither needs a lock."""

    def __init__(self, axes: "dict[str, int]", samples: Stream, _buffers: Buffers) -> None:
        self._append = samples.append
        self._read_x, self._read_y = ADC(axes["x"]).read_u16, ADC(axes["y"]).read_u16
        self._flip_x, self._flip_y = 0xFFFF * axes["invert_x"], 0xFFFF * axes["invert_y"]
        self._ticks, self._x, self._y = (array("I", range(_SLOTS)) for _ in range(3))
        self._head = self._tail = 0
        self._timer = Timer(-1)
        self._on_time = self._sample  # bound once, since binding allocates

    @micropython.native
    def start(self, period_us: int) -> None:
        """Starts sampling."""
        self._head = self._tail = 0
        self._timer.init(  # pyright: ignore[reportCallIssue]
            mode=Timer.PERIODIC, period=period_us, tick_hz=1_000_000, callback=self._on_time
        )

    @micropython.native
    def collect(self) -> bool:
        """Adds a few samples to the stream. Tells whether more are waiting."""
        for _ in range(_SAMPLES_PER_COLLECTION):
            tail = self._tail
            if tail == self._head:
                return False
            self._append(self._ticks[tail], self._x[tail], self._y[tail])
            self._tail = (tail + 1) % _SLOTS
        return self._tail != self._head

    def stop(self) -> None:
        """Stops sampling."""
        self._timer.deinit()

    close = stop

    def _sample(self, _timer: Timer) -> None:
        """A sample for which there is no room is missed. The host sees that from the stamps."""
        head = self._head
        self._ticks[head] = ticks_us()  # the slot at the head is always free
        self._x[head] = self._read_x() ^ self._flip_x
        self._y[head] = self._read_y() ^ self._flip_y
        if (head + 1) % _SLOTS != self._tail:
            self._head = (head + 1) % _SLOTS
