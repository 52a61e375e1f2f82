"""Bounces, spikes and floods on the emulated RP2040, with the stick at 1 kHz."""

import random

import numpy as np
import pytest

from looprig.wire.news import Muted
from tests.pico.emulated import Pico
from tests.pico.figures import figures
from tests.pico.host import COUNTER, PHOTODIODE, Host, install
from tests.support.contacts import bouncing, flickering


def schedule(host, pin, times_s, first_level):
    """Returns the times in microseconds."""
    times_us = [host.pico.now_us + 1e6 * time_s for time_s in times_s]
    host.pico.schedule([(us, pin, (first_level + n) % 2) for n, us in enumerate(times_us)])
    return times_us


def check_buttons(host, truth):
    """`truth` has each button's presses and releases. Returns the errors and the delays."""
    errors_us, delays_us = [], []
    for button, times_us in enumerate(truth):
        edges = host.edges(f"button{button}")
        overruns = [loss for loss in host.losses if loss.cause == "overrun"]
        due = [
            (1 - n % 2, us)
            for n, us in enumerate(times_us)
            if not any(it.from_ns <= 1000 * us <= it.to_ns for it in overruns)
            or any(abs(edge.device_us - us) < 10 for edge in edges)
        ]
        assert [edge.value for edge in edges] == [value for value, _ in due]
        for edge, (_, true_us) in zip(edges, due, strict=True):
            errors_us.append(abs(edge.device_us - true_us))
            delays_us.append(host.written(edge) - true_us)
    assert max(errors_us) <= host.link.description.stamp_error_us
    assert set(np.diff(host.sample_stamps_us)) == {1000}
    return errors_us, delays_us


@pytest.mark.parametrize("capture", ["best", "interrupt"])
def test_eight_switches_bounce_together(pico, tmp_path, capture):
    install(pico, tmp_path, capture)
    host, chance = Host(pico), random.Random(1)
    for count, within_s in ((11, 0.002), (31, 0.003), (101, 0.003)):
        truth, host.news = [[] for _ in range(8)], []
        for turn in range(40):
            start_s = 0.01 + 0.05 * turn + chance.uniform(0, 0.008)
            for button in range(8):
                # They begin at the same moment, or else within half a millisecond.
                own_s = start_s + chance.uniform(0, 0.0005) * (turn // 2 % 2)
                times_s = bouncing(chance, own_s, count, within_s)
                truth[button].append(schedule(host, 2 + button, times_s, turn % 2)[0])
        errors_us, delays_us = check_buttons(host.run(2.05), truth)
        assert host.losses == []
        print(f"{capture}, {count} edges: {len(host.sample_stamps_us)} samples, all on their grid")
        figures(f"{capture}, {count} edges: edge to stamp", errors_us)
        figures(f"{capture}, {count} edges: edge to frame written", delays_us)
        print(f"{np.mean(np.array(delays_us) <= 1500):.1%} of them take 1.5 ms or less")
        if capture == "best" and count <= 31:  # the aim is 1.5 ms for all: see docs/timing.md
            assert np.percentile(delays_us, 90) <= 1500


@pytest.mark.parametrize("capture", ["best", "interrupt"])
def test_presses_beside_an_input_that_floods(pico, tmp_path, capture):
    install(pico, tmp_path, capture)
    host, chance = Host(pico), random.Random(2)
    floods = [(PHOTODIODE, 10_000), (PHOTODIODE, 20_000), (COUNTER, 2000)]
    floods += [(PHOTODIODE, 100_000), (PHOTODIODE, 400_000)]
    for pin, hz in floods:
        input, host.news = {PHOTODIODE: "photodiode", COUNTER: "counter"}[pin], []
        flood_us = schedule(host, pin, flickering(0.002, 0.4, hz), 1)
        starts_s = [
            [0.002 + 0.08 * n + 0.005 * b + chance.uniform(0, 0.004) for n in range(5)]
            for b in range(8)
        ]
        truth = [
            schedule(host, 2 + button, [it + up for it in times_s for up in (0, 0.04)], 0)
            for button, times_s in enumerate(starts_s)
        ]
        _, delays_us = check_buttons(host.run(0.5), truth)
        figures(f"{capture}, beside {hz} Hz: edge to frame written", delays_us)
        if capture == "best" and hz <= 20_000:  # the aim is 1 ms for all: see docs/timing.md
            assert np.percentile(delays_us, 90) <= 1000
        (*overruns, loss), first = host.losses, host.edges(input)[0]
        assert hz == 400_000 or not overruns  # PIO's ring is full before it can be muted
        assert sum(it.to_ns - it.from_ns for it in overruns) < 3_000_000
        assert [it.input for it in host.of(Muted)] == [loss.stream] == [input]
        assert loss.cause == "muted"
        assert loss.to_ns > 1000 * flood_us[-1]
        if capture == "best" or hz <= 20_000:
            assert first.value == 1
            assert abs(first.device_us - flood_us[0]) <= host.link.description.stamp_error_us


@pytest.mark.parametrize("capture", ["best", "interrupt"])
def test_spikes_are_no_presses(pico, tmp_path, capture):
    install(pico, tmp_path, capture)
    host = Host(pico)
    for n in range(30):
        schedule(host, 2, [0.01 + 0.00313 * n + after_s for after_s in (0, 1.5e-6)], 0)
    truth = schedule(host, 2, [0.2, 0.3], 0)
    check_buttons(host.run(0.4), [truth])


def test_minimum_width_delays_a_report_by_at_most_50_us(tmp_path):
    delays_us = []
    for width_us in (0, 20):
        pico = Pico(tmp_path)
        install(pico, tmp_path, profile=f"buttons = [2]\nmin_width_us = {width_us}")
        host = Host(pico)
        truth = schedule(host, 2, [0.01 + 0.01013 * n for n in range(80)], 0)
        edges = host.run(0.9).edges("button0")
        delays_us.append([host.written(it) - us for it, us in zip(edges, truth, strict=True)])
        figures(f"edge to frame written, with a minimum width of {width_us}", delays_us[-1])
        pico.close()
    assert np.median(delays_us[1]) - np.median(delays_us[0]) <= 50
