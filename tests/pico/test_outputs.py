"""On the emulated RP2040, pulses are quick, and the valve shuts whatever else happens."""

import random

import numpy as np
import pytest

from looprig.wire.codec import encode
from looprig.wire.messages import Pulse
from looprig.wire.news import InputEdge, PulseOutcome
from tests.pico.figures import figures
from tests.pico.host import TTL, VALVE, VALVE_IS_OPEN, Host, install

SYNC = 13


def opened(pico, folder, width_us, each_step=None):
    install(pico, folder, each_step=each_step)
    host = Host(pico)
    assert 1 not in [level for _, pin, level in pico.driven if pin == VALVE]
    pico.driven.clear()
    host.link.commands.add(0, "valve", width_us, host.now_ns + 10**8)
    while not pico.driven:
        assert not host.run(0.001).of(PulseOutcome) or pico.driven, host.news[-5:]
    return host


def open_us(pico):
    (rise_us, rise), (fall_us, fall) = [
        (t, level) for t, pin, level in pico.driven if pin == VALVE
    ][:2]
    assert (rise, fall or 0) == (1, 0)  # where nothing drives it, its resistor does
    assert 1 not in [level for t, pin, level in pico.driven if pin == VALVE and t > fall_us]
    return fall_us - rise_us


def test_pulses_of_both_polarities_are_exact_and_reported_with_their_time(pico, tmp_path):
    host = opened(pico, tmp_path, 20_000)
    host.link.commands.add(1, "ttl", 100, host.now_ns + 10**8)
    valve, ttl = host.run(0.05).of(PulseOutcome)
    low, high = [(t, level) for t, pin, level in pico.driven if pin == TTL]
    assert (open_us(pico), high[0] - low[0]) == pytest.approx((20_000, 100), abs=1)
    assert (low[1], high[1], valve.outcome, ttl.outcome) == (0, 1, "fired", "fired")
    print(f"the stamp of a pulse is {ttl.device_us - low[0]:.0f} µs after its edge")
    assert abs(ttl.device_us - low[0]) <= 50


def test_edge_to_pin_with_a_host_that_takes_no_time(pico, tmp_path):
    def answer(news):
        if isinstance(news, InputEdge):
            host.link.commands.add(0, "sync", 1000, host.now_ns + 10**8)

    install(pico, tmp_path)
    host, chance = Host(pico), random.Random(1)
    host.is_instant, host.on_news = True, answer
    times_us = [pico.now_us + 20_000 * n + chance.uniform(1000, 9000) for n in range(300)]
    pico.schedule([(time_us, 2, n % 2) for n, time_us in enumerate(times_us)])
    host.run(6.01)
    rises_us = [time_us for time_us, pin, level in pico.driven if (pin, level) == (SYNC, 1)]
    assert len(rises_us) == 300
    delays_us = np.subtract(rises_us, times_us)
    print(f"{np.mean(delays_us <= 600):.0%} of them take 600 µs or less")
    assert figures("edge to output pin", delays_us)[0] <= 600


def test_pulse_that_comes_alone_keeps_to_every_limit(pico, tmp_path):
    """It takes a shortcut through the firmware. The link would not send these, so we do."""

    def rises_after(command, output=2, width_us=1000, spare_us=100_000, wait_us=10_000):
        pico.driven.clear()
        pulse = Pulse(command, output, width_us, round(pico.now_us) + spare_us)
        pico.step(10_000)  # for the board to read all that came before
        pico.step(wait_us, encode(pulse, host.link.boot))
        return [pin for _, pin, level in pico.driven if level]

    install(pico, tmp_path)
    host = Host(pico, stick_hz=0).run(0.05)
    assert rises_after(0) == [SYNC]
    assert rises_after(0) == []  # a repeat
    assert rises_after(1, spare_us=10_000) == []
    assert rises_after(2, width_us=100_001) == []
    assert rises_after(3, width_us=0) == []
    assert rises_after(4, output=4) == []
    assert rises_after(5, width_us=50_000) == [SYNC]
    assert rises_after(6, wait_us=40_000) == []  # in the pulse
    assert rises_after(7, wait_us=30_000) == []  # in its rest
    assert rises_after(8) == [SYNC]


def test_four_pulses_that_are_asked_for_together_fire_together(pico, tmp_path):
    install(pico, tmp_path)
    host, skews_us, delays_us = Host(pico), [], []
    for turn in range(100):  # now and then, the board is still reading an ACK
        pico.driven.clear()
        for output in ("valve", "ttl", "sync", "light"):
            host.link.commands.add(turn, output, 2000, host.now_ns + 10**8)
        asked_us = pico.now_us
        host.run(0.013)
        begins_us = [us for us, pin, level in pico.driven if level == (pin != TTL)]
        assert len(begins_us) == 4
        skews_us.append(np.ptp(begins_us))
        delays_us.append(begins_us[0] - asked_us)
    figures("four commands to their pins", delays_us)
    assert figures("skew of four pulses", skews_us)[2] <= 20
    assert {it.outcome for it in host.of(PulseOutcome)} == {"fired"}


def test_host_vanishes(pico, tmp_path):
    opened(pico, tmp_path, 200_000)
    pico.step(400_000)
    assert open_us(pico) == pytest.approx(200_000, abs=1)


def test_loop_hangs_with_interrupts_off(pico, tmp_path):
    hang = f"if {VALVE_IS_OPEN}: machine.disable_irq(); exec('while 1: pass')"
    opened(pico, tmp_path, 200_000, hang)
    pico.step(100_000)
    assert pico.step(300_000) == []
    assert open_us(pico) == pytest.approx(200_000, abs=1)


def test_ctrl_c_and_the_soft_reset_of_a_deployment_in_mid_pulse(pico, tmp_path):
    opened(pico, tmp_path, 5_000_000)
    pico.raw_repl()
    assert open_us(pico) < 700_000
    assert pico.execute("from machine import mem32; print(mem32[0xD0000010] >> 15 & 1)") == "0\r\n"
