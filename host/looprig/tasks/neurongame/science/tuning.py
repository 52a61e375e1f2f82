"""Which target directions each player comes to answer: spike-triggered averages and decoding."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from looprig.tasks.neurongame.science.ticks import Ticks

SETTLED = 0.1


@dataclass(frozen=True)
class Tuning:
    """A unit is one seat in one batch. Per unit, the arrays are batch by seat.

    Per spike, in the order of seats and ticks: its `tick`, `batch`, `seat`, its `rank` among its
    unit's spikes (from 0), and `average`, the mean heading at that unit's spikes up to it.
    """

    tick: np.ndarray
    batch: np.ndarray
    seat: np.ndarray
    rank: np.ndarray
    average: np.ndarray
    spikes: np.ndarray
    final: np.ndarray  # the last average; 0 without spikes
    duration: np.ndarray  # spikes until it stays on its own side; infinite if it does not

    @classmethod
    def of(cls, ticks: Ticks) -> Self:
        """Computes every unit's running spike-triggered average."""
        angles_rad = ticks.play.angles_rad
        tick = np.concatenate(ticks.spikes)
        seat = np.repeat(np.arange(len(ticks.spikes)), [len(train) for train in ticks.spikes])
        batch = ticks.batch[tick]
        starts = np.flatnonzero(np.diff(seat * len(angles_rad) + batch, prepend=-1))
        lengths = np.diff(starts, append=len(tick))
        first = np.repeat(starts, lengths)
        rank, sums = np.arange(len(tick)) - first, np.r_[0, ticks.heading[tick].cumsum()]
        average = (sums[1:] - sums[first]) / (rank + 1)

        units = batch[starts], seat[starts]
        spikes, final = np.zeros(angles_rad.shape, int), np.zeros(angles_rad.shape, complex)
        spikes[units], final[units] = lengths, average[starts + lengths - 1]
        is_astray = (average * np.exp(-1j * angles_rad[batch, seat])).real < 0
        last_astray = np.maximum.reduceat(np.where(is_astray, rank + 1, 0), starts)
        duration = np.full(angles_rad.shape, np.inf)
        duration[units] = np.where(last_astray < lengths, last_astray + 1, np.inf)
        return cls(tick, batch, seat, rank, average, spikes, final, duration)

    def agreement(self, is_chosen: np.ndarray) -> np.ndarray:
        """Batch by rank: the sum over units of the turn from their final average to the one then.

        A unit that has had its last spike counts with its final average.
        """
        own = is_chosen[self.batch, self.seat]
        batch, rank = self.batch[own], self.rank[own]
        turn = np.exp(
            1j * (np.angle(self.average[own]) - np.angle(self.final[batch, self.seat[own]]))
        )
        units = (is_chosen & (self.spikes > 0)).sum(1)
        sums = np.repeat(units[:, None], rank.max(initial=0) + 1, axis=1).astype(complex)
        np.add.at(sums, (batch, rank), turn - 1)
        return sums

    def after(self, spikes: int) -> np.ndarray:
        """Each unit's average after that many spikes, or its final one."""
        averages, then = self.final.copy(), self.rank == spikes - 1
        averages[self.batch[then], self.seat[then]] = self.average[then]
        return averages


def decoding_error(ticks: Ticks, averages: np.ndarray) -> np.ndarray:
    """Per batch, the mean angle between the way to the target, v, and the sum of <v, e> e.

    The e are the directions of the averages that are not 0. As complex numbers, that sum is
    (v times their count + conj(v) times the sum of their squares) / 2.
    """
    count = (averages != 0).sum(1)
    squares = np.where(averages != 0, np.exp(2j * np.angle(averages)), 0).sum(1)
    errors = np.abs(np.angle(count[ticks.batch] + squares[ticks.batch] / ticks.heading**2))
    means = ticks.per_batch(errors) / np.diff(ticks.batch_starts, append=len(errors))
    return np.where(count > 0, means, np.nan)
