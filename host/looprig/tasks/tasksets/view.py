"""What the player of the task-set experiment can see and hear."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from looprig import FAINT_INK, INK, Rectangle, Scene, Shape, Text, Tone
from looprig.tasks.tasksets.closing_test import Question
from looprig.tasks.tasksets.design import Mapping

_WIDTH_PX, _HEIGHT_PX, _MIDDLE_PX = 1920, 1080, 960
_BOX_X_PX = (510, 750, 1170, 1410)  # two fingers of each hand
# Okabe and Ito's, which colour-blind players can tell apart.
_COLOURS = ("#e69f00", "#56b4e9", "#009e73", "#f0e442", "#1f7fff", "#d55e00", "#cc79a7")
_PITCHES_HZ = 440, 880

Phase = Literal["waiting", "blank", "digit", "pressed", "feedback", "question", "payoff"]


@dataclass(frozen=True, slots=True)
class View:
    """`button` and `positive` are there during feedback, and `points` in the payoff."""

    phase: Phase
    trial: int
    day: int
    digit: int | None = None
    colour: int | None = None
    button: int | None = None
    positive: bool | None = None
    question: Question | None = None
    points: int | None = None


def draw(view: View, feedback_s: float, text: Callable[..., str]) -> Scene:
    shapes: list[Shape] = list(_boxes())
    tones: tuple[Tone, ...] = ()
    if view.question:
        shapes = list(_question(view.question, text))
    elif view.phase == "payoff":
        shapes = [
            Text(_MIDDLE_PX, 520, text("You have earned {points} points.", points=view.points), 84)
        ]
    elif view.phase in ("digit", "pressed"):
        shapes.append(Text(_MIDDLE_PX, 440, str(view.digit), 300, _ink(view.colour)))
    else:
        shapes.append(Text(_MIDDLE_PX, 440, "+", 70, FAINT_INK))
    if view.phase == "feedback" and view.button:
        low, high = _PITCHES_HZ
        tones = (
            Tone(str(view.trial), *((low, high) if view.positive else (high, low)), feedback_s),
        )
        if view.positive:
            shapes.append(
                Text(_BOX_X_PX[view.button - 1], 906, str(view.digit), 130, _ink(view.colour))
            )
    return Scene(_WIDTH_PX, _HEIGHT_PX, tuple(shapes), tones=tones)


def _ink(colour: int | None) -> str:
    return INK if colour is None else _COLOURS[colour - 1]


def _boxes() -> Iterator[Shape]:
    return (Rectangle(x, 900, 190, 190, FAINT_INK, line=4) for x in _BOX_X_PX)


def _question(question: Question, text: Callable[..., str]) -> Iterator[Shape]:
    yield from _boxes()
    if question.colour is None:
        yield Text(
            _MIDDLE_PX, 200, text("Did these buttons go with these digits again and again?"), 56
        )
        yield from _mapping(question.mappings[0], question.digits, _MIDDLE_PX, 470, 170)
        ratings = text("Surely not"), text("Maybe not"), text("Maybe"), text("Surely")
        yield from (Text(x, 900, rating, 34) for x, rating in zip(_BOX_X_PX, ratings, strict=True))
        return
    yield Text(_MIDDLE_PX, 200, text("Which buttons went with digits of this colour?"), 56)
    yield Text(_MIDDLE_PX, 430, " ".join(map(str, question.digits)), 200, _ink(question.colour))
    for x, mapping in zip(_BOX_X_PX, question.mappings, strict=True):
        yield from _mapping(mapping, question.digits, x, 900, 42)


def _mapping(
    mapping: Mapping, digits: tuple[int, ...], x: float, y: float, pitch_px: float
) -> Iterator[Shape]:
    for button in range(4):
        at = x + (button - 1.5) * pitch_px
        yield Rectangle(at, y, 0.86 * pitch_px, 0.86 * pitch_px, FAINT_INK, line=2)
        if button in mapping:
            yield Text(at, y + 0.03 * pitch_px, str(digits[mapping.index(button)]), 0.7 * pitch_px)
