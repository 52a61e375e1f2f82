"""What a screen shows and plays. Lengths are in the scene's own units, with y downwards."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

from looprig.core.cursor import Point
from looprig.engine.display.controls import Control

BACKDROP = "#10141c"
"""The colour of a scene's background, unless it has its own."""
INK = "#eef1f6"
"""The colour of text, unless it has its own."""
FAINT_INK = "#8d97a9"
"""A colour for what matters less."""
_LONGEST_DELAY_S = 3600


@dataclass(frozen=True, slots=True, kw_only=True)
class _Drawn:
    rotation_deg: float = 0
    opacity: float = 1


@dataclass(frozen=True, slots=True)
class Circle(_Drawn):
    """A disc, or a ring if it has a `line` width. The page moves it on at its velocity."""

    x: float
    y: float
    radius: float
    colour: str
    line: float = 0
    velocity_px_s: tuple[float, float] = (0, 0)
    shape: Literal["circle"] = "circle"


@dataclass(frozen=True, slots=True)
class Rectangle(_Drawn):
    """Placed by its centre. Filled, or an outline if it has a `line` width."""

    x: float
    y: float
    width: float
    height: float
    colour: str
    line: float = 0
    velocity_px_s: tuple[float, float] = (0, 0)
    shape: Literal["rectangle"] = "rectangle"


@dataclass(frozen=True, slots=True)
class Text(_Drawn):
    """One line, whose letters are `size` high."""

    x: float
    y: float
    text: str
    size: float
    colour: str = INK
    align: Literal["left", "center", "right"] = "center"
    shape: Literal["text"] = "text"


@dataclass(frozen=True, slots=True)
class Line(_Drawn):
    """Joins two or more `points`, with the width `line`. It turns about the mean of its points."""

    points: Sequence[Point]
    colour: str = INK
    line: float = 1
    shape: Literal["line"] = "line"

    def __post_init__(self) -> None:
        object.__setattr__(self, "points", _copied(self.points, at_least=2))


@dataclass(frozen=True, slots=True)
class Polygon(_Drawn):
    """Filled, or an outline if it has a `line` width. It turns about the mean of its points."""

    points: Sequence[Point]
    colour: str = INK
    line: float = 0
    shape: Literal["polygon"] = "polygon"

    def __post_init__(self) -> None:
        object.__setattr__(self, "points", _copied(self.points, at_least=3))


@dataclass(frozen=True, slots=True)
class Image(_Drawn):
    """A PNG, JPEG or SVG file beside the experiment file, or a NumPy array. Placed by its centre.

    An array has rows and columns, and for colour a last axis of 3 or 4. Its values are integers
    from 0 to 255, or floats from 0 to 1. Given only its `width` or its `height`, a picture keeps
    its proportions. `caption` is for a screen reader.
    """

    source: Any
    x: float = 0
    y: float = 0
    width: float = 0
    height: float = 0
    caption: str = ""
    shape: Literal["image"] = "image"


@dataclass(frozen=True, slots=True)
class Paragraph(_Drawn):
    """Text that wraps at its `width`, in the direction of its own script. Placed by its centre.

    It lies above all that is drawn. With a `height`, its letters shrink until it fits. Without a
    `size`, they are a 25th of the scene's height; in a column, `size` is a factor.
    """

    text: str
    x: float = 0
    y: float = 0
    width: float = 0
    size: float = 0
    colour: str = INK
    align: Literal["start", "center", "end"] = "start"
    height: float = 0
    shape: Literal["paragraph"] = "paragraph"


@dataclass(frozen=True, slots=True)
class Tone:
    """A glide between two pitches. It sounds once, when a scene first has a tone of this `key`.

    It begins `delay_s` after that scene does. In a slide, it sounds each time that comes up.
    """

    key: str
    from_hz: float
    to_hz: float
    duration_s: float
    delay_s: float = 0

    def __post_init__(self) -> None:
        _check_delay(self.delay_s)


@dataclass(frozen=True, slots=True)
class Sound:
    """A WAV, MP3 or OGG file, or a NumPy array of floats from -1 to 1 at `rate_hz`.

    An array for stereo has two columns. Like a Tone, it sounds once, when a scene first has its
    `key`, and after `delay_s`. Without a key, that is when a scene first has this source.
    """

    source: Any
    key: str | int = ""
    volume: float = 1
    rate_hz: int = 44_100
    delay_s: float = 0
    shape: Literal["sound"] = "sound"

    def __post_init__(self) -> None:
        _check_delay(self.delay_s)


Shape = Circle | Rectangle | Text | Line | Polygon | Image | Paragraph | Sound | Control
"""Any part of a scene. All that is drawn also takes `rotation_deg`, clockwise, and `opacity`."""


@dataclass(frozen=True, slots=True)
class Scene:
    """All that a page shows at one time. Later shapes cover earlier ones.

    With the `layout` "fit", it is as large as the window allows. With "degrees", its lengths are
    degrees of visual angle, and its middle is that of the window.
    """

    width: float
    height: float
    shapes: tuple[Shape, ...]
    background: str = BACKDROP
    tones: tuple[Tone | Sound, ...] = ()
    layout: Literal["fit", "degrees", "column"] = "fit"

    @classmethod
    def column(cls, *parts: Shape, background: str = BACKDROP) -> Self:
        """Paragraphs, images and controls, one below the other. It suits a page of any size."""
        for part in parts:
            if not isinstance(part, Paragraph | Image | Sound | Control):
                raise TypeError(f"a column cannot hold a {type(part).__name__}")
        return cls(1, 1, parts, background, layout="column")


def controls_in(scene: Scene | None) -> dict[str, Control]:
    """By their names."""
    return (
        {shape.name: shape for shape in scene.shapes if isinstance(shape, Control)} if scene else {}
    )


def sounds_in(scene: Scene) -> list[Tone | Sound]:
    """Its tones, and the sounds among its shapes."""
    return [*scene.tones, *(part for part in scene.shapes if isinstance(part, Sound))]


def _check_delay(delay_s: float) -> None:
    if not 0 <= delay_s <= _LONGEST_DELAY_S:
        cure = "to sound before a slide, put it in the slide before"
        raise ValueError(f"delay_s is from 0 to {_LONGEST_DELAY_S}, not {delay_s!r}; {cure}")


def _copied(points: Sequence[Point], at_least: int) -> tuple[Point, ...]:
    """So that a scene does not change when the task adds to its list."""
    if len(points) < at_least:
        raise ValueError(f"this shape needs {at_least} points or more, not {len(points)}")
    return tuple((float(x), float(y)) for x, y in points)
