import math

import numpy as np
import pytest

from looprig.analysis.intervals import Estimate, mean_across


@pytest.mark.parametrize("units", [4, 40])
@pytest.mark.slow
def test_interval_of_a_mean_holds_the_truth_99_times_in_100(units):
    samples = np.random.default_rng(1).normal(size=(units, 600))
    estimates = mean_across([dict(enumerate(unit)) for unit in samples], {}).values()
    assert 0.975 <= np.mean([it.low <= 0 <= it.high for it in estimates]) < 1


def test_one_unit_has_no_interval_and_a_rate_stays_within_its_bounds():
    assert format(mean_across([{"s": 0.5}, {"s": math.nan}], {})["s"], ".1f") == "0.5"
    assert mean_across([{"s": 0.2}, {"s": 0.8}], {"s": (0, 1)})["s"] == Estimate(0.5, 0, 1)


def test_one_infinite_unit_makes_the_mean_infinite_but_not_every_resample():
    assert format(mean_across([{"t": 2}, {"t": 2}, {"t": math.inf}], {})["t"], ".0f") == "∞ [2, ∞]"
