"""Puts a record's times on one axis, with each clock refitted over the whole session."""

from array import array
from collections import defaultdict
from dataclasses import dataclass
from struct import Struct
from typing import Any

import numpy as np
import pandas as pd

from looprig.engine.inputs import Stamp
from looprig.record.format.entries import Attached, Probe
from looprig.record.tables.numbers import Numbers
from looprig.record.tables.rows import Rows
from looprig.tables.columns import Column
from looprig.wire.clock import Exchange, Precision
from looprig.wire.refit import RefittedClock

# While the record is read, rows have these in place of their time. No task's column has a space.
MOMENT = Column("its moment", "integer", "An index on the timeline")
DELAY = Column("its delay", "number", "By how many seconds the row lies after its moment")

_FIELDS = {"position": "I", "clock": "i", "time_ns": "q", "error_ns": "q", "device_us": "q"}
_FIELDS |= {"reach_us": "q"}
_DTYPE = np.dtype([(name, f"<{code}") for name, code in _FIELDS.items()])
_pack = Struct("<" + "".join(_FIELDS.values())).pack
_NO_CLOCK = -1
_PLACED_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class Placed:
    """For each moment: its time from the session's start, its bound, and its entry's position."""

    times_s: np.ndarray
    errors_s: np.ndarray
    positions: np.ndarray

    def table_of(self, rows: Rows) -> pd.DataFrame:
        """With `time_s` and `error_s` in place of the rows' MOMENT."""
        moments = rows.pop(MOMENT)
        times = {"time_s": self.times_of(rows, moments), "error_s": self.errors_s[moments]}
        del moments
        return pd.DataFrame(times | rows.columns(), copy=False)

    def times_of(self, rows: Rows, moments: np.ndarray) -> np.ndarray:
        """If the rows have a DELAY, it is taken out and added."""
        times_s = self.times_s[moments]
        if DELAY in rows:
            times_s += rows.pop(DELAY)
        return times_s


class Timeline:
    """Moments are noted while the record is read, and placed once all its probes are known.

    Set `position` to the number of the entry that is being read.
    """

    def __init__(self, started_ns: int) -> None:
        self.position = self._count = 0
        self._started_ns = started_ns
        self._clocks: dict[tuple[str, int], int] = {}  # numbers, by name and epoch
        self._precisions: dict[int, Precision] = {}
        self._exchanges: dict[int, list[Exchange]] = defaultdict(list)
        self._probe_positions: dict[int, list[int]] = defaultdict(list)
        self._moments = bytearray()

    def learn(self, entry: Attached | Probe) -> None:
        """Takes what the record says of a clock."""
        clock = self._number_of(entry)
        if isinstance(entry, Attached):
            self._precisions[clock] = entry.precision
        else:
            self._exchanges[clock].append(entry.exchange)
            self._probe_positions[clock].append(self.position)

    def note(
        self, time_ns: int, error_ns: int = 0, stamp: Stamp | None = None, reach_us: int = 0
    ) -> int:
        """Returns the moment's index in the arrays that `place` gives.

        Its bound also covers times up to `reach_us` later, if its own clock counts them.
        """
        clock, device_us = (self._number_of(stamp), stamp.device_us) if stamp else (_NO_CLOCK, 0)
        self._moments += _pack(self.position, clock, time_ns, error_ns, device_us, reach_us)
        self._count += 1
        return self._count - 1

    def note_inputs(self, numbers: Numbers, reach_us: np.ndarray | int = 0) -> np.ndarray:
        """Like `note`, for the inputs of many steps."""
        moments = _moments(numbers, numbers.at("input", "time_ns"))
        moments["error_ns"], moments["reach_us"] = numbers.at("input", "error_ns"), reach_us
        if stamp := numbers.at("input", "stamp"):
            moments["clock"] = self._number_of(stamp)
            moments["device_us"] = numbers.at("input", "stamp", "device_us")
        return self._note_all(moments)

    def note_times(self, numbers: Numbers, times_ns: np.ndarray) -> np.ndarray:
        """Like `note`, for a time on the host's clock in each of many steps."""
        return self._note_all(_moments(numbers, times_ns))

    def seconds(self, time_ns: Any) -> Any:
        """From the session's start, of a time or an array of them."""
        return (time_ns - self._started_ns) / 1e9

    def place(self) -> Placed:
        """Call it once, after the last entry."""
        moments = np.frombuffer(self._moments, _DTYPE)
        self._moments = bytearray()
        times_ns, errors_ns = moments["time_ns"], moments["error_ns"]
        for number, exchanges in self._exchanges.items():
            if number not in self._precisions:
                continue
            clock = RefittedClock(exchanges, self._precisions[number])
            probe_positions = np.array(self._probe_positions[number])
            all_rows = np.flatnonzero(moments["clock"] == number)
            for first in range(0, len(all_rows), _PLACED_AT_ONCE):
                rows = all_rows[first : first + _PLACED_AT_ONCE]
                own = moments[rows]
                probes = map(int, np.searchsorted(probe_positions, own["position"]))
                stamps_us = array("q", own["device_us"].tobytes())
                times_ns[rows], errors_ns[rows] = clock.all_to_host(stamps_us, probes)
                errors_ns[rows] += np.rint(1000 * own["reach_us"] * clock.drift).astype(int)
        self._exchanges.clear()
        times_ns -= self._started_ns
        return Placed(times_ns / 1e9, errors_ns / 1e9, moments["position"].copy())

    def _note_all(self, moments: np.ndarray) -> np.ndarray:
        self._moments += moments.data
        self._count += len(moments)
        return np.arange(self._count - len(moments), self._count)

    def _number_of(self, named: Attached | Probe | Stamp) -> int:
        return self._clocks.setdefault((named.clock, named.epoch), len(self._clocks))


def _moments(numbers: Numbers, times_ns: np.ndarray) -> np.ndarray:
    moments = np.zeros(len(numbers.positions), _DTYPE)
    moments["position"], moments["time_ns"] = numbers.positions, times_ns
    moments["clock"] = _NO_CLOCK
    return moments
