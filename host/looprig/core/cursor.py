"""A cursor in a rectangular field, moved by presses or by a stick."""

from collections.abc import Sequence
from dataclasses import dataclass
from struct import Struct

from looprig.core._native import ffi, lib

Point = tuple[float, float]
"""An x and a y."""

_POINT = Struct("dd")
_unpack_point, _unpack_points = _POINT.unpack, _POINT.iter_unpack


class Cursor:
    """A point that stays within the rectangle from `low` to `high`. `position` is where it is."""

    def __init__(self, low: Point, high: Point) -> None:
        self._cursor = ffi.new("lr_cursor *", {"low": low, "high": high})
        self._at = memoryview(ffi.buffer(ffi.addressof(self._cursor, "at")))
        self.position: Point = _unpack_point(self._at)

    def place(self, position: Point) -> None:
        """Puts it there."""
        lib.lr_cursor_place(self._cursor, *position)
        self.position = _unpack_point(self._at)

    def step(self, angle_rad: float, length: float, simultaneous: bool = False) -> None:
        """A step that is simultaneous with the one before adds to it as a vector."""
        lib.lr_cursor_step(self._cursor, angle_rad, length, simultaneous)
        self.position = _unpack_point(self._at)

    def follow(self, deflection: Point, scale: float, rotation_rad: float = 0.0) -> None:
        """Position control: full deflection is `scale` from the origin."""
        x, y = deflection
        lib.lr_cursor_follow(self._cursor, x, y, scale, rotation_rad)
        self.position = _unpack_point(self._at)

    def drive(self, deflection: Point, speed: float, duration_s: float) -> None:
        """Velocity control: full deflection covers `speed` in a second."""
        lib.lr_cursor_drive(self._cursor, *deflection, speed, duration_s)
        self.position = _unpack_point(self._at)


@dataclass(frozen=True, slots=True)
class Calibration:
    """A stick's range in raw counts, and the share of it about the centre that counts as rest."""

    low: Point = (0, 0)
    centre: Point = (32768, 32768)
    high: Point = (65535, 65535)
    dead_zone: float = 0.08

    def deflections(self, x_counts: Sequence[int], y_counts: Sequence[int]) -> list[Point]:
        """Each is from -1 to 1 on both axes."""
        return Stick(self).deflections(list(x_counts), list(y_counts))


class Stick:
    """A calibration that is ready for many blocks of samples."""

    def __init__(self, calibration: Calibration) -> None:
        ranges = calibration.low, calibration.centre, calibration.high, calibration.dead_zone
        self._native = ffi.new("lr_calibration *", ranges)
        self._make_room(64)

    def deflections(self, x_counts: Sequence[int], y_counts: Sequence[int]) -> list[Point]:
        """Each is from -1 to 1 on both axes. The counts are a list or a tuple."""
        count = len(x_counts)
        if count != len(y_counts):
            raise ValueError("a block has as many x as y")
        if count > self._room:
            self._make_room(count)
        lib.lr_deflections(self._native, x_counts, y_counts, count, self._points)
        return list(_unpack_points(self._bytes[: count * _POINT.size]))

    def _make_room(self, count: int) -> None:
        self._room, self._points = count, ffi.new("lr_point[]", count)
        self._bytes = memoryview(ffi.buffer(self._points))
