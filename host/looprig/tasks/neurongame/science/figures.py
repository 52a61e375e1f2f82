"""The counterparts of the paper's figures, for groups that are to be compared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from looprig.analysis.intervals import Estimate, weighted_mean
from looprig.analysis.reporting.report import (
    COLOURS,
    GREY,
    Report,
    dots,
    legend,
    literal,
    panels,
    pen,
)
from looprig.tasks.neurongame.science.curves import Curve, mean_curve
from looprig.tasks.neurongame.science.measures import MEASURES
from looprig.tasks.neurongame.science.tuning import SETTLED

_SPIKES = "Spikes of a player in a batch"
_AXES = {
    "success_by_threshold": ("Least approach (steps)", "Share of moves"),
    "success_by_tick": ("Ticks since the batch began", "Success rate so far"),
    "success_by_trial": ("Trial of the batch", "Success rate"),
    "correlation_by_angle": ("Angle between two players (°)", "Correlation"),
    "synchronisation_by_angle": ("Angle between two players (°)", "Event synchronisation"),
    "learnt_by_spikes": (_SPIKES, "Share of players who have learnt"),
    "stv_by_spikes": (_SPIKES, "Spread of the preferred angle"),
    "unsettled_by_spikes": (_SPIKES, "Spread about its final value"),
    "decoding_by_spikes": (_SPIKES, "Decoding error (rad)"),
}
_MOST_MATRICES = 8


PEOPLE, STAND_INS, MODELS = "people", "stand-ins", "models"
_MARKERS = {PEOPLE: "o", STAND_INS: "^", MODELS: "s"}


@dataclass(frozen=True)
class Profile:
    """What the figures show of one session, one condition or one model.

    `seat_rates` has each seat's correct-response rate by who played it, and NaN where they did not.
    The matrices are slot by slot.
    """

    name: str
    estimates: Mapping[str, Estimate]
    curves: Mapping[str, Curve]
    seat_rates: Mapping[str, np.ndarray]
    correlations: np.ndarray
    pair_successes: np.ndarray


def mean_profile(
    label: str, runs: Sequence[Profile], weights: Sequence[float], estimates: Mapping[str, Estimate]
) -> Profile:
    """The weighted mean of several profiles, with the given estimates."""
    return Profile(
        label,
        estimates,
        {name: mean_curve([run.curves[name] for run in runs], weights) for name in runs[0].curves},
        {who: weighted_mean([run.seat_rates[who] for run in runs], weights) for who in _MARKERS},
        weighted_mean([run.correlations for run in runs], weights),
        weighted_mean([run.pair_successes for run in runs], weights),
    )


def draw_comparison(report: Report, profiles: Sequence[Profile]) -> None:
    """Draws the paper's figures 2 to 9, with the profiles side by side."""

    def figure(caption: str, *parts: str) -> None:
        drawing, axes = panels(len(parts), len(parts), height=3, width=10.5 / max(2, len(parts)))
        for ax, part in zip(axes, parts, strict=True):
            if part in MEASURES:
                dots(
                    ax,
                    {profile.name: profile.estimates[part] for profile in profiles},
                    MEASURES[part].label,
                )
            else:
                _SPECIAL.get(part, _lines)(ax, profiles, part)
        legend(drawing, [profile.name for profile in profiles])
        report.figure(drawing, caption)

    report.heading("Success")
    figure(
        "Figure 2. Left: the share of moving ticks that came closer to the target; chance is 0.5. "
        "Right: the share that came closer by more than so many steps.",
        *("success_rate", "success_by_threshold"),
    )
    figure(
        "Figure 3. The share of presses whose own step pointed closer to the target: pooled, and "
        "for each seat, by who played it. Filled circles are people, triangles are models that "
        "stood in for people, and open squares are the other models.",
        *("correct_response_rate", "seats"),
    )
    report.heading("Coordination")
    figure(
        "Figure 4. How two players' presses go together, by the angle between their directions.",
        *("synchronisation_by_angle", "correlation_by_angle"),
    )
    _matrices(report, profiles[:_MOST_MATRICES])
    figure(
        "Figure 5b. Cooperation is the covariance, over the pairs, of their correlation and of "
        "their success when both press.",
        *("pairs", "cooperation"),
    )
    report.heading("Learning")
    figure(
        "Figure 6. Left and middle: success within a batch. Right: a player has learnt once "
        "their preferred angle stays within 90° of their direction.",
        *("success_by_tick", "success_by_trial", "learnt_by_spikes"),
    )
    figure(
        "Figure 7b. Left: the spread (STV) by the paper's formula, which rises, and cannot fall "
        "below 0.1 as the paper reports. Right: our reading of its plot; settling is where this "
        f"falls below {SETTLED}.",
        *("stv_by_spikes", "unsettled_by_spikes"),
    )
    figure(
        "Figure 8. How far the sum of the players' preferred angles misses the way to "
        "the target: with their final angles, and with those after so many spikes.",
        *("decoding_error", "decoding_by_spikes"),
    )
    figure(
        "Figure 9. Left: the spikes by which 70% have learnt; no mark means that fewer ever did. "
        "Right: success against the rate of an exponential fitted to the learning durations.",
        *("learning_duration", "speed"),
    )


def _lines(ax: Any, profiles: Sequence[Profile], name: str) -> None:
    for index, profile in enumerate(profiles):
        curve = profile.curves[name]
        ax.plot(curve.x, curve.y, **pen(index), marker="." if len(curve.x) < 16 else None)
    is_long = name.endswith(("_spikes", "_tick"))
    ax.set(xlabel=_AXES[name][0], ylabel=_AXES[name][1], xscale="log" if is_long else "linear")
    if name.endswith("_angle"):
        ax.set_xticks(range(0, 361, 90))


def _seats(ax: Any, profiles: Sequence[Profile], _: str) -> None:
    for index, profile in enumerate(profiles):
        colour = COLOURS[index % len(COLOURS)]
        for who, rates in profile.seat_rates.items():
            seats = np.arange(len(rates)) + 0.6 * ((index + 0.5) / len(profiles) - 0.5)
            face = "none" if who == MODELS else colour
            ax.scatter(seats, rates, marker=_MARKERS[who], edgecolors=colour, facecolors=face)
    ax.axhline(0.5, color=GREY, linewidth=0.6)
    ax.set(xlabel="Seat", ylabel=MEASURES["correct_response_rate"].label)
    ax.locator_params("x", integer=True)


def _pairs(ax: Any, profiles: Sequence[Profile], _: str) -> None:
    for index, profile in enumerate(profiles):
        pairs = np.triu_indices(len(profile.correlations), 1)
        marks = {"color": pen(index)["color"], "marker": "osD^v<>p"[index % 8], "s": 12}
        ax.scatter(profile.correlations[pairs], profile.pair_successes[pairs], **marks)
    ax.set(xlabel="Correlation of a pair", ylabel="Success when both press")


def _speed(ax: Any, profiles: Sequence[Profile], _: str) -> None:
    for index, profile in enumerate(profiles):
        point = profile.estimates["learning_speed"].value, profile.estimates["success_rate"].value
        ax.scatter(*point, color=pen(index)["color"], marker="osD^v<>p"[index % 8])
    ax.set(xlabel=MEASURES["learning_speed"].label, ylabel=MEASURES["success_rate"].label)
    ax.locator_params("x", nbins=4)


def _matrices(report: Report, profiles: Sequence[Profile]) -> None:
    shown = [
        np.where(np.eye(len(profile.correlations)), np.nan, profile.correlations)
        for profile in profiles
    ]
    most = max(0.01, *(np.abs(np.nan_to_num(matrix)).max() for matrix in shown))
    drawing, axes = panels(len(profiles), min(4, len(profiles)), height=2.7, width=3.2)
    for ax, profile, matrix in zip(axes, profiles, shown, strict=True):
        ax.imshow(matrix, cmap="PuOr_r", vmin=-most, vmax=most)
        ax.set(title=literal(profile.name), xlabel="Slot", ylabel="Slot")
        ax.locator_params(integer=True)
    drawing.colorbar(axes[0].images[0], ax=axes, label="Correlation", shrink=0.8)
    report.figure(
        drawing,
        "Figure 5a. Correlation of presses. A slot is a direction's place round the circle.",
    )


_SPECIAL = {"seats": _seats, "pairs": _pairs, "speed": _speed}
