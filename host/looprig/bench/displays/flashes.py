"""The task that `bench display` runs: brief flashes, each with a beep."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from looprig.engine.display.scene import Paragraph, Rectangle, Scene, Sound
from looprig.engine.display.slides import Slide
from looprig.engine.task import Press, Settings, Task

FRAMES = (1, 2, 3, 5)
GAP_S = (0.35, 0.45)  # under three flashes a second, which is safe for photosensitive people
_RATE_HZ = 48_000
_BEEP = Sound(0.5 * np.sin(2 * np.pi * 1000 * np.arange(1440) / _RATE_HZ), rate_hz=_RATE_HZ)
_FLASH = Scene(16, 9, (Rectangle(8, 4.5, 2, 2, "#fff"), _BEEP), "#000")
_WELCOME = (
    "Click here, for full screen and sound. Then press the space bar, and leave the computer "
    "alone until the flashes end."
)


class FlashSettings(Settings):
    """How many flashes to show."""

    flashes: int


@dataclass(frozen=True)
class Flash:
    """One flash, and the frames that it should last."""

    frames: int


@dataclass(frozen=True)
class Nothing:
    """A flash has no outcome."""


class Flashes(Task[FlashSettings, Nothing]):
    """Shows flashes of a few frames, one in each trial."""

    settings_type = FlashSettings
    seat_counts = range(1, 2)
    buttons = ("begin",)
    tables: ClassVar = {"trials": Flash, "outcomes": Nothing}
    _done = 0
    _has_begun = False

    def start(self) -> None:
        pass

    def on_press(self, press: Press) -> None:
        if not self._has_begun:
            self._has_begun = True
            self.stage.after(6, self._flash)  # by then, the notice about full screen has faded

    def state(self) -> Nothing:
        return Nothing()

    def scene(self) -> Scene:
        if self._has_begun:
            return Scene(16, 9, (), "#000")
        return Scene.column(Paragraph(_WELCOME), background="#000")

    def media(self) -> list[Any]:
        return [_BEEP]

    def _flash(self) -> None:
        frames = FRAMES[self._done % len(FRAMES)]
        self.stage.begin_trial(Flash(frames))
        self.stage.present([Slide(_FLASH, frames=frames, onset=True)], then=self._rest)

    def _rest(self) -> None:
        self.stage.end_trial(Nothing())
        self._done += 1
        action = self._flash if self._done < self.settings.flashes else self.stage.finish
        self.stage.after(self.stage.random("gaps").uniform(*GAP_S), action)
