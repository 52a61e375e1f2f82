"""Hands entries to the recorder's process, so that the disk never delays the loop."""

import asyncio
import json
import logging
import os
import queue
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from looprig.files import create
from looprig.record.format.entries import Entry
from looprig.record.format.writer import encode
from looprig.record.process import BATCH, ENTRY, News
from looprig.system.children import dismiss, read_line, spawn_module
from looprig.system.clock import now_ns

_BATCH_S = 0.04  # all that a killed host can lose
_MOST_WAITING_BYTES = 256_000_000
_DRAINED_BYTES = 4_000_000
_SLOW_BATCHES = 50
_PATIENCE_S, _QUIET_S = 120, 3
_log = logging.getLogger(__name__)


class Recorder:
    """Creates the file. `on_failure` gets the cause, once, if it can no longer be written.

    `path` follows the file if it is moved, or is written anew after it was deleted. All that was
    written before `saved_ns` is on the disk.
    """

    def __init__(self, path: Path, on_failure: Callable[[str], None]) -> None:
        create(path).close()
        self.path = path
        self.failure: str | None = None
        self.saved_ns = 0
        self._unsaved_ns: deque[int] = deque()  # when each batch was closed
        self._saved_batches = 0
        self._on_failure = on_failure
        self._loop = asyncio.get_running_loop()
        self._child = spawn_module("looprig.record.process", str(path.absolute()))
        self._parts: list[bytes] = []
        self._batches: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._was_behind = False
        self._queued_bytes = 0
        self._written_bytes = 0
        self._feeder = threading.Thread(target=self._feed, daemon=True)
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._is_ready = False
        self._feeder.start()
        self._watcher.start()

    async def ready(self) -> None:
        """Waits until the recorder's process has started."""
        await self._wait_until(lambda: self._is_ready)

    def write(self, entry: Entry, time_ns: int) -> None:
        """Adds an entry to the batch that will be handed over next."""
        topic, data = encode(entry)
        if not self._parts:
            self._loop.call_later(_BATCH_S, self.flush)
        self._parts += (ENTRY.pack(topic, time_ns, len(data)), data)

    def flush(self) -> None:
        """Hands the batch over now."""
        batch = b"".join(self._parts)
        self._parts.clear()
        if batch and not self.failure:
            self._queued_bytes += BATCH.size + len(batch)
            self._unsaved_ns.append(now_ns())
            self._batches.put(BATCH.pack(len(batch)) + batch)
        if self.is_behind and not self._was_behind:
            _log.warning("The disk is not keeping up. The newest data wait in memory.")
        self._was_behind = self.is_behind
        if self._queued_bytes - self._written_bytes > _MOST_WAITING_BYTES:
            self._fail("the disk has stopped taking data")

    async def drain(self) -> None:
        """For one who writes much at once: waits until the recorder has nearly caught up."""
        self.flush()
        await asyncio.sleep(0)
        await self._wait_until(lambda: self._queued_bytes - self._written_bytes < _DRAINED_BYTES)

    async def save(self) -> None:
        """Waits until all that was written is on the disk."""
        newest_ns = now_ns() if self._parts else max(self._unsaved_ns.copy(), default=0)
        await self._wait_until(lambda: self.saved_ns >= newest_ns)

    @property
    def is_behind(self) -> bool:
        """Whether the disk is not keeping up."""
        return self._batches.qsize() > _SLOW_BATCHES

    async def close(self) -> None:
        """Waits until all is written, and ends the recorder's process."""
        self.flush()
        self._batches.put(b"")
        await self._wait_until(lambda: not self._watcher.is_alive())
        await asyncio.to_thread(dismiss, self._child, 0 if self.failure else 5)

    async def _wait_until(self, is_done: Callable[[], bool]) -> None:
        """Says what it waits for if that takes long, and in the end gives up."""
        began_ns, has_told = now_ns(), False
        while not (is_done() or self.failure):
            await asyncio.sleep(0.005)
            waited_s = (now_ns() - began_ns) / 1e9
            if waited_s > _PATIENCE_S:
                self._fail("the disk has stopped taking data")
                self._child.kill()
            elif waited_s > _QUIET_S and not has_told:
                has_told = True
                _log.info(
                    "Waiting for the disk to take the data of %s, for up to %d s. Killing looprig "
                    "now would lose them.",
                    self.path,
                    _PATIENCE_S,
                )

    def _feed(self) -> None:
        """Only waits on the pipe, so it does not compete with the loop for the interpreter."""
        assert self._child.stdin
        with suppress(OSError), self._child.stdin as pipe:  # the watcher learns why it broke
            while batch := self._batches.get():
                pipe.write(batch)
                pipe.flush()
                self._written_bytes += len(batch)

    def _watch(self) -> None:
        cause = "the recorder has died"
        while line := read_line(self._child):
            news = News(*json.loads(line))
            if news.kind == "ready":
                self._is_ready = True
            elif news.kind == "saved":
                while self._saved_batches < news.batches:
                    self._saved_batches, self.saved_ns = (
                        self._saved_batches + 1,
                        self._unsaved_ns.popleft(),
                    )
            elif news.kind == "failed":
                cause = news.text
            else:
                self._follow(news)
        if self._child.wait():
            with suppress(RuntimeError):  # the loop may have closed
                self._loop.call_soon_threadsafe(self._fail, cause)

    def _follow(self, news: News) -> None:
        if os.path.realpath(self.path) != os.path.realpath(news.text):
            self.path = Path(news.text)
        fate = (
            "was moved, and is now" if news.kind == "moved" else "was deleted, and is saved anew as"
        )
        self._loop.call_soon_threadsafe(_log.warning, "The record %s %s.", fate, self.path)

    def _fail(self, cause: str) -> None:
        if not self.failure:
            self.failure = cause
            self._on_failure(cause)
