"""The figures of the rotation task."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from looprig.analysis.intervals import mean_of_known
from looprig.analysis.reporting.report import BLUE, GREY, VERMILION, Report, literal, panels
from looprig.tasks.rotation.schedule import FORWARD
from looprig.tasks.rotation.science.measures import (
    BETAS,
    BIASES,
    MIXTURES,
    Robustness,
    Subject,
    Test,
)
from looprig.tasks.rotation.science.reaches import Reaches
from looprig.tasks.rotation.science.thermodynamics import GRID
from looprig.tasks.rotation.view import TARGET_CM

TEST_LABELS = {
    "main": "The fitted loss",
    "mexican_hat": "Control A: a wrong loss",
    "redrawn": "Control B: redrawn responses",
}
_BREAKS = (0, 1, 3, 6, 11, 23, 1e9)
_MOST_PATHS = 200


def draw_course(report: Report, people: Sequence[Reaches]) -> None:
    """People with the first one's schedule are averaged."""
    solutions = people[0].solutions
    alike = [
        person.responses for person in people if np.array_equal(person.solutions, solutions, True)
    ]
    figure, (ax,) = panels(1, 1, height=3, width=10.5)
    trials = np.arange(len(solutions)) + 1
    ax.plot(
        trials, solutions, color=GREY, linewidth=1, drawstyle="steps-mid", label="angle that hits"
    )
    ax.plot(trials, mean_of_known(alike, 0), ".", color=BLUE, markersize=3, label="response")
    ax.set(xlabel="Trial", ylabel="Hand angle (°)")
    ax.locator_params("x", integer=True)
    ax.legend(frameon=False, ncols=2, loc="lower right", bbox_to_anchor=(1, 1))
    whose = people[0].name if len(alike) == 1 else f"the mean of {len(alike)} sessions"
    clamps = " The line breaks off in error clamps." if np.isnan(solutions).any() else ""
    report.figure(figure, f"The responses of {whose}.{clamps}")


def draw_trajectories(report: Report, trajectories: pd.DataFrame) -> None:
    """Draws a sample of the hand's and the cursor's paths."""
    attempts = trajectories["attempt"].unique()
    chosen = attempts[:: -(-len(attempts) // _MOST_PATHS)]
    paths = trajectories[trajectories["attempt"].isin(chosen)].groupby("attempt")
    figure, axes = panels(2, 2, height=3.4, width=4.5)
    for ax, part in zip(axes, ("hand", "cursor"), strict=True):
        ends = [[np.nan, np.nan]]
        points = [np.r_[path[[f"{part}_x_cm", f"{part}_y_cm"]], ends] for _, path in paths]
        ax.plot(*np.concatenate(points).T, color=BLUE, linewidth=0.5, alpha=0.5)
        ax.plot(0, TARGET_CM, "o", color=VERMILION)
        ax.set(title=part.title(), xlabel="x (cm)", ylabel="y (cm)", adjustable="datalim", aspect=1)
    report.figure(figure, f"{len(chosen)} trajectories, from all over the session.")


def draw_hysteresis(report: Report, subject: Subject) -> None:
    """Draws the mean forward and backward runs, and their difference."""
    figure, (loop, gap) = panels(2, 2, height=3.2, width=5.25)
    forward, backward = subject.runs[0].mean(0), subject.runs[1].mean(0)[::-1]
    steps = np.arange(len(FORWARD))
    loop.plot(steps, FORWARD, color=GREY, linewidth=1, label="angle that hits")
    loop.plot(steps, forward, ">-", color=BLUE, markersize=4, label="forward")
    loop.plot(steps, backward, "<--", color=VERMILION, markersize=4, label="backward")
    loop.set(xlabel="Step of the forward run", ylabel="Mean hand angle (°)")
    loop.legend(frameon=False)
    gap.bar(steps, subject.hysteresis, color=BLUE)
    gap.set(xlabel="Step of the forward run", ylabel="Backward less forward (°)")
    report.figure(
        figure,
        "Hysteresis: a response that lags behind the rotation differs between the two directions.",
    )


def draw_tests(report: Report, subject: Subject) -> None:
    """Draws the works and the Crooks curve of the main test and both controls."""
    figure, axes = panels(6, 3, height=2.8)
    for column, (name, test) in enumerate(subject.tests.items()):
        top, works = axes[column], test.works
        edges = np.histogram_bin_edges(np.r_[works.forward, -works.backward], 20)
        top.hist(works.forward, edges, color=BLUE, alpha=0.6, label="forward")
        top.hist(-works.backward, edges, color=VERMILION, histtype="step", label="minus backward")
        top.set(title=TEST_LABELS[name], xlabel="Work W", ylabel="Runs")
        crooks(axes[3 + column], test)
    axes[0].legend(frameon=False, fontsize=8)
    report.figure(
        figure,
        "Top: the work of the runs. Bottom: the log ratio of the two densities, with its 99% "
        "bootstrap band. Crooks's theorem predicts the dashed line, βW.",
    )


def draw_people(report: Report, people: Sequence[Subject]) -> None:
    """Draws each person's Crooks curve."""
    figure, axes = panels(len(people), 4, height=2.2, width=2.6)
    for ax, subject in zip(axes, people, strict=True):
        crooks(ax, subject.tests["main"])
        ax.set_title(literal(subject.name), fontsize=9)
    report.figure(figure, "Each person's Crooks curve, at their own b and β.")


def crooks(ax: Any, test: Test) -> None:
    """Plots one test's log ratio, its band and the predicted line."""
    mean, low, high = test.works.curve
    ax.fill_between(GRID, low, high, color=BLUE, alpha=0.2, linewidth=0)
    ax.plot(GRID, mean, color=BLUE)
    ax.plot(GRID, test.beta * GRID, "--", color="black", linewidth=1)
    ax.set(xlabel="Work W", ylabel="Log ratio L(W)")


def draw_robustness(report: Report, robustness: Robustness) -> None:
    """Draws how the distance from Crooks's line depends on bias, precision and loss."""
    figure, (grid, mixture) = panels(2, 2, height=3.4, width=5.25)
    shades = np.digitize(robustness.distances, _BREAKS)
    grid.imshow(shades, cmap="Blues", vmin=1, vmax=len(_BREAKS), aspect="auto")
    for row, column in np.ndindex(shades.shape):
        text = f"{robustness.distances[row, column]:.3g}"
        colour = "white" if shades[row, column] > 4 else "black"
        grid.text(column, row, text, ha="center", va="center", color=colour, fontsize=8)
    flags = ["" if work > 0 else "* " for work in robustness.mean_works]
    grid.set_yticks(
        range(len(BIASES)), [f"{flag}{b}" for flag, b in zip(flags, BIASES, strict=True)]
    )
    grid.set_xticks(range(len(BETAS)), BETAS)
    grid.set(xlabel="Precision β", ylabel="Bias b (°)")
    mixture.plot(MIXTURES, robustness.mixture_distances, "o-", color=BLUE)
    mixture.set(xlabel="Share λ of the true loss, against the wrong one", ylabel="Distance d")
    report.figure(
        figure,
        "Robustness: the distance d between the mean curve and βW; less is better. Left: for other "
        "biases b and precisions β; * marks a mean work that is not positive. Right: for mixed "
        "losses, at b = 0 and β = 4.",
    )
