"""What there is to eat, and what it is worth in drops."""

from dataclasses import dataclass, replace
from typing import Annotated

from looprig import About, Random
from looprig.core.maze import ENERGIZER, PELLET
from looprig.tasks.maze.layout import Maze, Tile

PELLET_DROPS, ENERGIZER_DROPS, GHOST_DROPS = 2, 4, 8
FRUIT_DROPS = {"cherry": 3, "strawberry": 5, "orange": 8, "apple": 12, "melon": 17}
_SHARES = {88: (22, 22, 22, 22), 73: (25, 24, 24, 0)}  # of the quadrants


@dataclass(frozen=True, slots=True)
class Items:
    """The pellets, energizers and fruit that lie in the maze."""

    pellets: Annotated[tuple[Tile, ...], About(longest=max(_SHARES))]
    energizers: Annotated[tuple[Tile, ...], About(longest=4)]
    fruit: Tile | None = None
    fruit_kind: str | None = None

    @property
    def are_cleared(self) -> bool:
        """Whether the round is won. The fruit need not be eaten for that."""
        return not self.pellets and not self.energizers

    def eat(self, tile: Tile) -> tuple["Items", int]:
        """What is left, and the drops earned."""
        if tile in self.pellets:
            return replace(self, pellets=_without(self.pellets, tile)), PELLET_DROPS
        if tile in self.energizers:
            return replace(self, energizers=_without(self.energizers, tile)), ENERGIZER_DROPS
        if tile == self.fruit and self.fruit_kind:
            return replace(self, fruit=None, fruit_kind=None), FRUIT_DROPS[self.fruit_kind]
        return self, 0

    def by_tile(self, maze: Maze) -> bytes:
        """As the core takes them."""
        kinds = bytearray(len(maze.index))
        for kind, tiles in ((PELLET, self.pellets), (ENERGIZER, self.energizers)):
            for tile in tiles:
                kinds[maze.index[tile]] = kind
        return bytes(kinds)


def quadrants(maze: Maze) -> list[list[Tile]]:
    """The tiles that may hold pellets, for each quarter of the maze."""
    found: list[list[Tile]] = [[], [], [], []]
    for x, y in maze.marked("."):
        found[(2 * x > maze.width) + 2 * (2 * y > maze.height)].append((x, y))
    return found


def has_room(maze: Maze, count: int) -> bool:
    """Whether the maze places its own items, or has room for so many in each quarter."""
    return bool(maze.marked("oO")) or min(map(len, quadrants(maze))) >= max(_SHARES[count])


def scatter(maze: Maze, count: int, random: Random) -> Items:
    """Those that the maze marks, or else `count` of them, with an energizer per used quadrant."""
    if maze.marked("oO"):
        return Items(tuple(maze.marked("o")), tuple(maze.marked("O")))
    shares = zip(quadrants(maze), random.shuffled(_SHARES[count]), strict=True)
    chosen = [random.shuffled(tiles)[:share] for tiles, share in shares if share]
    fruit, *pellets = random.shuffled(tile for tiles in chosen for tile in tiles[1:])
    energizers = sorted(tiles[0] for tiles in chosen)
    return Items(tuple(sorted(pellets)), tuple(energizers), fruit, random.shuffled(FRUIT_DROPS)[0])


def _without(tiles: tuple[Tile, ...], tile: Tile) -> tuple[Tile, ...]:
    return tuple(other for other in tiles if other != tile)
