"""Maps another recorder's clock onto a session's, by the sync pulses that both have.

The intervals between the pulses are random, so a few in a row fit in only one place. Each place
where some do is a guess. A guess is followed outwards, further and further. The best must
explain most of the recorder's pulses, and be the only one that does.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import make_interp_spline, make_lsq_spline

from looprig.errors import InputError

FEWEST_PULSES = 8
_MOST_DRIFT = 0.01
_JITTER_S = 0.005  # of one pulse: a recorder at 250 Hz is still within that
_NO_OUTLIER_S = 0.0003
_RUN = 3  # intervals in a row that make a guess
_MOST_ANCHORS, _MOST_GUESSES = 200, 40
_LEAST_SHARE = 0.7  # of the recorder's pulses during ours
_PULSES_PER_PIECE = 20  # at least

Pairs = tuple[np.ndarray, np.ndarray]
"""The indices of the recorder's pulses, and of the session's that they are."""


@dataclass(frozen=True)
class Alignment:
    """How a recorder's clock lies against a session's.

    `recorder_s` and `session_s` are the corners of the mapping, which is straight between them and
    beyond its ends. Of the `sent` pulses, so many were `matched`. The recorder had `strays` beside
    them. `residual_s` is the root mean square of what is left, and `worst_s` the largest.
    `drift_ppm` is positive if the recorder's clock is fast.
    """

    recorder_s: list[float]
    session_s: list[float]
    sent: int
    matched: int
    strays: int
    drift_ppm: float
    residual_s: float
    worst_s: float

    def to_session(self, times_s: ArrayLike) -> np.ndarray:
        """Takes seconds of the recorder, and gives those of the session's tables."""
        return make_interp_spline(self.recorder_s, self.session_s, k=1)(np.asarray(times_s, float))

    def to_recorder(self, times_s: ArrayLike) -> np.ndarray:
        """Undoes `to_session`."""
        return make_interp_spline(self.session_s, self.recorder_s, k=1)(np.asarray(times_s, float))

    def later_by(self, offset_s: float) -> Self:
        """The same mapping, onto a clock that began so much before the session's."""
        return replace(self, session_s=[time_s + offset_s for time_s in self.session_s])


def align_pulses(ours_s: ArrayLike, theirs_s: ArrayLike) -> Alignment:
    """Aligns the two clocks, ignoring NaN. Raises InputError unless there is exactly one match."""
    ours, theirs = np.unique(np.asarray(ours_s, float)), np.unique(np.asarray(theirs_s, float))
    theirs = theirs[~np.isnan(theirs)]
    if not np.isfinite(theirs).all():
        raise InputError("the recorder's times must all be numbers")
    for whose, times in (("the session", ours), ("the recorder", theirs)):
        if len(times) < FEWEST_PULSES:
            raise InputError(f"{whose} has {len(times)} pulses, and {FEWEST_PULSES} are needed")
    origin_s = theirs[0]  # which may be the seconds since 1970
    theirs = theirs - origin_s
    their_indices, our_indices = _match(ours, theirs)
    x, y = theirs[their_indices], ours[our_indices]
    corners, mapped = _fit(x, y)
    residuals_s = np.interp(x, corners, mapped) - y
    return Alignment(
        recorder_s=(corners + origin_s).tolist(),
        session_s=mapped.tolist(),
        sent=len(ours),
        matched=len(x),
        strays=len(theirs) - len(x),
        drift_ppm=float(1e6 * (np.polyfit(y, x, 1)[0] - 1)),
        residual_s=float(np.sqrt(np.mean(residuals_s**2))),
        worst_s=float(np.abs(residuals_s).max()),
    )


def _match(ours: np.ndarray, theirs: np.ndarray) -> Pairs:
    fitting, guesses = list[Pairs](), 0
    for their_first, our_first in _guesses(ours, theirs):
        if any(((pairs[0] == their_first) & (pairs[1] == our_first)).any() for pairs in fitting):
            continue
        pairs, guesses = _follow(ours, theirs, their_first, our_first), guesses + 1
        if _is_convincing(ours, theirs, pairs):
            fitting.append(pairs)
        if len(fitting) > 2 or guesses == _MOST_GUESSES:
            break
    if not fitting:
        raise InputError(
            "these are not this session's pulses, since their intervals fit nowhere; check the "
            "file, that the times are in seconds, and that they are of the pulses' beginnings alone"
        )
    best, *others = sorted(fitting, key=lambda pairs: -len(pairs[0]))
    for other in others:
        is_elsewhere = not set(zip(*other, strict=True)) & set(zip(*best, strict=True))
        if is_elsewhere and len(other[0]) > len(best[0]) / 2:
            raise InputError(
                "the pulses fit in more than one place; their intervals are too much alike, or the "
                "recorder's clock has begun anew, and each stretch must be aligned by itself"
            )
    return best


def _guesses(ours: np.ndarray, theirs: np.ndarray) -> Iterator[tuple[int, int]]:
    """The first pulses of runs whose intervals are alike, the most alike first."""
    our_runs, their_runs = (
        np.lib.stride_tricks.sliding_window_view(np.diff(times), _RUN) for times in (ours, theirs)
    )
    found: list[tuple[float, int, int]] = []
    for anchor in np.unique(np.linspace(0, len(their_runs) - 1, _MOST_ANCHORS).astype(int)):
        rates = our_runs.sum(axis=1) / their_runs[anchor].sum()
        misfits_s = np.abs(our_runs - rates[:, None] * their_runs[anchor]).max(axis=1)
        off_s = np.abs(rates - 1) * their_runs[anchor].sum()
        is_possible = off_s <= _MOST_DRIFT * their_runs[anchor].sum() + 2 * _JITTER_S
        misfits_s = np.where(is_possible, misfits_s + off_s / 10, np.inf)
        for place in np.argsort(misfits_s)[:2]:
            if misfits_s[place] <= 2 * _JITTER_S + off_s[place] / 10:
                found.append((float(misfits_s[place]), int(anchor), int(place)))
    return ((anchor, place) for _, anchor, place in sorted(found))


def _follow(ours: np.ndarray, theirs: np.ndarray, their_first: int, our_first: int) -> Pairs:
    """Extends a guess: each round predicts pulses twice as far out, from the matches so far."""
    pairs = their_first + np.arange(_RUN + 1), our_first + np.arange(_RUN + 1)
    middle_s, reach_s = theirs[pairs[0]].mean(), np.ptp(theirs[pairs[0]])
    while len(pairs[0]) > _RUN and reach_s < 4 * theirs[-1]:
        near = np.flatnonzero(np.abs(theirs - middle_s) <= reach_s)
        mapping = make_interp_spline(*_fit(theirs[pairs[0]], ours[pairs[1]]), k=1)
        expected_s = mapping(theirs[near])
        nearest = np.searchsorted((ours[:-1] + ours[1:]) / 2, expected_s)
        misses_s = np.abs(ours[nearest] - expected_s)
        by_miss = np.argsort(misses_s)[: np.count_nonzero(misses_s <= 2 * _JITTER_S)]
        best = by_miss[np.unique(nearest[by_miss], return_index=True)[1]]  # for each of ours
        pairs, reach_s = _without_outliers(ours, theirs, (near[best], nearest[best])), 2 * reach_s
    return pairs


def _without_outliers(ours: np.ndarray, theirs: np.ndarray, pairs: Pairs) -> Pairs:
    """A stray edge may lie near the place of a pulse that was missed."""
    x, y = theirs[pairs[0]], ours[pairs[1]]
    if len(x) < FEWEST_PULSES:
        return pairs
    misses_s = np.abs(np.interp(x, *_fit(x, y)) - y)
    is_kept = misses_s <= max(8 * np.median(misses_s), _NO_OUTLIER_S)
    return pairs[0][is_kept], pairs[1][is_kept]


def _is_convincing(ours: np.ndarray, theirs: np.ndarray, pairs: Pairs) -> bool:
    """Pulses from before or after the session do not count against it."""
    x, y = theirs[pairs[0]], ours[pairs[1]]
    if len(x) < FEWEST_PULSES:
        return False
    placed_s = np.polyval(np.polyfit(x, y, 1), theirs)
    during = int(np.count_nonzero((placed_s >= ours[0]) & (placed_s <= ours[-1])))
    return len(x) >= _LEAST_SHARE * during


def _fit(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The corners of as many straight pieces as Schwarz's criterion asks for."""
    fits, pieces = [], 1
    while pieces == 1 or pieces * _PULSES_PER_PIECE <= len(x):
        corners = x[np.linspace(0, len(x) - 1, pieces + 1).astype(int)]
        line = make_lsq_spline(x, y, np.r_[corners[0], corners, corners[-1]], k=1)
        variance = np.mean((line(x) - y) ** 2) + 1e-14  # below 0.1 µs, all are as good
        fits.append((len(x) * np.log(variance) + pieces * np.log(len(x)), corners, line(corners)))
        pieces *= 2
    return min(fits, key=lambda fit: fit[0])[1:]
