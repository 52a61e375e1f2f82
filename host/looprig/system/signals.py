"""The ways in which a process is told to stop."""

import asyncio
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

STOP_SIGNALS = [
    number
    for number in signal.Signals
    if number.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
]
"""Ctrl-C, a request to terminate, and a closed terminal."""


def interrupt_at_end_of_input() -> None:
    """For a child process, whose standard input ends when its parent closes it or dies."""

    def wait() -> None:
        while os.read(0, 4096):
            pass
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=wait, daemon=True).start()


@contextmanager
def on_interrupt(action: Callable[[], None]) -> Iterator[None]:
    """Turns each of the stop signals into a call on the loop."""
    loop = asyncio.get_running_loop()
    is_main = threading.current_thread() is threading.main_thread()
    before = {
        number: signal.signal(number, lambda *_: loop.call_soon_threadsafe(action))
        for number in STOP_SIGNALS
        if is_main and not _is_under_nohup(number)
    }
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _is_under_nohup(number: signal.Signals) -> bool:
    return number.name == "SIGHUP" and signal.getsignal(number) is signal.SIG_IGN
