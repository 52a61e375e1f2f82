"""Finds the edge of a photodiode or a microphone that belongs to each flash or sound."""

import numpy as np
import pandas as pd

LONGEST_LAG_S = 0.5
_APART_S = 0.125  # a flash of 100 ms, and the darkness after it


def rises_of(edges: pd.DataFrame, quiet_s: float) -> np.ndarray:
    """The times at which a sensor came on. After less than `quiet_s`, that is only flicker."""
    edges = edges.sort_values("time_s", kind="stable")
    times_s, is_on = edges["time_s"].to_numpy(float), edges["value"].to_numpy() == 1
    return times_s[is_on & (np.diff(times_s, prepend=-np.inf) >= quiet_s)]


def sensed(
    earliest_s: np.ndarray, told_s: np.ndarray, rises_s: np.ndarray, tolerance_s: float
) -> np.ndarray:
    """The rise of each stimulus, or NaN. None can have come before its `earliest_s`.

    `told_s` is when the page says that each came, or NaN. Stimuli that follow each other closely
    are a burst, and have one lag: the usual one, or that of the first rise if it explains more.
    """
    found_s = np.full(len(earliest_s), np.nan)
    if not (len(earliest_s) and len(rises_s)):
        return found_s
    order = np.argsort(earliest_s, kind="stable")
    bursts = np.split(order, np.flatnonzero(np.diff(earliest_s[order]) >= _APART_S) + 1)
    leaders = np.array([burst[0] for burst in bursts])
    starts_s = earliest_s[leaders]
    firsts_s = np.append(rises_s, np.nan)[np.searchsorted(rises_s, starts_s)]
    ends_s = np.minimum(starts_s + LONGEST_LAG_S, np.append(starts_s[1:], np.inf))
    firsts_s[firsts_s > ends_s] = np.nan
    lags_s = firsts_s - told_s[leaders]
    usual_s = float(pd.Series(lags_s).dropna().median())

    for burst, first_s, lag_s in zip(bursts, firsts_s, lags_s, strict=True):
        guesses = (
            _nearest(told_s[burst] + guess_s, rises_s, tolerance_s) for guess_s in (usual_s, lag_s)
        )
        found_s[burst] = max(guesses, key=lambda guess: len(set(guess[~np.isnan(guess)])))
        if np.isnan(told_s[burst[0]]):
            found_s[burst[earliest_s[burst] == earliest_s[burst[0]]]] = first_s
    return found_s


def _nearest(expected_s: np.ndarray, rises_s: np.ndarray, tolerance_s: float) -> np.ndarray:
    after = np.searchsorted(rises_s, expected_s - tolerance_s)
    found_s = np.where(after < len(rises_s), rises_s[after % len(rises_s)], np.nan)
    return np.where(found_s <= expected_s + tolerance_s, found_s, np.nan)
