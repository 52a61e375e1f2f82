"""Shares the heap between the rings, by what the profile needs and what the chip has."""

import gc

from micropython import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

DMA_RING_BITS = const(13)
DMA_RING_SIZE = const(8192)

_RECORD_SIZE = const(10)
_EVENTS_PER_PIN = const(1216)  # a minute of ten presses a second
_EVENTS = const(9728)
_SAMPLES = const(5120)  # five seconds at 1 kHz
_LEAST_RECORDS = const(256)
_KEPT_FREE = const(94_208)  # for the firmware's code, for compiling it, and for it to grow
_CODE_OF_OUTPUTS = const(32_768)  # which is loaded only if the profile needs it, like the next
_CODE_OF_A_PART = const(4096)


class Buffers:
    """They are claimed once, and serve each start of the board."""

    def __init__(self, profile: "dict[str, Any]") -> None:
        dma_rings = bool(profile["inputs"]) + _has_samples(profile)
        gc.collect()
        # A DMA ring must begin at a multiple of its size, so there is one to spare.
        self.dma = bytearray((dma_rings + 1) * DMA_RING_SIZE)
        events, samples = _share((gc.mem_free() - _kept_free(profile)) // _RECORD_SIZE, profile)
        self.events = bytearray(events * _RECORD_SIZE)
        self.samples = bytearray(samples * _RECORD_SIZE)


def _has_samples(profile: "dict[str, Any]") -> bool:
    return bool(profile["stick"] or profile["channels"])


def _kept_free(profile: "dict[str, Any]") -> int:
    parts = sum(bool(profile[part]) for part in ("channels", "thresholds", "encoder"))
    has_outputs = bool(profile["outputs"] or profile["thresholds"])
    return _KEPT_FREE + _CODE_OF_OUTPUTS * has_outputs + _CODE_OF_A_PART * parts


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
