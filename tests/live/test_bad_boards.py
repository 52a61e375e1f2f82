"""Floods, missed samples and a resonator, from a virtual board to the tables."""

import signal
import time

import numpy as np

import looprig
from tests.support.contacts import alternating, flickering
from tests.support.experiments import board_seats, game
from tests.support.processes import eventually, taps

TRIALS = {"batches": 1, "trials_per_batch": 6, "trial_limit_s": 0.6, "step_px": 1.0}


def test_flood_is_a_gap_on_its_own_input_and_flags_trials_only_if_that_is_a_seats(lab):
    edges = alternating(flickering(0.3, 3, 5000), "photodiode")
    edges += alternating(flickering(1.5, 1.2, 5000), "button1") + taps(np.arange(0.5, 3.5, 0.1))
    lab.board("left", edges, truth="truth.csv")
    session = lab.session(game(board_seats("left", 0, 1), agents=6, **TRIALS), "--headless")
    session.says("photodiode floods")
    assert session.finish() == 0
    assert sum("floods" in line for line in session.out + session.err) == 2

    s, truth = looprig.load(lab.folder / "s.mcap"), lab.table("truth.csv")
    truth["time_s"] = (truth.time_ns - s.header.started_ns) / 1e9
    assert sorted(zip(s.gaps.stream, s.gaps.cause, strict=True)) == [
        ("button1", "muted"),
        ("photodiode", "muted"),
    ]
    for gap in s.gaps.itertuples():
        flood_s = truth.time_s[truth.input == gap.stream]
        assert flood_s.min() < gap.from_s < flood_s.min() + 0.1
        assert gap.to_s > flood_s.max()
    (gap,) = s.gaps.query("stream == 'button1'").itertuples()
    is_touched = (s.trials.start_s <= gap.to_s) & (s.trials.end_s >= gap.from_s)
    assert list(s.trials.gap) == list(is_touched)
    assert not is_touched.all()
    assert list(s.inputs.query("seat == 0").value) == [1, 0] * 30
    assert list(s.inputs.query("seat == 1").value) == [1, 0]
    assert s.inputs.query("seat == 1").error_s.max() < 0.9  # it is released when it is muted
    lab.run("replay", "s.mcap", "--verify")


def test_resonators_exported_times_are_inside_their_bounds_and_missed_samples_are_counted(lab):
    moves = [(n / 10, "x", n % 2 * 0.5) for n in range(1, 600)]
    board = lab.board("left", moves, "--drift-ppm", -5500, truth="truth.csv")
    text = 'task = "rotation"\n[boards.left]\nport = "left"\n[[seats]]\nboard = "left"'
    session = lab.session(text, "--headless")

    def samples():
        return len(looprig.load(lab.folder / "s.mcap").samples)

    session.says("has started")
    eventually(lambda: samples() > 1000)
    board.send_signal(signal.SIGSTOP)
    session.says("gone silent")
    time.sleep(0.3)  # so that the stall outlasts the ring of the board
    board.send_signal(signal.SIGCONT)
    session.says("(missed)")
    assert session.interrupt() == 0

    s = looprig.load(lab.folder / "s.mcap")
    (gap,) = s.gaps.itertuples()
    periods = np.round(np.diff(s.samples.time_s) * 1000 * (1 - 5500e-6))
    assert (gap.stream, gap.cause) == ("samples", "missed")
    assert (periods - 1).sum() == gap.lost
    moved_s = (lab.table("truth.csv").time_ns - s.header.started_ns) / 1e9
    is_new = np.append(False, (np.diff(s.samples.x_counts) != 0) & (periods == 1))
    for sample in s.samples[is_new].itertuples():
        lag_s = sample.time_s - moved_s[(moved_s - sample.time_s).abs().idxmin()]
        assert -sample.error_s <= lag_s <= 0.00101 + sample.error_s


def test_outputs_of_one_event_fire_together(lab):
    lab.board("left", truth="truth.csv")
    outputs = "".join(
        f'[[outputs]]\nboard = "left"\noutput = "{name}"\non = "trial_start"\nexpires_ms = 500\n'
        for name in ("ttl", "sync")
    )
    text = game(board_seats("left", 0), more=outputs, trial_limit_s=0.3)
    assert lab.session(text, "--headless").finish() == 0
    fired = looprig.load(lab.folder / "s.mcap").outputs
    assert list(fired.outcome) == ["fired"] * 8
    assert list(fired.time_s[::2]) == list(fired.time_s[1::2])
