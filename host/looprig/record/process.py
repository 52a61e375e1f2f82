"""The recorder's own process: it takes batches of entries from its input, and writes each at once.

It prints a line of JSON for each piece of News. It ends when its input does, so it also finishes
the file of a host that was killed.
"""

import json
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from struct import Struct
from typing import BinaryIO, Literal, NamedTuple, NoReturn

from looprig.record.format.writer import RecordWriter
from looprig.record.keeper import Keeper
from looprig.system.disk import sync

BATCH = Struct("<I")  # size
ENTRY = Struct("<BqI")  # topic, time and size
_SYNC_INTERVAL_S = 1


class News(NamedTuple):
    """`text` is the file's new path if it was moved or deleted, and the cause if it has failed.

    "saved" gives the number of `batches` that are on the disk.
    """

    kind: Literal["ready", "saved", "moved", "deleted", "failed"]
    text: str = ""
    batches: int = 0


class _Recording:
    def __init__(self, path: Path) -> None:
        self._keeper = Keeper(path)
        self._writing = threading.Lock()
        self._batches = 0

    def record(self, batches: BinaryIO) -> None:
        file = self._keeper.file
        writer = RecordWriter(file)
        threading.Thread(target=self._keep_synced, daemon=True).start()
        is_ready = False
        while len(prefix := batches.read(BATCH.size)) == BATCH.size:
            (size,) = BATCH.unpack(prefix)
            batch, at = batches.read(size), 0
            if len(batch) < size:
                break
            with self._writing:
                while at < size:
                    topic, time_ns, length = ENTRY.unpack_from(batch, at)
                    at += ENTRY.size + length
                    writer.write_encoded(topic, batch[at - length : at], time_ns)
                writer.flush()
                self._batches += 1
            if not is_ready:  # the first batch has the header
                is_ready = True
                _tell(News("ready"))
        self._writing.acquire()  # for good, so that the exit cuts no copy short
        writer.finish()
        file.flush()
        sync(file.fileno())
        self._locate()

    def _keep_synced(self) -> None:
        """On a thread of its own, since a slow disk must not hold up the writing."""
        while True:
            began, batches = time.monotonic(), self._batches
            try:
                sync(self._keeper.file.fileno())
                with self._writing:
                    self._locate()
            except OSError as error:
                _fail(error)
            _tell(News("saved", batches=batches))
            time.sleep(max(0, began + _SYNC_INTERVAL_S - time.monotonic()))

    def _locate(self) -> None:
        if fate := self._keeper.locate():
            _tell(News(fate, str(self._keeper.path)))


def _tell(news: News) -> None:
    with suppress(OSError):  # the host may have been killed
        os.write(sys.stdout.fileno(), json.dumps(news).encode() + b"\n")


def _fail(error: OSError) -> NoReturn:
    _tell(News("failed", error.strerror or str(error)))
    os._exit(1)  # a normal exit would try to write the rest again


def main() -> None:
    """Records to the path that is given as the argument, until its input ends."""
    if sys.platform != "win32":
        os.nice(5)  # on a busy computer, the loop goes first
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # at a shutdown, outlive the host
    try:
        _Recording(Path(sys.argv[1])).record(sys.stdin.buffer)
    except OSError as error:
        _fail(error)


if __name__ == "__main__":
    main()
