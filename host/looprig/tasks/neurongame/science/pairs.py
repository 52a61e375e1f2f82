"""How pairs of players act together: correlation, joint success and event synchronisation."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from looprig.analysis.intervals import ratio
from looprig.tasks.neurongame.science.ticks import Ticks


@dataclass(frozen=True)
class Pairs:
    """Counts that can be added over batches and pairs. The first axis is the batch."""

    ticks: np.ndarray
    first: np.ndarray  # spikes of the one
    second: np.ndarray
    both: np.ndarray
    both_succeeded: np.ndarray
    synchronisation: np.ndarray
    synchronisable: np.ndarray  # 1 if both had spikes

    @classmethod
    def by_slot(cls, ticks: Ticks) -> Self:
        """Each array is batch by slot by slot."""
        batches, size = ticks.play.slots.shape
        tick = np.concatenate(ticks.spikes)
        seat = np.repeat(np.arange(size), [len(train) for train in ticks.spikes])
        batch = ticks.batch[tick]
        slot = ticks.play.slots[batch, seat]

        def coincidences(weights: np.ndarray) -> np.ndarray:
            by_unit = csr_array(
                (weights, (batch * size + slot, tick)), (batches * size, len(ticks.row))
            )
            by_slot = csr_array((np.ones(len(tick)), (tick, slot)), (len(ticks.row), size))
            return (by_unit @ by_slot).toarray().reshape(batches, size, size)

        both = coincidences(np.ones(len(tick)))
        succeeded = coincidences((ticks.approach[tick] > 0).astype(float))
        spikes = np.einsum("bii->bi", both)
        lengths = ticks.per_batch(np.ones(len(ticks.row)))[:, None, None]
        lengths, first, second = np.broadcast_arrays(lengths, spikes[:, :, None], spikes[:, None])
        synchronous = _synchronous(tick, batch, slot, (batches, size))
        synchronisation = np.nan_to_num(ratio(synchronous, np.sqrt(first * second)))
        return cls(lengths, first, second, both, succeeded, synchronisation, first * second > 0)

    def distinct(self) -> Self:
        """Each pair of slots once."""
        one, other = np.triu_indices(self.both.shape[1], 1)
        return type(self)(*(counts[:, one, other] for counts in vars(self).values()))

    def around(self, is_chosen: np.ndarray) -> Self:
        """The chosen slots of each batch, with the partner 1, 2 and so on slots further round."""
        batch, slot = np.nonzero(is_chosen)
        batches, size = is_chosen.shape
        partners = (slot[:, None] + np.arange(1, size)) % size
        adding = csr_array(
            (np.ones(len(batch)), (batch, np.arange(len(batch)))), (batches, len(batch))
        )
        picked = (counts[batch[:, None], slot[:, None], partners] for counts in vars(self).values())
        return type(self)(*(adding @ counts.astype(float) for counts in picked))

    def pooled(self, weights: np.ndarray) -> Self:
        """Adds the batches up, once for each row of weights."""
        return type(self)(*(np.tensordot(weights, counts, 1) for counts in vars(self).values()))

    @property
    def correlation(self) -> np.ndarray:
        """Pearson's correlation of the two players' spikes over ticks."""
        spreads = self.first * (self.ticks - self.first) * self.second * (self.ticks - self.second)
        return ratio(self.ticks * self.both - self.first * self.second, np.sqrt(spreads))

    @property
    def success(self) -> np.ndarray:
        """Of the ticks in which both pressed, the share that came closer to the target."""
        return ratio(self.both_succeeded, self.both)

    @property
    def mean_synchronisation(self) -> np.ndarray:
        """The mean event synchronisation, over the cases in which both had spikes."""
        return ratio(self.synchronisation, self.synchronisable)

    @property
    def cooperation(self) -> np.ndarray:
        """The sample covariance of correlation and success, over the pairs that have both."""
        x, y = self.correlation, self.success
        is_known = ~np.isnan(x + y)
        x, y, count = np.where(is_known, x, 0), np.where(is_known, y, 0), is_known.sum(-1)
        return ratio((x * y).sum(-1) - ratio(x.sum(-1) * y.sum(-1), count), count - 1)


def _synchronous(
    tick: np.ndarray, batch: np.ndarray, slot: np.ndarray, shape: tuple[int, int]
) -> np.ndarray:
    """Counts the pairs of spikes that are no further apart than half of any interval beside them.

    Only the two spikes of the other slot that enclose a spike can be that close to it. One that
    lies midway between them is close to both, but a spike counts in one pair only. Otherwise
    players who take turns would be more than wholly synchronous.
    """
    order = np.lexsort((tick, slot))
    tick, batch, slot = tick[order], batch[order], slot[order]
    unit = batch * shape[1] + slot
    intervals = np.where(np.diff(unit) == 0, np.diff(tick), np.inf)
    reach = np.minimum(np.r_[np.inf, intervals], np.r_[intervals, np.inf]) / 2
    counts = np.zeros((shape[0] * shape[1], shape[1]))
    bounds = np.searchsorted(slot, np.arange(shape[1] + 1))
    for other in range(shape[1]):
        begin, end = bounds[other : other + 2]
        following = begin + np.searchsorted(tick[begin:end], tick)
        has_partner = np.zeros(len(tick), bool)
        for partner in (following - 1, following):
            is_there = (begin <= partner) & (partner < end)
            partner = np.where(is_there, partner, 0)
            window = np.nan_to_num(np.minimum(reach, reach[partner]), posinf=0)
            has_partner |= (
                is_there & (batch[partner] == batch) & (np.abs(tick[partner] - tick) <= window)
            )
        counts[:, other] = np.bincount(unit[has_partner], minlength=len(counts))
    by_batch = counts.reshape(*shape, shape[1])
    return np.minimum(by_batch, by_batch.transpose(0, 2, 1))
