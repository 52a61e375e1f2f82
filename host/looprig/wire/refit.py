"""Maps a device's clock by all the probes of a session, the later ones too.

If the clock has stepped, one stamp can stand for two times. So the exchanges are cut into runs
that agree, and a stamp is placed by the run that fits the time at which it arrived.
"""

from array import array
from bisect import bisect_right
from collections.abc import Iterable, Sequence

from looprig.wire.clock import Clock, Exchange, Precision

_FOR_EVER_NS = 2**62


class RefittedClock:
    """`exchanges` are in the order in which they were made."""

    def __init__(self, exchanges: Sequence[Exchange], precision: Precision) -> None:
        self._exchanges = exchanges
        self._starts, most_drift = _runs(exchanges, precision)
        self._clocks = [Clock(precision, most_drift) for _ in self._starts]
        ends = [*self._starts[1:], len(exchanges)]
        for clock, start, end in zip(self._clocks, self._starts, ends, strict=True):
            clock.refit(exchanges[start:end])
        self.drift = max(abs(clock.drift_ppm) for clock in self._clocks) / 1e6

    def to_host(self, device_us: int, exchanges_before: int) -> tuple[int, int]:
        """The host time and the error bound of a stamp that came after so many exchanges."""
        if len(self._clocks) == 1:
            return self._clocks[0].to_host(device_us)
        is_after_all = exchanges_before >= len(self._exchanges)
        arrived_ns = _FOR_EVER_NS if is_after_all else self._exchanges[exchanges_before].returned_ns
        newest = bisect_right(self._starts, exchanges_before) - 1
        for run in range(newest, -1, -1):
            earliest_ns, latest_ns = self._step_before(run)[0], self._step_before(run + 1)[1]
            if span := self._within(run, device_us, earliest_ns, min(latest_ns, arrived_ns)):
                return _middle(*self._with_run_before(run, device_us, span))
        # No run fits, as when it was made while the host slept.
        return _middle(*self._step_before(max(newest, 1)))

    def all_to_host(
        self, stamps_us: "array[int]", exchanges_before: Iterable[int]
    ) -> tuple["array[int]", "array[int]"]:
        """The same for many stamps. All three arrays have the type code q."""
        if len(self._clocks) == 1:
            return self._clocks[0].fixes.times_of(stamps_us)
        pairs = list(map(self.to_host, stamps_us, exchanges_before))
        return array("q", [time for time, _ in pairs]), array("q", [error for _, error in pairs])

    def _step_before(self, run: int) -> tuple[int, int]:
        """The times between which the clock stepped, to begin this run."""
        if not 0 < run < len(self._starts):
            return -_FOR_EVER_NS, _FOR_EVER_NS
        start = self._starts[run]
        return self._exchanges[start - 1].sent_ns, self._exchanges[start].returned_ns

    def _within(self, run: int, device_us: int, from_ns: int, to_ns: int) -> tuple[int, int] | None:
        """The times that a run allows for a stamp, between these two."""
        time_ns, error_ns = self._clocks[run].to_host(device_us)
        low_ns, high_ns = max(time_ns - error_ns, from_ns), min(time_ns + error_ns, to_ns)
        return (low_ns, high_ns) if low_ns <= high_ns else None

    def _with_run_before(self, run: int, device_us: int, span: tuple[int, int]) -> tuple[int, int]:
        """Around a step, the run before it may fit as well."""
        step = self._step_before(run)
        if run and span[0] <= step[1] and (other := self._within(run - 1, device_us, *step)):
            return min(span[0], other[0]), max(span[1], other[1])
        return span


def _runs(exchanges: Sequence[Exchange], precision: Precision) -> tuple[list[int], float]:
    """Where each run starts, and the drift that has to be allowed for."""
    most_drift = Clock(precision).most_drift
    while True:
        clock, starts = Clock(precision, most_drift), [0]
        starts += [at for at, exchange in enumerate(exchanges) if clock.add(exchange) is not None]
        if clock.most_drift == most_drift:
            return starts, most_drift
        most_drift = clock.most_drift


def _middle(low_ns: int, high_ns: int) -> tuple[int, int]:
    return (low_ns + high_ns) // 2, (high_ns - low_ns + 1) // 2
