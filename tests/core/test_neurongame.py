import math

import numpy as np
import pytest
from scipy.special import i0e

from looprig.core.neurongame import Belief, Group

MS = 1_000_000
BIN_0 = math.radians(0.5)


def belief_of(count, resultant):
    """A belief from unit vectors that add up to `resultant`, pointing at the middle of bin 0."""
    belief, pairs = Belief(), count // 2
    spread = math.acos((resultant - count % 2) / (2 * pairs)) if pairs else 0
    for angle in [0] * (count % 2) + [spread, -spread] * pairs:
        belief.observe((7 * math.cos(BIN_0 + angle), 7 * math.sin(BIN_0 + angle)))
    return belief


def brute_force_utility(count, resultant, degrees):
    own, kappa = np.linspace(-np.pi, np.pi, 2000, endpoint=False), np.linspace(0, 50, 4000)[:, None]
    log_density = kappa * resultant * np.cos(own) - count * (np.log(i0e(kappa)) + kappa)
    density = np.trapezoid(np.exp(log_density - log_density.max()), axis=0)
    distance = np.abs(np.angle(np.exp(1j * (np.radians(degrees) - own))))
    return np.average(np.pi / 2 - distance, weights=density)


@pytest.mark.parametrize(
    ("count", "resultant", "published"),
    [
        (1, 1, (1.3436, 0.7638, 0.5110)),
        (3, 2, (0.9821, 0.6370, 0.4353)),
        (10, 6, (1.2542, 0.7619, 0.5117)),
    ],
)
def test_bayes_gives_the_specified_utilities(count, resultant, published):
    belief = belief_of(count, resultant)
    assert [belief.expected_utility(b) for b in (0, 45, 60)] == pytest.approx(published, abs=0.0014)


@pytest.mark.parametrize(("count", "resultant"), [(2, 0.1), (40, 39), (200, 20), (1000, 600)])
@pytest.mark.slow
def test_both_models_agree_with_brute_force(count, resultant):
    belief = belief_of(count, resultant)
    for degrees in (0, 80, 200):
        expected = brute_force_utility(count, resultant, degrees)
        assert belief.expected_utility(degrees) == pytest.approx(expected, abs=0.015)
        sampled = np.mean(belief.sampled_utilities(degrees, 20_000, seed=1))
        assert sampled == pytest.approx(expected, abs=0.02)


def test_without_observations_every_direction_is_as_likely():
    assert Belief().expected_utility(30) == 0
    utilities = Belief().sampled_utilities(30, 20_000, seed=1)
    assert np.mean(utilities) == pytest.approx(0, abs=0.02)
    assert np.std(utilities) == pytest.approx(math.pi / math.sqrt(12), abs=0.02)


class OnePlayer:
    """A sure Bayes player, which presses whenever it believes that it helps."""

    def __init__(self):
        sure = {"gain": 1e9, "learn_probability": 1, "noise_variance": 0, "gate": 1}
        timing = {"period_ns": 130 * MS, "jitter": 0.25, "delay_ns": 200 * MS}
        self.group = Group("bayes", {4: sure}, 1, **timing)
        self.now_ns, self.x, self.y, self.batch = 0, 0, 0, 0

    def see(self, after_ms, dx=0, dy=0, own=False, target=(0, 0)):
        self.now_ns, self.x, self.y = self.now_ns + after_ms * MS, self.x + dx, self.y + dy
        target = self.x + target[0], self.y + target[1]
        self.group.watch(self.now_ns, self.batch, 0, True, (self.x, self.y), target, [4] * own)

    def presses_ms(self, target):
        self.see(1000, target=target)
        start_ns, times = self.now_ns, []
        while (wake_ns := max(self.group.wake_ns, self.now_ns)) < start_ns + 30_000 * MS:
            self.now_ns = wake_ns
            times += [(time_ns - start_ns) / MS for _, time_ns in self.group.decide(wake_ns)]
        return times


def trained(other_after_ms):
    """Its own step goes right; another player's, a little later, goes twice as far left."""
    player = OnePlayer()
    player.see(0)
    for _ in range(100):
        player.see(500, dx=10, own=True)
        player.see(other_after_ms, dx=-20)
    return player


@pytest.mark.parametrize(("other_after_ms", "believed"), [(60, -1), (70, 1)])
def test_live_player_learns_from_the_whole_displacement_within_65_ms(other_after_ms, believed):
    player = trained(other_after_ms)
    assert len(player.presses_ms((believed, 0))) > 220
    assert len(player.presses_ms((-believed, 0))) <= 3


def test_live_player_sees_late_and_decides_every_130_ms_give_or_take_a_quarter():
    player = trained(70)
    player.presses_ms((-1, 0))
    times = player.presses_ms((1, 0))
    assert 200 <= times[0] <= 200 + 163
    assert (min(np.diff(times)), max(np.diff(times))) == pytest.approx((97.5, 162.5), abs=2)


def test_new_batch_wipes_what_was_learnt():
    player = trained(70)
    player.batch = 1
    assert 85 < len(player.presses_ms((-1, 0))) < 145
