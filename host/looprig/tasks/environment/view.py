"""What the players of an environment can see, and how it looks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from looprig import FAINT_INK, INK, Image, Scene, Shape, Text

_CAPTION = 0.1  # of the frame's height

Phase = Literal["waiting", "ready", "playing", "over", "finished"]


@dataclass(frozen=True, slots=True)
class State:
    """What everyone may know: the phase, and how far the play has come."""

    phase: Phase
    episode: int
    step: int


@dataclass(frozen=True, slots=True)
class View(State):
    """A model gets the environment's own observation for its seat, and no frame."""

    observation: Any


def draw(state: State, frame: Any, episodes: int, text: Callable[..., str]) -> Scene:
    """The environment's own picture, with the episode's number."""
    height, width = (9, 16) if frame is None else frame.shape[:2]
    shapes: list[Shape] = [] if frame is None else [Image(frame, width / 2, height / 2, width)]
    caption = text("Trial {trial} of {trials}", trial=state.episode + 1, trials=episodes)
    if is_ready := state.phase == "ready":
        caption += "   ·   " + text("Ready")
    size = min(_CAPTION * height / 2, width / 22)
    place = width / 2, (1 + _CAPTION / 2) * height
    shapes.append(Text(*place, caption, size, INK if is_ready else FAINT_INK))
    return Scene(width, (1 + _CAPTION) * height, tuple(shapes))
