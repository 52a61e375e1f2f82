import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from looprig.wire.clock import Clock, Exchange, Precision, board_precision
from looprig.wire.refit import RefittedClock

delays_ns = st.integers(0, 30_000_000)
probes = st.lists(st.tuples(st.integers(10**6, 10**11), delays_ns, delays_ns), min_size=1)


def exchanges_with(device_us, probes, start_ns=10**15):
    now_ns = start_ns
    for wait_ns, there_ns, back_ns in probes:
        sent_ns = now_ns + wait_ns
        now_ns = sent_ns + there_ns + 500_000 + back_ns
        yield Exchange(sent_ns, device_us(sent_ns + there_ns), device_us(now_ns - back_ns), now_ns)


@given(probes, st.floats(-6500, 6500), st.floats(-0.1, 1.1))
def test_bound_holds_for_any_delays_and_any_steady_drift(probes, drift_ppm, share):
    def device_us(time_ns):
        return int((time_ns - 10**14) * (1 + drift_ppm / 1e6)) // 1000

    exchanges, live = list(exchanges_with(device_us, probes)), Clock(board_precision(0))
    true_ns = 10**15 + int(share * (exchanges[-1].returned_ns - 10**15))
    for exchange in exchanges:
        assert live.add(exchange) is None
    stamp_us, refitted = device_us(true_ns), RefittedClock(exchanges, board_precision(0))
    for time_ns, error_ns in (live.to_host(stamp_us), refitted.to_host(stamp_us, 0)):
        assert abs(time_ns - true_ns) <= error_ns


@given(probes)
def test_refitted_times_never_run_backwards(probes):
    exchanges = list(exchanges_with(lambda time_ns: time_ns // 1000, probes))
    clock = RefittedClock(exchanges, board_precision(0))
    stamps = np.linspace(exchanges[0].received_us - 9999, exchanges[-1].replied_us + 9999, 300)
    assert (np.diff([clock.to_host(int(stamp), 0)[0] for stamp in stamps]) >= 0).all()


def test_one_exchange_worked_by_hand():
    """Sent at 10 ms, back at 13 ms and held for 1 ms: the reply left at 12 ms, give or take 1."""
    clock = Clock(Precision(stamp_error_us=50))
    clock.add(Exchange(10_000_000, 700, 1700, 13_000_000))
    assert clock.to_host(1700) == pytest.approx((12_000_000, 1_050_000), abs=3000)


def test_mapping_recovers_at_once_from_a_jump_of_the_hosts_clock():
    """As after a suspension, which the host's clock does not count."""
    clock, steady = Clock(Precision()), [(10**8, 50_000, 50_000)] * 50
    before = list(exchanges_with(lambda time_ns: time_ns // 1000, steady))
    after = list(exchanges_with(lambda ns: ns // 1000 + 60 * 10**6, steady, before[-1].returned_ns))
    doubts = [clock.add(exchange) for exchange in [*before, after[0]]]
    assert doubts == [None] * 50 + [before[-1].sent_ns]
    refitted = RefittedClock(before + after, Precision())
    for exchange, (time_ns, _) in (
        (after[0], clock.to_host(after[0].replied_us)),
        (after[9], refitted.to_host(after[9].replied_us, 60)),
        (before[9], refitted.to_host(before[9].replied_us, 10)),
    ):
        assert time_ns == pytest.approx(exchange.returned_ns - 50_000, abs=10_000)
