"""A cursor in a rectangular field, moved by presses or by a stick."""

from collections.abc import Sequence
from dataclasses import dataclass

from looprig.core._native import ffi, lib

Point = tuple[float, float]
"""An x and a y."""


class Cursor:
    """A point that stays within the rectangle from `low` to `high`."""

    def __init__(self, low: Point, high: Point) -> None:
        self._cursor = ffi.new("lr_cursor *", {"low": low, "high": high})
        self._at = self._cursor.at

    @property
    def position(self) -> Point:
        """Where it is."""
        return self._at.x, self._at.y

    def place(self, position: Point) -> None:
        """Puts it there."""
        lib.lr_cursor_place(self._cursor, *position)

    def step(self, angle_rad: float, length: float, simultaneous: bool = False) -> None:
        """A step that is simultaneous with the one before adds to it as a vector."""
        lib.lr_cursor_step(self._cursor, angle_rad, length, simultaneous)

    def follow(self, deflection: Point, scale: float, rotation_rad: float = 0.0) -> None:
        """Position control: full deflection is `scale` from the origin."""
        lib.lr_cursor_follow(self._cursor, *deflection, scale, rotation_rad)

    def drive(self, deflection: Point, speed: float, duration_s: float) -> None:
        """Velocity control: full deflection covers `speed` in a second."""
        lib.lr_cursor_drive(self._cursor, *deflection, speed, duration_s)


@dataclass(frozen=True, slots=True)
class Calibration:
    """A stick's range in raw counts, and the share of it about the centre that counts as rest."""

    low: Point = (0, 0)
    centre: Point = (32768, 32768)
    high: Point = (65535, 65535)
    dead_zone: float = 0.08

    def deflections(self, x_counts: Sequence[int], y_counts: Sequence[int]) -> list[Point]:
        native = ffi.new("lr_calibration *", (self.low, self.centre, self.high, self.dead_zone))
        points = (lib.lr_deflection(native, x, y) for x, y in zip(x_counts, y_counts, strict=True))
        return [(point.x, point.y) for point in points]
