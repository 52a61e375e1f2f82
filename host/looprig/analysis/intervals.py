"""99% intervals, from resampling whole units such as batches, groups or people."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtrit

_TAIL = 0.005
_RESAMPLES = 1000
_AT_ONCE = 100  # resamples, which bounds the memory

Statistics = Callable[[np.ndarray], Mapping[str, np.ndarray]]
"""Takes a row of weights per resample, a weight for each unit. Gives a value per row, by name."""

Bounds = Mapping[str, tuple[float, float]]


@dataclass(frozen=True)
class Estimate:
    """A value with its interval, whose ends are NaN if there were too few units."""

    value: float
    low: float = math.nan
    high: float = math.nan

    def __format__(self, form: str) -> str:
        if math.isnan(self.value):
            return "\N{EN DASH}"
        interval = "" if math.isnan(self.low) else f" [{self.low:{form}}, {self.high:{form}}]"
        return f"{self.value:{form}}{interval}".replace("inf", "∞")


def bootstrap(statistics: Statistics, units: int, bounds: Bounds) -> dict[str, Estimate]:
    """Percentile intervals, widened as Student's t widens a normal one: alone they are too
    narrow for few units. `bounds` are the values that a statistic can have.
    """
    values = {name: float(row[0]) for name, row in statistics(np.ones((1, units))).items()}
    if units < 2:
        return {name: Estimate(value) for name, value in values.items()}
    weights = np.random.default_rng(0).multinomial(units, np.full(units, 1 / units), _RESAMPLES)
    parts = [statistics(part) for part in np.split(weights.astype(float), _RESAMPLES // _AT_ONCE)]
    widening = float(stdtrit(units - 1, _TAIL) / ndtri(_TAIL)) * math.sqrt(units / (units - 1))
    estimates: dict[str, Estimate] = {}
    for name, value in values.items():
        resampled = np.concatenate([part[name] for part in parts])
        ends = percentile_interval(resampled[~np.isnan(resampled)])
        if math.isfinite(value):
            ends = [value + widening * (end - value) for end in ends]
        low, high = np.clip(ends, *bounds.get(name, (-math.inf, math.inf))).tolist()
        estimates[name] = Estimate(value, low, high)
    return estimates


def percentile_interval(resampled: np.ndarray) -> list[float]:
    """The central 99%, along the first axis."""
    if not len(resampled):
        return [math.nan, math.nan]
    return np.quantile(resampled, [_TAIL, 1 - _TAIL], axis=0, method="closest_observation").tolist()


def mean_across(units: Sequence[Mapping[str, float]], bounds: Bounds) -> dict[str, Estimate]:
    """The mean of each value over the units that have it."""
    estimates: dict[str, Estimate] = {}
    for name in dict.fromkeys(name for unit in units for name in unit):
        values = np.array([unit.get(name, math.nan) for unit in units], dtype=float)
        values = values[~np.isnan(values)]

        def mean(weights: np.ndarray, name: str = name, values: np.ndarray = values) -> dict:
            return {name: ratio((weights * np.where(weights, values, 0)).sum(1), weights.sum(1))}

        estimates |= bootstrap(mean, len(values), bounds)
    return estimates


def ratio(numerator: ArrayLike, denominator: ArrayLike) -> np.ndarray:
    """Divides, and gives NaN where the denominator is 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(np.equal(denominator, 0), np.nan, np.divide(numerator, denominator))


def mean_of_known(values: ArrayLike, axis: int | None = None) -> np.ndarray:
    """The mean of the values that are not NaN, or NaN if there are none."""
    return ratio(np.nansum(np.asarray(values, float), axis), np.sum(~np.isnan(values), axis))


def weighted_mean(values: ArrayLike, weights: Sequence[float]) -> np.ndarray:
    """Along the first axis, of the values that are known."""
    known = np.moveaxis(np.asarray(values, float), 0, -1)
    return ratio(np.nansum(known * weights, -1), (~np.isnan(known) * np.asarray(weights)).sum(-1))


def as_facts(estimates: Mapping[str, Estimate]) -> dict[str, object]:
    """Each value under its name, and the intervals together."""
    intervals = {name: [estimate.low, estimate.high] for name, estimate in estimates.items()}
    return {
        **{name: estimate.value for name, estimate in estimates.items()},
        "intervals": intervals,
    }
