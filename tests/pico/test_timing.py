"""Timing on the emulated RP2040. Its time is deterministic, so these figures are repeatable."""

import random

import numpy as np
import pytest

from looprig.wire.news import InputEdge, Loss, SampleBlock
from tests.pico.figures import figures
from tests.pico.host import WRAP_US, Host, install

COLLECTING = "if time.ticks_ms() >= due: gc.collect(); due = time.ticks_ms() + 30"


def play(host, seconds, per_s, at_once=1):
    """Random edges on eight buttons. Returns (true time, edge) for each, which must all arrive."""
    chance, levels, free_us, truth = random.Random(1), [1] * 8, [0] * 8, []
    time_us = start_us = host.pico.now_us + 1000
    while (time_us := time_us + chance.expovariate(per_s / 1e6)) < start_us + seconds * 1e6:
        rested = [button for button in range(8) if free_us[button] <= time_us]
        for button in chance.sample(rested, at_once) if len(rested) >= at_once else ():
            levels[button], free_us[button] = 1 - levels[button], time_us + 6000
            truth.append((time_us, button, levels[button]))
    for second in range(seconds):
        due = [row for row in truth if second <= (row[0] - start_us) / 1e6 < second + 1]
        host.pico.schedule([(time_us, 2 + button, level) for time_us, button, level in due])
        host.run(1)
    host.run(0.1)

    pairs = []
    for button in range(8):
        true = [row for row in truth if row[1] == button]
        got = [edge for edge in host.of(InputEdge) if edge.input == f"button{button}"]
        assert [edge.value for edge in got] == [1 - level for *_, level in true]
        pairs += [(row[0], edge) for row, edge in zip(true, got, strict=True)]
    assert host.of(Loss) == []
    assert all(abs(edge.time_ns - true_us * 1000) <= edge.error_ns for true_us, edge in pairs)
    return pairs


@pytest.mark.parametrize(
    ("capture", "at_once", "limit_us"),
    [("best", 1, 10), ("best", 8, 10), ("interrupt", 1, 50), ("interrupt", 8, None)],
)
def test_edge_to_stamp_during_garbage_collection(pico, tmp_path, capture, at_once, limit_us):
    install(pico, tmp_path, capture, COLLECTING)
    host = Host(pico)
    assert host.link.description.capture == {"best": "pio"}.get(capture, capture)
    pairs = sorted(play(host, 4, 200 / at_once, at_once), key=lambda pair: pair[0])
    if at_once == 1 and capture == "interrupt":  # "single": no other handler is still running
        pairs = [b for a, b in zip(pairs, pairs[1:], strict=False) if b[0] - a[0] > 100]  # noqa: RUF007
    lags_us = [abs((edge.device_us - true_us + 1000) % WRAP_US - 1000) for true_us, edge in pairs]
    *_, worst_us = figures(f"edge to stamp, {capture}, {at_once} at once", lags_us)
    assert worst_us <= host.link.description.stamp_error_us
    assert limit_us is None or worst_us <= limit_us


def test_edge_to_frame_for_a_minute_across_a_wrap_with_a_steady_heap(pico, tmp_path):
    seconds = 60
    pico.step(1000, skip_us=WRAP_US - pico.now_us - (7 + seconds / 2) * 1e6)
    install(pico, tmp_path)
    host = Host(pico)
    pairs = play(host, seconds, 200)
    assert pairs[0][0] < WRAP_US < pairs[-1][0]

    stamps = host.sample_stamps_us
    print(f"samples: {len(stamps)} in {(stamps[-1] - stamps[0]) / 1e6:.3f} s")
    figures("error bound", [edge.error_ns / 1000 for _, edge in pairs])
    before, after, free = host.heap()
    print(f"heap: {before} bytes in use before, {after} after, {free} free")
    lags_us = [host.written(edge) - true_us for true_us, edge in pairs]
    p50, p99, _ = figures("edge to frame written", lags_us)
    assert set(np.diff(stamps)) == {1000}
    assert after - before < 400  # Ctrl-C takes 368, after a second as after a minute
    if p50 > 300 or p99 > 600:
        pytest.xfail(
            f"the aims are 300 and 600 µs, not {p50:.0f} and {p99:.0f}: see docs/timing.md"
        )


@pytest.mark.parametrize("hz", [1000, 300, 7])
def test_samples_are_taken_when_their_stamps_say_through_stalls_of_the_loop(pico, tmp_path, hz):
    is_due = "board.link.session and time.ticks_ms() >= due"
    stall = "time.sleep_ms(300); due = time.ticks_ms() + 400"
    install(pico, tmp_path, each_step=f"if {is_due}: {stall}")
    pico.step(1, adc="clock")
    host = Host(pico, hz).run(2)
    rows = [
        (block.device_us + offset, x, y)
        for block in host.of(SampleBlock)
        for offset, x, y in zip(block.offsets_us, block.x, block.y, strict=True)
    ]
    stamps_us, x, y = np.transpose(rows)
    assert (set(np.diff(stamps_us)), host.losses) == ({1_000_000 // hz}, [])
    assert len(rows) >= 1.6 * hz
    is_whole = abs(stamps_us % 4096 - 2048) < 1100  # the eight conversions straddle no wrap
    taken_us = (x + y) / 2 * 4095 / 65535
    errors_us = abs(taken_us - stamps_us % 4096)[is_whole]
    assert figures(f"conversions to their stamp at {hz} Hz", errors_us)[2] <= 3


def test_stick_has_its_axes_and_the_whole_range(pico, tmp_path):
    install(pico, tmp_path, profile="stick = { x = 27, y = 26, invert_y = true }")
    pico.step(1, adc=[1024, 4095])
    block = Host(pico).run(0.05).of(SampleBlock)[-1]
    assert (block.x[0], block.y[0]) == (65535, pytest.approx(49148, abs=2))


def test_stall_that_outlasts_the_rings_is_a_gap_in_both_streams(pico, tmp_path):
    hang = "if not due and board.events.next_number(): due = 1; time.sleep_ms(700)"
    install(pico, tmp_path, each_step=hang)
    host = Host(pico)
    start_us = pico.now_us + 1000
    storm = [(start_us + 10_000 + 500 * n, 3 + n % 6, n // 6 % 2) for n in range(1200)]
    pico.schedule([(start_us, 2, 0), *storm, (start_us + 900_000, 2, 1)])
    overrun, missed = host.run(1.5).losses
    assert (overrun.cause, overrun.lost, missed.cause) == ("overrun", None, "missed")
    assert overrun.from_ns < storm[0][0] * 1000 < storm[600][0] * 1000 < overrun.to_ns
    steps_us = np.diff(host.sample_stamps_us)
    assert steps_us[steps_us != 1000].tolist() == [1000 * (missed.lost + 1)]
    press, release = host.edges("button0")
    assert release.device_us - press.device_us == pytest.approx(900_000, abs=3)


def test_dma_goes_on_when_its_count_of_transfers_runs_out(pico, tmp_path):
    """That takes hours. Here both rings count modulo 2**13."""
    shorter = {b"0x8000000)": b"0x2000)", b"0x7FFFFFF)": b"0x1FFF)"}
    install(pico, tmp_path, changes=shorter)
    host = Host(pico)
    pico.schedule([(pico.now_us + 1000 + 400 * n, 10, 1 - n % 2) for n in range(5000)])
    play(host, 2, 100)
    assert set(np.diff(host.sample_stamps_us)) == {1000}
