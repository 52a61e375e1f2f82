"""Another recorder's clock, by the sync pulses. The truth is the clock that the test gives it."""

import numpy as np
import pytest

import looprig
from looprig.analysis.alignment import align_pulses
from looprig.errors import InputError
from tests.support.commands import column
from tests.support.experiments import game
from tests.support.processes import eventually


def pulses(seed, count=3600, every_s=(0.5, 1.5)):
    return np.cumsum(np.random.default_rng(seed).uniform(*every_s, count))


def recorded(times_s, seed, rate_hz=30_000):
    """It misses a tenth, and both ends, and has only whole samples."""
    is_seen = np.random.default_rng(seed).random(len(times_s)) > 0.1
    return np.round(times_s[is_seen][len(times_s) // 20 : -len(times_s) // 9] * rate_hz) / rate_hz


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(("count", "wander_s"), [(40, 0), (3600, 0), (3600, 0.002)])
def test_drifting_recorder_that_misses_pulses_is_within_a_tenth_of_a_millisecond(
    seed, count, wander_s
):
    def clock(times_s):
        return 1234.5 + times_s * (1 + 100e-6) + wander_s * np.sin(times_s / 600)

    ours = pulses(seed, count)
    it = align_pulses(ours, theirs := recorded(clock(ours), seed))
    times_s = np.linspace(*it.to_session(theirs[[0, -1]]), 999)
    assert (it.sent, it.matched, it.strays) == (count, len(theirs), 0)
    assert np.abs(it.to_session(clock(times_s)) - times_s).max() < 1e-4
    assert np.abs(it.to_recorder(times_s) - clock(times_s)).max() < 1e-4
    assert it.drift_ppm == pytest.approx(100, abs=2)
    assert it.residual_s == pytest.approx(1 / 30_000 / 12**0.5, rel=0.5)


@pytest.mark.parametrize("rate_hz", [250, 30_000])
def test_long_hole_stray_edges_and_other_sessions_in_the_same_recording(rate_hz):
    ours, chance = pulses(1, 1000), np.random.default_rng(2)
    kept = recorded(np.r_[ours[:300], ours[700:]] * 1.004, 3, rate_hz)
    theirs = np.r_[pulses(4, 500) - 600, kept, chance.uniform(0, 1000, 30), pulses(5, 500) + 1100]
    it = align_pulses(ours, chance.permutation(theirs) + 1.8e9)
    assert it.matched == pytest.approx(len(kept), abs=1)
    assert np.abs(it.to_session(ours * 1.004 + 1.8e9) - ours).max() < 0.2 / rate_hz + 1e-5


@pytest.mark.parametrize("seed", range(40))
def test_another_sessions_pulses_are_refused(seed):
    count = (12, 50, 400, 3600)[seed % 4]
    with pytest.raises(InputError, match="not this session's"):
        align_pulses(pulses(seed), pulses(seed + 100, count))


def test_pulses_that_fit_twice_are_refused():
    ours = pulses(1, 200)
    with pytest.raises(InputError, match="more than one place"):
        align_pulses(np.arange(200.0), np.arange(50.0))
    with pytest.raises(InputError, match="more than one place"):
        align_pulses(ours, np.r_[ours[:100], ours[100:] + 500])


def test_recorder_on_a_virtual_boards_pin_gives_its_events_the_sessions_times(lab):
    lab.board("box", (), "--drift-ppm", 30, truth="truth.csv")
    outputs = '[boards.box]\nport = "box"\n[[outputs]]\nboard = "box"\noutput = "sync"\n'
    outputs += 'every_s = [0.02, 0.12]\nexpires_ms = 500\n[[outputs]]\nboard = "box"\n'
    outputs += 'output = "ttl"\non = "trial_start"\nexpires_ms = 500\n'
    session = lab.session(game(more=outputs, batches=99, trial_limit_s=0.3), "--headless")
    eventually(lambda: len(lab.table("truth.csv")) > 200)
    assert session.interrupt() == 0
    truth = lab.table("truth.csv").query("value == 1")
    truth["sample"] = ((truth.time_ns - truth.time_ns.min()) * (1 + 100e-6) * 30e-6).round()
    truth.query("input == 'sync'").sample(frac=0.9, random_state=1).to_csv(lab.folder / "p.csv")
    truth.query("input == 'ttl'").to_csv(lab.folder / "t.csv", index=False)
    options = "--column", "sample", "--rate-hz", 30_000
    lab.run("align", "s.mcap", "p.csv", *options, "--times", "t.csv", "--out", "o.csv").says("ppm")
    fired = looprig.load(lab.folder / "s.mcap").outputs.query("output == 'ttl'").time_s.dropna()
    mapped_s = [float(it) for it in column(lab.folder / "o.csv", "session_s")]
    assert mapped_s == pytest.approx(fired.tolist(), abs=1e-4)
    lab.run("align", "s.mcap", "p.csv", "--column", "sample", status=2).says("in seconds")
