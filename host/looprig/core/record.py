"""A record's messages, many at a time."""

from array import array
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from looprig.core._native import ffi, lib

WHOLE_HOLE, FLOAT_HOLE = bytes([lib.LR_WHOLE_HOLE]), bytes([lib.LR_FLOAT_HOLE])
"""In a pattern, these stand for a whole number and for a float. JSON never has these bytes."""

_unzeroed = ffi.new_allocator(should_clear_after_alloc=False)


class Harvest(NamedTuple):
    """What the messages that match a pattern have in its holes, one message after the other."""

    sequences: "array[int]"
    wholes: "array[int]"
    floats_json: bytes


def are_records(content: bytes) -> bool:
    """Whether these are MCAP records from end to end."""
    return lib.lr_are_records(content, len(content))


class Stretch:
    """Messages that are numbered on from `first`. They lie end to end in `text`."""

    def __init__(self, first: int, text: bytes, ends: "array[int]") -> None:
        self.first, self.text, self.ends = first, text, ends
        self._buffers = _pointer("uint8_t", text), _pointer("uint32_t", ends)
        self._native = ffi.new("lr_stretch *", (*self._buffers, first, len(self)))

    def __len__(self) -> int:
        return len(self.ends) - 1

    def message(self, index: int) -> bytes:
        """The first has the index 0."""
        return self.text[self.ends[index] : self.ends[index + 1]]

    def starting_with(self, prefixes: Sequence[bytes]) -> list[int]:
        """The indexes of the messages that begin with one of these."""
        found = _zeros("I", len(self))
        indexes: list[int] = []
        for prefix in prefixes:
            out = _pointer("uint32_t", found)
            indexes += found[: lib.lr_starting_with(self._native, prefix, len(prefix), out)]
        return sorted(indexes)

    def gather(self, pattern: bytes, candidates: "array[int]") -> Harvest:
        """Tries a pattern on the messages with these indexes, and removes those that match."""
        # A number takes at least a digit, so the text limits how many can match.
        room, holes = len(self.text) // len(pattern) + 1, pattern.count(WHOLE_HOLE)
        sequences, wholes = _unzeroed("int64_t[]", room), _unzeroed("int64_t[]", room * holes)
        floats = _unzeroed("uint8_t[]", 2 * len(self.text) + 1)
        harvest = ffi.new("lr_harvest *", (sequences, wholes, floats))
        with _pointer("uint32_t", candidates) as indexes:
            count = lib.lr_gather(
                self._native, pattern, len(pattern), indexes, len(indexes), harvest
            )
        del candidates[len(candidates) - count :]
        return Harvest(
            array("q", ffi.buffer(sequences, 8 * count)[:]),
            array("q", ffi.buffer(wholes, 8 * count * holes)[:]),
            b"[%s]" % ffi.buffer(floats, harvest.floats - floats)[:-1],
        )


def stretches(records: bytes, expected: int) -> Iterator[Stretch]:
    """Of chunks' contents that `are_records`. It passes over messages numbered below `expected`."""
    text = _unzeroed("uint8_t[]", len(records))
    ends = _zeros("I", len(records) // lib.LR_MESSAGE_PREFIX_SIZE + 1)
    room = text, _pointer("uint32_t", ends)
    found, source, used = ffi.new("lr_stretch *", room), _pointer("uint8_t", records), 0
    while used < len(records):
        used += lib.lr_next_stretch(source + used, len(records) - used, expected, found)
        if found.count:
            expected = found.first + found.count
            size = ends[found.count]
            yield Stretch(found.first, ffi.buffer(text, size)[:], ends[: found.count + 1])


def _zeros(typecode: str, count: int) -> "array[int]":
    return array(typecode, [0]) * count


def _pointer(c_type: str, buffer: object) -> Any:
    return ffi.from_buffer(f"{c_type}[]", buffer)
