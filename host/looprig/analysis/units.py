"""Counts each group, or each person, once, however many sessions they have played."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence

from looprig.analysis.data import Data
from looprig.analysis.intervals import weighted_mean

Values = Mapping[str, float]


def shares_of_unit(sessions: Sequence[Data]) -> list[float]:
    """A session weighs as much as it has trials in use, so that a false start counts for little."""
    counts, totals = [int(data.is_used.sum()) for data in sessions], Counter[Hashable]()
    for data, count in zip(sessions, counts, strict=True):
        totals[data.unit] += count
    return [count / max(1, totals[data.unit]) for data, count in zip(sessions, counts, strict=True)]


def unit_means(sessions: Sequence[Data], values: Sequence[Values]) -> dict[Hashable, Values]:
    """Takes each session's measures. Gives each unit's, from its sessions that have them."""
    units: dict[Hashable, list[tuple[Values, float]]] = defaultdict(list)
    for data, own, share in zip(sessions, values, shares_of_unit(sessions), strict=True):
        units[data.unit].append((own, share))
    return {unit: _mean(parts) for unit, parts in units.items()}


def _mean(parts: Sequence[tuple[Values, float]]) -> Values:
    names = dict.fromkeys(name for values, _ in parts for name in values)
    shares = [share for _, share in parts]
    return {
        name: float(weighted_mean([values.get(name, float("nan")) for values, _ in parts], shares))
        for name in names
    }
