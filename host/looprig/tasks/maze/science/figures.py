"""The figures of the maze."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from looprig.analysis.reporting.report import COLOURS, GREY, Report, legend, panels, pen
from looprig.core.maze import ENERGIZER, PELLET, STRATEGIES
from looprig.tasks.maze.models.labels import LABELS, labelled, reported
from looprig.tasks.maze.models.recording import Recording
from looprig.tasks.maze.science.gaze import THINGS
from looprig.tasks.maze.science.measures import STRATEGY_NAMES

_COLOURS = dict(zip(LABELS, (*COLOURS[:6], "#bbbbbb"), strict=True))
_HATCHES = dict(zip(LABELS, ("", "//", "", "..", "\\\\", "xx", ""), strict=True))
_GROUPINGS = {
    "by_context": "Context",
    "by_pellets_near": "Pellets within 10 tiles",
    "by_scared_ghost_distance": "Distance of a scared ghost (tiles)",
}


def draw_round(report: Report, recording: Recording, weights: np.ndarray) -> None:
    """Draws one round's path, and the strategies' weights over its steps."""
    figure, _ = panels(1, 1, height=3.8, width=10.5)
    figure.clear()
    board, course = figure.subplots(1, 2, width_ratios=(1, 2.4))
    tiles, labels = np.array(list(recording.maze.index)), labelled(weights)
    ways = np.zeros((recording.maze.height, recording.maze.width))
    ways[tiles[:, 1] - 1, tiles[:, 0] - 1] = 1
    board.imshow(
        ways,
        "gray",
        vmin=-4,
        vmax=1,
        extent=(0.5, recording.maze.width + 0.5, recording.maze.height + 0.5, 0.5),
    )
    for kind, size in ((PELLET, 1.5), (ENERGIZER, 4)):
        board.plot(*tiles[recording.items[0, :-1] == kind].T, "o", color=GREY, markersize=size)
    board.scatter(
        *tiles[recording.player].T, c=[_COLOURS[label] for label in labels], s=22, zorder=3
    )
    board.plot(*tiles[recording.player[0]], "ks", fillstyle="none", markersize=9)
    board.set(xlabel="x (tiles)", ylabel="y (tiles)")
    for index, series in enumerate(reported(weights).T):
        course.plot(series, drawstyle="steps-post", **pen(index))
    for steps, mark, name in (
        (recording.energized, "^", "energizer eaten"),
        (recording.captures, "*", "ghost eaten"),
    ):
        course.plot(steps, np.full(len(steps), 1.07), f"k{mark}", label=name)
    course.set(xlabel="Step", ylabel="Weight", ylim=(-0.03, 1.25), yticks=(0, 0.5, 1))
    course.legend(frameon=False, ncols=2, loc="upper right", fontsize=8)
    legend(figure, [STRATEGY_NAMES[name] for name in STRATEGIES])
    name = "Round {round} of game {game} in {day}".format(**recording.label)
    report.figure(
        figure,
        f"{name}. Left: the path from the square, in the colour of the leading strategy; in grey, "
        "none leads clearly. Right: the strategies' weights.",
    )


def draw_labels(report: Report, shares: Mapping[str, Mapping[str, Mapping[str, float]]]) -> None:
    """Draws the share of steps that each strategy leads, by situation."""
    figure, axes = panels(3, 3, height=3.2)
    for ax, (key, title) in zip(axes, _GROUPINGS.items(), strict=True):
        bottom = np.zeros(len(shares[key]))
        for label in LABELS:
            heights = [by_label[label] for by_label in shares[key].values()]
            looks = {
                "color": _COLOURS[label],
                "hatch": _HATCHES[label],
                "label": STRATEGY_NAMES[label],
            }
            ax.bar(
                [name.replace("_", "\n") for name in shares[key]], heights, bottom=bottom, **looks
            )
            bottom += heights
        ax.set(xlabel=title, ylabel="Share of steps")
    _name_bars(figure, axes[0])
    report.figure(figure, "Which strategy leads when.")


def draw_basics(report: Report, richest: pd.DataFrame, towards: pd.DataFrame) -> None:
    """Draws how moves depend on nearby pellets and on the ghosts' distance."""
    figure, (left, right) = panels(2, 2, height=3, width=5.25)
    for ax, table, keys, x in (
        (left, richest, ["tile"], "lead"),
        (right, towards, ["ghost", "mode"], "distance"),
    ):
        for index, (names, rows) in enumerate(table.groupby(keys)):
            ax.plot(
                rows[x], rows["share"], marker=".", label=", ".join(map(str, names)), **pen(index)
            )
        if len(table):
            ax.legend(frameon=False, fontsize=8)
    left.set(
        xlabel="Lead of the richest way (pellets)", ylabel="Share that take it", ylim=(0, 1.05)
    )
    right.set(xlabel="Distance of the ghost (tiles)", ylabel="Share towards it", ylim=(0, 1.05))
    report.figure(figure, "Moves, by what lies within five tiles and by where the ghosts are.")


def draw_fixations(report: Report, fixations: Mapping[str, Any]) -> None:
    """Draws what the player looked at under each strategy."""
    figure, axes = panels(2, 2, height=3.2, width=5.25)
    for ax, key, title in zip(
        axes, ("ratios", "saccade_targets"), ("Share of time", "Share of saccades"), strict=True
    ):
        rows = fixations[key]
        for index, thing in enumerate(THINGS):
            heights = [by_thing[thing] for by_thing in rows.values()]
            places = np.arange(len(rows)) + 0.2 * index - 0.3
            ax.bar(places, heights, 0.2, color=COLOURS[index], label=thing)
        ax.set_xticks(range(len(rows)), [label.replace("_", "\n") for label in rows], fontsize=8)
        ax.set(xlabel="Label", ylabel=title)
    _name_bars(figure, axes[0])
    report.figure(
        figure, "What is looked at: in runs of a label of over ten steps, and by saccades."
    )


def draw_pupil(report: Report, pupil: Mapping[str, Any]) -> None:
    """Draws the pupil's size around changes of strategy, captures and deaths."""
    figure, axes = panels(2, 2, height=3, width=5.25)
    for index, (kind, means) in enumerate(pupil["means"].items()):
        axes[index // 2].plot(
            pupil["lags"], means, label=f"{kind} ({pupil['counts'][kind]})", **pen(index)
        )
    marked = pupil["lags"][pupil["p"] < 0.01]
    axes[0].plot(marked, np.full(len(marked), axes[0].get_ylim()[1]), "k*")
    for ax, moment in zip(axes, ("the change of label", "the event"), strict=True):
        ax.set(xlabel=f"Steps from {moment}", ylabel="Pupil (z)")
        ax.legend(frameon=False)
    report.figure(
        figure, "The pupil at direct changes and at those through vague; * marks p < 0.01."
    )


def _name_bars(figure: Any, ax: Any) -> None:
    bars, names = ax.get_legend_handles_labels()
    figure.legend(bars, names, loc="outside upper center", ncols=7, frameon=False, fontsize=9)
