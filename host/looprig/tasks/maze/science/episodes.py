"""Compound strategies: attacks that were planned, and deaths that were sought."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from looprig.analysis.intervals import mean_of_known
from looprig.core.maze import PELLET
from looprig.tasks.maze.layout import FAR
from looprig.tasks.maze.models.recording import Recording, distances

_STEPS, _PLANNED_STEPS = 10, 8


def attacks(recording: Recording, labels: np.ndarray) -> Iterator[dict[str, Any]]:
    """For each energizer: its kind, and the distances where the last straight run to it began."""
    away = distances(recording.maze)
    for step in recording.energized:
        energizer = int(
            np.flatnonzero(recording.items[step - 1] > recording.items[step] + PELLET)[0]
        )
        begun = step
        left = away[recording.player, energizer]
        while begun > 0 and (left[begun - 1] > left[begun] or begun == step):
            begun -= 1
        is_planned = np.sum(labels[step : step + _STEPS] == "approach") >= _PLANNED_STEPS
        yield {
            **recording.label,
            "step": int(step),
            "kind": "planned" if is_planned else "accidental",
            "player_to_energizer": float(left[begun]),
            "energizer_to_ghosts": _mean(away[energizer, recording.ghosts[begun]]),
            "player_to_ghosts": _mean(recording.ghost_distances[begun]),
        }


def deaths(recording: Recording, labels: np.ndarray) -> Iterator[dict[str, Any]]:
    """Its death, if it ends in one, with the distances when the last label began."""
    if not recording.ends_in_death:
        return
    kind, onset = "other", len(recording) - 1
    for name, own in (
        ("suicide", ["approach"]),
        ("failed_evasion", ["evade_blinky", "evade_clyde"]),
    ):
        since = int(np.flatnonzero(np.r_[True, ~np.isin(labels, own)])[-1])
        if len(recording) - since >= _STEPS:
            kind, onset = name, since
    start = np.full(len(recording), recording.maze.index[recording.maze.start])
    from_start, from_player = (
        int(recording.nearest_item(PELLET, tiles)[onset]) for tiles in (start, recording.player)
    )
    yield {
        **recording.label,
        "step": onset,
        "kind": kind,
        "player_to_ghosts": _mean(recording.ghost_distances[onset]),
        "pellet_from_start_less_from_player": float(from_start - from_player),
    }


def _mean(spans: np.ndarray) -> float:
    return float(mean_of_known(np.where(spans == FAR, np.nan, spans)))
