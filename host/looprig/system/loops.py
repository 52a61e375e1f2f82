"""Each system's event loop. On Linux it reads from boards before it turns to anything else."""

import asyncio
import ctypes
import selectors
import sys
import time
from collections.abc import Callable
from typing import Any

Ready = list[tuple[selectors.SelectorKey, int]]


class UrgentSelector(selectors.DefaultSelector):
    """Calls the boards' readers as soon as the system wakes it, with no queue between."""

    def __init__(self) -> None:
        super().__init__()
        self.readers: dict[int, Callable[[], None]] = {}
        self._epoll: Any = vars(self)["_selector"]

    def select(self, timeout: float | None = None) -> Ready:
        readers, has_others = self.readers, False
        for descriptor, _ in self._epoll.poll(timeout):
            if read := readers.get(descriptor):
                read()
            else:
                has_others = True
        ready = super().select(0) if has_others else []
        return [event for event in ready if event[0].fd not in readers]


class UrgentLoop(asyncio.SelectorEventLoop):
    """An event loop that serves some readers ahead of all other work."""

    def __init__(self) -> None:
        self._urgent = UrgentSelector()
        super().__init__(self._urgent)

    def add_urgent_reader(self, descriptor: int, read: Callable[[], None]) -> None:
        """As `add_reader`, but `read` is called as soon as the loop wakes."""
        self.add_reader(descriptor, read)
        self._urgent.readers[descriptor] = read

    def remove_reader(self, fd: Any) -> bool:
        self._urgent.readers.pop(fd, None)
        return super().remove_reader(fd)


class _WindowsLoop(asyncio.SelectorEventLoop):
    """By default, both its clock and the system's timers would move in steps of 16 ms."""

    def __init__(self) -> None:
        super().__init__()
        self._clock_resolution = 1e-6
        if sys.platform == "win32":
            ctypes.windll.winmm.timeBeginPeriod(1)  # for as long as the process lives

    def time(self) -> float:
        return time.perf_counter()


def new_loop() -> asyncio.AbstractEventLoop:
    """Always a selector loop, which aiomqtt needs and Windows does not give by default."""
    loops = {"linux": UrgentLoop, "win32": _WindowsLoop}
    return loops.get(sys.platform, asyncio.SelectorEventLoop)()
