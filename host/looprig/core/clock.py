"""What is known of the offset between two clocks, as a series of fixes."""

from collections.abc import Sequence

from looprig.core._native import ffi, lib

Measurement = tuple[int, float, float, float, float]
"""A device time, the least and the most offset then, and the least and the most drift."""


class Fixes:
    """Of all these measurements, each narrowed by the others; or of those that are added."""

    def __init__(self, measurements: Sequence[Measurement] = ()) -> None:
        self.count = len(measurements)
        self._fixes = ffi.new("lr_fix[]", sorted(measurements) or lib.LR_FIXES_KEPT)
        if measurements:
            lib.lr_clock_refit(self._fixes, ffi.new("lr_fix[]", self.count), self.count)

    @property
    def latest(self) -> Measurement:
        fix = self._fixes[self.count - 1]
        return fix.device_ns, fix.low_ns, fix.high_ns, fix.low_drift, fix.high_drift

    def add(self, measurement: Measurement) -> bool:
        """Only to a series that began empty. Tells whether it agrees with those before it.

        If it does not, they are dropped.
        """
        was_empty = not self.count
        assert len(self._fixes) == lib.LR_FIXES_KEPT
        self.count = lib.lr_clock_extend(self._fixes, self.count, measurement)
        return was_empty or self.count > 1

    def estimate(self, device_ns: int) -> tuple[float, float]:
        """The offset at a device time, and the most that it can be wrong by."""
        assert self.count
        estimate = lib.lr_clock_estimate(self._fixes, self.count, device_ns)
        return estimate.offset_ns, estimate.error_ns
