"""Loss, work, and the tests of the Crooks and Jarzynski theorems. Angles are in degrees."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from looprig.analysis.intervals import Estimate, percentile_interval
from looprig.tasks.rotation.schedule import BACKWARD, FORWARD

Loss = Callable[[np.ndarray], np.ndarray]
"""Of a response less its solution."""

GRID = np.linspace(-4, 4, 81)
BANDWIDTH = 0.7
_BETAS = np.arange(1, 21) / 4
_HAT_SD = 4
_RESAMPLES, _AT_ONCE = 1000, 50


def well(bias: float) -> Loss:
    """The paper's loss: an inverted Gaussian, which is least at a miss of `bias`."""
    return lambda miss: 1 - np.exp(-((miss - bias) ** 2))


def hat(miss: np.ndarray) -> np.ndarray:
    """A loss that nobody minimises, since it peaks on the target."""
    squared = (miss / _HAT_SD) ** 2
    return 2 / (math.sqrt(3 * _HAT_SD) * math.pi**0.25) * (1 - squared) * np.exp(-squared / 2)


def work(responses: np.ndarray, solutions: tuple[int, ...], loss: Loss) -> np.ndarray:
    """For each run: what the loss gains from the moves of the solution, while the hand stays."""
    held = responses[..., :-1]
    return (loss(held - np.array(solutions[1:])) - loss(held - np.array(solutions[:-1]))).sum(-1)


def half_width(solutions: np.ndarray, responses: np.ndarray, bias: float) -> float:
    """c: the furthest that a response was from its own solution, or from the next."""
    misses = np.r_[responses - solutions, responses[:-1] - solutions[1:]] - bias
    return float(np.nanmax(np.abs(misses)))


def likeliest_beta(baseline: np.ndarray, bias: float, c: float) -> float:
    """The precision, from a grid, under which the baseline responses are likeliest."""
    misses = np.linspace(-c, c, 20_001)
    partitions = np.exp(-_BETAS[:, None] * well(0)(misses)).mean(1)  # over 2c, which cancels
    return float(_BETAS[np.argmax(-_BETAS * well(bias)(baseline).mean() - np.log(partitions))])


@dataclass(frozen=True)
class Works:
    """The work of each forward run and of each backward run."""

    forward: np.ndarray
    backward: np.ndarray

    @classmethod
    def of(cls, runs: tuple[np.ndarray, np.ndarray], loss: Loss) -> "Works":
        """Computes the runs' works under a loss."""
        return cls(work(runs[0], FORWARD, loss), work(runs[1], BACKWARD, loss))

    def log_ratio(self, at: np.ndarray, bandwidth: float = BANDWIDTH) -> np.ndarray:
        """L(W), the log of the forward density at W over the backward one at -W."""
        forward, backward = (
            _log_density(works, at, np.ones((1, len(works))), bandwidth)[0]
            for works in (self.forward, -self.backward)
        )
        return forward - backward

    @cached_property
    def curve(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """L on the grid over the resamples: its mean, and the ends of its band."""
        forward = _resampled(
            self.forward, 1, lambda counts: _log_density(self.forward, GRID, counts)
        )
        backward = _resampled(
            self.backward, 2, lambda counts: _log_density(-self.backward, GRID, counts)
        )
        low, high = np.array(percentile_interval(forward - backward))
        return (forward - backward).mean(0), low, high

    def coverage(self, beta: float) -> float:
        """The share of the grid on which the band contains Crooks's line."""
        _, low, high = self.curve
        return float(np.mean((low <= beta * GRID + 1e-9) & (beta * GRID - 1e-9 <= high)))

    def distance(self, beta: float) -> float:
        """d: how far the mean curve is from the line that Crooks predicts."""
        return float(np.abs(self.curve[0] - beta * GRID)[:-1].mean())

    def jarzynski(self, beta: float) -> Estimate:
        """The mean of exp(-βW) over the forward runs, which the theorem says is 1."""
        terms = np.exp(-beta * self.forward)
        means = _resampled(self.forward, 1, lambda counts: counts @ terms / len(terms))
        return Estimate(float(terms.mean()), *percentile_interval(means))

    def logistic(self) -> tuple[float, float]:
        """The slope and intercept that tell forward works from negated backward ones.

        NaN if they do not overlap, since a steeper slope then always fits better.
        """
        ones, zeros = self.forward, -self.backward
        if min(ones.max() - zeros.min(), zeros.max() - ones.min()) < 1e-9:
            return math.nan, math.nan
        labels = np.r_[np.ones(len(ones)), np.zeros(len(zeros))]
        design = np.c_[np.r_[ones, zeros], np.ones(len(labels))]

        def cost(line: np.ndarray) -> tuple[float, np.ndarray]:
            odds = design @ line
            mean = np.mean(np.logaddexp(0, odds) - labels * odds)
            return float(mean), design.T @ (expit(odds) - labels) / len(labels)

        slope, intercept = minimize(cost, np.zeros(2), jac=True, tol=1e-9).x
        return float(slope), float(intercept)


def holds_one(jarzynski: Estimate) -> bool:
    """Whether the estimate's interval contains 1."""
    return jarzynski.low - 1e-9 <= 1 <= jarzynski.high + 1e-9


def _log_density(
    works: np.ndarray, at: np.ndarray, counts: np.ndarray, bandwidth: float = BANDWIDTH
) -> np.ndarray:
    """Less a constant of the bandwidth, for each row of counts."""
    exponents = -(((at - works[:, None]) / bandwidth) ** 2) / 2
    peaks = exponents.max(0)
    return peaks + np.log(counts @ np.exp(np.maximum(exponents - peaks, -700)) / len(works))


def _resampled(
    works: np.ndarray, stream: int, statistic: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    random, chances = np.random.default_rng(stream), np.full(len(works), 1 / len(works))
    counts = (
        random.multinomial(len(works), chances, _AT_ONCE) for _ in range(_RESAMPLES // _AT_ONCE)
    )
    return np.concatenate([statistic(part) for part in counts])
