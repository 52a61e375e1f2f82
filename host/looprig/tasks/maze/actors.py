"""How the player and the ghosts move. A step is 25 frames, and a tile is 150 units long."""

import math
from typing import Literal

from looprig import Random
from looprig.tasks.maze.layout import DOWN, LEFT, RIGHT, STEPS, UP, Maze, Tile

FRAMES_PER_S, FRAMES_PER_STEP = 60, 25
TILE_UNITS = 150
FULL_SPEED = TILE_UNITS // FRAMES_PER_STEP
_PREFERENCE = (UP, LEFT, DOWN, RIGHT)
_SHY_TILES = 8
_PATROL_TILES = 3

Mode = Literal["chase", "corner", "scared", "flashing", "dead"]
Conduct = Literal["still", "patrol", "chase", "scared"]
"""In training, a ghost can stand still, patrol near its start, or be scared throughout."""


class Actor:
    """It has come `progress` units from the middle of `origin`, along its heading."""

    def __init__(self, maze: Maze, start: Tile) -> None:
        self.maze, self.origin = maze, start
        self.heading: int | None = None
        self.progress = self.speed = 0

    @property
    def tile(self) -> Tile:
        """The tile that its centre is on."""
        if self.heading is None or 2 * self.progress < TILE_UNITS:
            return self.origin
        return self.maze.beside(self.origin, self.heading)

    @property
    def place(self) -> tuple[float, float]:
        """Its exact position, in tiles."""
        dx, dy = (0, 0) if self.heading is None else STEPS[self.heading]
        tile = self.tile  # so that it changes sides halfway through the wrap
        share = self.progress / TILE_UNITS - (tile != self.origin)
        return tile[0] + dx * share, tile[1] + dy * share

    def reverse(self) -> None:
        """Turns it round, wherever it is."""
        if self.heading is not None:
            if self.progress:
                self.origin = self.maze.beside(self.origin, self.heading)
                self.progress = TILE_UNITS - self.progress
            self.heading ^= 1

    def go(self, speed: int) -> None:
        """It stops in the middle of each tile, where it may turn."""
        assert self.heading is not None
        self.speed, self.progress = speed, self.progress + speed
        if self.progress >= TILE_UNITS:
            self.origin, self.progress = self.maze.beside(self.origin, self.heading), 0


class Player(Actor):
    """The actor that the stick steers."""

    def move(self, wish: int | None) -> None:
        """Moves for one frame. It can reverse anywhere, but turn only at the middle of a tile."""
        self.speed = 0
        if self.progress and self.heading is not None and wish == self.heading ^ 1:
            self.reverse()
        elif not self.progress and wish is not None and self.maze.is_open(self.origin, wish):
            self.heading = wish
        if self.heading is not None and (
            self.progress or self.maze.is_open(self.origin, self.heading)
        ):
            self.go(FULL_SPEED)


class Ghost(Actor):
    """Clyde is the shy one. Without a home, a ghost that is eaten stays dead."""

    def __init__(self, maze: Maze, start: Tile, is_shy: bool, conduct: Conduct) -> None:
        super().__init__(maze, start)
        self.is_dead, self.is_scared = False, conduct == "scared"
        self._start, self._is_shy, self._conduct = start, is_shy, conduct
        self._is_leaving = start in maze.home
        self._must_turn = False

    def mode(self, player: Tile, is_flashing: bool) -> Mode:
        """What it is doing, as the tables name that."""
        if self.is_dead or self.is_scared:
            return "dead" if self.is_dead else "flashing" if is_flashing else "scared"
        return "corner" if self._keeps_away(player) else "chase"

    def scare(self) -> None:
        """An energizer has been eaten. A living ghost turns round, unless it is leaving its den."""
        self.is_scared = not self.is_dead
        if self.is_scared and not self._is_leaving:
            self._must_turn = not self.progress
            self.reverse()

    def calm(self) -> None:
        """The energizer has worn off."""
        self.is_scared = self._conduct == "scared" and not self.is_dead

    def move(self, player: Tile, random: Random) -> None:
        """Moves for one frame, and chooses its way at the middle of each tile."""
        maze, self.speed = self.maze, 0
        if self._conduct == "still" or (self.is_dead and not maze.dens):
            return
        if not self.progress:
            self.heading = self._choose(player, random)
        is_slowed = (
            self.origin in maze.home or self.tile in maze.tunnel or self._conduct == "scared"
        )
        self.go(
            FULL_SPEED // (1 if self.is_dead else 2 if is_slowed else 3 if self.is_scared else 1)
        )

    def _keeps_away(self, player: Tile) -> bool:
        return self._is_shy and math.dist(self.tile, player) < _SHY_TILES

    def _choose(self, player: Tile, random: Random) -> int:
        maze, here = self.maze, self.origin
        if self.is_dead and here == maze.dens[-1]:
            self.is_dead, self._is_leaving = False, True
        self._is_leaving &= here != maze.gate
        if maze.gate and (self.is_dead or self._is_leaving):
            is_in = self.is_dead and (here == maze.gate or here in maze.home)
            goal = maze.dens[-1] if is_in else maze.gate
            return min(_PREFERENCE, key=lambda way: maze.distance(goal, maze.beside(here, way)))

        ways = [way for way in _PREFERENCE if maze.is_open(here, way)]
        if self._conduct == "patrol":
            ways = [
                way
                for way in ways
                if maze.distance(self._start, maze.beside(here, way)) <= _PATROL_TILES
            ]
        must_turn, self._must_turn = self._must_turn, False
        if must_turn and self.heading in ways:
            return self.heading
        ways = [way for way in ways if way ^ 1 != self.heading] or ways
        if self.is_scared or self._conduct == "patrol":
            return ways[random.below(len(ways))]
        target = (1, maze.height - 1) if self._keeps_away(player) else player
        return min(ways, key=lambda way: math.dist(maze.beside(here, way), target))
