"""Virtual boards and bare ptys that are pressed on a schedule, with the time of every byte kept."""

import gc
import os
import select
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import Any, Self

import pandas as pd

from looprig.boards.virtual.cables import open_pty
from looprig.boards.virtual.hardware import Hardware, steady_crystal
from looprig.boards.virtual.on_cpython import Firmware
from looprig.boards.virtual.script import Pins
from looprig.core.frames import Decoder, seal
from looprig.core.random import Random
from looprig.system.clock import now_ns
from looprig.wire.codec import decode, encode
from looprig.wire.description import Description
from looprig.wire.messages import Ack, Event, Events, Kind, Pulse

FIRST_BUTTON_PIN = 2
_NEVER = 2**62
_TICKS_PERIOD = 2**30

Stimulus = tuple[int, "Cable", int, int]  # when, where, which button, and 1 for a press


class Cable:
    """A pty. What is written waits in `outbox` until the moment before the bench goes to sleep.

    So a board and a baseline both find the processors as free as they can be.
    """

    due_ns = _NEVER

    def __init__(self) -> None:
        self.far, self._near, self.port = open_pty()
        os.set_blocking(self.far, False)
        self.outbox = b""
        self.edges: list[tuple[int, int, int, int]] = []
        self.written: list[tuple[int, bytes]] = []
        self.read: list[tuple[int, bytes]] = []

    def press(self, time_ns: int, button: int, value: int) -> None:
        """Writes the frame that a board would have written."""
        record = Event(time_ns // 1000, Kind.EDGE, button, value).pack()
        self.outbox += encode(Events(len(self.edges), 0, record), boot=0x12345678)
        self.edges.append((time_ns, now_ns(), button, value))

    def take(self, time_ns: int, data: bytes) -> None:
        """Notes bytes that the host has sent, with their time."""
        self.read.append((time_ns, data))

    def work(self) -> None:
        """Does what the far end has to do. A bare cable has nothing."""

    def flush(self) -> None:
        """Writes the waiting bytes, and notes when."""
        data, self.outbox = self.outbox, b""
        self.written.append((now_ns(), data))
        os.write(self.far, data)

    def stamp_us(self, time_ns: int) -> int:
        """The timestamp that this end would give a host time."""
        return time_ns // 1000

    def close(self) -> None:
        os.close(self.far)
        os.close(self._near)

    def table(self) -> pd.DataFrame:
        """A row for each edge: when it was due, given to the board and written, and its stamp."""
        decoder = Decoder()
        sent = [
            (low | high << 32, index, written_ns)
            for written_ns, data in self.written
            for decoded in map(decode, decoder.feed(data))
            if decoded and isinstance(decoded[2], Events)
            for low, high, kind, index, _ in Event.LAYOUT.iter_unpack(decoded[2].records)
            if kind == Kind.EDGE
        ]
        key = ["device_us", "button"]
        first = pd.DataFrame(sent, columns=[*key, "written_ns"], dtype="int64").drop_duplicates(key)
        edges = pd.DataFrame(
            self.edges, columns=["edge_ns", "given_ns", "button", "value"], dtype="int64"
        )
        edges["device_us"] = edges["edge_ns"].map(self.stamp_us).astype("int64")
        return edges.merge(first, how="left").assign(seat=edges["button"])


def _seal_in_c(body: bytearray, size: int, out: bytearray) -> int:
    sealed = seal(bytes(body[:size]))
    out[: len(sealed)] = sealed
    return len(sealed)


class BenchBoard(Cable):
    """The real firmware on such a pty. Unless it `holds_writes`, they leave at once.

    The C core does its framing. A Pico compiles that part, and CPython would spend more time on it
    than the host does on everything.
    """

    def __init__(self, number: int, drift_ppm: float = 0, holds_writes: bool = False) -> None:
        super().__init__()
        self._holds_writes = holds_writes
        self.fired_ns: list[int] = []
        self.due_ns = 0
        self._crystal = steady_crystal(now_ns(), 0, drift_ppm)
        profile: dict[str, Any] = Pins().profile | {"calibration_file": ""}
        for row in profile["inputs"]:
            # These contacts do not bounce, and can be pressed at any rate.
            row.update(quiet_us=0, min_width_us=0, most_edges_per_s=125_000)
        self._outputs = {pin for row in profile["outputs"] for pin in row["pins"]}
        self._hardware = Hardware(number.to_bytes(8), now_ns, self._crystal, iter(()), self._note)
        firmware = Firmware(self._hardware, self)
        firmware.module("rigfw.link.codec").seal = _seal_in_c
        self._board = firmware.power_up(profile)
        self._decoder = Decoder()
        self.firmware = Description.parse(self._board.identity.description).firmware

    def press(self, time_ns: int, button: int, value: int) -> None:
        self.edges.append((time_ns, now_ns(), button, value))
        self._hardware.change(time_ns, FIRST_BUTTON_PIN + button, 1 - value)
        self._board.look_for_edges()

    def take(self, time_ns: int, data: bytes) -> None:
        super().take(time_ns, data)
        link = self._board.link
        link.receiver.began = lambda: self._crystal(time_ns) % _TICKS_PERIOD
        for body in self._decoder.feed(data):
            link.take(body, len(body))
            if body[1] != Ack.TYPE or self._board.events.unsent():
                self.due_ns = 0
        self._board.outputs.fire()

    def work(self) -> None:
        slack_us = 0
        while not slack_us:
            self._board.step()
            slack_us = self._board.slack_us()
        self.due_ns = min(now_ns() + 1000 * slack_us, self._hardware.due_ns() or _NEVER)

    def stamp_us(self, time_ns: int) -> int:
        return self._crystal(time_ns)

    def commands_ns(self) -> list[int]:
        """When each command to fire came."""
        decoder = Decoder()
        frames = ((time_ns, body) for time_ns, data in self.read for body in decoder.feed(data))
        return [time_ns for time_ns, body in frames if body[1] == Pulse.TYPE]

    def can_read(self) -> bool:
        return False

    def read_byte(self) -> int:
        raise EOFError

    def can_write(self) -> bool:
        return bool(select.select([], [self.far], [], 0)[1])

    def write(self, data: bytes) -> None:
        self.outbox += data
        if not self._holds_writes:
            self.flush()

    def _note(self, _time_ns: int, pin: int, level: int) -> None:
        if level and pin in self._outputs:
            self.fired_ns.append(now_ns())


class Stimulator(ExitStack):
    """Stimuli keep their own times: if this process or the host is late, the lateness counts."""

    def __init__(self, cables: Iterable[Cable]) -> None:
        super().__init__()
        self._cables = {cable.far: cable for cable in cables}

    def __enter__(self) -> Self:
        for cable in self._cables.values():
            self.callback(cable.close)
        gc.disable()  # a collection here would be blamed on the host
        self.callback(gc.enable)
        return self

    def wait(self, seconds: float) -> None:
        """Keeps the cables served for so long, without pressing anything."""
        self.play((), now_ns() + round(seconds * 1e9))

    def play(self, stimuli: Iterable[Stimulus], until_ns: int = 0) -> None:
        """Gives each stimulus at its time. It serves the cables till then, and till `until_ns`."""
        cables, upcoming = self._cables, iter(stimuli)
        stimulus = next(upcoming, None)
        while stimulus or now_ns() < until_ns:
            time_ns = now_ns()
            for _ in cables:  # no more at once, so that a late bench still reads its ACKs
                if not stimulus or stimulus[0] > time_ns:
                    break
                stimulus[1].press(stimulus[0], *stimulus[2:])
                stimulus = next(upcoming, None)
            wake_ns = stimulus[0] if stimulus else until_ns
            for cable in cables.values():
                if cable.due_ns <= time_ns:
                    cable.work()
                wake_ns = min(wake_ns, cable.due_ns)
            for cable in cables.values():
                if cable.outbox:
                    cable.flush()
            ready = select.select(cables, (), (), max(0, wake_ns - now_ns()) / 1e9)[0]
            for far in ready:
                cables[far].take(now_ns(), os.read(far, 4096))


def taps(
    targets: Callable[[], tuple[Cable, int]], per_s: float, count: int, random: Random
) -> Iterator[Stimulus]:
    """Presses and their releases, at random intervals that lock to no other period."""
    time_ns, half_ns = now_ns(), 0.5e9 / per_s
    for _ in range(count):
        cable, button = targets()
        for value in (1, 0):
            time_ns += round(half_ns * random.uniform(0.5, 1.5))
            yield time_ns, cable, button, value
