"""What the player of the maze can see, and how it looks."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby
from typing import Any, Literal

from looprig import (
    BACKDROP,
    FAINT_INK,
    INK,
    Circle,
    Paragraph,
    Point,
    Rectangle,
    Scene,
    Shape,
    Text,
)
from looprig.tasks.maze.actors import Mode
from looprig.tasks.maze.items import ENERGIZER_DROPS, FRUIT_DROPS, GHOST_DROPS, PELLET_DROPS, Items
from looprig.tasks.maze.layout import Maze, Tile

TILE_PX = 25
_WALL, _HOME, _PLAYER, _PELLET, _EDIBLE = "#2b364d", "#1a2130", "#4db2ff", "#e8dcb5", "#2fdc9f"
_GHOSTS = "#ff5340", "#ffb01f"
_FRUITS = dict(
    zip(FRUIT_DROPS, ("#d9668f", "#ff8fa3", "#ffb866", "#b5e061", "#7be0d2"), strict=True)
)
_NEWS, _MARGIN_PX = "#ffd75e", 25
_FLASH_FRAMES = 15  # two flashes a second

Phase = Literal["waiting", "ready", "playing", "caught", "cleared", "stopped", "finished"]


@dataclass(frozen=True, slots=True)
class Figure:
    """Its place and velocity are in tiles, and in tiles a second."""

    tile: Tile
    place: Point
    velocity: Point
    mode: Mode | None = None


@dataclass(frozen=True, slots=True)
class View:
    """The ghosts are Blinky and Clyde; a maze may lack either."""

    phase: Phase
    trial: int
    frame: int
    maze: str
    player: Figure
    can_turn: bool
    ghosts: tuple[Figure | None, ...]
    items: Items
    drops: int


def pixels(place: Point) -> Point:
    """The point on the screen for a position in tiles."""
    return TILE_PX * (place[0] - 0.5), TILE_PX * (place[1] - 0.5)


def draw(view: View, maze: Maze, text: Callable[..., str]) -> Scene:
    """The maze with all that is in it."""
    width, height = TILE_PX * maze.width, TILE_PX * maze.height
    shapes = [*_walls(maze), *_items(view.items)]
    for ghost, colour in zip(view.ghosts, _GHOSTS, strict=True):
        shapes += _ghost(ghost, colour, view.frame) if ghost else ()
    at, velocity = pixels(view.player.place), _velocity(view.player)
    colour = FAINT_INK if view.phase == "caught" else _PLAYER
    shapes += Circle(*at, 10, colour, 0, velocity), Circle(*at, 10, INK, 2, velocity)
    # The counter lies over the top wall, so that the maze keeps its size and its place.
    shapes.append(Rectangle(width / 2, TILE_PX / 2, width, TILE_PX, BACKDROP))
    shapes.append(Text(width - 6, 13, text("{drops} drops", drops=view.drops), 21, INK, "right"))
    if news := _news(view.phase, text):
        shapes.append(Text(6, 13, news, 21, _NEWS, "left"))
    return Scene(width, height, tuple(shapes), _WALL)


def illustration(round_limit_s: float, text: Callable[..., str]) -> Scene:
    """A legend of all that is in the maze, in the maze's own units."""
    ringed = text("{drops} drops. The squares turn hollow for a while.", drops=ENERGIZER_DROPS)
    things: list[tuple[Iterable[Any], str]] = [
        (_items(Items(((2, 1),), ())), text("{drops} drops", drops=PELLET_DROPS)),
        (_items(Items((), ((7, 1),))), ringed),
        (_items(Items((), (), (12, 1), "apple")), text("Fruit: as many drops as it says")),
        (
            _ghost(_still((17, 1), "chase"), _GHOSTS[0], 0),
            text("Solid: it catches you. Keep away."),
        ),
        (
            _ghost(_still((22, 1), "scared"), _GHOSTS[0], 0),
            text("Hollow: eat it for {drops} drops.", drops=GHOST_DROPS),
        ),
    ]
    shapes: list[Shape] = []
    for number, (thing, words) in enumerate(things):
        x, _ = pixels((2 + 5 * number, 1))
        shapes += (replace(shape, x=shape.x + _MARGIN_PX) for shape in thing)
        shapes.append(Paragraph(words, x + _MARGIN_PX, 62, 116, 12, FAINT_INK, "center", 60))
    if round_limit_s % 60:
        limit = text("{seconds} seconds", seconds=f"{round_limit_s:g}")
    else:
        limit = text("{minutes} min", minutes=f"{round_limit_s / 60:g}")
    ends = text(
        "A round ends when all dots are eaten, when you are caught, or after {limit}.", limit=limit
    )
    shapes.append(Paragraph(ends, 312.5, 120, 600, 14, INK, "center", 30))
    return Scene(625, 140, tuple(shapes))


def _still(tile: Tile, mode: Mode) -> Figure:
    return Figure(tile, tile, (0, 0), mode)


def _news(phase: Phase, text: Callable[..., str]) -> str | None:
    ends = {"caught": text("Caught"), "cleared": text("Cleared"), "stopped": text("Time is up")}
    return text("Ready") if phase == "ready" else ends.get(phase)


@lru_cache(maxsize=8)
def _walls(maze: Maze) -> list[Shape]:
    """The background is wall, and the ways are cut out of it, along the rows and the columns."""
    shapes: list[Shape] = []
    for axis in (0, 1):
        tiles = sorted(maze.marks, key=lambda tile, axis=axis: (tile[1 - axis], tile[axis]))
        for (_, _, is_home), run in groupby(
            enumerate(tiles),
            lambda entry, axis=axis: (
                entry[1][1 - axis],
                entry[1][axis] - entry[0],
                entry[1] in maze.home,
            ),
        ):
            first, *rest = (pixels(tile) for _, tile in run)
            if rest:
                middle = ((a + b) / 2 for a, b in zip(first, rest[-1], strict=True))
                size = (b - a + TILE_PX for a, b in zip(first, rest[-1], strict=True))
                x, y, width, height = *middle, *size
                shapes.append(Rectangle(x, y, width, height, _HOME if is_home else BACKDROP))
    return shapes


@lru_cache(maxsize=2)
def _items(items: Items) -> list[Shape]:
    shapes: list[Shape] = [Circle(*pixels(tile), 3.2, _PELLET) for tile in items.pellets]
    for tile in items.energizers:
        shapes += Circle(*pixels(tile), 8, _PELLET, line=2), Circle(*pixels(tile), 4.5, _EDIBLE)
    if items.fruit and items.fruit_kind:
        x, y = pixels(items.fruit)
        shapes.append(Circle(x, y, 9, _FRUITS[items.fruit_kind]))
        shapes.append(Text(x, y + 0.5, str(FRUIT_DROPS[items.fruit_kind]), 11, BACKDROP))
    return shapes


def _ghost(ghost: Figure, colour: str, frame: int) -> Iterator[Shape]:
    """Solid is dangerous, hollow is edible, and small is harmless: colour alone never tells."""
    at, velocity = pixels(ghost.place), _velocity(ghost)
    if ghost.mode == "dead":
        yield Rectangle(*at, 7, 7, FAINT_INK, 1.5, velocity)
    elif ghost.mode in ("scared", "flashing"):
        is_lit = ghost.mode == "flashing" and frame // _FLASH_FRAMES % 2
        yield Rectangle(*at, 18, 18, INK if is_lit else _EDIBLE, 5 if is_lit else 3, velocity)
    else:
        yield Rectangle(*at, 21, 21, colour, 0, velocity)


def _velocity(figure: Figure) -> Point:
    return TILE_PX * figure.velocity[0], TILE_PX * figure.velocity[1]
