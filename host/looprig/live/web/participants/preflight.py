"""Tells the operator whether a page's display is fit for the session."""

from dataclasses import dataclass

from looprig.engine.display.slides import Slide
from looprig.live.component import WARNING_LASTS_NS, Health
from looprig.live.web.messages import Display
from looprig.live.web.participants.page import Page
from looprig.live.web.participants.roles import PageKind
from looprig.record.format.lags import Lags
from looprig.system.clock import now_ns

_LEAST_REFRESH_HZ = 55
_NEAR_SHARE, _NEAR_S = 0.05, 0.001  # a duration that is within either of these is as asked
_CURE_FOR_DROPS = "Their trials are flagged. Close other programs, or use smaller pictures."


@dataclass(frozen=True)
class DisplayNeeds:
    """The brief durations that the task is known to ask for, and the rig's stored lags."""

    durations_s: set[float]
    lags: Lags | None


def health_of(page: Page, needs: DisplayNeeds) -> Health:
    """The page's row in the console."""
    is_phone, display, showing = page.role.kind is PageKind.PHONE, page.display, page.showing
    details = [f"clock within {page.clock.prober.round_trip_ns / 2e6 + 1:.0f} ms"]
    cures: dict[str, str] = {}
    if showing.frames_dropped and now_ns() < showing.dropped_ns + WARNING_LASTS_NS:
        cures[f"dropped frames: {showing.frames_dropped}"] = _CURE_FOR_DROPS
    elif showing.frames_dropped:
        details.append(f"dropped frames: {showing.frames_dropped}")
    if display and showing.is_timed and (unfit := worst_fit(needs.durations_s, display.refresh_hz)):
        cures[unfit] = "Set the display to another rate, or ask for a whole number of its frames."
    if display and not is_phone:
        size = f"{display.window_width_px} by {display.window_height_px} px"
        details = [size, f"{display.refresh_hz:.0f} Hz", *details]
        cures |= _troubles_of(display)
    if display and needs.lags and page.role.kind is PageKind.SCREEN:
        if needs.lags.hold_for(*_identity_of(display)):
            details.append(f"lags of {needs.lags.measured} applied")
        else:
            cure = "They are not applied. Measure this one with `looprig bench display --store`."
            cures["the stored lags are of another display or browser"] = cure
    if page.is_awake:
        details.append("kept awake")
    else:
        cures["may fall asleep"] = "Tap it once." if is_phone else "Click on it."
    cure = " ".join(dict.fromkeys(cures.values()))
    return Health(page.role.name, ", ".join([*cures, *details]), cure)


def worst_fit(durations_s: set[float], refresh_hz: float) -> str | None:
    """Words for the duration that a display misses most, if it misses any by much."""
    misses: dict[float, tuple[float, float]] = {}
    for asked_s in filter(None, durations_s):
        given_s = (Slide(seconds=asked_s).frames_at(refresh_hz) or 0) / refresh_hz
        if abs(given_s - asked_s) > max(_NEAR_S, _NEAR_SHARE * asked_s):
            misses[abs(given_s / asked_s - 1)] = asked_s, given_s
    if not misses:
        return None
    asked_s, given_s = misses[max(misses)]
    return f"cannot show {1000 * asked_s:.3g} ms (it gives {1000 * given_s:.3g} ms)"


def _troubles_of(display: Display) -> dict[str, str]:
    cures: dict[str, str] = {}
    if display.window_height_px < 0.99 * display.height_px:
        cures["not full screen"] = "Click on it."
    if not display.has_sound:
        cures["no sound"] = "Click on it."
    if display.refresh_hz < _LEAST_REFRESH_HZ:
        cures["slow refresh"] = "Turn off power saving, and set the display to 60 Hz or more."
    return cures


def _identity_of(display: Display) -> tuple[int, int, float, str]:
    return display.width_px, display.height_px, display.refresh_hz, display.browser
