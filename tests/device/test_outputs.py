"""Pulses, from the host's link to the firmware's pins, in virtual time."""

import random
from collections import Counter

import numpy as np
import pytest

from looprig.boards.virtual.script import Pins
from looprig.wire.codec import encode
from looprig.wire.messages import Events, Pulse
from looprig.wire.news import PulseOutcome
from tests.support.bench import MS, SECOND, Bench
from tests.support.processes import taps
from tests.support.rigs import pins_of
from tests.wire.soak import spoiler, upset
from tests.wire.test_link import holds, once

VALVE = 15


@pytest.fixture
def bench():
    return Bench(start_ticks=2**30 - 300_000).run(0.25)


def ask(bench, width_ms=20, expires_ms=100, ticket=0):
    bench.link.commands.add(ticket, "valve", width_ms * 1000, bench.now_ns + expires_ms * MS)
    return bench


def openings(bench):
    """(start, length) in nanoseconds"""
    times = [time_ns for time_ns, pin, _ in bench.truth if pin == VALVE]
    return [(start, end - start) for start, end in zip(times[::2], times[1::2], strict=True)]


def outcomes(bench):
    return [outcome.outcome for outcome in bench.of(PulseOutcome)]


def test_pulse_has_its_width_and_is_reported_with_its_time(bench):
    (outcome,) = ask(bench, 80).run(0.2).of(PulseOutcome)
    ((start_ns, length_ns),) = openings(bench)
    assert (outcome.outcome, length_ns) == ("fired", 80 * MS)
    assert abs(outcome.time_ns - start_ns) <= outcome.error_ns


@pytest.mark.parametrize(("way", "message"), [("up", Events), ("down", Pulse)])
def test_output_fires_once_when_the_command_or_its_acknowledgement_is_lost(bench, way, message):
    lose = getattr(bench, way).spoil = once(holds(message), lambda data: b"")
    ask(bench, width_ms=1).run(0.5)
    assert lose.spoiled
    assert (outcomes(bench), len(openings(bench))) == (["fired"], 1)


def test_command_that_was_held_up_never_fires_late(bench):
    bench.stall_board(0.3)
    assert (outcomes(ask(bench).run(1)), openings(bench)) == (["expired"], [])


def test_command_whose_report_went_with_a_reboot_is_unknown_and_is_not_repeated(bench):
    bench.up.spoil = lambda data: b""
    ask(bench, 5, expires_ms=5000).run(0.01).reboot()
    bench.up.spoil = lambda data: data
    assert (outcomes(bench.run(2)), len(openings(bench))) == (["unknown"], 1)


def test_commands_wait_their_turn_or_expire(bench):
    for ticket in range(5):
        ask(bench, 20, expires_ms=100, ticket=ticket)
    assert Counter(outcomes(bench.run(1))) == {"fired": 3, "expired": 2}
    assert np.diff([start for start, _ in openings(bench)]) == pytest.approx(40.5 * MS, abs=MS / 2)


def test_board_itself_enforces_the_longest_pulse_and_the_duty(bench):
    for number in range(400):
        width_us = 500_001 if number < 10 else 100_000
        bench.down.send(bench.now_ns, encode(Pulse(number, 0, width_us, 2**47), bench.link.boot))
        bench.run(0.005)
    starts, lengths = zip(*openings(bench.run(0.2)), strict=True)
    assert (len(starts), set(lengths)) == (10, {100 * MS})
    assert min(np.diff(starts)) >= 200 * MS


@pytest.mark.parametrize("mishap", ["vanished host", "hung loop"])
def test_pulse_ends_on_time(bench, mishap):
    ask(bench, 300).run(0.01)
    bench.unplug() if mishap == "vanished host" else bench.stall_board(3600)
    bench.run(1).hardware.catch_up(bench.now_ns)  # timers, but no pass of the loop
    assert [length for _, length in openings(bench)] == [300 * MS]


@pytest.mark.parametrize("ending", [KeyboardInterrupt, MemoryError])
def test_ctrl_c_or_a_crash_ends_a_pulse_at_once(bench, ending):
    def rest(_slack_us):
        raise ending

    ask(bench, 300).run(0.01)
    with pytest.raises(ending):
        bench.board.run(rest)
    assert [length for _, length in openings(bench)] == [pytest.approx(10 * MS, abs=MS)]


def test_pulses_that_are_asked_for_together_fire_together(bench):
    for ticket, output in enumerate(("valve", "ttl", "sync")):
        bench.link.commands.add(ticket, output, 5000, bench.now_ns + 100 * MS)
    rises_ns = [time_ns for time_ns, _, level in bench.run(0.2).truth if level]
    assert rises_ns == [rises_ns[0]] * 3


def test_active_low_output_rests_high():
    profile = Pins().profile
    profile["outputs"][0]["active"] = 0
    bench = ask(Bench(profile=profile).run(0.25)).run(0.1)
    assert [(pin, level) for _, pin, level in bench.truth] == [(VALVE, 0), (VALVE, 1)]


def test_through_every_fault_each_command_has_one_true_outcome_and_none_fires_late():
    chance, faults, deadlines = random.Random(3), Counter(), []
    bench = Bench(seed=3).run_until_open()
    bench.up.spoil, bench.down.spoil = spoiler(chance, faults), spoiler(chance, faults)
    for ticket in range(1500):
        deadlines.append(bench.now_ns + 60 * MS)
        width_us = 1000 + 3 * ticket  # which names it, also on a clock that drifts
        bench.link.commands.add(ticket, "valve", width_us, deadlines[-1])
        bench.run(chance.expovariate(1000 if ticket % 25 == 0 else 40))
        if ticket % 25 == 0:
            upset(bench, chance, faults)
    bench.run(5)

    told = {outcome.ticket: outcome.outcome for outcome in bench.of(PulseOutcome)}
    assert sorted(told) == [*range(1500)] == sorted(it.ticket for it in bench.of(PulseOutcome))
    fired = [(round((length / 1000 - 1000) / 3), start) for start, length in openings(bench)]
    whole = [(ticket, start) for ticket, start in fired if 0 <= ticket < 1500]
    assert len({ticket for ticket, _ in whole}) == len(whole) > 500
    assert all(start <= deadlines[ticket] for ticket, start in whole)
    assert {told[ticket] for ticket, _ in whole} <= {"fired", "unknown"}
    assert {t for t, outcome in told.items() if outcome == "fired"} <= {t for t, _ in whole}


def test_flicker_within_the_quiet_time_is_one_light_from_its_first_edge_to_its_last(tmp_path):
    wheel = [
        (t, "photodiode", lit) for t, _, lit in taps(0.1 + np.arange(12) / 120, length_s=0.002)
    ]
    pins = pins_of(tmp_path, 'inputs.photodiode = { pin = 10, active = "high", debounce_ms = 25 }')
    bench = Bench(wheel, pins=pins).run(0.5)
    on, off = bench.edges
    assert [on.device_us, off.device_us] == [bench.crystal(bench.truth[n][0]) for n in (0, -1)]
    assert (on.value, off.value, off.time_ns - on.time_ns < SECOND / 10) == (1, 0, True)
