"""Figures of one session's last batch: directions, trajectories, spikes and their averages."""

from typing import Any

import numpy as np

from looprig.analysis.reporting.report import BLUE, GREY, VERMILION, Report, panels, pen
from looprig.tasks.neurongame.science.measures import Run
from looprig.tasks.neurongame.view import HEIGHT_PX, WIDTH_PX

_MOST_NAMED = 12  # seats
_MOST_PATHS = 10


def draw_portrait(report: Report, run: Run, bin_s: float) -> None:
    """Draws the paper's figures 1 and 7a for the session's last batch."""
    batch = int(run.press_batch.max())
    drawing, axes = panels(2, 2, height=3.4, width=5.25)
    _directions(axes[0], run, batch)
    _trajectories(axes[1], run, batch)
    report.figure(
        drawing,
        "Figure 1. The last batch: each seat's hidden direction, and the cursor's paths from "
        "square to circle.",
    )
    drawing, axes = panels(2, 1, height=2.6, width=10.5)
    _raster(axes[0], run, batch, bin_s)
    _averages(axes[1], run, batch)
    report.figure(
        drawing,
        "Top: that batch's spikes, in the order of the directions, with a line where a trial "
        "begins; people are red, and agents blue. Figure 7a, bottom: each seat's preferred angle, "
        "less its own direction. Between the lines, it has learnt.",
    )


def _directions(ax: Any, run: Run, batch: int) -> None:
    for seat, way in enumerate(np.exp(1j * run.play.angles_rad[batch])):
        colour = VERMILION if run.play.is_human[batch, seat] else BLUE
        ax.arrow(0, 0, way.real, way.imag, color=colour, head_width=0.06, length_includes_head=True)
        if run.play.slots.shape[1] <= 2 * _MOST_NAMED:
            ax.text(1.15 * way.real, 1.15 * way.imag, str(seat), ha="center", va="center")
    ax.set(xlim=(-1.3, 1.3), ylim=(1.3, -1.3), aspect=1, xlabel="x (steps)", ylabel="y (steps)")


def _trajectories(ax: Any, run: Run, batch: int) -> None:
    from matplotlib import colormaps
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import Normalize
    from matplotlib.ticker import MaxNLocator

    ticks, numbers = run.ticks, run.play.trials["trial"].to_numpy(int) + 1
    rows = np.unique(ticks.row[ticks.batch == batch])
    shades = ScalarMappable(Normalize(0.5, numbers[rows].max() + 0.5), colormaps["viridis"])
    for row in rows[:: -(-len(rows) // _MOST_PATHS)]:
        own, colour = ticks.row == row, shades.to_rgba(numbers[row])
        path = np.r_[ticks.cursor[own][0], (ticks.cursor + ticks.move)[own]]
        target = path[0] + ticks.to_target[own][0]
        ax.plot(path.real, path.imag, color=colour, linewidth=1)
        ax.plot(path[0].real, path[0].imag, "s", color=colour)
        ax.plot(target.real, target.imag, "o", color=colour, fillstyle="none")
    ax.set(xlim=(0, WIDTH_PX), ylim=(HEIGHT_PX, 0), aspect=1, xlabel="x (px)", ylabel="y (px)")
    ax.figure.colorbar(shades, ax=ax, label="Trial", ticks=MaxNLocator(integer=True), shrink=0.7)


def _raster(ax: Any, run: Run, batch: int, bin_s: float) -> None:
    ticks, slots = run.ticks, run.play.slots[batch]
    own, first = run.press_batch == batch, ticks.batch_starts[batch]
    for is_human, colour in ((True, VERMILION), (False, BLUE)):
        shown = own & (run.play.presses["is_human"].to_numpy() == is_human)
        times_s, rows = (ticks.press_tick[shown] - first) * bin_s, slots[ticks.press_seat[shown]]
        ax.plot(times_s, rows, "|", color=colour, markersize=100 / len(slots), markeredgewidth=0.7)
    begins = np.flatnonzero(np.diff(ticks.row[ticks.batch == batch], prepend=-1))
    ax.vlines(begins * bin_s, -0.6, len(slots) - 0.4, color=GREY, linewidth=0.6)
    ax.set(xlabel="Time in the batch's trials (s)", ylabel="Slot")
    if len(slots) <= _MOST_NAMED:
        ax.set(yticks=slots, yticklabels=range(len(slots)), ylabel="Seat")


def _averages(ax: Any, run: Run, batch: int) -> None:
    tuning, angles_rad = run.tuning, run.play.angles_rad[batch]
    for seat, angle_rad in enumerate(angles_rad[:_MOST_NAMED]):
        own = (tuning.batch == batch) & (tuning.seat == seat)
        degrees = np.angle(tuning.average[own] * np.exp(-1j * angle_rad), deg=True)
        degrees[1:][np.abs(np.diff(degrees)) > 180] = np.nan  # no line across the wrap
        ax.plot(tuning.rank[own] + 1, degrees, **pen(seat), linewidth=1, label=f"seat {seat}")
    for limit in (-90, 90):
        ax.axhline(limit, color=GREY, linewidth=0.6)
    ax.set(xlabel="Spikes", ylabel="Error of preferred angle (°)", yticks=range(-180, 181, 90))
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize=8)
