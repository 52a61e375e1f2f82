"""What the player of the task-set experiment can see and hear."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from looprig import FAINT_INK, INK, Paragraph, Rectangle, Scene, Shape, Text, Tone
from looprig.tasks.tasksets.closing_test import Question
from looprig.tasks.tasksets.design import Mapping

_WIDTH_PX, _HEIGHT_PX, _MIDDLE_PX = 1920, 1080, 960
_BOX_X_PX = (510, 750, 1170, 1410)  # two fingers of each hand
# Okabe and Ito's, which colour-blind players can tell apart.
_COLOURS = ("#e69f00", "#56b4e9", "#009e73", "#f0e442", "#1f7fff", "#d55e00", "#cc79a7")
_PITCHES_HZ = 440, 880

Phase = Literal[
    "waiting",
    "blank",
    "digit",
    "pressed",
    "feedback",
    "announcement",
    "question",
    "answered",
    "payoff",
]


@dataclass(frozen=True, slots=True)
class View:
    """`button` and `positive` are there during feedback, and `points` in the payoff.

    Once a question is answered, `button` is the answer, which another press can still change.
    """

    phase: Phase
    trial: int
    day: int
    digit: int | None = None
    colour: int | None = None
    button: int | None = None
    positive: bool | None = None
    question: Question | None = None
    points: int | None = None


def draw(view: View, was_too_slow: bool, feedback_s: float, text: Callable[..., str]) -> Scene:
    """A press lights its box's frame, so that a wrong one does not look like a miss."""
    shapes: list[Shape] = list(_boxes(lit=view.button))
    tones: tuple[Tone, ...] = ()
    if view.question:
        shapes += _question(view.question, text)
        hint = text("Answer with one of your four buttons.")
        hint = text("To change your answer, press another button now.") if view.button else hint
        shapes.append(Text(_MIDDLE_PX, 720, hint, 38, FAINT_INK))
    elif view.phase == "announcement":
        how = text("Each of your four buttons stands for the box in its place. Take your time.")
        shapes.append(
            Text(_MIDDLE_PX, 330, text("That was the last digit. A few questions follow."), 64)
        )
        shapes.append(Paragraph(how, _MIDDLE_PX, 520, 1500, 44, FAINT_INK, "center"))
    elif view.phase == "payoff":
        total = text("You have earned {points} points.", points=view.points)
        shapes = [Text(_MIDDLE_PX, 520, total, 84)]
    elif view.phase in ("digit", "pressed"):
        shapes.append(Text(_MIDDLE_PX, 440, str(view.digit), 300, _ink(view.colour)))
    else:
        shapes.append(
            Text(_MIDDLE_PX, 440, text("Too slow") if was_too_slow else "+", 70, FAINT_INK)
        )
    if view.phase == "feedback" and view.button:
        pitches_hz = _PITCHES_HZ if view.positive else _PITCHES_HZ[::-1]
        tones = (Tone(str(view.trial), pitches_hz[0], pitches_hz[1], feedback_s),)
        if view.positive:
            x = _BOX_X_PX[view.button - 1]
            shapes.append(Text(x, 906, str(view.digit), 130, _ink(view.colour)))
    return Scene(_WIDTH_PX, _HEIGHT_PX, tuple(shapes), tones=tones)


def illustration(deadline_s: float, text: Callable[..., str]) -> Scene:
    """A trial, and its two kinds of feedback. The digit 0 is never a real one."""

    def panel(x: float, above: str, lit: int | None, inside: str, words: str) -> Iterator[Shape]:
        yield Text(x, 60, above, 110 if above == "0" else 70, INK if above == "0" else FAINT_INK)
        for button, offset in enumerate((-150, -60, 60, 150), 1):
            is_lit = button == lit
            yield Rectangle(
                x + offset, 185, 72, 72, INK if is_lit else FAINT_INK, 6 if is_lit else 2
            )
            if is_lit:
                yield Text(x + offset, 188, inside, 52)
        yield Paragraph(words, x, 300, 490, 30, FAINT_INK, "center", 110)

    limit = text(
        "Press within {seconds} s. Each box stands for one button.", seconds=f"{deadline_s:g}"
    )
    shapes = (
        *panel(270, "0", None, "", limit),
        *panel(800, "♪ ↗", 2, "0", text("A rising tone, and the digit in the box: a point.")),
        *panel(1330, "♪ ↘", 3, "", text("A falling tone, and an empty box: no point.")),
    )
    return Scene(1600, 360, shapes)


def _ink(colour: int | None) -> str:
    return INK if colour is None else _COLOURS[colour - 1]


def _boxes(lit: int | None) -> Iterator[Shape]:
    for button, x in enumerate(_BOX_X_PX, 1):
        colour, line = (INK, 10) if button == lit else (FAINT_INK, 4)
        yield Rectangle(x, 900, 190, 190, colour, line)


def _question(question: Question, text: Callable[..., str]) -> Iterator[Shape]:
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
