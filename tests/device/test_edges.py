"""What the firmware makes of edges and of the stick, in virtual time."""

import numpy as np
import pytest

from looprig.wire.news import SampleBlock
from tests.support.bench import Bench
from tests.support.processes import taps


def reported(bench):
    """(input, value, microseconds after the first true edge)"""
    first_us = bench.crystal(bench.truth[0][0])
    return [(edge.input, edge.value, edge.device_us - first_us) for edge in bench.edges]


def test_ten_bounces_in_3_ms_are_one_press_at_the_first_edge():
    bench = Bench([(0.1 + 0.0003 * i, "button2", 1 - i % 2) for i in range(11)]).run(0.5)
    assert reported(bench) == [("button2", 1, 0)]
    assert bench.link.heartbeat.bounces[4:6] == bytes([10, 0])
    assert bench.link.heartbeat.levels == 0b100


def test_contact_that_chatters_for_longer_than_the_quiet_time_is_still_one_press():
    bench = Bench([(0.1 + 0.002 * i, "button0", 1 - i % 2) for i in range(15)]).run(0.5)
    assert reported(bench) == [("button0", 1, 0)]


def test_2_ms_tap_is_a_press_and_a_release_with_their_own_times():
    bench = Bench(taps([0.1], length_s=0.002)).run(0.5)
    assert reported(bench) == [("button0", 1, 0), ("button0", 0, 2000)]


def test_first_edge_keeps_its_time_when_the_handler_finds_the_level_bounced_back():
    bench = Bench().run(0.2)
    first_us = bench.crystal(bench.now_ns)
    bench.hardware.handlers[2]()
    bench.run(0.0002).hardware.change(bench.now_ns, 2, 0)
    assert [(edge.value, edge.device_us) for edge in bench.run(0.1).edges] == [(1, first_us)]


def test_eight_buttons_at_once_all_arrive():
    bench = Bench([(0.1, f"button{n}", 1) for n in range(8)]).run(0.3)
    assert reported(bench) == [(f"button{n}", 1, 0) for n in range(8)]


def test_three_edges_keep_their_times_through_a_10_ms_stall_of_the_main_loop():
    bench = Bench([(0.101 + 0.003 * n, f"button{n}", 1) for n in range(3)]).run_until_open()
    bench.run(0.099).stall_board(0.012)
    assert reported(bench.run(0.1)) == [(f"button{n}", 1, 3000 * n) for n in range(3)]


def test_more_edges_in_a_stall_than_the_capture_ring_holds_are_a_gap_over_those_missed():
    times_s = np.arange(0.1, 2, 0.02)
    edges = sorted(edge for n in range(8) for edge in taps(times_s + n / 1000, n, length_s=0.01))
    bench = Bench(edges).run_until_open()
    bench.stall_board(1.8)
    bench.run(3)
    (loss,) = bench.losses
    got_us = {edge.device_us for edge in bench.edges}
    missed = [time_ns for time_ns, *_ in bench.truth if bench.crystal(time_ns) not in got_us]
    assert (loss.cause, loss.lost) == ("overrun", None)
    assert loss.from_ns <= missed[0] < missed[-1] <= loss.to_ns
    assert got_us <= {bench.crystal(time_ns) for time_ns, *_ in bench.truth}


@pytest.mark.parametrize("hz", [1000, 100])
def test_stick_is_sampled_at_the_rate_asked_for(hz):
    bench = Bench([(0.5, "x", -1), (0.5, "y", 0.5)], stick_hz=hz).run_until_open().run(1)
    blocks = bench.of(SampleBlock)
    stamps = [block.device_us + offset for block in blocks for offset in block.offsets_us]
    assert np.diff(stamps) == pytest.approx(1e6 / hz, abs=1)
    assert len(stamps) == pytest.approx(hz, abs=4)
    assert [(block.x[0], block.y[0]) for block in (blocks[0], blocks[-1])] == [
        (32768, 32768),
        (0, 49152),
    ]


def test_glitch_before_a_press_does_not_lend_it_its_time():
    bench = Bench().run(0.2)
    bench.hardware.handlers[2]()
    bench.run(0.004).hardware.change(bench.now_ns, 2, 0)
    assert reported(bench.run(0.1)) == [("button0", 1, 0)]
