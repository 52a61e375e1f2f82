"""Maps a device's clock to the host's, with a bound on the error.

A probe arrives after it was sent, and its echo leaves before it returns. Each exchange therefore
confines the offset between the clocks to an interval, whatever the link's delays.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from msgspec import Struct

from looprig.core.clock import Fixes, Measurement
from looprig.wire.messages import MOST_DRIFT_PPM

_SLEW_PPM = 1000  # of the host's own clock, as NTP corrects it
_WIDENING = 4
_WILDEST_DRIFT = 100  # an emulated board is some thirty times slower than the host


class Exchange(Struct, frozen=True):
    """The four times of a probe and its echo."""

    sent_ns: int
    received_us: int
    replied_us: int
    returned_ns: int

    @property
    def round_trip_ns(self) -> int:
        """The time on the wire, there and back, without the time that the device held the probe."""
        return self.returned_ns - self.sent_ns - 1000 * (self.replied_us - self.received_us)


@dataclass(frozen=True, slots=True)
class Precision:
    """How far a device says that its timestamps and its clock's rate can be trusted."""

    resolution_us: int = 1  # of the device's clock
    stamp_error_us: int = 0  # between an event and its stamp
    most_drift_ppm: int = _SLEW_PPM  # between its rate and the host's


def board_precision(stamp_error_us: int) -> Precision:
    """Of a board that keeps to the protocol."""
    return Precision(1, stamp_error_us, MOST_DRIFT_PPM + _SLEW_PPM)


class Clock:
    """The clock of one device during one boot.

    An exchange that contradicts those before it shows that a clock has stepped, or drifts more
    than `most_drift`. The mapping then begins anew, and in the second case allows more.
    """

    def __init__(self, precision: Precision, most_drift: float | None = None) -> None:
        self.most_drift = most_drift or precision.most_drift_ppm / 1e6
        self._began_ns = 0  # when the first exchange began, of those that agree
        self._precision = precision
        self.fixes = Fixes(1000 * (precision.resolution_us + precision.stamp_error_us))

    @property
    def is_known(self) -> bool:
        """Whether any probe has come back, so that timestamps can be mapped."""
        return self.fixes.count > 0

    @property
    def drift_ppm(self) -> float:
        """How fast the device runs."""
        *_, low_drift, high_drift = self.fixes.latest
        return (1 / max(1 + (low_drift + high_drift) / 2, 1 / _WILDEST_DRIFT) - 1) * 1e6

    def add(self, exchange: Exchange) -> int | None:
        """If it contradicts the mapping, returns the time from which that may have been wrong."""
        before = self.fixes.latest if self.is_known else None
        wrong_since_ns = self.fixes.note_probe(exchange.sent_ns)
        if self.fixes.add(self._measure(exchange)) or before is None:
            self._began_ns = self._began_ns or exchange.sent_ns
            return None
        *_, low_drift, high_drift = before
        if max(-low_drift, high_drift) >= self.most_drift:  # the rate may lie beyond the limit
            wrong_since_ns = self._began_ns
            self.most_drift = min(_WIDENING * self.most_drift, _WILDEST_DRIFT)
        self._began_ns = exchange.sent_ns
        self.fixes.begin_anew(self._measure(exchange))
        return wrong_since_ns

    def refit(self, exchanges: Iterable[Exchange]) -> None:
        """Maps by all of these exchanges at once. They must agree with each other."""
        self.fixes.refit([self._measure(exchange) for exchange in exchanges])

    def to_host(self, device_us: int) -> tuple[int, int]:
        """The host time of a stamp, and the most that it can be wrong by, in nanoseconds."""
        return self.fixes.time_of(device_us)

    def stamp_at(self, time_ns: int) -> int:
        """What the device's clock most likely shows at a time."""
        early_us = self.latest_stamp_before(time_ns)
        return early_us + (time_ns - self.to_host(early_us)[0]) // 1000

    def latest_stamp_before(self, time_ns: int) -> int:
        """A stamp that the device is sure to reach by this host time, which lies ahead."""
        return self.fixes.latest_stamp_before(time_ns)

    def _measure(self, exchange: Exchange) -> Measurement:
        received_ns, replied_ns = exchange.received_us * 1000, exchange.replied_us * 1000
        if (
            not self.fixes.origin_ns
        ):  # it keeps offsets small enough for floats to hold them exactly
            self.fixes.set_origin(exchange.sent_ns - received_ns)
        grain_ns = self._precision.resolution_us * 1000
        held_ns = (replied_ns - received_ns) * self.most_drift
        low_ns = exchange.sent_ns - self.fixes.origin_ns - received_ns - grain_ns - held_ns
        high_ns = exchange.returned_ns - self.fixes.origin_ns - replied_ns + grain_ns
        drifts = -self.most_drift, self.most_drift
        return replied_ns, min(low_ns, high_ns), max(low_ns, high_ns), *drifts
