"""Fits the strategies' weights to choices: once for some steps, or segment by segment."""

from functools import cache
from itertools import pairwise

import numpy as np
from scipy.optimize import nnls

from looprig.core.maze import Choices
from looprig.tasks.maze.models.change_points import best_cuts
from looprig.tasks.maze.models.recording import NONE, Recording

_RIDGE = 1e-3  # makes the best weights finite and unique
_TOLERANCE, _MOST_ITERATIONS = 1e-7, 100
_SHORTEST_WINDOW = 4
_MOST_CHANGES = 20


def likeliest(utilities: np.ndarray, is_open: np.ndarray, choices: np.ndarray) -> np.ndarray:
    """Weights of 0 or more. Each of Newton's steps is a problem of non-negative least squares."""
    size = utilities.shape[1]
    weights, factor, aim = np.zeros(size), np.empty((size, size)), np.empty(size)
    steps = Choices(np.ascontiguousarray(utilities), is_open, choices, weights)
    cost = steps.approximate(_RIDGE, factor, aim)
    for _ in range(_MOST_ITERATIONS):
        before, cost_before = weights.copy(), cost
        weights[:] = nnls(factor, aim)[0]
        while (cost := steps.approximate(_RIDGE, factor, aim)) > cost_before + _TOLERANCE:
            weights[:] = (weights + before) / 2
        if cost_before - cost < _TOLERANCE:
            break
    return weights


def dynamic(recording: Recording, choices: np.ndarray) -> np.ndarray:
    """The paper's two passes, which give raw weights for each step. Hidden choices are NONE."""
    utilities, is_open, length = recording.utilities, recording.is_open, len(recording)
    known = np.r_[0, np.cumsum(choices != NONE)].tolist()
    preferences = _preferences(utilities, is_open)

    def spans(cuts: list[int]) -> list[tuple[int, int]]:
        """One that is short, or has no choice, joins the one before it."""
        edges = [0, *cuts, length]
        kept = [
            a for a, b in pairwise(edges) if a and b - a >= _SHORTEST_WINDOW and known[b] > known[a]
        ]
        return list(pairwise([0, *kept, length]))

    @cache
    def refitted(start: int, end: int) -> tuple[float, np.ndarray]:
        """The cost at weights that add up to 1, and the raw weights."""
        steps = is_open[start:end], choices[start:end]
        sharing = _sharing(preferences[start:end])
        if sharing is None:
            weights = likeliest(utilities[start:end], *steps)
        else:
            weights = likeliest(sharing @ utilities[start:end], *steps) @ sharing
        return Choices(utilities[start:end], *steps, _scaled(weights)).cost(), weights

    series = np.empty((length, utilities.shape[1]))
    for start, end in spans(_first_cuts(recording, choices)):
        series[start:end] = _scaled(
            likeliest(utilities[start:end], is_open[start:end], choices[start:end])
        )
    best = min(
        map(spans, _segmentations(series)),
        key=lambda segments: round(sum(refitted(*s)[0] for s in segments), 9),
    )
    for start, end in best:
        series[start:end] = refitted(start, end)[1]
    return series


def _first_cuts(recording: Recording, choices: np.ndarray) -> list[int]:
    seen = np.flatnonzero(choices != NONE)
    turns = seen[1:][np.diff(choices[seen]) != 0]
    turns = turns[np.diff(turns, prepend=-2) > 1]
    return sorted({*turns.tolist(), *recording.energized.tolist(), *recording.captures.tolist()})


def _segmentations(series: np.ndarray) -> list[list[int]]:
    """The best cuts for each number of them from 2. Steps go in pairs, so that cuts are even."""
    pairs = np.add.reduceat(series, np.arange(0, len(series) - 1 or 1, 2)) / 2
    pairs[-1] *= 2 / (2 + len(series) % 2)
    # Beyond one cut at every change, further ones would fall wherever rounding put them.
    changes = np.flatnonzero(np.abs(np.diff(pairs, axis=0)).max(1) > 1e-9) + 1
    if (most := min(_MOST_CHANGES, len(changes))) <= 2:
        return [(2 * changes).tolist()]
    return [[2 * cut for cut in cuts] for cuts in best_cuts(pairs, most)[2:]]


def _preferences(utilities: np.ndarray, is_open: np.ndarray) -> np.ndarray:
    """For each step and strategy, a bit for each best way. If all are, a number of its own."""
    is_best = (utilities >= utilities.max(2, keepdims=True) - 1e-9) & is_open[:, None]
    is_flat = (is_best == is_open[:, None]).all(2)
    return np.where(is_flat, 16 + np.arange(utilities.shape[1]), is_best @ [1, 2, 4, 8]).astype(
        np.uint8
    )


def _sharing(preferences: np.ndarray) -> np.ndarray | None:
    """A row for each group of strategies that always agree, with equal shares; None if none do."""
    keys = [column.tobytes() for column in preferences.T]
    if len(groups := dict.fromkeys(keys)) == len(keys):
        return None
    return np.array([[(key == group) / keys.count(group) for key in keys] for group in groups])


def _scaled(weights: np.ndarray) -> np.ndarray:
    return weights / (weights.sum() or 1)
