"""The curves of the task-set experiment, averaged over players."""

from collections.abc import Sequence

import numpy as np

from looprig.analysis.intervals import mean_of_known
from looprig.analysis.reporting.report import Report, legend, panels, pen
from looprig.tasks.tasksets.science.measures import KINDS, Curves

_LABELS = {kind: f"{kind.title()} responses (share)" for kind in KINDS}
_LABELS["mutual_dependence"] = "Mutual dependence (bits)"


def mean_curves(players: Sequence[Curves]) -> Curves:
    """Averages each curve over the players who have its condition."""
    conditions = dict.fromkeys(condition for player in players for condition in player)
    return {
        condition: {
            kind: mean_of_known(
                [player[condition][kind] for player in players if condition in player], 0
            )
            for kind in players[0]["all"]
        }
        for condition in conditions
    }


def draw_curves(
    report: Report, curves: Curves, caption: str, model: Curves | None = None, bin_trials: int = 1
) -> None:
    """With a model, its curves are the lines and the players' are dots."""
    conditions = [name for name in curves if name != "all"] or ["all"]
    kinds = list((model or curves)["all"])
    figure, axes = panels(len(kinds), 2, height=3, width=5.25)
    for ax, kind in zip(axes, kinds, strict=True):
        for index, condition in enumerate(conditions):
            ax.plot(*_binned((model or curves)[condition][kind], bin_trials), **pen(index))
            if model:
                colour = pen(index)["color"]
                ax.plot(*_binned(curves[condition][kind], bin_trials), ".", color=colour)
        ax.set(xlabel="Trial of the episode", ylabel=_LABELS[kind])
        ax.set_ylim(0, 1 if kind in KINDS else None)
    legend(figure, conditions)
    binning = f" Each point is the mean of {bin_trials} trials." if bin_trials > 1 else ""
    report.figure(figure, caption + binning, needs="more episodes")


def _binned(curve: np.ndarray, size: int) -> tuple[list[float], list[float]]:
    """The middle trial of each bin, and its mean."""
    trials, starts = np.arange(len(curve)) + 1, range(0, len(curve), size)
    middles = [float(trials[start : start + size].mean()) for start in starts]
    return middles, [float(mean_of_known(curve[start : start + size])) for start in starts]
