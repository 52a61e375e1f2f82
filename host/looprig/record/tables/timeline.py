"""Puts a record's times on one axis, with each clock refitted over the whole session."""

from collections import defaultdict

import numpy as np

from looprig.engine.inputs import Stamp
from looprig.record.format.entries import Attached, Probe
from looprig.wire.clock import Clock, Exchange, Precision


class Timeline:
    """Moments are noted while the record is read, and placed once all its probes are known."""

    def __init__(self, started_ns: int) -> None:
        self._started_ns = started_ns
        self._precisions: dict[tuple[str, int], Precision] = {}
        self._exchanges: dict[tuple[str, int], list[Exchange]] = defaultdict(list)
        self._moments: list[tuple[int, int, Stamp | None]] = []

    def learn(self, entry: Attached | Probe) -> None:
        if isinstance(entry, Attached):
            self._precisions[entry.clock, entry.epoch] = entry.precision
        else:
            self._exchanges[entry.clock, entry.epoch].append(entry.exchange)

    def note(self, time_ns: int, error_ns: int = 0, stamp: Stamp | None = None) -> int:
        """Returns the moment's index in the arrays that `place` gives."""
        self._moments.append((time_ns, error_ns, stamp))
        return len(self._moments) - 1

    @property
    def next_moment(self) -> int:
        return len(self._moments)

    def seconds(self, time_ns: int) -> float:
        return (time_ns - self._started_ns) / 1e9

    def place(self) -> tuple[np.ndarray, np.ndarray]:
        """The times from the session's start and their error bounds, in seconds."""
        clocks = {
            key: Clock.refit(exchanges, self._precisions[key])
            for key, exchanges in self._exchanges.items()
            if key in self._precisions
        }
        times_ns, errors_ns = list[int](), list[int]()
        for time_ns, error_ns, stamp in self._moments:
            if stamp and (clock := clocks.get((stamp.clock, stamp.epoch))):
                time_ns, error_ns = clock.to_host(stamp.device_us)
            times_ns.append(time_ns - self._started_ns)
            errors_ns.append(error_ns)
        return np.array(times_ns) / 1e9, np.array(errors_ns) / 1e9
