"""On the emulated RP2040, under load: reflexes, codes, timed outputs, channels and the encoder."""

import random

import numpy as np
import pytest

from looprig.wire.messages import ENDLESS
from looprig.wire.news import ChannelBlock, Fell, PulseOutcome, Reflexed
from tests.pico.figures import figures
from tests.pico.host import Host, install
from tests.support.rigs import CODE, LAMP, LASER, PROFILE, VALVE, arm, put

BEAM, WHEEL, TIMED = 4, 6, 11
QUADRATURE = (1, 1), (0, 1), (0, 0), (1, 0)


def started(pico, folder, each_step=None):
    """Three channels give 5,000 samples a second throughout."""
    pico.schedule([(pico.now_us, BEAM, 0)])
    pico.connect({"adc": [2048, 0, 2048]})
    install(pico, folder, each_step=each_step, profile=PROFILE)
    host = Host(pico, stick_hz=0).run(0.05)
    pico.driven.clear()
    return host


def load(pico, seconds, counts_per_s=50_000):
    """The wheel turns, and two buttons make 100 edges a second. Returns the first one's times."""
    start_us, chance, steps = pico.now_us + 1000, random.Random(2), round(seconds * counts_per_s)
    pico.schedule(
        (
            start_us + step * 1e6 / counts_per_s,
            WHEEL + (step + 1) % 2,
            QUADRATURE[step % 4][(step + 1) % 2],
        )
        for step in range(1, steps + 1)
    )
    edges_us = [
        [start_us + 20_000 * n + chance.uniform(0, 9000) for n in range(round(50 * seconds))]
        for _ in range(2)
    ]
    pico.schedule(
        (us, 2 + button, n % 2) for button in (0, 1) for n, us in enumerate(edges_us[button])
    )
    return edges_us[0]


def touch(pico, count):
    chance = random.Random(1)
    times_us = [pico.now_us + 20_000 * n + chance.uniform(3000, 6000) for n in range(count)]
    pico.schedule((us + 7000 * (1 - level), BEAM, level) for us in times_us for level in (1, 0))
    return np.array(times_us)


def driven(pico, pin, level):
    return np.array([us for us, number, it in pico.driven if (number, it) == (pin, level)])


@pytest.mark.parametrize(
    ("output", "pin", "active", "delay_us", "most_us"),
    [
        ("laser", LASER, 1, 0, 25),
        ("valve", VALVE, 1, 0, 500),
        ("timed", TIMED, 0, 0, 500),
        ("laser", LASER, 1, 2000, 500),
    ],
)
def test_reflex_from_edge_to_pin_under_load(pico, tmp_path, output, pin, active, delay_us, most_us):
    host = arm(started(pico, tmp_path), "beam", output, 1000, delay_us=delay_us, times=100).run(
        0.02
    )
    edges_us = touch(pico, 102)
    load(pico, 2)
    host.run(2.1)
    begins_us = driven(pico, pin, active)
    told_us = [it.device_us for it in host.of(Reflexed)]
    assert (len(begins_us), len(told_us), host.losses) == (100, 100, [])
    lags_us = begins_us - edges_us[:100] - delay_us
    assert figures(f"reflex to {output}, {delay_us} µs delay", lags_us)[2] <= most_us
    assert figures("its stamp's error", np.abs(told_us - begins_us))[2] <= 100
    figures("its width's error", np.abs(driven(pico, pin, 1 - active)[-100:] - begins_us - 1000))


def test_reflex_from_a_threshold_under_load(pico, tmp_path):
    host = arm(started(pico, tmp_path), "squeeze", "laser", 1000, times=ENDLESS).run(0.02)
    load(pico, 1.3)
    chance, crossed_us = random.Random(1), []
    for _ in range(60):
        pico.step(chance.uniform(1, 300))
        crossed_us.append(pico.now_us)
        for counts in (2000, 0):
            pico.connect({"adc": [2048, counts, 2048]})
            host.run(0.01)
    stamps_us = [it.device_us for it in host.run(0.02).edges("squeeze") if it.value]
    assert figures("threshold to its stamp", np.subtract(stamps_us, crossed_us))[2] <= 450
    assert figures("threshold to pin", driven(pico, LASER, 1) - crossed_us)[2] <= 500


def test_codes_bits_change_together_at_the_time_asked_for(pico, tmp_path):
    host, skews_us, errors_us = started(pico, tmp_path), [], []
    load(pico, 1.4)
    for code in [*range(1, 16)] * 3:
        pico.driven.clear()
        at_us = round(pico.now_us) + 15_000 + 37 * code
        # The board is to be judged without the error of the link's mapping.
        host.link.prober.clock.stamp_at = lambda _, at_us=at_us: at_us
        put(host, "eeg", code, 3000, host.now_ns).run(0.03)
        ups = {pin - CODE: us for us, pin, level in pico.driven if level}
        assert sum(1 << bit for bit in ups) == code
        assert len(pico.driven) == 2 * len(ups)
        skews_us.append(np.ptp(list(ups.values())))
        errors_us.append(min(ups.values()) - at_us)
    assert figures("skew of a code's bits", skews_us)[2] <= 1
    print(f"a timed code comes {min(errors_us):.0f} to {max(errors_us):.0f} µs after its time")
    assert np.abs(errors_us).max() <= 500


def test_encoder_misses_no_count_and_presses_and_samples_keep_their_times(pico, tmp_path):
    host = arm(put(started(pico, tmp_path), "lamp", 9), "beam", "valve", times=99).run(0.02)
    touch(pico, 90)
    pico.connect({"adc": [1000, 0, 4095]})
    presses_us = load(pico, 2)
    blocks = host.run(2.1).of(ChannelBlock)
    of = {
        name: [it for it in blocks if it.channel.name == name]
        for name in ("wheel", "breath", "force", "heat")
    }
    assert (of["wheel"][-1].counts, host.losses) == ((100_000,), [])
    assert [of[name][-1].counts[-1] for name in ("breath", "force", "heat")] == [16003, 0, 65535]
    assert set(np.diff([it.device_us for it in of["force"]])) == {3600}
    edges = host.edges("button0")
    errors_us = np.abs(np.subtract([it.device_us for it in edges], presses_us))
    assert figures("press to stamp", errors_us)[2] <= 3
    figures("press to frame", np.subtract([host.written(it) for it in edges], presses_us))
    before, after, free = host.heap()
    print(f"it holds {host.link.description.holds}; free: {free}")
    assert after - before < 1000  # less than one block for each reflex, press or record


def test_dimmed_level_has_its_duty_and_levels_fall_in_silence(pico, tmp_path):
    host = put(put(put(started(pico, tmp_path), "lamp", 16384), "a", 1), "eeg", 5).run(0.05)
    assert [it.outcome for it in host.of(PulseOutcome)] == ["fired"] * 3
    ups_us, downs_us = driven(pico, LAMP, 1), driven(pico, LAMP, 0)
    assert np.diff(ups_us)[-1] == pytest.approx(1000, abs=2)
    assert (downs_us[-1] - ups_us[-1]) % 1000 == pytest.approx(250, abs=2)
    pico.step(1_100_000)
    assert {pin: level for _, pin, level in pico.driven} == {LAMP: 0, 8: 1, CODE: 0, CODE + 2: 0}
    assert len(host.run(2).of(Fell)) == 3


@pytest.mark.parametrize(("seed", "interrupts"), [(1, ""), (2, "machine.disable_irq(); ")])
def test_hang_leaves_every_output_safe_and_no_more_drops_than_were_armed(
    pico, tmp_path, seed, interrupts
):
    is_pressed = "board.link.session and board.debouncer.is_in_a_burst(0)"
    hang = f"if {is_pressed}: {interrupts}exec('while 1: pass')"
    host = put(put(started(pico, tmp_path, hang), "lamp", 65535), "b", 1)
    arm(
        arm(host, "beam", "valve", 3000, times=4), "beam", "laser", 3000, times=ENDLESS, ticket=1
    ).run(0.05)
    touch(pico, 130)
    pico.schedule([(pico.now_us + random.Random(seed).uniform(10_000, 60_000), 2, 0)])
    while not pico.resets:
        pico.step(100_000)
    assert 1 <= len(driven(pico, VALVE, 1)) <= 4
    assert set({pin: level for _, pin, level in pico.driven}.values()) == {None}
