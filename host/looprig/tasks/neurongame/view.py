"""What the players of the NeuronGame can see, and how it looks."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from looprig import (
    FAINT_INK,
    Circle,
    Line,
    Paragraph,
    Point,
    Polygon,
    Rectangle,
    Scene,
    Shape,
    Text,
)

WIDTH_PX, HEIGHT_PX = 1980, 1080
_MIDDLE_PX = WIDTH_PX / 2
# The paper's colours, in shades and shapes that colour-blind players can tell apart.
_BLUE, _GREEN, _RED, _ORANGE = "#4db2ff", "#2fbf8f", "#ff5340", "#f59e1b"
_ON_ORANGE = "#241503"

Phase = Literal["waiting", "reshuffle", "countdown", "trial", "finished"]


@dataclass(slots=True)  # a frozen one takes four times as long to make
class View:
    """Between trials, all but the phase and the countdown still describe the last one."""

    phase: Phase
    batch: int
    trial: int
    cursor: Point
    start: Point
    target: Point
    seconds_left: int


def draw(view: View, caption: str, target_radius_px: float, text: Callable[..., str]) -> Scene:
    """The screen in each phase: the reshuffle notice, the countdown, or the trial."""
    if view.phase == "reshuffle":
        return Scene(WIDTH_PX, HEIGHT_PX, _reshuffle(view, caption, text), background=_ORANGE)
    shapes = _trial(view, target_radius_px) if view.phase == "trial" else _countdown(view, text)
    frame = Rectangle(_MIDDLE_PX, HEIGHT_PX / 2, WIDTH_PX - 4, HEIGHT_PX - 4, "#2a3242", line=4)
    return Scene(
        WIDTH_PX, HEIGHT_PX, (frame, Text(_MIDDLE_PX, 54, caption, 34, FAINT_INK), *shapes)
    )


def illustration(text: Callable[..., str]) -> Scene:
    """The directions of the arrows are no hint, since the true ones are drawn anew."""

    def label(x: float, words: str) -> Paragraph:
        return Paragraph(words, x, 305, 480, 30, FAINT_INK, "center", 100)

    arrows: list[Shape] = []
    for degrees in (20, 110, 200, 290):
        dx, dy = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        shaft = [(800 + length * dx, 125 + length * dy) for length in (32, 85)]
        head = [
            (800 + a * dx - b * dy, 125 + a * dy + b * dx)
            for a, b in ((110, 0), (82, 14), (82, -14))
        ]
        arrows += Line(shaft, FAINT_INK, 5), Polygon(head, FAINT_INK)
    shapes = (
        *(*_start(270, 125), label(270, text("The dot starts here."))),
        *(*arrows, *_cursor(800, 125), label(800, text("Each player moves it another way."))),
        *(
            *_target(1330, 125, 20),
            label(1330, text("Press when your way leads closer to the target.")),
        ),
    )
    return Scene(1600, 360, shapes)


def _start(x: float, y: float) -> tuple[Shape, ...]:
    return (Rectangle(x, y, 52, 52, _GREEN, line=6),)


def _target(x: float, y: float, radius_px: float) -> tuple[Shape, ...]:
    return (
        Circle(x, y, radius_px + 34, _RED + "26"),
        Circle(x, y, radius_px + 16, _RED, line=5),
        Circle(x, y, radius_px, _RED),
    )


def _cursor(x: float, y: float) -> tuple[Shape, ...]:
    return Circle(x, y, 19, _BLUE), Circle(x, y, 19, "#ffffff", line=3)


def _trial(view: View, target_radius_px: float) -> tuple[Shape, ...]:
    return *_start(*view.start), *_target(*view.target, target_radius_px), *_cursor(*view.cursor)


def _countdown(view: View, text: Callable[..., str]) -> tuple[Shape, ...]:
    return (
        Text(_MIDDLE_PX, 440, str(view.seconds_left), 340),
        *_cursor(690, 750),
        *(Circle(x, 750, 4, FAINT_INK) for x in range(770, 1200, 40)),
        *_target(1280, 750, 20),
        Text(
            _MIDDLE_PX, 870, text("Together, steer the blue dot to the red target."), 48, FAINT_INK
        ),
    )


def _reshuffle(view: View, caption: str, text: Callable[..., str]) -> tuple[Shape, ...]:
    return (
        Text(_MIDDLE_PX, 54, caption, 34, _ON_ORANGE),
        Text(_MIDDLE_PX, 450, text("New directions"), 150, _ON_ORANGE),
        Text(
            _MIDDLE_PX, 610, text("Each button moves the dot its own secret way."), 56, _ON_ORANGE
        ),
        Text(_MIDDLE_PX, 690, text("Find out which is yours."), 56, _ON_ORANGE),
        Text(_MIDDLE_PX, 880, str(view.seconds_left), 110, _ON_ORANGE),
    )
