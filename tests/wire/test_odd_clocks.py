"""Resonators, clocks beyond the protocol's limit, and clocks that step."""

import numpy as np
import pytest

from looprig.wire.clock import Exchange, board_precision
from looprig.wire.news import InputEdge, SampleBlock
from looprig.wire.refit import RefittedClock
from tests.support.bench import MS, SECOND, US, Bench, Direction
from tests.support.processes import taps

EDGES = taps(np.arange(0.01, 6, 0.047), length_s=0.02)


def usb():
    return {"up": Direction(20 * US, MS, 300 * US), "down": Direction(20 * US, MS)}


def live_and_refitted(bench):
    """The true time of each edge, with its time and bound as told live and as exported."""
    clock, probes, rows = RefittedClock(bench.of(Exchange), board_precision(1)), 0, []
    for news in bench.news:
        probes += isinstance(news, Exchange)
        if isinstance(news, InputEdge):
            rows.append((news.time_ns, news.error_ns, *clock.to_host(news.device_us, probes)))
    assert len(rows) == len(bench.truth)
    return np.array([row[0] for row in bench.truth]), *np.transpose(rows)


def in_a_gap(bench, times_ns):
    return np.array([any(it.from_ns <= ns <= it.to_ns for it in bench.losses) for ns in times_ns])


@pytest.mark.parametrize("drift_ppm", [3000, 6000, -6000])
def test_resonator_is_mapped_from_the_first_edge_on(drift_ppm):
    bench = Bench(EDGES, drift_ppm=drift_ppm, stick_hz=1000, **usb()).run(6.5)
    true_ns, live_ns, live_bound_ns, refitted_ns, bound_ns = live_and_refitted(bench)
    assert (abs(live_ns - true_ns) <= live_bound_ns).all()
    assert (abs(refitted_ns - true_ns) <= bound_ns).all()
    assert np.median(bound_ns) < 300 * US
    assert bench.losses == []
    assert bench.link.prober.clock.drift_ppm == pytest.approx(drift_ppm, abs=100)


@pytest.mark.parametrize("drift_ppm", [10_000, -10_000, 200_000])
def test_clock_beyond_the_limit_gets_no_bound_that_its_probes_contradict(drift_ppm):
    bench = Bench(EDGES, drift_ppm=drift_ppm, **usb()).run(6.5)
    true_ns, live_ns, live_bound_ns, refitted_ns, bound_ns = live_and_refitted(bench)
    assert (abs(refitted_ns - true_ns) <= bound_ns).all()
    assert ((abs(live_ns - true_ns) <= live_bound_ns) | in_a_gap(bench, true_ns)).all()
    assert not in_a_gap(bench, true_ns[-150:]).any()


@pytest.mark.parametrize(
    "step_us", [-(2**32), -3_000_000, -20_000, 20_000, 500_000, 900_000, 60_000_000]
)
def test_clock_that_steps_is_a_gap_and_every_exported_time_keeps_a_true_and_narrow_bound(step_us):
    bench = Bench(EDGES, start_ticks=2**32 - 2_000_000, stick_hz=1000, **usb())
    step_ns, clock = bench.now_ns + 3 * SECOND + 30 * MS, bench.board.clock
    step_at_us, stamp = bench.crystal(step_ns), clock.stamp

    def stepping_stamp(buffer, at, ticks):
        stamp(buffer, at, ticks)
        true_us = int.from_bytes(buffer[at : at + 6], "little") + 3 * 2**30
        buffer[at : at + 6] = (true_us + step_us * (true_us >= step_at_us)).to_bytes(6, "little")

    clock.stamp = bench.board.events._stamp = bench.board.samples._stamp = stepping_stamp
    bench.run(6.5)
    (loss,) = bench.losses
    assert loss.cause == "clock"
    assert max(block.offsets_us[-1] for block in bench.of(SampleBlock)) < 20_000  # none spans it
    assert step_ns - 110 * MS < loss.from_ns < step_ns < loss.to_ns < step_ns + 110 * MS
    true_ns, live_ns, live_bound_ns, refitted_ns, bound_ns = live_and_refitted(bench)
    is_in_gap = in_a_gap(bench, true_ns)
    assert is_in_gap.any()
    assert (abs(refitted_ns - true_ns) <= bound_ns).all()
    assert ((abs(live_ns - true_ns) <= live_bound_ns) | is_in_gap).all()
    assert max(*live_bound_ns, *bound_ns, *(it.error_ns for it in bench.of(SampleBlock))) < 150 * MS
    assert bound_ns[~is_in_gap].max() < MS
