"""Levels, codes, reflexes, channels and the encoder, from the host's link to the pins."""

import random
from collections import Counter

import numpy as np
import pytest

from looprig.wire.messages import ENDLESS
from looprig.wire.news import ChannelBlock, Disarmed, Fell, PulseOutcome, Reflexed
from tests.support.bench import MS, SECOND, US
from tests.support.rigs import CODE, LAMP, LASER, VALVE, arm, put, rig_bench
from tests.wire.soak import spoiler, upset


def changes(bench, pin):
    return [(time_ns, level) for time_ns, number, level in bench.truth if number == pin]


def rises(bench, pin):
    return [time_ns for time_ns, level in changes(bench, pin) if level]


def touches(name, times_s, length_s=0.02):
    return [edge for t in times_s for edge in ((t, name, 1), (t + length_s, name, 0))]


def outcomes(bench):
    return [it.outcome for it in bench.of(PulseOutcome)]


def test_level_outlasts_the_longest_pulse_and_falls_a_second_after_the_hosts_last_word(tmp_path):
    bench = put(put(rig_bench(tmp_path), "laser", 1), "lamp", 16384).run(3)
    bench.stall_host(2)
    silent_ns = bench.now_ns
    bench.run(2.5)
    for pin, level in ((LASER, 1), (LAMP, 16384)):
        (_, on), (off_ns, off) = changes(bench, pin)
        assert (on, off, off_ns - silent_ns) == (level, 0, pytest.approx(SECOND, abs=110 * MS))
    assert {it.output for it in bench.of(Fell)} == {"laser", "lamp"}


def test_valve_that_is_set_open_keeps_its_limits_and_can_be_shut_sooner(tmp_path):
    bench = put(rig_bench(tmp_path), "valve", 1).run(0.3)
    put(bench, "valve", 1).run(0.2)
    put(put(bench, "valve", 1).run(0.05), "valve", 0).run(0.1)
    assert outcomes(bench) == ["fired", "refused", "fired", "fired"]
    lengths_ns = np.diff([time_ns for time_ns, _ in changes(bench, VALVE)])[::2]
    assert list(lengths_ns) == pytest.approx([200 * MS, 50 * MS], abs=MS)


def test_code_is_on_its_pins_at_the_time_asked_for_and_then_gone(tmp_path):
    bench = rig_bench(tmp_path, drift_ppm=3000).run(1)
    at_ns = bench.now_ns + 30 * MS
    put(put(bench, "eeg", 0b1011, 5000, at_ns), "eeg", 16, 5000).run(0.2)
    assert outcomes(bench) == ["refused", "fired"]
    assert changes(bench, CODE + 2) == []
    for bit in (0, 1, 3):
        (on_ns, _), (off_ns, _) = changes(bench, CODE + bit)
        assert (on_ns - at_ns, off_ns - on_ns) == pytest.approx((0, 5 * MS), abs=100 * US)


@pytest.mark.parametrize("delay_us", [0, 30_000])
def test_reflex_acts_as_often_as_it_was_armed_for_while_the_loop_is_stalled(tmp_path, delay_us):
    bench = arm(
        rig_bench(tmp_path, touches("beam", [0.1, 0.2, 0.3])),
        "beam",
        "valve",
        delay_us=delay_us,
        times=2,
    )
    bench.run(0.05).stall_board(0.4)
    bench.run(0.6)
    late_ns = np.subtract(rises(bench, VALVE), rises(bench, 4)[:2]) - 1000 * delay_us
    assert all(0 <= ns <= 500 * US for ns in late_ns)
    told_ns = [it.time_ns for it in bench.of(Reflexed)]
    assert told_ns == pytest.approx(rises(bench, VALVE), abs=200 * US)
    assert bench.of(Disarmed) == [Disarmed(0, is_counted=True)]


def test_bounces_are_one_edge_and_a_spike_opens_no_valve(tmp_path):
    spike, bounces = (
        touches("beam", [0.1], 5e-6),
        touches("beam", 0.2 + 0.0004 * np.arange(8), 0.0002),
    )
    bench = rig_bench(tmp_path, [*spike, *bounces])
    arm(bench, "beam", "valve", width_us=100, times=9)
    arm(bench, "beam", "laser", width_us=100, times=ENDLESS, ticket=1).run(0.4)
    assert (len(rises(bench, VALVE)), len(rises(bench, LASER))) == (1, 2)


def test_two_reflexes_make_an_output_follow_an_input_that_is_active_low(tmp_path):
    bench = rig_bench(tmp_path, touches("lick", [0.1, 0.2, 0.3]))
    for level in (0, 1):
        arm(bench, "lick", "laser", 0, level, edge=level, times=ENDLESS, ticket=level)
    bench.run(0.28).link.commands.disarm(1, bench.now_ns)
    assert [level for _, level in changes(bench.run(0.2), LASER)] == [1, 0, 1, 0]


def test_endless_reflex_on_a_valve_is_refused(tmp_path):
    bench = arm(rig_bench(tmp_path, touches("beam", [0.1])), "beam", "valve", times=ENDLESS).run(
        0.2
    )
    assert (outcomes(bench), bench.of(Disarmed), rises(bench, VALVE)) == (
        ["refused"],
        [Disarmed(0, True)],
        [],
    )


def test_threshold_makes_edges_with_hysteresis_and_sets_off_a_reflex(tmp_path):
    newtons = 19, 21, 17, 22, 14, 19, 25
    bench = rig_bench(tmp_path, [(0.1 * n, "force", it) for n, it in enumerate(newtons, 1)])
    arm(bench, "squeeze", "laser", times=ENDLESS).run(0.9)
    crossed_ns = np.array([time_ns for time_ns, _ in changes(bench, 27)])[[1, 4, 6]]
    assert [(it.input, it.value) for it in bench.edges] == [("squeeze", n) for n in (1, 0, 1)]
    assert all(
        abs(it.time_ns - ns) <= it.error_ns for it, ns in zip(bench.edges, crossed_ns, strict=True)
    )
    assert all(0 <= ns <= 500 * US for ns in np.subtract(rises(bench, LASER), crossed_ns[::2]))


def samples(bench, name):
    blocks = [it for it in bench.of(ChannelBlock) if it.channel.name == name]
    return np.array(
        [
            (it.device_us + n * it.interval_us, it.channel.zero + it.channel.per_count * count)
            for it in blocks
            for n, count in enumerate(it.counts)
        ]
    ).T


def test_channels_come_in_their_units_and_what_an_outage_costs_is_counted(tmp_path):
    bench = rig_bench(tmp_path, [(0.5, "force", 12.5), (0.5, "heat", 37), (0.5, "breath", 1)]).run(
        1
    )
    bench.unplug()
    bench.run(6).plug()
    bench.run(6)
    (loss,) = bench.losses
    for name, last in (("force", 12.5), ("heat", 37), ("breath", 1)):
        stamps_us, values = samples(bench, name)
        assert (values[0], values[-1]) == pytest.approx((0, last), abs=0.001)
        assert Counter(np.diff(stamps_us)) == {600: len(values) - 2, 600 * (loss.lost + 1): 1}


def test_encoder_counts_both_ways_from_where_it_was(tmp_path):
    bench = rig_bench(tmp_path, [(0.1, "wheel", -90), (0.2, "wheel", 0.25), (0.3, "wheel", 720)])
    assert list(samples(bench.run(0.5), "wheel")[1]) == [0, -90, 0.25, 720]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_through_every_fault_no_reflex_gives_more_than_the_cap_was_charged(tmp_path, seed):
    """A reflex is charged what it was armed for, unless the board has told of each action."""
    chance, faults = random.Random(seed), Counter()
    bench = rig_bench(tmp_path, touches("beam", np.arange(0.1, 400, 0.07)), seed=seed)
    bench.up.spoil, bench.down.spoil = spoiler(chance, faults), spoiler(chance, faults)
    for ticket in range(60):
        if len(bench.link.commands.reflexes) < 8:
            arm(bench, "beam", "valve", 1000 + 3 * ticket, times=3, ticket=ticket)
        bench.run(chance.uniform(0, 0.2))
        if ticket % 4 == 0:
            upset(bench, chance, faults)
        bench.link.commands.disarm(ticket, bench.now_ns)
        bench.run(chance.uniform(0, 0.1))
    bench.run(5)

    widths_ns = np.diff([time_ns for time_ns, _ in changes(bench, VALVE)])[::2]
    given = Counter(np.round((widths_ns / US - 1000) / 3))  # its width names its ticket
    told = Counter(it.ticket for it in bench.of(Reflexed))
    ends = {it.ticket: it.is_counted for it in bench.of(Disarmed)}
    assert sorted(ends) == sorted(it.ticket for it in bench.of(PulseOutcome))
    assert given.total() > 30
    for ticket, is_counted in ends.items():
        assert given[ticket] == told[ticket] if is_counted else told[ticket] <= given[ticket] <= 3


@pytest.mark.parametrize("seed", range(6))
def test_every_output_goes_safe_when_the_host_or_the_cable_goes_at_any_moment(tmp_path, seed):
    chance = random.Random(seed)
    bench = rig_bench(tmp_path, touches("beam", np.arange(0.01, 4, 0.03), 0.01))
    put(put(put(put(bench, "lamp", 40000), "eeg", 15), "valve", 1), "a", 1)
    put(bench, "timed", 1, 0, bench.now_ns + 450 * MS)
    arm(bench, "beam", "laser", 0, times=ENDLESS, delay_us=chance.randrange(50_000))
    bench.run(chance.uniform(0.002, 0.6))
    bench.unplug() if seed % 2 else bench.stall_host(60)
    gone_ns = bench.now_ns
    bench.run(3)
    outputs = [(pin, 1 - row["active"]) for row in bench.profile["outputs"] for pin in row["pins"]]
    assert [(pin, bench.hardware.values[pin]) for pin, _ in outputs] == outputs
    last_ns = max(time_ns for time_ns, pin, _ in bench.truth if pin in dict(outputs))
    assert 0.8 * SECOND < last_ns - gone_ns <= 1.01 * SECOND


def test_command_for_now_does_not_wait_behind_one_for_later(tmp_path):
    bench = rig_bench(tmp_path)
    for _ in range(3):  # and the valve rests only for as long as it was open
        put(put(bench, "valve", 0, at_ns=bench.now_ns + 30 * MS), "valve", 1).run(0.07)
    lengths_ns = np.diff([time_ns for time_ns, _ in changes(bench, VALVE)])[::2]
    assert list(lengths_ns) == pytest.approx([30 * MS] * 3, abs=2 * MS)
