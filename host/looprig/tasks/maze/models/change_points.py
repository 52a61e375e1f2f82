"""Cuts a series into the segments within which it varies least, by dynamic programming."""

import numpy as np


def best_cuts(series: np.ndarray, most: int) -> list[list[int]]:
    """For each number of cuts from 0 to `most`, the rows at which the later segments begin.

    A segment costs the squared distances of its rows from their mean (Bellman 1961).
    """
    length = len(series)
    sums = np.r_[np.zeros((1, series.shape[1])), series.cumsum(0)]
    # The rows' own squares add up to the same for all cuts, so a cost can leave them out.
    least_cost = np.full((most + 1, length + 1), np.inf)  # of the first rows, with so many cuts
    last_cut = np.zeros((most + 1, length + 1), int)
    for end in range(1, length + 1):
        costs = -((sums[end] - sums[:end]) ** 2).sum(1) / np.arange(end, 0, -1)
        totals = least_cost[:-1, :end] + costs
        least_cost[0, end] = costs[0]
        least_cost[1:, end], last_cut[1:, end] = totals.min(1), totals.argmin(1)

    def traced(count: int, end: int) -> list[int]:
        cut = int(last_cut[count, end])
        return [*traced(count - 1, cut), cut] if count else []

    return [traced(count, length) for count in range(most + 1)]
