"""An event loop in a thread of its own, for coroutines that ordinary code has to run."""

import asyncio
import threading
from collections.abc import Coroutine
from concurrent.futures import wait
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")


@cache
def background_loop() -> asyncio.AbstractEventLoop:
    """It lasts as long as the process, so that a connection can be kept between calls."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


def finish(coroutine: Coroutine[Any, Any, T], patience_s: float | None) -> T:
    """Waits for its result. Past `patience_s`, it is cancelled and TimeoutError is raised."""
    future = asyncio.run_coroutine_threadsafe(coroutine, background_loop())
    if not wait([future], patience_s).done:
        future.cancel()
        raise TimeoutError(f"no result within its patience_s of {patience_s:g} s")
    return future.result()
