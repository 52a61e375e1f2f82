"""What is known of the offset between two clocks, as a series of fixes."""

from array import array
from collections.abc import Sequence

from looprig.core._native import ffi, lib

Measurement = tuple[int, float, float, float, float]
"""A device time, the least and the most offset then, and the least and the most drift."""

_FARTHEST_NS = 25 * 10**17  # so that the core's sums cannot overflow


class Fixes:
    """The offsets count from `origin_ns`. `native` is for the core's own use, and stays valid.

    Only with at least one fix can it tell a time. `own_error_ns` is that of any stamp.
    """

    def __init__(self, own_error_ns: int) -> None:
        self.count = self.origin_ns = 0
        self._fixes = ffi.new("lr_fix[]", lib.LR_FIXES_KEPT)
        self.native = ffi.new("lr_mapping *", (self._fixes, 0, 0, _bounded(own_error_ns)))

    @property
    def latest(self) -> Measurement:
        """The newest fix."""
        fix = self._fixes[self.count - 1]
        return fix.device_ns, fix.low_ns, fix.high_ns, fix.low_drift, fix.high_drift

    def set_origin(self, origin_ns: int) -> None:
        """Before the first fix."""
        self.origin_ns = self.native.origin_ns = _bounded(origin_ns)

    def note_probe(self, sent_ns: int) -> int:
        """Notes when an exchange began, and returns when the one before it did."""
        before_ns, self.native.probed_ns = self.native.probed_ns, _bounded(sent_ns)
        return before_ns

    def add(self, measurement: Measurement) -> bool:
        """Tells whether it agrees with the fixes before it. If it does not, they are dropped."""
        was_empty = not self.count
        assert len(self._fixes) == lib.LR_FIXES_KEPT, "nothing can be added after a refit"
        self.count = self.native.count = lib.lr_clock_extend(self._fixes, self.count, measurement)
        return was_empty or self.count > 1

    def begin_anew(self, measurement: Measurement) -> None:
        """Keeps this one alone."""
        self.count = 0
        self.add(measurement)

    def refit(self, measurements: Sequence[Measurement]) -> None:
        """Keeps these instead, each narrowed by all the others."""
        self._fixes = self.native.fixes = ffi.new("lr_fix[]", sorted(measurements))
        self.count = self.native.count = len(measurements)
        lib.lr_clock_refit(self._fixes, ffi.new("lr_fix[]", self.count), self.count)

    def latest_stamp_before(self, time_ns: int) -> int:
        """A stamp that the device is sure to reach by this host time, which lies ahead."""
        assert self.count
        return lib.lr_clock_latest_stamp_before(self.native, min(time_ns, _FARTHEST_NS))

    def time_of(self, device_us: int) -> tuple[int, int]:
        """The host time of a stamp, and the most that it can be wrong by, in nanoseconds."""
        assert self.count
        time = lib.lr_clock_time(self.native, device_us)
        return time.time_ns, time.error_ns

    def times_of(self, stamps_us: "array[int]") -> tuple["array[int]", "array[int]"]:
        """The same for many stamps. All three arrays have the type code q."""
        assert self.count
        times_ns, errors_ns = stamps_us[:], stamps_us[:]
        stamps, *out = (
            ffi.from_buffer("int64_t[]", array) for array in (stamps_us, times_ns, errors_ns)
        )
        lib.lr_clock_times(self.native, stamps, len(stamps), *out)
        return times_ns, errors_ns


def _bounded(time_ns: int) -> int:
    return max(-_FARTHEST_NS, min(time_ns, _FARTHEST_NS))
