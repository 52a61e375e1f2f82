"""The firmware under bounces, spikes and floods, in virtual time."""

import random

import numpy as np
import pytest

from looprig.boards.tools.profile import Profile
from looprig.boards.virtual.script import Pins
from looprig.wire.news import Muted, SampleBlock
from tests.support.bench import MS, SECOND, US, Bench
from tests.support.contacts import alternating, bouncing, flickering
from tests.support.processes import taps


def bench_with(folder, profile, edges=()):
    """`edges` are (seconds, pin, level)."""
    (folder / "p.toml").write_text(profile)
    bench = Bench(profile=Pins(Profile.find(str(folder / "p.toml"))).profile).run_until_open()
    start_ns = bench.now_ns
    for time_s, pin, level in edges:
        bench.run(time_s - (bench.now_ns - start_ns) / SECOND)
        bench.hardware.change(bench.now_ns, pin, level)
        bench.wake_board()
    return bench.run(0.1)


def of_input(bench, input):
    return [(edge.value, edge.device_us) for edge in bench.edges if edge.input == input]


def true_us(bench, pin):
    return [bench.crystal(time_ns) for time_ns, changed, _ in bench.truth if changed == pin]


@pytest.mark.parametrize(("count", "within_s"), [(11, 0.002), (31, 0.003), (101, 0.003)])
def test_eight_switches_that_bounce_together_are_eight_presses_and_cost_no_sample(count, within_s):
    chance = random.Random(count)
    edges = [
        edge
        for n in range(8)
        for start_s, value in ((0.1, 1), (0.2, 0))
        for edge in alternating(bouncing(chance, start_s, count, within_s), f"button{n}", value)
    ]
    bench = Bench(sorted(edges), stick_hz=1000).run(0.4)
    for n in range(8):
        times_us = true_us(bench, 2 + n)
        assert of_input(bench, f"button{n}") == [(1, times_us[0]), (0, times_us[count])]
    stamps = [block.device_us + it for block in bench.of(SampleBlock) for it in block.offsets_us]
    assert (set(np.diff(stamps)), bench.losses) == ({1000}, [])


@pytest.mark.parametrize("width_us", [1.5, 18])
def test_spike_is_no_press_and_in_a_press_no_release(width_us):
    spikes = [(0.1, 1), (0.1 + width_us / 1e6, 0), (0.3, 0), (0.3 + width_us / 1e6, 1)]
    edges = sorted((time_s, "button0", value) for time_s, value in [*spikes, (0.2, 1)])
    bench = Bench(edges).run(0.5)
    assert of_input(bench, "button0") == [(1, true_us(bench, 2)[2])]


def test_spikes_that_come_often_enough_to_flood_are_no_press():
    times_s = [0.1 + n / 2000 + width_s for n in range(1400) for width_s in (0, 5e-6)]
    bench = Bench(alternating(times_s, "button0")).run(1)
    assert of_input(bench, "button0") == []
    assert [loss.cause for loss in bench.losses] == ["muted"]


def test_press_whose_first_contacts_are_too_short_keeps_the_stamp_of_the_first():
    bench = Bench(alternating([0.1, 0.100004, 0.1003, 0.100305, 0.1009], "button0")).run(0.2)
    assert of_input(bench, "button0") == [(1, true_us(bench, 2)[0])]


def test_minimum_width_delays_the_report_by_under_50_us():
    bench = Bench([(0.1, "button0", 1)]).run_until_open()
    written_ns, write = [], bench.write
    bench.write = lambda data: write(data) or written_ns.append(bench.now_ns)
    bench.run(0.2)
    ((pressed_ns, *_),) = bench.truth
    assert 20 * US <= min(ns for ns in written_ns if ns >= pressed_ns) - pressed_ns <= 50 * US


def test_minimum_width_can_be_turned_off(tmp_path):
    bench = bench_with(tmp_path, "buttons = [2]\nmin_width_us = 0", [(0.1, 2, 0), (0.100002, 2, 1)])
    assert [value for value, _ in of_input(bench, "button0")] == [1, 0]


def test_buttons_may_be_active_high(tmp_path):
    bench = bench_with(tmp_path, 'buttons = [2]\nactive = "high"', [(0.1, 2, 1), (0.2, 2, 0)])
    assert of_input(bench, "button0") == list(zip((1, 0), true_us(bench, 2), strict=True))


@pytest.mark.parametrize("hz", [2000, 10_000, 20_000])
def test_input_that_floods_is_muted_and_named_and_the_others_lose_nothing(hz):
    presses = [edge for n in range(8) for edge in taps([0.15 + n / 50], n)]
    flashes = [*flickering(0.1, 0.6, hz), *flickering(0.9, 0.6, hz)]
    bench = Bench(sorted(presses + alternating(flashes, "photodiode")), stick_hz=1000).run(1.7)
    for n in range(8):
        assert [us for _, us in of_input(bench, f"button{n}")] == true_us(bench, 2 + n)
    times_ns = np.reshape([time_ns for time_ns, pin, _ in bench.truth if pin == 10], (2, -1))
    assert of_input(bench, "photodiode") == [(1, bench.crystal(ns)) for ns in times_ns[:, 0]]
    assert [it.input for it in bench.of(Muted)] == ["photodiode"] * 2
    for loss, (first_ns, *_, last_ns) in zip(bench.losses, times_ns, strict=True):
        assert (loss.stream, loss.cause, loss.lost) == ("photodiode", "muted", None)
        assert first_ns < loss.from_ns < last_ns < loss.to_ns < last_ns + 30 * MS
    assert bench.link.heartbeat.levels == 0


def test_input_without_debouncing_cannot_fill_the_link(tmp_path):
    flood = alternating(flickering(0.1, 0.5, 2000), 3, first=0)
    bench = bench_with(tmp_path, "buttons = [2, 3]\ndebounce_ms = 0", flood)
    assert len(of_input(bench, "button1")) < 50
    assert [loss.stream for loss in bench.losses] == ["button1"]


def test_budget_can_be_raised_for_a_fast_signal(tmp_path):
    flood = alternating(flickering(0.1, 0.2, 1000), 2, first=0)
    bench = bench_with(tmp_path, "buttons = [2]\ndebounce_ms = 0\nmost_edges_per_s = 2500", flood)
    assert (len(bench.edges), bench.losses) == (400, [])


def test_backlight_that_flickers_slowly_is_one_light_and_no_gap():
    bench = Bench(alternating(flickering(0.1, 1, 1000), "photodiode")).run(1.3)
    assert ([value for value, _ in of_input(bench, "photodiode")], bench.losses) == ([1, 0], [])


def test_endless_flood_is_told_as_it_goes_and_to_a_session_that_opens_in_it():
    bench = Bench(alternating(flickering(0.1, 6, 2500), "button3")).run(2.5)
    assert [loss.stream for loss in bench.losses] == ["button3"] * 2
    assert bench.losses[1].from_ns <= bench.losses[0].to_ns
    assert bench.link.complete_ns <= bench.losses[1].to_ns
    bench.down.send(bench.now_ns, bench.link.close(bench.now_ns)[0])
    bench.news, bench.link = [], type(bench.link)(77, 0)
    bench.plug()
    opened_ns = bench.run_until_open().now_ns
    end_ns = bench.run(0.3).now_ns
    assert [it.input for it in bench.of(Muted)] == ["button3"]
    loss = bench.link.close(end_ns)[1][0]
    assert (loss.stream, loss.from_ns <= opened_ns, loss.to_ns) == ("button3", True, end_ns)


def test_flood_in_a_stall_of_the_loop_costs_only_its_own_input():
    flood = alternating(flickering(0.1, 0.2, 20_000), "button1")
    bench = Bench(sorted(flood + taps([0.2]))).run_until_open()
    bench.stall_board(0.4)
    bench.run(0.6)
    assert [us for _, us in of_input(bench, "button0")] == true_us(bench, 2)
    assert [loss.stream for loss in bench.losses] == ["button1"]
