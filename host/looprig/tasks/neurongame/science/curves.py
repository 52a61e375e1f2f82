"""The paper's curves for one group, and their mean over several."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from looprig.analysis.intervals import mean_of_known, ratio, weighted_mean
from looprig.tasks.neurongame.science.measures import Run
from looprig.tasks.neurongame.science.tuning import decoding_error

_BEST_MOVE = 2.613  # steps: four neighbours out of eight together
_MARKS = np.unique(np.geomspace(1, 1e6, 121).round()).astype(int)  # of ticks or spikes


@dataclass(frozen=True)
class Curve:
    """The points of one line in a figure."""

    x: np.ndarray
    y: np.ndarray


def curves(run: Run) -> dict[str, Curve]:
    """All of one session's curves, by name."""
    ticks, tuning, group, seats = run.ticks, run.tuning, run.group(), run.play.slots.shape[1]
    thresholds = np.linspace(0, _BEST_MOVE, 41)
    approach = np.sort(ticks.approach[ticks.is_moving]) / run.play.step_px
    beyond = len(approach) - np.searchsorted(approach, thresholds, side="right")

    lengths = np.diff(ticks.batch_starts, append=len(ticks.row))
    times = _marks(lengths.max())
    starts = ticks.batch_starts[:, None]
    ends = starts + np.minimum(times, lengths[:, None])  # a batch that is over keeps its rate
    successes, moves = (np.r_[0, flags.cumsum()] for flags in (ticks.approach > 0, ticks.is_moving))
    learning = ratio(successes[ends] - successes[starts], moves[ends] - moves[starts])

    trial = run.play.trials["trial"].to_numpy(int)[ticks.row]
    by_trial = ratio(np.bincount(trial, ticks.approach > 0), np.bincount(trial, ticks.is_moving))
    spikes = _marks(tuning.spikes.max())
    decoding = [mean_of_known(decoding_error(ticks, tuning.after(k))) for k in spikes[::2]]
    stv = [np.mean(1 - np.abs(tuning.after(k)[tuning.spikes > 0])) for k in spikes]
    unsettled = np.r_[group.unsettled()[0], 0]
    degrees = np.arange(1, seats) * 360 / seats
    correlation, synchronisation = group.by_angle()
    return {
        "success_by_threshold": Curve(thresholds, ratio(beyond, len(approach))),
        "success_by_tick": Curve(times, mean_of_known(learning, 0)),
        "success_by_trial": Curve(np.arange(len(by_trial)) + 1, by_trial),
        "correlation_by_angle": Curve(degrees, correlation),
        "synchronisation_by_angle": Curve(degrees, synchronisation),
        "learnt_by_spikes": Curve(spikes, (group.durations <= spikes[:, None]).mean(1)),
        "stv_by_spikes": Curve(spikes, np.array(stv)),
        "unsettled_by_spikes": Curve(spikes, unsettled[np.minimum(spikes, len(unsettled)) - 1]),
        "decoding_by_spikes": Curve(spikes[::2], np.array(decoding)),
    }


def mean_curve(several: Sequence[Curve], weights: Sequence[float]) -> Curve:
    """Of one design's curves, which differ only in length. Each keeps its last value."""
    x = max((curve.x for curve in several), key=len)
    padded = [np.pad(curve.y, (0, len(x) - len(curve.y)), mode="edge") for curve in several]
    return Curve(x, weighted_mean(padded, weights))


def _marks(most: int) -> np.ndarray:
    return _MARKS[: np.searchsorted(_MARKS, most) + 1]
