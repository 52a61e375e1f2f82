"""The paper's curves: how one player's responses develop after each change of the mapping."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import rel_entr

from looprig.analysis.intervals import mean_of_known, ratio
from looprig.analysis.reporting.measures import (
    POSITIVE,
    RESPONSE_TIME,
    SHARE,
    SIGNED_SHARE,
    Measure,
)
from looprig.core.tasksets import NONE
from looprig.tasks.tasksets.science.history import History

STEPS = 36
KINDS = ("correct", "exploratory", "perseverative")
_EARLY, _LATE, _WINDOW, _EARLY_BINS = slice(0, 15), slice(29, 36), 5, slice(0, 4)
CONTRASTS = {
    "gap": ("recurrent", "open"),
    "control_less_open": ("control", "open"),
    "transfer_less_open": ("transfer", "open"),
    "control_less_transfer": ("control", "transfer"),
}

_CONDITIONS = ("recurrent", "open", "four-recurrent", "cued", "control", "transfer", "rehearsal")
_EPISODES = "at least two whole episodes, which is about 100 trials"


def _share(label: str, definition: str, needs: str = _EPISODES) -> Measure:
    return Measure(label, definition, SHARE, needs=needs)


def _advantage(one: str, other: str) -> Measure:
    definition = f"Correct early in {one} episodes, less that in {other} ones."
    return Measure(f"Advantage of {one} over {other}", definition, SIGNED_SHARE, needs=_EPISODES)


MEASURES = {
    "correct": _share("Correct", "The share of presses on the right button. Chance is 0.25."),
    "correct_first": _share("Correct at a change", "In the first trial of a new episode."),
    "correct_late": _share("Correct late", "In trials 30 to 36 of an episode."),
    "exploratory_first": _share(
        "Exploratory at a change", "Presses that are right neither now nor in the episode before."
    ),
    "exploratory_late": _share("Exploratory late", "Such presses in trials 30 to 36."),
    "missed": _share("Missed", "The share of trials without a press in time."),
    "points": Measure("Points", "The number of rising tones.", POSITIVE, ".0f"),
    "early": _share("Correct early", "In the first 15 trials of an episode."),
    **{
        f"early_{name}": _share(f"Correct early, {name}", f"The same, in {name} episodes alone.")
        for name in _CONDITIONS
    },
    **{name: _advantage(*pair) for name, pair in CONTRASTS.items()},
    "mutual_dependence_gap": Measure(
        "Advantage in mutual dependence (bits)",
        "Early in recurrent episodes, less that in open ones. Above 0, mappings are recalled.",
        SIGNED_SHARE,
        needs=_EPISODES,
    ),
    "response_time_s": RESPONSE_TIME,
    "exploits_mappings": _share(
        "Remembers the mappings",
        "The share of people who rated every recurrent mapping above every other.",
        "the closing test",
    ),
    "exploits_colours": _share(
        "Remembers the colours", "The share of people who placed every colour.", "the closing test"
    ),
}

Curves = Mapping[str, Mapping[str, np.ndarray]]
"""By condition, "all" among them, and then by kind of response."""


@dataclass(frozen=True)
class Episodes:
    """Each episode but a day's first, with the rows of its first 36 trials; -1 if there is none.

    For each trial, `previous` is the button that the episode before would have wanted.
    """

    conditions: np.ndarray
    rows: np.ndarray
    previous: np.ndarray

    @classmethod
    def of(cls, history: History) -> "Episodes":
        """Finds the episodes in a participant's trials."""
        keys = history.trials[["sitting", "episode"]].to_numpy(float)
        changes = np.diff(keys, axis=0, prepend=np.nan) != 0
        starts = np.flatnonzero(changes.any(1))
        lengths = np.diff(starts, append=len(keys))
        episode, digit = np.repeat(np.arange(len(starts)), lengths), history.column("digit")
        mappings = np.full((len(starts), 3), NONE)
        mappings[episode, digit] = history.column("correct")
        rows = np.where(np.arange(STEPS) < lengths[:, None], starts[:, None] + np.arange(STEPS), -1)
        is_kept = ~changes[starts, 0]
        conditions = history.trials["condition"].to_numpy()[starts]
        return cls(conditions[is_kept], rows[is_kept], mappings[episode - 1, digit])


def curves(history: History, episodes: Episodes, chances: np.ndarray | None = None) -> Curves:
    """Of the presses, or of a model's chances for the four buttons in the same trials."""
    buttons, trial = history.column("button"), np.arange(len(history.choices))
    shares = np.eye(4)[buttons] if chances is None else chances
    correct = shares[trial, history.column("correct")]
    is_other = (episodes.previous != NONE) & (episodes.previous != history.column("correct"))
    perseverative = shares[trial, episodes.previous] * is_other
    kinds = zip(KINDS, (correct, 1 - correct - perseverative, perseverative), strict=True)
    grids = {
        kind: np.r_[np.where(buttons == NONE, np.nan, share), np.nan][episodes.rows]
        for kind, share in kinds
    }
    found: dict[str, dict[str, np.ndarray]] = {}
    for condition in dict.fromkeys(["all", *episodes.conditions]):
        own = (episodes.conditions == condition) | (condition == "all")
        found[condition] = {kind: mean_of_known(grid[own], 0) for kind, grid in grids.items()}
        if chances is None:
            found[condition]["mutual_dependence"] = mutual_dependence(grids["correct"][own])
    return found


def mutual_dependence(correct: np.ndarray) -> np.ndarray:
    """In bits, between being correct in one trial and in the next, in windows of five pairs."""
    is_so = np.stack([correct == 0, correct == 1]).astype(float)
    by_step = np.einsum("aet,bet->tab", is_so[:, :, :-1], is_so[:, :, 1:])
    counts = np.lib.stride_tricks.sliding_window_view(by_step, _WINDOW, axis=0).sum(-1)
    joint = ratio(counts, counts.sum((1, 2), keepdims=True))
    independent = joint.sum(1, keepdims=True) * joint.sum(2, keepdims=True)
    return rel_entr(joint, independent).sum((1, 2)) / math.log(2)


def least_squares(observed: Curves, predicted: Curves) -> float:
    """The sum of squared differences between the curves of correct responses."""
    conditions = [condition for condition in observed if condition != "all"] or ["all"]
    misses = [
        observed[condition]["correct"] - predicted[condition]["correct"] for condition in conditions
    ]
    return math.nan if np.isnan(misses).all() else float(np.nansum(np.square(misses)))


def summary(history: History, found: Curves) -> dict[str, float]:
    """One participant's measures, from their trials and their curves."""
    buttons, every = history.column("button"), found["all"]
    is_used = np.broadcast_to(history.trials.get("is_used", True), len(buttons))
    values = {
        "correct": np.mean((buttons == history.column("correct"))[buttons != NONE]),
        "correct_first": every["correct"][0],
        "correct_late": mean_of_known(every["correct"][_LATE]),
        "exploratory_first": every["exploratory"][0],
        "exploratory_late": mean_of_known(every["exploratory"][_LATE]),
        "missed": np.mean((buttons == NONE)[is_used]),
        "points": history.column("positive").sum(),
    }
    early = {condition: mean_of_known(own["correct"][_EARLY]) for condition, own in found.items()}
    values |= {
        "early" if condition == "all" else f"early_{condition}": rate
        for condition, rate in early.items()
    }
    for name, (one, other) in CONTRASTS.items():
        if one in early and other in early:
            values[name] = early[one] - early[other]
    if "gap" in values:
        recurrent, opened = (
            found[condition]["mutual_dependence"] for condition in CONTRASTS["gap"]
        )
        values["mutual_dependence_gap"] = mean_of_known((recurrent - opened)[_EARLY_BINS])
    if "response_time_s" in history.trials:
        values["response_time_s"] = mean_of_known(history.trials["response_time_s"].astype(float))
    if history.answers is not None:
        values |= remembered(history.answers)
    return {name: float(value) for name, value in values.items()}


def remembered(answers: pd.DataFrame) -> dict[str, float]:
    """Exploiting is rating every recurrent mapping above every other, or placing every colour."""
    ratings, colours = (
        answers[answers["question"] == question] for question in ("mapping", "colour")
    )
    values: dict[str, float] = {}
    given = ratings["answer"].to_numpy(float, na_value=np.nan)
    is_recurrent = ratings["expected"] == 4
    if is_recurrent.any() and not is_recurrent.all() and not np.isnan(given).any():
        values["exploits_mappings"] = given[is_recurrent].min() > given[~is_recurrent].max()
    if len(colours):
        values["exploits_colours"] = bool(
            (colours["answer"].fillna(0) == colours["expected"]).all()
        )
    return values
