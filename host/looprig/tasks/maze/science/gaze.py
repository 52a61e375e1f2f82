"""Where a player looked, and how their pupil answered a change of strategy."""

import warnings
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from looprig.analysis.intervals import mean_of_known, ratio
from looprig.tasks.maze.actors import FRAMES_PER_S, FRAMES_PER_STEP
from looprig.tasks.maze.models.labels import LABELS, VAGUE, runs
from looprig.tasks.maze.models.recording import Recording
from looprig.tasks.maze.situation import Situation
from looprig.tasks.maze.view import TILE_PX

THINGS = ("pacman", "ghost", "energizer", "pellet")
LOOKS = ("look_pacman", "look_blinky", "look_clyde", "look_energizer", "look_pellet")
LAGS = np.arange(-10, 11)
_NEAR_PX = 25
_SACCADE_PX, _SACCADE_S = 50, 0.04
_SHORTEST_RUN = 11
_LEVEL = 0.01
_STEP_S = FRAMES_PER_STEP / FRAMES_PER_S


def from_flags(rows: pd.DataFrame) -> dict[str, np.ndarray]:
    """A table has only a flag for each step, so a saccade is the beginning of a look."""
    gaze = {"pupil": rows["pupil"].to_numpy(float)} if "pupil" in rows else {}
    for thing in THINGS:
        names = ["look_blinky", "look_clyde"] if thing == "ghost" else [f"look_{thing}"]
        if all(name in rows for name in names):
            looks = gaze[f"look_{thing}"] = rows[names].max(axis=1).to_numpy(float)
            gaze[f"land_{thing}"] = np.diff(looks, prepend=0) > 0
    return gaze


def from_samples(
    samples: pd.DataFrame, times_s: np.ndarray, situations: Sequence[Situation]
) -> dict[str, np.ndarray]:
    """Each sample belongs to the nearest step."""
    sampled_s = samples["time_s"].to_numpy(float)
    edges = np.searchsorted(sampled_s, [times_s - _STEP_S / 2, times_s + _STEP_S / 2])
    first, last = edges[0, 0], edges[1, -1]
    if first == last:
        return {}
    starts, ends = edges - first
    own, sampled_s = samples.iloc[first:last], sampled_s[first:last]
    points = (own["x_px"] + 1j * own["y_px"]).to_numpy()
    pupils = own["pupil"].replace(0, np.nan).to_numpy()
    is_flying = (
        np.abs(points - points[np.searchsorted(sampled_s, sampled_s - _SACCADE_S)]) > _SACCADE_PX
    )
    has_landed = np.r_[False, is_flying[:-1] & ~is_flying[1:]]

    rows: list[dict[str, Any]] = []
    for situation, start, end in zip(
        situations, starts, [*np.minimum(ends[:-1], starts[1:]), ends[-1]], strict=True
    ):
        row, seen = {"pupil": mean_of_known(pupils[start:end])}, points[start:end]
        for thing, tiles in zip(
            THINGS,
            (
                [situation.player],
                situation.ghosts,
                situation.items.energizers,
                situation.items.pellets,
            ),
            strict=True,
        ):
            places = TILE_PX * (np.array([complex(*tile) for tile in tiles if tile]) - 0.5 - 0.5j)
            is_on = (np.abs(seen[:, None] - places) <= _NEAR_PX).any(1)
            row[f"look_{thing}"] = ratio(is_on.sum(), np.isfinite(seen).sum())
            row[f"land_{thing}"] = (is_on & has_landed[start:end]).sum()
        rows.append(row)
    return {name: np.array([row[name] for row in rows], float) for name in rows[0]}


def fixations(rounds: Sequence[Recording], labels: Sequence[np.ndarray]) -> dict[str, Any] | None:
    """By label: the mean share of time on each thing in long runs, and the share of saccades."""
    looked = [
        (recording.gaze, own)
        for recording, own in zip(rounds, labels, strict=True)
        if all(f"look_{t}" in recording.gaze for t in THINGS)
    ]
    shares: dict[str, list[list[Any]]] = {label: [] for label in LABELS}
    landings = {label: np.zeros(len(THINGS)) for label in LABELS}
    for gaze, own in looked:
        for label, start, end in runs(own):
            landings[label] += [gaze[f"land_{thing}"][start:end].sum() for thing in THINGS]
            if end - start >= _SHORTEST_RUN:
                shares[label].append(
                    [mean_of_known(gaze[f"look_{thing}"][start:end]) for thing in THINGS]
                )
    if not looked:
        return None

    def effect(thing: str, label: str, others: Sequence[str]) -> dict[str, Any]:
        during, otherwise = (
            [run[THINGS.index(thing)] for name in names for run in shares[name]]
            for names in ([label], others)
        )
        p = float(_t_test(np.array(during), np.array(otherwise)))
        return {
            "during": mean_of_known(during),
            "otherwise": mean_of_known(otherwise),
            "p": p,
            "found": p < _LEVEL,
        }

    return {
        "ratios": {
            label: _by_thing(mean_of_known(values, 0)) for label, values in shares.items() if values
        },
        "saccade_targets": {
            label: _by_thing(values / values.sum())
            for label, values in landings.items()
            if values.any()
        },
        "ghosts_in_approach": effect("ghost", "approach", ["local"]),
        "energizers_in_energizer": effect(
            "energizer", "energizer", [label for label in LABELS if label != "energizer"]
        ),
    }


def pupil_responses(
    rounds: Sequence[Recording], labels: Sequence[np.ndarray]
) -> dict[str, Any] | None:
    """Mean z-scores about each kind of moment, and direct changes against vague ones."""
    windows: dict[str, list[np.ndarray]] = {
        kind: [] for kind in ("direct", "vague", "capture", "death")
    }
    for recording, own in zip(rounds, labels, strict=True):
        if "pupil" not in recording.gaze:
            continue
        padded = np.pad(_z_scores(recording.gaze["pupil"]), LAGS[-1], constant_values=np.nan)
        spans = runs(own)
        pairs = pairwise(spans)
        triples = zip(spans, spans[1:], spans[2:], strict=False)
        moments = {
            "direct": [b[1] for a, b in pairs if VAGUE not in (a[0], b[0])],
            "vague": [(b[1] + b[2]) // 2 for a, b, c in triples if b[0] == VAGUE and a[0] != c[0]],
            "capture": recording.captures,
            "death": [len(own) - 1] if recording.ends_in_death else [],
        }
        for kind, steps in moments.items():
            windows[kind] += (padded[step : step + len(LAGS)] for step in steps)
    if not any(np.isfinite(traces).any() for traces in windows.values() if traces):
        return None
    stacked = {kind: np.reshape(traces, (-1, len(LAGS))) for kind, traces in windows.items()}
    p = _t_test(stacked["direct"], stacked["vague"])
    return {
        "lags": LAGS,
        "means": {kind: mean_of_known(traces, 0) for kind, traces in stacked.items()},
        "counts": {kind: len(traces) for kind, traces in stacked.items()},
        "p": p,
        "found": bool(np.any(p < _LEVEL / len(LAGS))),  # by Bonferroni, for looking at every lag
    }


def _z_scores(sizes: np.ndarray) -> np.ndarray:
    def scored(values: np.ndarray) -> np.ndarray:
        deviations = values - mean_of_known(values)
        return ratio(deviations, np.sqrt(mean_of_known(deviations**2)))

    sizes = np.where(sizes == 0, np.nan, sizes)
    return scored(np.where(np.abs(scored(sizes)) > 3, np.nan, sizes))


def _t_test(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """NaN where there are too few."""
    from scipy.stats import ttest_ind  # it takes half a second to import

    with warnings.catch_warnings(action="ignore"):
        return np.asarray(ttest_ind(one, other, nan_policy="omit").pvalue)


def _by_thing(values: np.ndarray) -> dict[str, float]:
    return dict(zip(THINGS, values.tolist(), strict=True))
