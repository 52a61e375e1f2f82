"""The rules of the clock and its probes: sections 2 and 6."""

import math
from collections.abc import Sequence

from looprig.boards.conform.examiner import Examiner, Rule, Unchecked, require
from looprig.wire.messages import MOST_DRIFT_PPM

_FINE_US = 100


def require_fine_grain(examiner: Examiner, stamps_us: Sequence[int]) -> None:
    """Stamps that are all whole milliseconds apart cannot be as exact as the device says."""
    grain_us = math.gcd(*(stamp_us - stamps_us[0] for stamp_us in stamps_us))
    error_us = examiner.description.stamp_error_us
    require(
        grain_us <= max(2 * error_us, _FINE_US),
        f"its stamps move in steps of {grain_us} µs, and it declares an error of {error_us}",
    )


def stamps_are_in_order(examiner: Examiner) -> None:
    """6: an echo's two stamps are in order, never run backwards, and count microseconds"""
    exchanges = [examiner.exchange() for _ in range(20)]
    stamps = [stamp for each in exchanges for stamp in (each.received_us, each.replied_us)]
    require(stamps == sorted(stamps), "the stamps are out of order")
    require(stamps[0] < stamps[-1], "the clock stands still")
    require_fine_grain(examiner, stamps)


def clock_keeps_time(examiner: Examiner) -> None:
    """2, 6: the clock's rate is true within 0.6%, and stamps lie inside the round trip"""
    if examiner.options.is_emulated:
        raise Unchecked("an emulator keeps its own time; run this on the board, without --emulated")
    exchanges = [examiner.exchange()]
    while examiner.wire.now_ns() < exchanges[0].sent_ns + 3e9:
        exchanges.append(examiner.exchange())
        list(examiner.listen(0.01))
    first, last = exchanges[0], exchanges[-1]
    rate = 1000 * (last.replied_us - first.replied_us) / (last.returned_ns - first.returned_ns)
    for one in exchanges:
        for other in exchanges:
            device_ns = 1000 * (other.replied_us - one.received_us)
            host_ns = other.returned_ns - one.sent_ns
            excess_us = (device_ns - host_ns - MOST_DRIFT_PPM / 1e6 * abs(host_ns)) / 1000 - 2
            require(
                excess_us <= 0,
                f"two echoes disagree with the host by {excess_us:.0f} µs; "
                f"its rate is off by {rate - 1:+.2%}",
            )


RULES: tuple[Rule, ...] = (stamps_are_in_order, clock_keeps_time)
