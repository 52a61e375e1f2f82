"""Decides when to probe a clock, and pairs the probes with their echoes."""

from collections import deque
from statistics import median

from looprig.wire.clock import Clock, Exchange, Precision

_OPENING_EXCHANGES = 8
_INTERVAL_NS = 97_000_000
_LEAST_INTERVAL_NS = 20_000_000
_DITHER_NS = 3_000_000
_GOLDEN_RATIO = 0.6180339887498949  # its multiples lock to no other period
_MOST_UNANSWERED = 64
_ROUND_TRIPS_KEPT = 21


class Prober:
    """Keeps the probes that await their echoes, and feeds the clock with the exchanges."""

    def __init__(self, precision: Precision) -> None:
        self.clock = Clock(precision)
        self.due_ns = 0
        self.wrong_since_ns: int | None = None  # if the last echo has contradicted the mapping
        self._count = 0
        self._since_ns = 0
        self._sent_ns: dict[int, int] = {}
        self._round_trips_ns: deque[int] = deque(maxlen=_ROUND_TRIPS_KEPT)

    @property
    def is_ready(self) -> bool:
        """Whether enough probes have come back for a session to start."""
        return len(self._round_trips_ns) >= _OPENING_EXCHANGES

    @property
    def round_trip_ns(self) -> int:
        """The median of the last two seconds."""
        return round(median(self._round_trips_ns))

    def reopen(self, now_ns: int) -> None:
        """Begins a quick run of probes, as after a connection was lost."""
        self.due_ns = self._since_ns = now_ns
        self._sent_ns.clear()
        self._round_trips_ns.clear()

    def send(self, now_ns: int) -> int:
        """The number of a probe that is about to be written."""
        self._count += 1
        probe = self._count & 0xFFFF
        self._sent_ns[probe] = now_ns
        self._sent_ns.pop((probe - _MOST_UNANSWERED) & 0xFFFF, None)
        # Probes that span a short time say little of the drift, so the first come sooner.
        interval_ns = min(_INTERVAL_NS, max(_LEAST_INTERVAL_NS, now_ns - self._since_ns))
        self.due_ns = now_ns + interval_ns + self._dither_ns()
        return probe

    def echo(self, probe: int, received_us: int, replied_us: int, now_ns: int) -> Exchange | None:
        """Takes an echo. Returns its exchange, or None if it matches no probe."""
        sent_ns = self._sent_ns.pop(probe, None)
        if sent_ns is None or replied_us < received_us:
            return None
        exchange = Exchange(sent_ns, received_us, replied_us, now_ns)
        self.wrong_since_ns = self.clock.add(exchange)
        if self.wrong_since_ns is not None:
            self.due_ns = self._since_ns = now_ns
        self._round_trips_ns.append(exchange.round_trip_ns)
        if not self.is_ready:
            self.due_ns = now_ns + self._dither_ns()
        return exchange

    def _dither_ns(self) -> int:
        return int(self._count * _GOLDEN_RATIO % 1 * _DITHER_NS)
