"""Finds the samples that a device has not taken, from the stamps of those that it has."""

from collections.abc import Sequence
from operator import sub
from typing import NamedTuple

_GRACE = 8  # samples, within which a device may make up for a delay
_SILENCE_US = 1_000_000


class Hole(NamedTuple):
    """So many samples are missing between two stamps."""

    from_us: int
    to_us: int
    missed: int


class Cadence:
    """A device that polls its stick may be late, and then take a few samples in quick succession.

    Those are not missing. So a long interval is only a hole once the next samples have come, and
    are still fewer than the time since asks for.
    """

    def __init__(self, records_hz: float) -> None:
        self.period_us = 1e6 / records_hz
        self.suspected: Hole | None = None
        self._last_us: int | None = None
        self._heard_us: int | None = None  # the first heartbeat, until there is a sample
        self._samples_since = 0  # the start of the suspected hole

    def take(self, stamps_us: Sequence[int]) -> list[Hole]:
        """Takes the next samples' timestamps, and returns the holes that they show."""
        before_us = stamps_us[0] if self._last_us is None else self._last_us
        self._last_us = stamps_us[-1]
        longest_us = max(map(sub, stamps_us, (before_us, *stamps_us)))
        if longest_us < 1.5 * self.period_us and not self.suspected:
            return []
        holes: list[Hole] = []
        for stamp_us in stamps_us:
            holes += self._take_one(before_us, stamp_us)
            before_us = stamp_us
        return holes

    def hear(self, device_us: int) -> list[Hole]:
        """The device is alive at this time, and all its samples so far have come."""
        if self._heard_us is None:
            self._heard_us = device_us
        from_us = self._heard_us if self._last_us is None else self._last_us
        # The newest may have been taken, and not yet been given their numbers.
        silent_us = device_us - _SILENCE_US - from_us
        if silent_us < _SILENCE_US + self.period_us:
            return []
        count = int(silent_us / self.period_us)
        holes = self.restart()
        self._last_us = from_us + round(count * self.period_us)
        return [*holes, Hole(from_us, self._last_us, count)]

    def restart(self) -> list[Hole]:
        """The next sample does not follow the last one. Gives the hole that is still in doubt."""
        holes = [self.suspected] if self.suspected else []
        self.suspected = self._last_us = self._heard_us = None
        return holes

    def _take_one(self, before_us: int, stamp_us: int) -> list[Hole]:
        is_late = stamp_us - before_us >= 1.5 * self.period_us
        if not self.suspected:
            if not is_late:
                return []
            self.suspected, self._samples_since = Hole(before_us, stamp_us, 0), 0
        self._samples_since += 1
        from_us, to_us, count = self.suspected
        missing = round((stamp_us - from_us) / self.period_us) - self._samples_since
        hole = (
            Hole(from_us, stamp_us, missing)
            if is_late
            else Hole(from_us, to_us, min(count, missing))
        )
        is_certain = self._samples_since >= _GRACE
        self.suspected = hole if hole.missed > 0 and not is_certain else None
        return [hole] if hole.missed > 0 and is_certain else []
