"""Rounds of play as arrays with an entry for each step."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path

from looprig.core.maze import DEAD, ENERGIZER, NORMAL, PELLET, SCARED
from looprig.tasks.maze.layout import FAR, Maze
from looprig.tasks.maze.situation import Situation

NONE = -1
_DEADLY_TILES = 2


@lru_cache(maxsize=4)
def distances(maze: Maze) -> np.ndarray:
    """Between tiles by number. The last row and column are for -1, which is far from all."""
    beside = ((n, maze.beside(tile, way)) for tile, n in maze.index.items() for way in range(4))
    ends = np.array([(n, maze.index[near]) for n, near in beside if near in maze.index]).T
    table = shortest_path(csr_array((np.ones(len(ends[0])), tuple(ends))), unweighted=True)
    return np.pad(table.astype(np.int16), (0, 1), constant_values=FAR)


@dataclass(frozen=True)
class Recording:
    """One round. `told` are its choices if a table gives them, and `was_caught` if that is known.

    `gaze` has, for each step, the `pupil`, the share of time on each kind of thing (`look_ghost`
    and so on) and the saccades to it (`land_ghost`). It may be empty.
    """

    label: dict[str, object]
    maze: Maze
    situations: Sequence[Situation]
    pellets_at_first: int
    gaze: dict[str, np.ndarray]
    told: np.ndarray | None = None
    was_caught: bool | None = None
    attempt: int = 0
    first_step: int = 0

    def __len__(self) -> int:
        return len(self.situations)

    @property
    def keys(self) -> dict[str, object]:
        """The columns that join a table of its steps to their source."""
        steps = range(self.first_step, self.first_step + len(self))
        return {**self.label, "attempt": self.attempt, "step": steps}

    def bare(self) -> "Recording":
        """A copy without gaze or cached arrays, which is cheap to send to a worker."""
        return replace(self, gaze={})

    def with_choices(self, choices: np.ndarray) -> "Recording":
        """A copy with other choices, which shares the computed utilities."""
        other = replace(self, told=choices)
        vars(other)["utilities"] = self.utilities
        return other

    @cached_property
    def player(self) -> np.ndarray:
        """The number of the player's tile at each step."""
        return np.array([self.maze.index[situation.player] for situation in self.situations])

    @cached_property
    def ghosts(self) -> np.ndarray:
        """Step by ghost: the number of its tile, or NONE."""
        index = self.maze.index
        return np.array(
            [
                [index[tile] if tile else NONE for tile in situation.ghosts]
                for situation in self.situations
            ]
        )

    @cached_property
    def moods(self) -> np.ndarray:
        """Step by ghost: its mood."""
        return np.array([situation.moods for situation in self.situations])

    @cached_property
    def items(self) -> np.ndarray:
        """Step by tile."""
        joined = b"".join(
            situation.items.by_tile(self.maze) + b"\0" for situation in self.situations
        )
        return np.frombuffer(joined, np.uint8).reshape(len(self), -1)

    @cached_property
    def neighbours(self) -> np.ndarray:
        """Step by way: the number of the tile next to the player, or NONE."""
        return np.array(self.maze.neighbours)[self.player]

    @cached_property
    def is_open(self) -> np.ndarray:
        """Step by way: whether the player can go that way."""
        return self.neighbours != NONE

    @cached_property
    def utilities(self) -> np.ndarray:
        """Step by strategy by way."""
        return np.array([situation.utilities(self.maze) for situation in self.situations]).reshape(
            len(self), -1, 4
        )

    @cached_property
    def moves(self) -> np.ndarray:
        """The way to the next step's tile."""
        leads_on = self.neighbours == np.r_[self.player[1:], -2][:, None]
        return np.where(leads_on.any(1), leads_on.argmax(1), NONE)

    @cached_property
    def choices(self) -> np.ndarray:
        """The next move that was made, if it is open from here."""
        moving = np.flatnonzero(self.moves != NONE)
        ahead = np.r_[self.moves[moving], NONE][np.searchsorted(moving, np.arange(len(self)))]
        choices = ahead if self.told is None else self.told
        return np.where(self.is_open[np.arange(len(self)), choices], choices, NONE).astype(np.int32)

    @cached_property
    def ghost_distances(self) -> np.ndarray:
        """Step by ghost: its distance from the player, in tiles."""
        return distances(self.maze)[self.player[:, None], self.ghosts]

    def nearest_ghost(self, mood: int) -> np.ndarray:
        """At each step, the distance to the nearest ghost in this mood, or FAR."""
        return np.where(self.moods == mood, self.ghost_distances, FAR).min(1)

    def nearest_item(self, kind: int, tiles: np.ndarray) -> np.ndarray:
        """The distance to the nearest such item, from one or several tiles for each step."""
        is_there = (self.items == kind).reshape(len(self), *[1] * (tiles.ndim - 1), -1)
        return np.where(is_there, distances(self.maze)[tiles], FAR).min(-1)

    def pellets_within(self, reach: int) -> np.ndarray:
        """At each step, the number of pellets within `reach` tiles of the player."""
        return ((self.items == PELLET) & (distances(self.maze)[self.player] <= reach)).sum(1)

    @cached_property
    def energized(self) -> np.ndarray:
        """The first steps at which an energizer is gone."""
        return np.flatnonzero(np.diff((self.items == ENERGIZER).sum(1)) < 0) + 1

    @cached_property
    def captures(self) -> np.ndarray:
        """The first steps at which a ghost is dead."""
        return np.flatnonzero(self._is_eaten.any(1)) + 1

    @property
    def ghosts_eaten(self) -> int:
        """How many ghosts the player ate in this round."""
        return int(self._is_eaten.sum())

    @property
    def _is_eaten(self) -> np.ndarray:
        """Step by ghost: whether it is alive at this step, and dead at the next."""
        return np.diff((self.moods == DEAD).astype(int), axis=0) > 0

    @property
    def ends_in_death(self) -> bool:
        """Whether the player was caught: as recorded, or else inferred from the last step."""
        if self.was_caught is not None:
            return self.was_caught
        is_won = np.count_nonzero(self.items[-1]) <= 1 and self.nearest_ghost(NORMAL)[-1] > 0
        return bool(self.nearest_ghost(NORMAL)[-1] <= _DEADLY_TILES and not is_won)

    @cached_property
    def contexts(self) -> dict[str, np.ndarray]:
        """Masks of steps: all, early in the game, late in it, and near a scared ghost."""
        left = (self.items == PELLET).sum(1) / max(1, self.pellets_at_first)
        everywhere, scared = np.ones(len(self), bool), self.nearest_ghost(SCARED) <= 10
        return {"all": everywhere, "early": left >= 0.9, "late": left <= 0.1, "scared": scared}
