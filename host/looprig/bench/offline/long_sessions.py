"""Writes the records of long sessions, in far less time than they would take to play."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from looprig.agents.scheduler import Scheduler
from looprig.analysis.science import science_of
from looprig.engine.engine import Step
from looprig.engine.inputs import Frame, Samples, Stamp
from looprig.experiment.archive import Archive
from looprig.experiment.experiment import Experiment
from looprig.experiment.paradigm import Paradigm
from looprig.offline.simulate import play
from looprig.record.format.entries import Attached, Probe
from looprig.record.format.header import new_header
from looprig.record.format.writer import RecordWriter, writing
from looprig.session.conductor import Conductor
from looprig.session.effects import Effect
from looprig.session.events import Arrived, Opened
from looprig.session.facts import Fact, Presence, Scored
from looprig.session.machine import Session
from looprig.session.sources import Source, SourceKind
from looprig.wire.clock import Exchange, Precision, board_precision

STICK_MINUTES = 55
BOARD = Source(SourceKind.BOARD, "stick")
_PAGE = "page"
_STARTED_NS = 86_400 * 10**9  # a computer that has run for a day
_BLOCK_MS = 3  # as the firmware sends a stick of 1 kHz
_FRAME_MS, _PROBE_MS, _CHUNK_MS = 16.7, 98.5, 40
_NOISE_COUNTS = 40
_ADC_STEP = 16  # of a 12-bit converter, on the protocol's 16-bit scale
_PLAYED_SHARE = 0.99  # the session breaks off before its end, so that it can be resumed


def lengthened(paradigm: Paradigm, times: float) -> dict[str, Any]:
    """The content of an experiment file for so many times the task's usual session."""
    science = science_of(paradigm)
    document = dict(science.benchmark or {})
    lengths = {name: max(1, round(times * usual)) for name, usual in science.usual_length.items()}
    return document | {"settings": document.get("settings", {}) | lengths}


def with_a_board(document: dict[str, Any], port: str) -> dict[str, Any]:
    """The same experiment, for one person at a board's stick."""
    return document | {"boards": {BOARD.name: {"port": port}}, "seats": [{"board": BOARD.name}]}


def write_stick_session(document: dict[str, Any], port: str, minutes: float, path: Path) -> None:
    """A live session that has crashed. The hand is that of the document's agent, slowed to fit."""
    hand = _Hand(Experiment.from_document(document, "the bench"), minutes)
    experiment = Experiment.from_document(with_a_board(document, port), "the bench")
    with writing(path) as writer:
        _StickSession(experiment, writer).play(hand.blocks())


class _Hand:
    def __init__(self, experiment: Experiment, minutes: float) -> None:
        points: list[np.ndarray] = []

        def note(step: Step) -> None:
            if isinstance(block := step.input, Samples):
                times_ms = block.time_ns / 1e6 + np.array(block.offsets_us) / 1e3
                points.append(np.array([times_ms, block.x, block.y]))

        play(experiment, note)
        self._times_ms, self._x, self._y = np.concatenate(points, axis=1)
        self._length_ms = round(minutes * 60_000)
        self._times_ms *= self._length_ms / _PLAYED_SHARE / self._times_ms[-1]

    def blocks(self) -> Iterator[tuple[int, tuple[int, ...], tuple[int, ...]]]:
        """The millisecond of each block's first sample, and its counts."""
        random, piece_ms = np.random.default_rng(0), 10_000 * _BLOCK_MS
        for from_ms in range(0, self._length_ms, piece_ms):
            times_ms = np.arange(from_ms, from_ms + piece_ms)
            axes = []
            for axis in (self._x, self._y):
                counts = np.interp(times_ms, self._times_ms, axis)
                counts += random.normal(0, _NOISE_COUNTS, piece_ms)
                counts = np.clip(counts, 0, 65535) // _ADC_STEP * _ADC_STEP
                axes.append(map(tuple, counts.astype(int).reshape(-1, _BLOCK_MS).tolist()))
            firsts_ms = range(from_ms, min(from_ms + piece_ms, self._length_ms), _BLOCK_MS)
            yield from zip(firsts_ms, *axes, strict=False)


class _StickSession:
    """The real session and task on a virtual clock, with what a board and a screen would report."""

    def __init__(self, experiment: Experiment, writer: RecordWriter) -> None:
        self._writer, self._now_ns = writer, _STARTED_NS
        self._stick = experiment.paradigm.task.stick or ""
        self._random = np.random.default_rng(1)
        writer.write(new_header(experiment, "live", _STARTED_NS), _STARTED_NS)
        scheduler = Scheduler(experiment.engine(Archive(None)), experiment.players())
        self._conductor = Conductor(Session(experiment, True), scheduler, self._emit, repr)

    def play(self, blocks: Iterator[tuple[int, tuple[int, ...], tuple[int, ...]]]) -> None:
        conductor, writer, board = self._conductor, self._writer, str(BOARD)
        writer.write(Attached(_STARTED_NS, board, 1, board_precision(5), {}))
        writer.write(Attached(_STARTED_NS, _PAGE, 1, Precision(100), {}))
        conductor.tell(_STARTED_NS, Opened())
        conductor.tell(_STARTED_NS, Arrived(BOARD, has_stick=True))
        offsets_us = tuple(1000 * number for number in range(_BLOCK_MS))
        frames = probes = chunks = 0
        for first_ms, x, y in blocks:
            time_ns = _STARTED_NS + first_ms * 10**6 + self._jitter_ns()
            now_ns = self._now_ns = time_ns + _BLOCK_MS * 10**6 + self._jitter_ns()
            conductor.fire_timers(now_ns)
            when = time_ns, 2 * self._jitter_ns(), Stamp(board, 1, 1000 * first_ms)
            conductor.apply(now_ns, Samples(0, self._stick, offsets_us, x, y, board, *when))
            if first_ms >= frames * _FRAME_MS:
                frames += 1
                stamp = Stamp(_PAGE, 1, 1000 * first_ms)
                conductor.apply(now_ns, Frame(frames, time_ns - 10**7, *when[:2], stamp))
            if first_ms >= probes * _PROBE_MS:
                probes += 1
                self._probe(first_ms)
            if first_ms >= chunks * _CHUNK_MS:
                chunks += 1
                writer.flush()

    def _probe(self, time_ms: int) -> None:
        time_ns, device_us = _STARTED_NS + time_ms * 10**6, 1000 * time_ms
        sent_ns, returned_ns = time_ns - self._jitter_ns(), time_ns + self._jitter_ns()
        exchange = Exchange(sent_ns, device_us, device_us, returned_ns)
        self._writer.write(Probe(str(BOARD), 1, exchange, sent_ns), self._now_ns)
        self._writer.write(Probe(_PAGE, 1, exchange), self._now_ns)

    def _jitter_ns(self) -> int:
        return int(100_000 * (1 + self._random.random()))

    def _emit(self, message: Step | Effect) -> None:
        if isinstance(message, Step | Fact | Presence | Scored):
            self._writer.write(message, self._now_ns)
