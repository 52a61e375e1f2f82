"""Takes a board's bytes to the new records of its streams, with their times, in one call of C."""

from collections.abc import Iterable
from struct import Struct
from typing import Any

from looprig.core._native import ffi, lib
from looprig.core.clock import Fixes

ACK_AFTER_BYTES: int = lib.LR_ACK_AFTER_BYTES
BLOCK: int = lib.LR_ITEM_BLOCK
SCANS: int = lib.LR_ITEM_SCANS
EVENTS_LOST: int = lib.LR_ITEM_EVENTS_LOST
SAMPLES_LOST: int = lib.LR_ITEM_SAMPLES_LOST

Item = tuple[int, int, int, int, int, int]
"""Its kind, index, value, device_us, time_ns and error_ns. csrc/streams.h says what they mean."""

_FOUND, _ITEM = Struct("3q"), Struct("6q")
_FOUND_SIZE, _ITEM_SIZE = _FOUND.size, _ITEM.size
_LONGEST_DISORDER_US = 2**48
_read, _unpack_found, _unpack_items = lib.lr_read, _FOUND.unpack_from, _ITEM.iter_unpack


class Reader:
    """`state` has the link's `is_open`, `boot`, `frame`, `heard_ns` and `unacknowledged_bytes`."""

    def __init__(self) -> None:
        self.state = state = ffi.new("lr_reader *")
        self.numbers = memoryview(ffi.buffer(state.numbers)).cast("q")
        self._found = memoryview(ffi.buffer(ffi.addressof(state, "found")))
        self._body = ffi.buffer(state.decoder.frame)

    @property
    def dropped(self) -> int:
        """How many frames have failed their checks."""
        return self.state.decoder.dropped

    def read(self, data: bytes, now_ns: int) -> tuple[Iterable[Item], bytes, bytes]:
        """Gives the items, the body of another kind of frame if one follows, and the unread bytes.

        The items and `numbers` hold until the next call.
        """
        _read(self.state, data, len(data), now_ns)
        used, body_size, count = _unpack_found(self._found)
        items = _unpack_items(self._found[_FOUND_SIZE : _FOUND_SIZE + count * _ITEM_SIZE])
        return items, self._body[:body_size] if body_size else b"", data[used:]

    def expect_samples(self, has_scans: bool, longest_interval_us: float) -> None:
        """A stick's samples that lie this far apart go into blocks of their own."""
        self.state.has_scans, self.state.longest_interval_us = has_scans, longest_interval_us


class Stream:
    """Begins one of a reader's streams anew. It is for use only until that is done again."""

    def __init__(
        self,
        reader: Reader,
        name: str,
        fixes: Fixes,
        record_size: int,
        disorder_us: int,
        opened_ns: int,
    ) -> None:
        self._reader, self._fixes = reader, fixes  # they own the memory
        self._native: Any = ffi.addressof(reader.state, name)
        self._native.wanted, self._native.last_ns = 0, -1
        self._native.record_size = min(record_size, lib.LR_MAX_FRAME_SIZE)
        self._native.disorder_us = min(disorder_us, _LONGEST_DISORDER_US)
        reader.state.mapping = fixes.native
        self.forget_stamps(opened_ns)

    @property
    def wanted(self) -> int:
        """The number of the next record."""
        return self._native.wanted

    @property
    def complete_ns(self) -> int:
        """All that happened before this time has arrived, or lies in a reported loss."""
        return lib.lr_complete_ns(self._native, self._fixes.native)

    def vouch(self, device_us: int) -> None:
        """The device has said that no record is still to come from before this time."""
        lib.lr_vouch(self._native, device_us)

    def forget_stamps(self, complete_ns: int) -> None:
        """The clock has stepped, so that later stamps do not compare with those so far."""
        lib.lr_forget_stamps(self._native, complete_ns)
