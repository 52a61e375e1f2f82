"""Puts a record's times on one axis, with each clock refitted over the whole session."""

from collections import defaultdict

import numpy as np

from looprig.engine.inputs import Stamp
from looprig.record.format.entries import Attached, Probe
from looprig.wire.clock import Exchange, Precision
from looprig.wire.refit import RefittedClock


class Timeline:
    """Moments are noted while the record is read, and placed once all its probes are known."""

    def __init__(self, started_ns: int) -> None:
        self._started_ns = started_ns
        self._precisions: dict[tuple[str, int], Precision] = {}
        self._exchanges: dict[tuple[str, int], list[Exchange]] = defaultdict(list)
        self._moments: list[tuple[int, int, Stamp | None, int, int]] = []

    def learn(self, entry: Attached | Probe) -> None:
        if isinstance(entry, Attached):
            self._precisions[entry.clock, entry.epoch] = entry.precision
        else:
            self._exchanges[entry.clock, entry.epoch].append(entry.exchange)

    def note(
        self, time_ns: int, error_ns: int = 0, stamp: Stamp | None = None, reach_us: int = 0
    ) -> int:
        """Returns the moment's index in the arrays that `place` gives.

        Its bound also covers times up to `reach_us` later, if its own clock counts them.
        """
        probes = len(self._exchanges.get((stamp.clock, stamp.epoch), ())) if stamp else 0
        self._moments.append((time_ns, error_ns, stamp, probes, reach_us))
        return len(self._moments) - 1

    @property
    def next_moment(self) -> int:
        return len(self._moments)

    def seconds(self, time_ns: int) -> float:
        return (time_ns - self._started_ns) / 1e9

    def place(self) -> tuple[np.ndarray, np.ndarray]:
        """The times from the session's start and their error bounds, in seconds."""
        clocks = {
            key: RefittedClock(exchanges, self._precisions[key])
            for key, exchanges in self._exchanges.items()
            if key in self._precisions
        }
        times_ns, errors_ns = list[int](), list[int]()
        for time_ns, error_ns, stamp, probes, reach_us in self._moments:
            if stamp and (clock := clocks.get((stamp.clock, stamp.epoch))):
                time_ns, error_ns = clock.to_host(stamp.device_us, probes)
                error_ns += round(1000 * reach_us * clock.drift)
            times_ns.append(time_ns - self._started_ns)
            errors_ns.append(error_ns)
        return np.array(times_ns) / 1e9, np.array(errors_ns) / 1e9
