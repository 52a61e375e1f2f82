"""Compares a study's conditions, with the group as the unit."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import fdtrc, stdtrit

from looprig.analysis.data import Data
from looprig.analysis.intervals import Bounds, Estimate, ratio
from looprig.analysis.units import Values, unit_means
from looprig.errors import InputError, choices

LEVEL = 0.05
_UNBOUNDED = (-math.inf, math.inf)


def anova_p(samples: Sequence[np.ndarray]) -> np.ndarray:
    """The p of a one-way ANOVA, with groups along each sample's last axis. NaN if undefined."""
    sizes = [sample.shape[-1] for sample in samples]
    grand = np.concatenate(samples, axis=-1).mean(-1)
    between = sum(
        size * (sample.mean(-1) - grand) ** 2 for size, sample in zip(sizes, samples, strict=True)
    )
    within = sum(size * sample.var(-1) for size, sample in zip(sizes, samples, strict=True))
    of_between, of_within = len(sizes) - 1, sum(sizes) - len(sizes)
    return fdtrc(of_between, of_within, ratio(between * of_within, within * of_between))


def primary_measure(named: str | None, measures: Sequence[str]) -> str:
    """The one that a study tests: the named one, or else the first. Raises InputError."""
    if named is not None and named not in measures:
        raise InputError(f"the task has no measure {named!r}; {choices(named, measures)}")
    return named or measures[0]


def condition_means(
    sessions: Sequence[Data], values: Sequence[Values], bounds: Bounds
) -> dict[str, dict[str, Estimate]]:
    """By measure and condition: the mean of its groups, for every table and figure of them."""
    groups = _groups(sessions, values)
    return {str(name): _means(groups[name], bounds.get(str(name), _UNBOUNDED)) for name in groups}


@dataclass(frozen=True)
class Contrast:
    """The difference between two conditions in the primary measure."""

    pair: str
    difference: Estimate
    p: float


@dataclass(frozen=True)
class Comparison:
    """`groups` has a row of measures for each group. `means` and `p` are by measure.

    The `primary` measure comes first. It is the study's test, and the other p are adjusted.
    """

    groups: pd.DataFrame
    primary: str
    means: Mapping[str, Mapping[str, Estimate]]
    p: Mapping[str, float]
    contrasts: Sequence[Contrast]

    @classmethod
    def of(
        cls, sessions: Sequence[Data], values: Sequence[Values], bounds: Bounds, named: str | None
    ) -> Self:
        """Takes each session's measures. The primary one is the `named` one, or else the first."""
        groups, means = _groups(sessions, values), condition_means(sessions, values, bounds)
        primary = primary_measure(named, list(means))
        others = _holm({name: _p(groups[name]) for name in means if name != primary})
        p = {primary: _p(groups[primary]), **others}
        contrasts = _contrasts(samples_of(groups[primary]), bounds.get(primary, _UNBOUNDED))
        return cls(groups, primary, {name: means[name] for name in p}, p, contrasts)

    @property
    def conditions(self) -> list[str]:
        """The names of the conditions."""
        return list(self.groups.index.unique(0))

    def facts(self) -> dict[str, Any]:
        """The comparison, for JSON."""
        contrasts = [
            {
                "pair": contrast.pair,
                "difference": contrast.difference.value,
                "interval": [contrast.difference.low, contrast.difference.high],
                "p": contrast.p,
            }
            for contrast in self.contrasts
        ]
        groups = self.groups.rename_axis(["condition", "study", "group"]).reset_index()
        return {
            "measure": self.primary,
            "p": self.p[self.primary],
            "differ": self.p[self.primary] < LEVEL,
            "level": LEVEL,
            "contrasts": contrasts,
            "measures": {name: {"means": self.means[name], "p": p} for name, p in self.p.items()},
            "groups": groups.to_dict("records"),
        }


def _groups(sessions: Sequence[Data], values: Sequence[Values]) -> pd.DataFrame:
    """A row for each group, by its condition, study and number. All sessions are a study's."""
    places = {data.unit: data.allocation for data in sessions if data.allocation}
    means = unit_means(sessions, values)
    keys = [(place.condition, place.study, place.group) for place in places.values()]
    rows = [means[unit] for unit in places]
    return pd.DataFrame(rows, pd.MultiIndex.from_tuples(keys), dtype=float).sort_index()


def samples_of(values: pd.Series) -> dict[str, np.ndarray]:
    """The groups' values of one measure, for each condition that has any."""
    return {str(name): sample.to_numpy() for name, sample in values.dropna().groupby(level=0)}


def _means(values: pd.Series, bounds: tuple[float, float]) -> dict[str, Estimate]:
    """With Student's interval at the test's level, cut to the values that the measure can have."""
    means: dict[str, Estimate] = {}
    for name, sample in samples_of(values).items():
        mean, margin = sum(sample.tolist()) / len(sample), math.nan
        if len(sample) > 1 and math.isfinite(mean):
            error = sample.std(ddof=1) / math.sqrt(len(sample))
            margin = float(stdtrit(len(sample) - 1, 1 - LEVEL / 2) * error)
        means[name] = Estimate(mean, *np.clip([mean - margin, mean + margin], *bounds).tolist())
    return means


def _p(values: pd.Series) -> float:
    samples = samples_of(values)
    if len(samples) < 2 or np.isinf(values).any():
        return math.nan
    return float(anova_p([*samples.values()]))


def _holm(unadjusted: Mapping[str, float]) -> dict[str, float]:
    """Adjusts the p that are known for their number, by Holm's method."""
    known = [name for name, p in unadjusted.items() if not math.isnan(p)]
    adjusted, least = dict(unadjusted), 0.0
    for rank, name in enumerate(sorted(known, key=unadjusted.__getitem__)):
        least = adjusted[name] = min(1, max(least, (len(known) - rank) * unadjusted[name]))
    return adjusted


def _contrasts(samples: Mapping[str, np.ndarray], bounds: tuple[float, float]) -> list[Contrast]:
    """Tukey's, from the same spread within conditions as the analysis of variance."""
    from scipy.stats import studentized_range  # it takes half a second to import

    freedom = sum(len(sample) - 1 for sample in samples.values())
    if (
        len(samples) < 2
        or not freedom
        or any(np.isinf(sample).any() for sample in samples.values())
    ):
        return []
    variance = sum(len(sample) * sample.var() for sample in samples.values()) / freedom
    if not variance:
        return []
    ranges: Any = studentized_range(len(samples), freedom)
    critical, span = ranges.isf(LEVEL), bounds[1] - bounds[0]
    contrasts: list[Contrast] = []
    for (first, one), (second, other) in combinations(samples.items(), 2):
        difference = other.mean() - one.mean()
        error = math.sqrt(variance / 2 * (1 / len(one) + 1 / len(other)))
        ends = np.clip([difference - critical * error, difference + critical * error], -span, span)
        p = float(ranges.sf(abs(difference) / error))
        contrasts.append(
            Contrast(f"{second} less {first}", Estimate(difference, *ends.tolist()), p)
        )
    return contrasts
