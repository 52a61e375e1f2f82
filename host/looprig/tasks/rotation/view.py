"""What the player of the rotation task can see. Points are in centimetres, with y away."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from looprig import FAINT_INK, INK, Circle, Line, Paragraph, Point, Scene, Shape, Text

START_CM, TARGET_CM = 1, 15
FULL_DEFLECTION_CM = TARGET_CM / 0.85
HIT_DEG = 2
_WIDTH_PX, _HEIGHT_PX = 1920, 1080
_PX_PER_CM = _HEIGHT_PX / 2 / FULL_DEFLECTION_CM  # unrotated, the cursor lies under a mouse
_CURSOR_RETURNS_CM, _LARGEST_RING_CM = 2.5, 0.98 * FULL_DEFLECTION_CM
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
    """The start circle, and the target and the cursor when they can be seen."""
    count = text("Trial {trial} of {trials}", trial=min(state.trial + 1, trials), trials=trials)
    shapes: list[Shape] = [
        Text(60, 54, count, 34, FAINT_INK, "left"),
        _disc((0, 0), START_CM, INK if state.phase == "hold" else FAINT_INK, line=4),
    ]
    target, radius_cm = (0, TARGET_CM), TARGET_CM * math.tan(math.radians(HIT_DEG))
    if state.phase == "reach":
        shapes.append(_disc(target, radius_cm, _WAITING))
    elif state.phase == "feedback":
        shapes.append(_disc(target, radius_cm, _HIT if state.hit else _MISSED))
        if state.hit:  # a shape too, for those who cannot tell red from green
            shapes.append(_disc(target, 2 * radius_cm, _HIT, line=5))

    if state.cursor and _is_ring(state):
        # Beyond full deflection, a mouse's distance would grow on its way in.
        distance_cm = min(math.hypot(*state.cursor), _LARGEST_RING_CM)
        shapes.append(_disc((0, 0), distance_cm, _CURSOR, line=3))
    elif state.cursor:
        shapes.append(_disc(state.cursor, 0.3, _CURSOR))
    words = _advice(state, text)
    return Scene(_WIDTH_PX, _HEIGHT_PX, (*shapes, Text(_WIDTH_PX / 2, 760, words, 40, FAINT_INK)))


def illustration(text: Callable[..., str]) -> Scene:
    """The three parts of a trial."""

    def label(x: float, words: str) -> Paragraph:
        return Paragraph(words, x, 312, 490, 30, FAINT_INK, "center", 90)

    rest = Circle(270, 190, 26, INK, 4), Circle(270, 190, 9, _CURSOR)
    reach = Circle(800, 190, 26, FAINT_INK, 4), Line([(800, 190), (800, 85)], _CURSOR, 3)
    reach += Circle(800, 85, 9, _CURSOR), Circle(800, 30, 15, _WAITING)
    back = Circle(1330, 150, 26, FAINT_INK, 4), Circle(1330, 150, 95, _CURSOR, 3)
    labels = (
        label(270, text("1. Rest the blue dot in the middle.")),
        label(800, text("2. Reach through the yellow target.")),
        label(1330, text("3. Come back. The ring shrinks as you come closer.")),
    )
    return Scene(1600, 360, (*rest, *reach, *back, *labels))


def _is_ring(state: State) -> bool:
    """On the way back a ring shows the distance alone, so that nothing is learnt from it."""
    is_far = state.cursor is not None and math.hypot(*state.cursor) > _CURSOR_RETURNS_CM
    return state.phase == "return" and is_far


def _advice(state: State, text: Callable[..., str]) -> str:
    if state.cursor is None:
        return text("Move a little to begin.")
    if state.phase == "reach":
        return text("Reach through the target.")
    if state.phase != "feedback":
        shrink = text("Come back to the middle: make the ring shrink.")
        return shrink if _is_ring(state) else text("Rest in the middle.")
    if math.hypot(*state.cursor) < 0.999 * TARGET_CM:
        return text("Too slow. Reach all the way in one quick movement.")
    return text("Hit") if state.hit else text("Missed")


def _disc(at: Point, radius_cm: float, colour: str, line: float = 0) -> Circle:
    x, y = _WIDTH_PX / 2 + _PX_PER_CM * at[0], _HEIGHT_PX / 2 - _PX_PER_CM * at[1]
    return Circle(x, y, _PX_PER_CM * radius_cm, colour, line)
