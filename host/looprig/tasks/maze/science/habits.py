"""What a player's moves and labels show: plain preferences, and when each strategy is used."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from looprig.core.maze import NORMAL, PELLET, SCARED
from looprig.tasks.maze.layout import FAR
from looprig.tasks.maze.models.labels import LABELS, runs
from looprig.tasks.maze.models.recording import NONE, Recording, distances

_LONGEST_LEAD, _FURTHEST_GHOST = 5, 20
_SHORTEST_GLOBAL_RUN = 4


def richest_choices(rounds: Sequence[Recording]) -> pd.DataFrame:
    """How often the richest way within 5 is taken, by its lead and the kind of tile."""
    parts: list[pd.DataFrame] = []
    for recording in rounds:
        away = distances(recording.maze)[recording.player][:, None]
        lies_that_way = (distances(recording.maze)[recording.neighbours] < away) & (away <= 5)
        riches = np.where(
            recording.is_open, (lies_that_way * recording.items[:, None]).sum(2, dtype=int), -1
        )
        second, first = np.sort(riches)[:, -2:].T
        ways, is_straight = (
            recording.is_open.sum(1),
            recording.is_open[:, 0] == recording.is_open[:, 1],
        )
        kinds = np.select(
            [ways == 4, ways == 3, is_straight], ["crossing", "fork", "straight"], "corner"
        )
        table = {"tile": kinds, "lead": np.minimum(first - second, _LONGEST_LEAD)}
        is_counted = (recording.moves != NONE) & (first > second) & (ways > 1)
        parts.append(
            pd.DataFrame(table).assign(share=recording.moves == riches.argmax(1))[is_counted]
        )
    return _shares(parts, ["tile", "lead"])


def moves_towards_ghosts(rounds: Sequence[Recording]) -> pd.DataFrame:
    """The share of moves towards each ghost, by its mode and distance."""
    parts: list[pd.DataFrame] = []
    for recording in rounds:
        for number, ghost in enumerate(("blinky", "clyde")):
            now, mood = recording.ghost_distances[:, number], recording.moods[:, number]
            then = distances(recording.maze)[
                np.roll(recording.player, -1), recording.ghosts[:, number]
            ]
            table = {"ghost": ghost, "mode": np.where(mood == SCARED, "scared", "normal")}
            rows = pd.DataFrame(table | {"distance": (now + 1) // 2 * 2, "share": then < now})
            is_near = (now <= _FURTHEST_GHOST) & np.isin(mood, (NORMAL, SCARED))
            parts.append(rows[is_near & (recording.moves != NONE)])
    return _shares(parts, ["ghost", "mode", "distance"])


def label_shares(rounds: Sequence[Recording], labels: Sequence[np.ndarray]) -> dict[str, Any]:
    """The share of each label, by context, pellets nearby and a scared ghost's distance."""
    every = np.concatenate(labels)

    def by(masks: dict[str, np.ndarray]) -> dict[str, dict[str, float]]:
        return {
            name: {label: float(np.mean(every[mask] == label)) for label in LABELS}
            for name, mask in masks.items()
            if mask.any()
        }

    def in_bands(values: list[np.ndarray], *bands: tuple[int, int]) -> dict[str, np.ndarray]:
        joined = np.concatenate(values)
        names = [_band_name(first, beyond) for first, beyond in bands]
        return {
            name: (a <= joined) & (joined < b) for name, (a, b) in zip(names, bands, strict=True)
        }

    contexts = {
        name: [recording.contexts[name] for recording in rounds] for name in rounds[0].contexts
    }
    pellets = [recording.pellets_within(10) for recording in rounds]
    scared = [recording.nearest_ghost(SCARED) for recording in rounds]
    return {
        "by_context": by({name: np.concatenate(masks) for name, masks in contexts.items()}),
        "by_pellets_near": by(in_bands(pellets, (0, 1), (1, 4), (4, 8), (8, FAR))),
        "by_scared_ghost_distance": by(in_bands(scared, (0, 6), (6, 11), (11, 21), (21, FAR))),
    }


def global_runs(recording: Recording, labels: np.ndarray) -> Iterator[dict[str, int]]:
    """For each long one, the moves and turns to its first pellet beyond the fewest possible."""
    neighbours, away = recording.maze.neighbours, distances(recording.maze)

    @cache
    def fewest_turns(tile: int, goal: int, heading: int) -> int:
        ways = [
            (way, neighbour)
            for way, neighbour in enumerate(neighbours[tile])
            if away[neighbour, goal] < away[tile, goal]
        ]
        return min(
            (
                (heading not in (way, NONE)) + fewest_turns(neighbour, goal, way)
                for way, neighbour in ways
            ),
            default=0,
        )

    for label, start, end in runs(labels):
        reached = np.flatnonzero(
            recording.items[start, recording.player[start + 1 : end + 1]] == PELLET
        )
        if label == "global" and end - start >= _SHORTEST_GLOBAL_RUN and len(reached):
            arrival = start + 1 + reached[0]
            moves = recording.moves[start:arrival]
            ends = recording.player[[start, arrival]].tolist()
            moves = moves[moves != NONE]
            turns = int(np.count_nonzero(np.diff(moves))) - fewest_turns(*ends, NONE)
            yield {"extra_moves": len(moves) - int(away[ends[0], ends[1]]), "extra_turns": turns}


def _band_name(first: int, beyond: int) -> str:
    if beyond == FAR:
        return f"{first}+"
    return str(first) if beyond == first + 1 else f"{first} to {beyond - 1}"


def _shares(parts: Sequence[pd.DataFrame], keys: list[str]) -> pd.DataFrame:
    return pd.concat(parts).groupby(keys)["share"].agg(share="mean", steps="size").reset_index()
