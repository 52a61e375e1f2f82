"""Shares the heap between the rings, by what the profile needs and what the chip has."""

import gc
from array import array

from micropython import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

DMA_RING_BITS = const(13)
DMA_RING_SIZE = const(8192)

_RECORD_SIZE = const(10)
_EVENTS_PER_PIN = const(1216)  # a minute of ten presses a second
_EVENTS = const(9728)  # the most, enough for eight such pins
_SAMPLES = const(5120)  # five seconds at 1 kHz
_LEAST_RECORDS = const(256)
_RECORDS_PER_RETRY = const(128)
_KEPT_FREE = const(32_768)  # twice what the objects of the largest board take


class Buffers:
    """The memory of the DMA rings, and of the streams of events and samples.

    It is claimed once, after all code has been compiled, and serves each start of the board.
    """

    def __init__(self, profile: "dict[str, Any]") -> None:
        dma_rings = bool(profile["inputs"]) + _has_samples(profile)
        gc.collect()
        # A DMA ring must begin at a multiple of its size, so there is one to spare.
        self.dma_words = array("I", range((dma_rings + 1) * DMA_RING_SIZE // 4))
        self.events, self.samples = _claim_rings(profile)


def _has_samples(profile: "dict[str, Any]") -> bool:
    return bool(profile["stick"] or profile["channels"])


def _claim_rings(profile: "dict[str, Any]") -> "tuple[memoryview, memoryview]":
    """Allocates the rings of the events and of the samples, as large as the heap allows."""
    records = (gc.mem_free() - _KEPT_FREE) // _RECORD_SIZE
    while True:
        events, samples = _share(records, profile)
        try:
            both = memoryview(bytearray((events + samples) * _RECORD_SIZE))
        except MemoryError:  # so much is free, but not in one piece
            records = events + samples - _RECORDS_PER_RETRY
        else:
            return both[: events * _RECORD_SIZE], both[events * _RECORD_SIZE :]


def _share(records: int, profile: "dict[str, Any]") -> "tuple[int, int]":
    """How many events and how many samples to hold, if there is room for so many records."""
    samples = _SAMPLES if _has_samples(profile) else 0
    pins = len(profile["inputs"]) + len(profile["outputs"]) + 8 * bool(profile["encoder"])
    needed_events = min(_EVENTS, max(1, pins) * _EVENTS_PER_PIN)
    if records >= needed_events + samples:
        return min(_EVENTS, records - samples), samples
    if records < _LEAST_RECORDS:
        raise MemoryError("the heap is too small; does boot.py load something large?")
    samples = records * samples // (needed_events + samples)
    return records - samples, samples
