"""The host's monotonic clock, and wake-ups on it for asyncio."""

import asyncio
import ctypes
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from time import perf_counter_ns as now_ns

__all__ = ["Alarm", "give_way", "now_ns", "precise_alarm"]

give_way: Callable[[], None] = getattr(os, "sched_yield", lambda: None)
"""After an urgent write: whoever it has woken may be queued behind us, on this processor."""


class Alarm:
    """Rings no later than asked. It may ring early, so `ring` must check and set it again."""

    def __init__(self, ring: Callable[[], None]) -> None:
        self._ring = ring
        self._loop = asyncio.get_running_loop()
        self._due_ns: int | None = None
        self._handle: asyncio.TimerHandle | None = None

    def set(self, due_ns: int | None) -> None:
        """Makes it ring at this time, unless it is set to ring earlier."""
        if due_ns is not None and (self._due_ns is None or due_ns < self._due_ns):
            self._due_ns = due_ns
            self._arm(due_ns)

    def close(self) -> None:
        """After this it never rings."""
        if self._handle:
            self._handle.cancel()
        self._due_ns = -1  # earlier than anything that it could be set to

    def _arm(self, due_ns: int) -> None:
        if self._handle:
            self._handle.cancel()
        self._handle = self._loop.call_later((due_ns - now_ns()) / 1e9, self._fire)

    def _fire(self) -> None:
        self._due_ns = None
        self._ring()


class _TimerfdAlarm(Alarm):
    """asyncio rounds its timers up to whole milliseconds. Linux can wake the loop directly."""

    _ABSOLUTE_TIME = 1

    def __init__(self, ring: Callable[[], None]) -> None:
        super().__init__(ring)
        self._libc = ctypes.PyDLL(None)  # these calls are too short to give up the GIL for
        self._timer = self._libc.timerfd_create(time.CLOCK_MONOTONIC, os.O_NONBLOCK | os.O_CLOEXEC)
        self._times = (ctypes.c_long * 4)()  # the interval and the expiry, each in s and ns
        self._loop.add_reader(self._timer, self._expire)

    def close(self) -> None:
        super().close()
        self._loop.remove_reader(self._timer)
        os.close(self._timer)

    def _arm(self, due_ns: int) -> None:
        self._times[2], self._times[3] = divmod(max(1, due_ns), 1_000_000_000)
        self._libc.timerfd_settime(self._timer, self._ABSOLUTE_TIME, self._times, None)

    def _expire(self) -> None:
        self._fire()
        if self._due_ns is None:  # setting it again has emptied it otherwise
            with suppress(BlockingIOError):
                os.read(self._timer, 8)


def precise_alarm(ring: Callable[[], None]) -> Alarm:
    """The most exact alarm that this system has."""
    return _TimerfdAlarm(ring) if sys.platform == "linux" else Alarm(ring)
