import cmath
import math
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from looprig.engine.engine import Status
from looprig.engine.inputs import Chord
from looprig.offline.simulate import play
from tests.support.experiments import KEY_SEAT, ByHand, experiment, game


def hand(agents=8, **settings):
    """The first trial begins at 6 s."""
    return ByHand(experiment(game(agents=agents, **{"countdown_s": 3, "step_px": 10} | settings)))


def seat_in(hand, slot):
    return next(row for row in hand.rows("directions") if row.slot == slot)


def test_batch_opens_with_three_seconds_of_orange_and_three_of_countdown():
    game, seen = hand(), []
    for second in range(7):
        game.at(second + 0.5)
        seen.append((game.task.state().phase, game.task.state().seconds_left))
    assert seen == [
        *(("reshuffle", left) for left in (3, 2, 1)),
        *(("countdown", left) for left in (3, 2, 1)),
        ("trial", 0),
    ]


def test_press_during_countdown_does_not_move_cursor():
    game = hand()
    before = game.task.state().cursor
    game.press(4)
    assert (game.rows("presses"), game.task.state().cursor) == ([], before)


def test_press_moves_one_step_along_the_seats_direction_and_a_release_does_nothing():
    game = hand()
    game.press(6.5, seat=3)
    game.at(6.6, game.edge(6.6, seat=3, value=0))
    (trial,), (move,) = game.rows("trials"), game.rows("presses")
    step = complex(move.x - trial.start_x, move.y - trial.start_y)
    assert step == pytest.approx(cmath.rect(10, game.rows("directions")[3].angle_rad))
    assert game.task.state().cursor == (move.x, move.y)


def test_opposite_presses_at_one_instant_cancel():
    game = hand(step_px=800)
    game.at(6.5, Chord(tuple(game.edge(6.5, seat_in(game, slot).seat) for slot in (1, 5))))
    assert game.task.state().cursor == pytest.approx(game.task.state().start)


def test_cursor_stays_in_the_field():
    game = hand(step_px=500, target_radius_px=1)
    for n in range(20):
        game.press(6.1 + n / 10)
    x, y = game.task.state().cursor
    assert x in (0, 1980) or y in (0, 1080)


@pytest.mark.parametrize("seats", [3, 8, 256])
def test_directions_are_equally_spaced(seats):
    angles = sorted(row.angle_rad for row in hand(seats).rows("directions"))
    assert np.diff(angles) == pytest.approx([math.tau / seats] * (seats - 1))


def test_layouts_and_deals_are_uniform_and_inside_the_margins():
    game = hand(batches=1500, trials_per_batch=1, countdown_s=0, trial_limit_s=1)
    game.at(2000)
    assert game.engine.status is Status.ENDED
    assert not any(outcome.reached for outcome in game.rows("outcomes"))
    starts = np.array([complex(t.start_x, t.start_y) for t in game.rows("trials")])
    targets = np.array([complex(t.target_x, t.target_y) for t in game.rows("trials")])
    assert np.abs(targets - starts) == pytest.approx(840)
    both = np.concatenate([starts, targets])
    assert (both.real.min(), both.real.max()) == pytest.approx((198, 1782), abs=5)
    assert (both.imag.min(), both.imag.max()) == pytest.approx((108, 972), abs=2)
    assert stats.kstest(np.angle(targets - starts) % math.tau / math.tau, "uniform").pvalue > 0.001
    slots = [row.slot for row in game.rows("directions") if row.seat == 0]
    assert stats.chisquare(np.bincount(slots)).pvalue > 0.001


def rows(text, *tables):
    steps = []
    play(experiment(text), steps.append)
    return [
        SimpleNamespace(**row.values) for step in steps for row in step.rows if row.table in tables
    ]


def test_trial_ends_at_the_first_press_within_20_px_of_the_target():
    distances = []
    for row in rows(game(step_px=10.0), "trials", "presses"):
        if hasattr(row, "target_x"):
            target = row.target_x, row.target_y
            distances.append([])
        else:
            distances[-1].append(math.dist(target, (row.x, row.y)))
    assert len(distances) == 4
    assert all(trial[-1] <= 20 < min(trial[:-1]) for trial in distances)


def test_one_seed_gives_the_same_targets_and_directions_whoever_plays():
    others = game(KEY_SEAT, agents=7, model="bayes", timing="lockstep")
    assert rows(game(), "trials", "directions") == rows(others, "trials", "directions")
