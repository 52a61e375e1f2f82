"""Maps a page's timestamps to the host's clock, if their arrival bears them out.

Browsers do not agree on what a timestamp is: Safari gives a gamepad's in seconds since the
computer started.
"""

from collections import deque

from looprig.engine.inputs import Stamp
from looprig.live.web.messages import Echo
from looprig.wire.clock import Exchange, Precision
from looprig.wire.prober import Prober

CLOCK = "page"
PRECISION = Precision(resolution_us=1000)  # browsers coarsen their clocks, some to a millisecond
_RECENT_NS = 500_000_000
_QUEUED_NS = 250_000_000  # for this long, a browser may hold an event back behind our probes

Placed = tuple[int, int, Stamp | None]
"""A time on the host's clock, the bound of its error, and the timestamp that it rests on."""


class PageClock:
    """A page's messages come in order, so a report was sent after the echoes before it."""

    def __init__(self, epoch: int) -> None:
        self.prober = Prober(PRECISION)
        self._epoch = epoch
        self._recent: deque[Exchange] = deque()

    @property
    def is_known(self) -> bool:
        """Whether an echo has come."""
        return bool(self._recent) and self.prober.clock.is_known

    def take_echo(self, echo: Echo, time_ns: int) -> Exchange | None:
        """None if it answers no probe."""
        if exchange := self.prober.echo(echo.probe, echo.received_us, echo.replied_us, time_ns):
            self._recent.append(exchange)
            while self._recent[0].returned_ns < time_ns - _RECENT_NS:
                self._recent.popleft()
        return exchange

    def believes(self, at_us: int, arrived_ns: int) -> bool:
        """After a page was frozen, its recent echoes answer old probes, so old stamps pass."""
        mapped_ns, error_ns = self.prober.clock.to_host(at_us)
        earliest_ns = self._recent[0].sent_ns - _QUEUED_NS
        slack_ns = min(error_ns, _RECENT_NS)  # the bound widens with a stamp's distance
        return earliest_ns - slack_ns <= mapped_ns <= arrived_ns + slack_ns

    def place(self, at_us: int, arrived_ns: int) -> Placed:
        """By the timestamp if it can be believed, and otherwise by the arrival."""
        if not self.believes(at_us, arrived_ns):
            return self.by_arrival(arrived_ns)
        mapped_ns, error_ns = self.prober.clock.to_host(at_us)
        return min(mapped_ns, arrived_ns), error_ns, Stamp(CLOCK, self._epoch, at_us)

    def by_arrival(self, arrived_ns: int) -> Placed:
        """All that we know is that it was sent after the last probe had been."""
        return arrived_ns, arrived_ns - self._recent[-1].sent_ns, None
