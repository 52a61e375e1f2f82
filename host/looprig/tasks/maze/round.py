"""One round, frame by frame, until the maze is cleared or the player is caught."""

from collections.abc import Iterator

from looprig import Random
from looprig.tasks.maze.actors import FRAMES_PER_STEP, Conduct, Ghost, Mode, Player
from looprig.tasks.maze.items import GHOST_DROPS, Items
from looprig.tasks.maze.layout import Maze

_SCARED_FRAMES, _FLASHING_FRAMES = 840, 140


class Round:
    """The player, the ghosts and the items of one round."""

    def __init__(self, maze: Maze, items: Items, conduct: Conduct, random: Random) -> None:
        self.maze, self.items = maze, items
        self.player = Player(maze, maze.start)
        self.ghosts = [
            start and Ghost(maze, start, n == 1, conduct)
            for n, start in enumerate(maze.ghost_starts)
        ]
        self.frame = self.stalled = self.scared = 0  # the last two are frames to go
        self.is_caught = False
        self._random = random

    def mode_of(self, ghost: Ghost) -> Mode:
        """What a ghost is doing now."""
        return ghost.mode(self.player.tile, 0 < self.scared <= _FLASHING_FRAMES)

    def advance(self, wish: int | None) -> Iterator[tuple[str, int]]:
        """Gives what was eaten in this frame, and its drops."""
        player, ghosts = self.player, [ghost for ghost in self.ghosts if ghost]
        was_at, were_at = player.tile, [ghost.tile for ghost in ghosts]
        self.frame += 1
        self.scared = max(0, self.scared - 1)
        if self.stalled:
            self.stalled, player.speed = self.stalled - 1, 0
        else:
            player.move(wish)
        tile = player.tile
        for ghost in ghosts:
            if not self.scared:
                ghost.calm()
            ghost.move(tile, self._random)

        if tile != was_at:
            is_energizer, is_fruit = tile in self.items.energizers, tile == self.items.fruit
            self.items, drops = self.items.eat(tile)
            if drops:
                yield "energizer" if is_energizer else "fruit" if is_fruit else "pellet", drops
            if is_energizer:
                self.scared = _SCARED_FRAMES
                for ghost in ghosts:
                    ghost.scare()
        for ghost, ghost_was_at in zip(ghosts, were_at, strict=True):
            if ghost.is_dead or not (
                ghost.tile == tile or (ghost.tile, ghost_was_at) == (was_at, tile)
            ):
                continue
            if ghost.is_scared:
                ghost.is_dead, ghost.is_scared, self.stalled = True, False, FRAMES_PER_STEP
                yield "ghost", GHOST_DROPS
            else:
                self.is_caught = True
