"""Makes a stick of four buttons."""

from collections import defaultdict

from looprig.core.cursor import Point

DIRECTIONS: dict[str, Point] = {"up": (0, 1), "down": (0, -1), "left": (-1, 0), "right": (1, 0)}


class FourWay:
    """Of the buttons that a seat holds down, the last one counts."""

    def __init__(self) -> None:
        self.held: dict[int, list[str]] = defaultdict(list)

    def take(self, seat: int, direction: str, is_down: bool) -> None:
        """Notes that a direction's button has gone down or up."""
        others = [held for held in self.held[seat] if held != direction]
        self.held[seat] = [*others, direction] if is_down else others

    def deflection(self, seat: int) -> Point:
        """Where the seat's stick would be."""
        return DIRECTIONS[self.held[seat][-1]] if self.held[seat] else (0, 0)
