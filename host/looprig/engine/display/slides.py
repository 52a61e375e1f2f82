"""The parts of a timed sequence, and what the record keeps of one."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Literal

from msgspec import Struct

from looprig.engine.display.scene import Scene, controls_in, sounds_in
from looprig.engine.values import is_text

NOMINAL_HZ = 60
"""Without a screen, slides are timed as on a display of this rate."""
MOST_SLIDES = 10_000
_LONGEST_S, _MOST_FRAMES = 86_400, 10_000_000

Onset = bool | Literal["sound"]


@dataclass(frozen=True, slots=True)
class Slide:
    """A scene that is shown for whole frames. With None, it is the task's own, which may move.

    Give `seconds` or `frames`. A last slide may have neither, and stays until the trial ends.
    `mark` is an event that happens when it comes up. With `onset`, response times run from it,
    or with "sound", from its first sound. `for_seats` has other scenes for seats' own displays.
    Raises TypeError or ValueError if it cannot be shown.
    """

    scene: Scene | None = None
    seconds: float | None = None
    frames: int | None = None
    mark: str | None = None
    onset: Onset = False
    for_seats: Mapping[int, Scene] = field(default_factory=dict[int, Scene])

    def __post_init__(self) -> None:
        object.__setattr__(self, "for_seats", dict(self.for_seats))
        self._check_duration()
        if self.mark is not None and not is_text(self.mark):
            raise TypeError(f"a slide's mark is an event's name as text, not {self.mark!r}")
        if self.onset not in (True, False, "sound"):
            raise ValueError(f'a slide\'s onset is True, False or "sound", not {self.onset!r}')
        for scene in self.scenes:
            if not isinstance(scene, Scene):
                raise TypeError(f"a slide shows a Scene or None, not a {type(scene).__name__}")
            if controls_in(scene):
                cure = "put them in scene() or scene_for(), and show that with Slide(None)"
                raise ValueError(f"a slide's own scene cannot hold controls; {cure}")
        if self.onset == "sound" and not any(map(sounds_in, self.scenes)):
            raise ValueError('a slide with onset="sound" needs a Sound or a Tone in its scene')

    @property
    def scenes(self) -> list[Scene]:
        """Its own scene, and those for seats."""
        shared = [] if self.scene is None else [self.scene]
        return [*shared, *self.for_seats.values()]

    def scene_at(self, seat: int | None) -> Scene | None:
        """What a seat's display shows of it, or with None, the main screen."""
        return self.scene if seat is None else self.for_seats.get(seat, self.scene)

    def frames_at(self, refresh_hz: float) -> int | None:
        """The nearest whole number of frames, and at least one. None if it has no duration."""
        if self.seconds is None:
            return self.frames
        return max(1, math.floor(self.seconds * refresh_hz + 0.5))

    def _check_duration(self) -> None:
        seconds, frames = self.seconds, self.frames
        cure = "to skip a slide, leave it out"
        if seconds is not None and frames is not None:
            raise ValueError("give a slide seconds or frames, and not both")
        if seconds is not None:
            if not (isinstance(seconds, Real) and 0 < seconds <= _LONGEST_S):
                raise ValueError(
                    f"a slide lasts over 0 seconds and up to a day, not {seconds!r}; {cure}"
                )
            object.__setattr__(self, "seconds", float(seconds))
        if frames is not None:
            if not (isinstance(frames, Integral) and 0 < frames <= _MOST_FRAMES):
                raise ValueError(
                    f"a slide lasts a whole number of frames from 1, not {frames!r}; {cure}"
                )
            object.__setattr__(self, "frames", int(frames))


class PlannedSlide(Struct, frozen=True, omit_defaults=True):
    """What was asked of a slide. It is due `after_ns` from the start of its sequence, at 60 Hz.

    `sound_delay_s` is that of its first sound, if response times run from that.
    """

    after_ns: int
    seconds: float | None = None
    frames: int | None = None
    mark: str | None = None
    is_onset: bool = False
    sound_delay_s: float | None = None


class Presented(Struct, frozen=True):
    """The task has begun a sequence, at this time on the host's clock."""

    sequence: str
    at_ns: int
    attempt: int | None
    slides: list[PlannedSlide]


def plan_of(slides: Sequence[Slide]) -> list[PlannedSlide]:
    """Raises TypeError or ValueError if these cannot follow each other."""
    if not 0 < len(slides) <= MOST_SLIDES:
        raise ValueError(f"present takes 1 to {MOST_SLIDES} slides, not {len(slides)}")
    planned, frames = list[PlannedSlide](), 0
    for slide in slides:
        if not isinstance(slide, Slide):
            raise TypeError(f"present takes a list of Slide, not of {type(slide).__name__}")
        if planned and planned[-1].seconds is None and planned[-1].frames is None:
            raise ValueError("only the last slide may lack seconds and frames")
        delay_s = None
        if slide.onset == "sound":
            delay_s = float(
                min(sound.delay_s for scene in slide.scenes for sound in sounds_in(scene))
            )
        asked = slide.seconds, slide.frames, slide.mark and str(slide.mark), bool(slide.onset)
        planned.append(PlannedSlide(nominal_ns(frames), *asked, delay_s))
        frames += slide.frames_at(NOMINAL_HZ) or 0
    return planned


def nominal_ns(frames: int) -> int:
    """How long so many frames last without a screen."""
    return round(frames * 1e9 / NOMINAL_HZ)
