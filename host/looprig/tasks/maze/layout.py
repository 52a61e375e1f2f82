"""A maze, read from text. Tiles are (x, y), from 1, with y downwards."""

from collections import deque
from collections.abc import Iterable
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from pathlib import Path

from looprig import InputError, read_text
from looprig.core.maze import Strategies

Tile = tuple[int, int]
WAYS = ("left", "right", "up", "down")
LEFT, RIGHT, UP, DOWN = range(4)
"""A way's reverse is `way ^ 1`."""
STEPS = ((-1, 0), (1, 0), (0, -1), (0, 1))
LARGEST = 64
FAR = 10_000  # the distance to what cannot be reached
_MOST_SEARCHES = 512  # kept at once
_WALL, _FLOOR, _HOME = "#", ".PoOBC", "H-"
_SHIPPED = files(__name__.rpartition(".")[0]) / "mazes"


class Maze:
    """A row or a column that is open at both ends wraps round."""

    def __init__(self, text: str) -> None:
        rows = text.split("\n")
        self.text, self.width, self.height = text, len(rows[0]), len(rows)
        self.marks = {
            (x, y): mark
            for y, row in enumerate(rows, 1)
            for x, mark in enumerate(row, 1)
            if mark != _WALL
        }
        self.index = {tile: number for number, tile in enumerate(self.marks)}
        self.floor = self.marked(_FLOOR)
        self.home = frozenset(self.marked(_HOME))
        self._distances: dict[Tile, dict[Tile, int]] = {}

    def marked(self, marks: str) -> list[Tile]:
        """The tiles that have one of these characters in the maze's text."""
        return [tile for tile, mark in self.marks.items() if mark in marks]

    @cached_property
    def start(self) -> Tile:
        """Where the player begins."""
        return self.marked("P")[0]

    def beside(self, tile: Tile, way: int) -> Tile:
        """The next tile in a direction. The maze wraps round at its edges."""
        dx, dy = STEPS[way]
        return (tile[0] + dx - 1) % self.width + 1, (tile[1] + dy - 1) % self.height + 1

    def is_open(self, tile: Tile, way: int) -> bool:
        """To the player, and to a ghost that has left its home."""
        return self.marks.get(self.beside(tile, way), _WALL) in _FLOOR

    def distance(self, one: Tile, other: Tile) -> int:
        """Along the shortest path, which may lead through the door."""
        if one not in self._distances:
            if len(self._distances) == _MOST_SEARCHES:
                self._distances.clear()
            found, queue = {one: 0}, deque([one])
            while queue:
                tile = queue.popleft()
                for near in (self.beside(tile, way) for way in range(4)):
                    if near in self.marks and near not in found:
                        found[near] = found[tile] + 1
                        queue.append(near)
            self._distances[one] = found
        return self._distances[one].get(other, FAR)

    @cached_property
    def gate(self) -> Tile | None:
        """The floor in front of the first door."""
        fronts = (
            self.beside(door, way)
            for door in self.marked("-")
            for way in range(4)
            if self.is_open(door, way)
        )
        return next(fronts, None)

    @cached_property
    def dens(self) -> list[Tile]:
        """Where Blinky starts, where Clyde does, and where a ghost revives; behind the doors."""
        doors = [door for door in self.marked("-") if self.ways_from(door)]
        if self.gate is None:
            return []
        inwards = next(way for way in range(4) if self.beside(self.gate, way) == doors[0])
        first, last = (self._line(door, inwards) for door in (doors[0], doors[-1]))
        return [first[max(0, len(first) - 2)], last[-1], first[-1]]

    @cached_property
    def ghost_starts(self) -> list[Tile | None]:
        """Where Blinky and Clyde begin, or None for a ghost that the maze lacks."""
        if self.marked("BC") or not self.dens:
            return [next(iter(self.marked(mark)), None) for mark in "BC"]
        return [*self.dens[:2]]

    @cached_property
    def tunnel(self) -> frozenset[Tile]:
        """From where the maze wraps round to the first junction."""
        tiles: set[Tile] = set()
        for tile, way in ((tile, way) for tile in self.floor for way in range(4)):
            if self.is_open(tile, way ^ 1) and abs(sum(self.beside(tile, way ^ 1)) - sum(tile)) > 1:
                while tile not in tiles and self.ways_from(tile) == sorted((way, way ^ 1)):
                    tiles.add(tile)
                    tile = self.beside(tile, way)
        return frozenset(tiles)

    def ways_from(self, tile: Tile) -> list[int]:
        """The directions in which the player can leave a tile."""
        return [way for way in range(4) if self.is_open(tile, way)]

    @cached_property
    def neighbours(self) -> list[list[int]]:
        """Each tile's, by number; -1 where the player cannot go."""
        return [
            [
                self.index[self.beside(tile, way)] if self.is_open(tile, way) else -1
                for way in range(4)
            ]
            for tile in self.marks
        ]

    @cached_property
    def strategies(self) -> Strategies:
        """The C core's strategies for this maze."""
        return Strategies(
            [(*tile, near) for tile, near in zip(self.marks, self.neighbours, strict=True)]
        )

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return maze_of, (self.text,)

    def _line(self, tile: Tile, way: int) -> list[Tile]:
        line = [tile]
        while (tile := self.beside(tile, way)) in self.home and tile not in line:
            line.append(tile)
        return line


@lru_cache(maxsize=64)
def maze_of(text: str) -> Maze:
    """`text` comes from `maze_text`."""
    return Maze(text)


@cache
def shipped(name: str) -> str:
    """The text of a maze that comes with looprig."""
    return (_SHIPPED / f"{name}.txt").read_text(encoding="utf-8").strip()


def maze_text(given: str, folder: Path | None) -> str:
    """The checked text of a maze that is written out, that ships with the task, or of a file."""
    if "\n" in given or folder is None:
        return shipped(given) if given == "paper" else _checked(given, "the maze")
    if given == "paper":
        return shipped(given)
    return _checked(read_text(folder / given, limit_mb=1), str(folder / given))


def turned(text: str, turn: int) -> str:
    """One of its eight mirror images and rotations."""
    rows: Iterable[str] = text.split("\n")
    rows = ["".join(column) for column in zip(*rows, strict=True)] if turn & 4 else list(rows)
    return "\n".join(row[:: -1 if turn & 1 else 1] for row in rows[:: -1 if turn & 2 else 1])


def _checked(text: str, origin: str) -> str:
    lines = [
        (number, line.strip()) for number, line in enumerate(text.splitlines(), 1) if line.strip()
    ]
    width = len(lines[0][1]) if lines else 0
    if not (3 <= width <= LARGEST and 3 <= len(lines) <= LARGEST):
        raise InputError(f"{origin}: a maze has 3 to {LARGEST} lines, of as many characters each")
    for number, line in lines:
        for mark in (character for character in line if character not in _WALL + _FLOOR + _HOME):
            raise InputError(f"{origin}: line {number}: has {mark!r}; use only # . P o O B C H -")
        if len(line) != width:
            raise InputError(f"{origin}: line {number}: has {len(line)} characters, not {width}")
    maze = maze_of("\n".join(line for _, line in lines))
    if len(maze.marked("P")) != 1 or max(len(maze.marked(mark)) for mark in "BC") > 1:
        raise InputError(f"{origin}: needs exactly one P, and at most one B and one C")
    outside = maze_of(maze.text.translate(str.maketrans(_HOME, _WALL * 2)))
    for x, y in (
        tile
        for tile in maze.marks
        if (maze if tile in maze.home else outside).distance(maze.start, tile) == FAR
    ):
        raise InputError(f"{origin}: line {lines[y - 1][0]}: column {x} cannot be reached from P")
    if len(maze.floor) < 2 or (maze.home and maze.gate is None):
        raise InputError(f"{origin}: needs floor to walk on, and a door in front of a home")
    return maze.text
