"""What the player of the rotation task can see. Points are in centimetres, with y away."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from looprig import FAINT_INK, INK, Circle, Point, Scene, Shape, Text

START_CM, TARGET_CM = 1, 15
FULL_DEFLECTION_CM = TARGET_CM / 0.85
HIT_DEG = 2
_WIDTH_PX, _HEIGHT_PX = 1920, 1080
_PX_PER_CM = _HEIGHT_PX / 2 / FULL_DEFLECTION_CM  # unrotated, the cursor lies under a mouse
_CURSOR_RETURNS_CM = 2.5
_WAITING, _HIT, _MISSED, _CURSOR = "#ffd75e", "#2fbf8f", "#ff5340", "#4db2ff"

Phase = Literal["waiting", "return", "hold", "reach", "feedback", "finished"]


@dataclass(slots=True)  # a frozen one takes four times as long to make
class State:
    """The cursor is None until the stick has been heard from."""

    phase: Phase
    trial: int
    cursor: Point | None
    hit: bool


@dataclass(slots=True)
class View(State):
    """A player also feels where their hand is."""

    hand: Point | None


def angle_deg(point: Point) -> float:
    """From straight ahead, and counter-clockwise."""
    return math.degrees(math.atan2(-point[0], point[1]))


def draw(state: State, trials: int, text: Callable[..., str]) -> Scene:
    count = text("Trial {trial} of {trials}", trial=min(state.trial + 1, trials), trials=trials)
    shapes: list[Shape] = [
        Text(60, 54, count, 34, FAINT_INK, "left"),
        _disc((0, 0), START_CM, INK if state.phase == "hold" else FAINT_INK, line=4),
    ]
    target, radius_cm = (0, TARGET_CM), TARGET_CM * math.tan(math.radians(HIT_DEG))
    words = text("Reach through the target.")
    if state.phase == "reach":
        shapes.append(_disc(target, radius_cm, _WAITING))
    elif state.phase == "feedback":
        colour, words = (_HIT, text("Hit")) if state.hit else (_MISSED, text("Missed"))
        shapes.append(_disc(target, radius_cm, colour))
        if state.hit:  # a shape too, for those who cannot tell red from green
            shapes.append(_disc(target, 2 * radius_cm, colour, line=5))
    else:
        words = text("Rest in the middle." if state.cursor else "Move the stick or the mouse.")

    if state.cursor:
        distance_cm = math.hypot(*state.cursor)
        # On the way back a ring shows the distance alone, so that nothing is learnt from it.
        if state.phase == "return" and distance_cm > _CURSOR_RETURNS_CM:
            shapes.append(_disc((0, 0), distance_cm, _CURSOR, line=3))
        else:
            shapes.append(_disc(state.cursor, 0.3, _CURSOR))
    return Scene(_WIDTH_PX, _HEIGHT_PX, (*shapes, Text(_WIDTH_PX / 2, 760, words, 40, FAINT_INK)))


def _disc(at: Point, radius_cm: float, colour: str, line: float = 0) -> Circle:
    x, y = _WIDTH_PX / 2 + _PX_PER_CM * at[0], _HEIGHT_PX / 2 - _PX_PER_CM * at[1]
    return Circle(x, y, _PX_PER_CM * radius_cm, colour, line)
