import json
import math
import random
import subprocess

import pytest

from looprig.boards.link.identify import identify
from looprig.boards.tools.calibrate import fit_stick
from looprig.core.cursor import Calibration, Cursor
from looprig.errors import InputError
from looprig.wire.news import SampleBlock
from tests.support.bench import Bench
from tests.support.experiments import board_seats, game
from tests.support.processes import eventually


def rim(count, centre=(30_000, 35_000), throw=25_000):
    angles = [math.tau * n / 100 for n in range(count)]
    return [(centre[0] + throw * math.cos(a), centre[1] + throw * math.sin(a)) for a in angles]


def test_fit_finds_centre_and_range_and_ignores_a_spike():
    rest = [(30_000 + n % 3 * 250 - 250, 35_000) for n in range(999)]
    fitted = fit_stick(rest, [*rim(3000), (65_535, 0)])
    assert (fitted.centre, fitted.low, fitted.high) == (
        (30_000, 35_000),
        (5000, 10_000),
        (55_000, 60_000),
    )
    assert fitted.dead_zone == 0.055


@pytest.mark.parametrize(
    ("rest", "sweep", "message"),
    [
        ([(30_000, 35_000)], [(x, 35_000) for x, _ in rim(500)], "y axis rested at 35000"),
        (rim(500, throw=9000), rim(500), "moved while it was to rest"),
    ],
)
def test_bad_measurement_is_refused(rest, sweep, message):
    with pytest.raises(InputError, match=message):
        fit_stick(rest, sweep)


@pytest.mark.slow
def test_cursor_does_not_creep_in_a_minute_of_a_noisy_stick_that_rests_off_centre():
    """2% of its whole travel off centre on both axes, and never calibrated."""
    chance = random.Random(1)
    noise = [(n / 1000, axis, chance.gauss(0.04, 0.003)) for n in range(60_000) for axis in "xy"]
    bench = Bench(noise, stick_hz=1000).run(60)

    def travel(calibration):
        cursor = Cursor((-1e6, -1e6), (1e6, 1e6))
        for block in bench.of(SampleBlock):
            for deflection in calibration.deflections(block.x, block.y):
                cursor.drive(deflection, speed=500, duration_s=0.001)
        return math.hypot(*cursor.position)

    assert travel(bench.link.description.stick_calibration) == 0
    assert travel(Calibration(dead_zone=0)) > 1000


def test_stick_calibration_is_kept_through_a_restart_and_recorded_with_the_session(lab):
    circle = [(2.5 + n / 100, math.tau * n / 100) for n in range(900)]
    edges = [(t, "x", 0.1 + 0.7 * math.cos(a)) for t, a in circle]
    edges += [(t, "y", 0.8 * math.sin(a)) for t, a in circle]
    board = lab.board("left", [(0, "x", 0.1), *edges])
    lab.run("device", "calibrate", "left").says("Kept")
    board.interrupt()
    lab.board("left")
    kept = identify(str(lab.folder / "left")).stick_calibration
    assert (kept.low, kept.centre, kept.high) == ((13107, 6554), (36045, 32768), (58982, 58982))

    session = lab.session(game(board_seats("left", 0)), "--headless")
    session.says("has started")
    session.interrupt()
    lab.run("export", "s.mcap", "--to", "out")
    (row,) = lab.table("out/boards.csv").itertuples()
    assert (row.source, row.capture, row.stamp_error_s) == ("board:left", "virtual", 1e-6)
    assert json.loads(row.calibration)["stick"]["centre"] == [36045, 32768]


def test_valve_is_weighed_and_its_pulses_are_then_recorded_in_millilitres(lab):
    lab.board("left", truth="truth.csv")
    options = "--valve", "--pulses", 5, "--width-ms", 30, "--density", 1.04
    calibrating = lab.start("device", "calibrate", *options, stdin=subprocess.PIPE)
    print("\nheavy\n0,26 g", file=calibrating.stdin, flush=True)
    assert calibrating.finish() == 0
    calibrating.says("0.05 ml for each pulse of 30 ms")
    assert list(lab.table("truth.csv").value) == [1, 0] * 5

    output = '[[outputs]]\nboard = "left"\noutput = "valve"\non = "trial_start"\n'
    output += "[reward]\ncap_ml = 1\n"
    session = lab.session(game(board_seats("left", 0), more=output), "--headless")
    eventually(lambda: len(lab.table("truth.csv")) == 12)
    session.interrupt()
    lab.run("export", "s.mcap", "--to", "out")
    assert lab.table("out/outputs.csv")[["width_s", "ml"]].values[0].tolist() == [0.03, 0.05]
