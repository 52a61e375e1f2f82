"""How much later than the browser says a rig's light and sound really come."""

import re
from typing import Annotated

from msgspec import Meta, Struct

_Lag = Annotated[float, Meta(ge=-1, le=1)]
_SAME_RATE = 0.03  # a page measures its rate, so two figures differ a little


class Lags(Struct, frozen=True, forbid_unknown_fields=True):
    """What `looprig bench display` has measured of the main screen, on the day `measured`.

    The other fields describe that screen. `browser` is a name without a version.
    """

    light_s: _Lag | None
    sound_s: _Lag | None
    measured: str
    width_px: int
    height_px: int
    refresh_hz: float
    browser: str

    def hold_for(self, width_px: int, height_px: int, refresh_hz: float, browser: str) -> bool:
        """Another display, rate or browser has other lags."""
        return (
            (width_px, height_px) == (self.width_px, self.height_px)
            and abs(refresh_hz - self.refresh_hz) <= _SAME_RATE * self.refresh_hz
            and without_version(browser) == self.browser
        )


def without_version(browser: str) -> str:
    """Of a name such as Firefox/128.0."""
    return re.sub("/.*", "", browser)
