"""The maze's model players. Each weighs the six strategies, and draws its way at every tile."""

from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate
from typing import Annotated, Literal

from pydantic import Field

from looprig.agents.agent import AgentKind, Plan, Reach
from looprig.core.maze import DEAD, NORMAL, SCARED, STRATEGIES, policy
from looprig.core.random import Random
from looprig.engine.task import Settings
from looprig.tasks.maze.actors import FRAMES_PER_STEP
from looprig.tasks.maze.layout import STEPS, Maze, maze_of
from looprig.tasks.maze.rules import MazeSettings
from looprig.tasks.maze.situation import MOODS, Situation
from looprig.tasks.maze.view import View

Strategy = Literal["local", "global", "evade_blinky", "evade_clyde", "approach", "energizer"]
_Weight = Annotated[float, Field(ge=0, le=1000)]
_NEAR_TILES, _THREAT_TILES = 10, 5


class Rule(Settings):
    """Uses the one strategy that the situation calls for."""

    weight: _Weight = 10

    def weigh(self, maze: Maze, situation: Situation, step: int) -> list[float]:
        """The strategies' weights: all on the one that the rule picks for this situation."""
        threats, items = situation.ghost_distances(maze, NORMAL), situation.items
        edible = (*items.pellets, *items.energizers, *filter(None, [items.fruit]))
        if min(situation.ghost_distances(maze, SCARED)) <= _NEAR_TILES:
            strategy = "approach"
        elif min(threats) <= _THREAT_TILES:
            strategy = "evade_blinky" if threats[0] <= threats[1] else "evade_clyde"
        elif any(maze.distance(situation.player, tile) <= _NEAR_TILES for tile in edible):
            strategy = "local"
        else:
            strategy = "global"
        return [self.weight * (other == strategy) for other in STRATEGIES]


class Planted(Settings):
    """Goes through some strategies in turn, each for so many steps."""

    weight: _Weight = 10
    strategies: list[Strategy] = Field(default=["local", "global"], min_length=1)
    steps: int = Field(default=20, ge=1, le=100_000)

    def weigh(self, maze: Maze, situation: Situation, step: int) -> list[float]:
        """The strategies' weights: all on the one whose turn it is."""
        strategy = self.strategies[step // self.steps % len(self.strategies)]
        return [self.weight * (other == strategy) for other in STRATEGIES]


class Static(Settings):
    """A player whose weights never change."""

    weights: dict[Strategy, _Weight] = Field(
        default={"local": 5, "global": 2, "evade_blinky": 5, "evade_clyde": 5}
    )

    def weigh(self, maze: Maze, situation: Situation, step: int) -> list[float]:
        """The strategies' weights."""
        return [self.weights.get(strategy, 0) for strategy in STRATEGIES]


class Strategist:
    """Plays the maze with the weights that its parameters give."""

    def __init__(
        self, seats: Mapping[int, Rule | Planted | Static], settings: MazeSettings, seed: int
    ) -> None:
        self._parameters, self._random = seats[0], Random(seed, "decisions", 0)
        self._view: View | None = None
        self._decided = -1, -1

    def watch(
        self, now_ns: int, observe: Callable[[int], View], pressed: Sequence[int]
    ) -> int | None:
        view = self._view = observe(0)
        if view.phase != "playing":
            self._decided = -1, -1
        is_due = (
            view.phase == "playing" and view.can_turn and (view.trial, view.frame) != self._decided
        )
        return now_ns if is_due else None

    def act(self, now_ns: int) -> Plan:
        view = self._view
        assert view
        self._decided, maze = (view.trial, view.frame), maze_of(view.maze)
        moods = tuple(MOODS[ghost.mode] if ghost and ghost.mode else DEAD for ghost in view.ghosts)
        situation = Situation(
            view.player.tile,
            tuple(ghost and ghost.tile for ghost in view.ghosts),
            moods,
            view.items,
        )
        weights = self._parameters.weigh(maze, situation, view.frame // FRAMES_PER_STEP)
        is_open = [maze.is_open(situation.player, way) for way in range(4)]
        ends = list(accumulate(policy(situation.utilities(maze), is_open, weights)))
        draw = self._random.uniform()
        dx, dy = STEPS[next(way for way, end in enumerate(ends) if draw * ends[-1] < end)]
        return Plan([Reach(0, "stick", now_ns, 1000, [(dx, -dy)])])


PARAMETERS = {"rule": Rule, "planted": Planted, "static": Static}
AGENTS = {name: AgentKind(kind, Strategist) for name, kind in PARAMETERS.items()}
