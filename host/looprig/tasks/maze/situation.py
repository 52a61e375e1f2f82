"""All that a strategy looks at in one step, whether in play or in a table."""

from dataclasses import dataclass

from looprig.core.maze import DEAD, NORMAL, SCARED
from looprig.tasks.maze.items import FRUIT_DROPS, Items
from looprig.tasks.maze.layout import FAR, Maze, Tile

MOODS = {"chase": NORMAL, "corner": NORMAL, "scared": SCARED, "flashing": SCARED, "dead": DEAD}


@dataclass(frozen=True, slots=True)
class Situation:
    """A ghost that is absent has no tile, and counts as dead."""

    player: Tile
    ghosts: tuple[Tile | None, ...]
    moods: tuple[int, ...]
    items: Items

    def utilities(self, maze: Maze) -> list[float]:
        """Each strategy's utility of each of the four ways."""

        def number(tile: Tile | None) -> int:
            return maze.index[tile] if tile else -1

        fruit = number(self.items.fruit), FRUIT_DROPS.get(self.items.fruit_kind or "", 0)
        situation = number(self.player), [*map(number, self.ghosts)], self.moods, *fruit
        return maze.strategies.utilities(self.items.by_tile(maze), situation)

    def ghost_distances(self, maze: Maze, mood: int) -> list[int]:
        """FAR for a ghost in another mood."""
        pairs = zip(self.ghosts, self.moods, strict=True)
        return [
            maze.distance(self.player, tile) if tile and own == mood else FAR for tile, own in pairs
        ]
