"""Takes gaze and a manipulandum's position from Lab Streaming Layer."""

import asyncio
import logging
import math
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from typing import Any

from looprig.engine.engine import Engine
from looprig.engine.inputs import Samples
from looprig.errors import InputError
from looprig.experiment.experiment import Experiment
from looprig.experiment.places.seats import StreamSeat
from looprig.experiment.schema.rig import GazeTable
from looprig.live.component import Component, Health, Inbox
from looprig.live.devices.markers import lsl_offset_ns
from looprig.record.format.entries import Attached, Gaze
from looprig.session.events import Arrived, Left
from looprig.session.sources import Source, SourceKind
from looprig.system.clock import now_ns

_ERROR_NS = 1_000_000  # what LSL states for a local network; it gives no bound of its own
_SILENT_S = 1
_log = logging.getLogger(__name__)

Chunk = Sequence[tuple[int, Sequence[float]]]
"""Samples, each with its time on the host's clock."""


def check_lsl(experiment: Experiment) -> bool:
    """Tells whether the experiment uses LSL."""
    table = experiment.file.lsl
    has_seat = any(isinstance(seat, StreamSeat) for seat in experiment.people.values())
    is_used = table.markers or table.gaze or has_seat
    if is_used and not find_spec("pylsl"):
        raise InputError(f"{experiment.origin}: LSL is not installed: pip install pylsl")
    return bool(is_used)


class Streams(Component):
    """Reads each stream on a thread of its own."""

    takes = (Attached,)

    def __init__(self, experiment: Experiment, engine: Engine, inbox: Inbox) -> None:
        import pylsl

        self._experiment, self._inbox = experiment, inbox
        self._pylsl: Any = pylsl
        self._loop = asyncio.get_running_loop()
        self._is_closed = threading.Event()
        self._threads: list[threading.Thread] = []
        self._last_ns: dict[str, int] = {}
        self._flowing: dict[str, bool] = {}
        self._offset_ns = lsl_offset_ns()
        scene = engine.task.scene()
        self._scene_size = scene.width, scene.height
        self._display_aspect = scene.width / scene.height

    async def start(self) -> None:
        experiment = self._experiment
        if gaze := experiment.file.lsl.gaze:
            self._follow(gaze.stream, gaze.channels, partial(self._take_gaze, gaze))
        for number, seat in experiment.people.items():
            if isinstance(seat, StreamSeat):
                self._follow(seat.stream, seat.channels, partial(self._move, number, seat))

    def take(self, message: Attached) -> None:
        """Learns the proportions of the main screen's display."""
        if (facts := message.description).get("role") == "screen":
            self._display_aspect = facts["width_px"] / facts["height_px"]

    def health(self) -> Iterator[Health]:
        for stream, is_flowing in self._flowing.items():
            name = str(Source(SourceKind.LSL, stream))
            if is_flowing:
                yield Health(name, "it flows")
            elif not self._is_a_seats(stream):
                yield Health(name, "it is silent, so no gaze is recorded", "Start the eye tracker.")

    async def close(self, end_ns: int) -> None:
        self._is_closed.set()
        for thread in self._threads:
            await asyncio.to_thread(thread.join, 3)

    def _follow(self, stream: str, channels: Sequence[int], take: Callable[[Chunk], None]) -> None:
        def work() -> None:
            while not self._is_closed.is_set():
                with suppress(RuntimeError, TimeoutError):  # the stream or the loop has gone
                    for info in self._pylsl.resolve_byprop("name", stream, timeout=0.5)[:1]:
                        self._read(info, channels, take)

        self._flowing[stream] = False
        self._threads.append(threading.Thread(target=work, daemon=True))
        self._threads[-1].start()

    def _read(self, info: Any, channels: Sequence[int], take: Callable[[Chunk], None]) -> None:
        stream = info.name()
        if max(channels) >= info.channel_count() or info.channel_format() == self._pylsl.cf_string:
            _log.warning("The LSL stream %s has no numbers in channel %d.", stream, max(channels))
            self._is_closed.wait(10)
            return
        inlet = self._pylsl.StreamInlet(info, max_buflen=10, recover=False)
        try:
            while not self._is_closed.is_set():
                offset_ns = self._offset_ns + round(inlet.time_correction(2) * 1e9)
                first, first_s = inlet.pull_sample(_SILENT_S)
                if first is None:
                    return
                rest, rest_s = inlet.pull_chunk()
                chunk = [
                    (round(time_s * 1e9) + offset_ns, [sample[channel] for channel in channels])
                    for sample, time_s in zip([first, *rest], [first_s, *rest_s], strict=True)
                ]
                self._loop.call_soon_threadsafe(self._deliver, stream, chunk, take)
                self._is_closed.wait(0.003)  # so that a few samples go together
        finally:
            self._loop.call_soon_threadsafe(self._fall_silent, stream)

    def _deliver(self, stream: str, chunk: Chunk, take: Callable[[Chunk], None]) -> None:
        if self._is_closed.is_set():
            return
        if not self._flowing[stream]:
            self._flowing[stream] = True
            self._inbox.tell(Arrived(Source(SourceKind.LSL, stream)))
        self._last_ns[stream] = chunk[-1][0]
        take(chunk)

    def _fall_silent(self, stream: str) -> None:
        if self._flowing[stream] and not self._is_closed.is_set():
            self._flowing[stream] = False
            source = Source(SourceKind.LSL, stream)
            self._inbox.tell(Left(source, "its stream is silent", self._last_ns[stream]))
            if not self._is_a_seats(stream):
                _log.warning("The LSL stream %s is silent.", stream)

    def _is_a_seats(self, stream: str) -> bool:
        seats = self._experiment.people.values()
        return any(isinstance(seat, StreamSeat) and seat.stream == stream for seat in seats)

    def _move(self, number: int, seat: StreamSeat, chunk: Chunk) -> None:
        task, moves = self._experiment.paradigm.task, list[tuple[int, int, int]]()
        for time_ns, place in chunk:
            x, y = (value - centre for value, centre in zip(place, seat.centre_cm, strict=True))
            if math.isfinite(x + y):
                scale = 32767 / max(task.full_deflection_cm, abs(x), abs(y))
                moves.append((time_ns, round(32768 + x * scale), round(32768 + y * scale)))
        if moves and task.stick:
            times_ns, x, y = zip(*moves, strict=True)
            offsets_us = tuple((time_ns - times_ns[0]) // 1000 for time_ns in times_ns)
            first_ns = min(times_ns[0], now_ns())
            self._inbox.apply(
                Samples(number, task.stick, offsets_us, x, y, seat.source, first_ns, _ERROR_NS)
            )

    def _take_gaze(self, table: GazeTable, chunk: Chunk) -> None:
        """The scene is as large as fits on the main screen, which it is taken to fill."""
        (width, height), aspect = self._scene_size, self._display_aspect
        spans, sizes = (max(width, height * aspect), max(height, width / aspect)), (width, height)

        def place(axis: int) -> list[float | None]:
            low, high = table.screen[axis], table.screen[axis + 2]
            shares = ((values[axis] - low) / (high - low) - 0.5 for _, values in chunk)
            return [round(sizes[axis] / 2 + share * spans[axis], 2) for share in shares]

        pupils = [values[2] if len(values) > 2 else None for _, values in chunk]
        offsets_ns = [time_ns - chunk[0][0] for time_ns, _ in chunk]
        self._inbox.record(Gaze(chunk[0][0], offsets_ns, place(0), place(1), pupils))
