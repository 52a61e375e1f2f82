"""Names the strategy that leads at each step."""

from itertools import pairwise

import numpy as np

from looprig.analysis.intervals import ratio
from looprig.core.maze import STRATEGIES

VAGUE = "vague"
LABELS = (*STRATEGIES, VAGUE)
_LEAD = 0.1


def reported(weights: np.ndarray) -> np.ndarray:
    """Each step's weights, scaled to unit length. All zeros stay zeros."""
    return np.nan_to_num(ratio(weights, np.linalg.norm(weights, axis=1, keepdims=True)))


def labelled(weights: np.ndarray) -> np.ndarray:
    """The leading strategy at each step, or "vague" if none leads clearly."""
    second, first = np.sort(reported(weights))[:, -2:].T
    return np.where(first - second < _LEAD, VAGUE, np.array(STRATEGIES)[weights.argmax(1)])


def runs(labels: np.ndarray) -> list[tuple[str, int, int]]:
    """Each stretch of one label, with its first step and the one after its last."""
    edges = [0, *(np.flatnonzero(labels[1:] != labels[:-1]) + 1).tolist(), len(labels)]
    return [(str(labels[start]), start, end) for start, end in pairwise(edges)]
