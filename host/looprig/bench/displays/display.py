"""Measures a display: how long its flashes last, and how late its light and its sound come."""

import tempfile
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from looprig.bench.displays.flashes import FRAMES, GAP_S, Flashes
from looprig.bench.results import Result, Timing, this_machine
from looprig.boards.rig import check_rig
from looprig.errors import InputError
from looprig.experiment.experiment import Experiment
from looprig.experiment.paradigm import Paradigm
from looprig.live.run import Options, run
from looprig.live.stored_lags import store_lags, stored_lags
from looprig.live.web.site import Hosting
from looprig.record.format.lags import Lags, without_version
from looprig.record.tables.session import Session, load

_LEAST_SEEN = 0.9  # of the flashes or the beeps, for their lag to be stored
_LONGEST_FLASH_S = 0.3


def plan_of(path: Path | None, flashes: int) -> Experiment:
    """With the rig's name, and the main screen's sensors, of the experiment file at `path`."""
    document: dict[str, Any] = {
        "task": "flashes",
        "settings": {"flashes": flashes},
        "session": {"lobby": False},
        "seats": [{"key": "Space"}],
    }
    if path:
        file = Experiment.read(path).file
        sensors = {
            sensor.input: {"board": sensor.board} for sensor in file.sensors if sensor.seat is None
        }
        if "photodiode" in sensors:
            sensors["photodiode"] = file.patch.model_dump(exclude={"on"})
        boards = {sensor["board"]: file.boards[sensor["board"]] for sensor in sensors.values()}
        document |= sensors | {"rig": file.rig}
        document["boards"] = {
            name: board.model_dump(exclude_none=True) for name, board in boards.items()
        }
    return Experiment.from_document(document, str(path or "the bench"), Paradigm(Flashes, {}))


def run_flashes(experiment: Experiment, web_port: int | None) -> Session:
    """Opens the screen in a browser, and returns once the flashes are over or broken off."""
    check_rig(experiment)
    with tempfile.TemporaryDirectory(prefix="looprig-") as folder:
        outcome = run(experiment, Options(Path(folder) / "s.mcap", hosting=Hosting(web_port)))
        if not outcome.is_normal:
            raise InputError(f"the session stopped: {outcome.reason}")
        return load(outcome.out)


@dataclass(frozen=True)
class Measured:
    """`flashes` has a row for each that a page showed whole. `screen` describes that page."""

    session: Session
    flashes: pd.DataFrame
    screen: pd.Series

    @property
    def sensors(self) -> set[str]:
        """The inputs of the sensors that the session had."""
        return {sensor.input for sensor in self.session.header.experiment.sensors}

    def lag_s(self, name: str) -> float | None:
        """The median of a column, if nearly every flash has a value."""
        lags_s = self.flashes[name]
        return float(lags_s.median()) if lags_s.notna().mean() >= _LEAST_SEEN else None


def measure(session: Session) -> Measured:
    """Raises InputError if there is nothing to measure, or it was on more than one display."""
    slides, screens = session.slides, session.screens.drop_duplicates("screen", keep="last")
    slides = slides[(slides["frames_shown"].fillna(0) > 0) & ~slides["cut"]]
    if len(slides) < len(FRAMES):
        raise InputError("it ended before four flashes had been shown")
    if slides["attempt"].duplicated().any():
        raise InputError("the screen was open twice; close all its windows but one, and try again")
    screen = screens[screens["screen"].isin(slides["screen"])].iloc[-1]
    sounds = session.sound_onsets.drop_duplicates("attempt")[
        ["attempt", "speaker_s", "microphone_s"]
    ]
    flashes = slides.merge(sounds, how="left", on="attempt")
    lit_s = _lit_s(session.signals, flashes["light_s"])
    by_page_s = flashes["offset_s"] - flashes["onset_s"]
    flashes["lasted_s"] = lit_s if lit_s.notna().any() else by_page_s
    flashes["asked_s"] = flashes["frames_asked"].astype(float) / screen["refresh_hz"]
    flashes["light_lag_s"] = flashes["light_s"] - flashes["screen_s"]
    flashes["sound_lag_s"] = flashes["microphone_s"] - flashes["speaker_s"]
    return Measured(session, flashes, screen)


def _lit_s(signals: pd.DataFrame, lights_s: pd.Series) -> pd.Series:
    """From each flash's first light to its last, whatever flicker lies between."""
    is_fall = (signals["input"] == "photodiode") & (signals["value"] == 0)
    falls_s = np.sort(signals["time_s"][is_fall].to_numpy(float))
    lasts_s = np.append(np.nan, falls_s)[np.searchsorted(falls_s, lights_s + _LONGEST_FLASH_S)]
    lit_s = pd.Series(lasts_s, lights_s.index) - lights_s
    return lit_s.where(lit_s > 0)


def store(measured: Measured) -> Lags:
    """A lag that was not measured this time is kept, if it is of the same display."""
    light_s, sound_s = measured.lag_s("light_lag_s"), measured.lag_s("sound_lag_s")
    if light_s is None and sound_s is None:
        raise InputError("no lag is stored, since no sensor saw nine in ten of its stimuli")
    screen, rig = measured.screen, measured.session.header.experiment.rig
    size = int(screen["width_px"]), int(screen["height_px"])
    display = *size, float(screen["refresh_hz"]), without_version(screen["browser"])
    if (old := stored_lags(rig)) and old.hold_for(*display):
        light_s = old.light_s if light_s is None else light_s
        sound_s = old.sound_s if sound_s is None else sound_s
    store_lags(rig, lags := Lags(light_s, sound_s, date.today().isoformat(), *display))
    return lags


def result_of(measured: Measured) -> Result:
    """For the terminal, the JSON and the report."""
    flashes, refresh_hz = measured.flashes, float(measured.screen["refresh_hz"])
    has_light = flashes["light_s"].notna().any()
    witness = "a photodiode" if has_light else "the browser's word"
    errors_s = flashes["lasted_s"] - flashes["asked_s"]
    exact = int((errors_s.abs() * refresh_hz < 0.5).sum())
    figures: dict[str, float | str] = {
        "refresh_hz": refresh_hz,
        "flashes": len(flashes),
        "flashes_exact": exact,
        "frames_dropped": int(flashes["frames_dropped"].sum()),
    }
    found = [f"{exact} of {len(flashes)} flashes lasted the frames asked for, by {witness}"]
    if len(flashes) < (planned := measured.session.header.experiment.settings["flashes"]):
        found.append(f"{planned - len(flashes)} more were planned, and not shown whole")
    found.append(f"dropped frames: {figures['frames_dropped']}")

    def timing(label: str, samples_s: pd.Series) -> Timing:
        return Timing.of(label, 1e9 * samples_s, 1e9 * flashes["screen_s"], is_signed=True)

    timings = {"duration_error": timing("duration shown minus asked", errors_s)}
    lags = {
        "light_lag": ("light after the page's onset", flashes["light_lag_s"]),
        "sound_lag": ("sound after the page's onset", flashes["sound_lag_s"]),
        "sound_after_light": ("sound after light", flashes["microphone_s"] - flashes["light_s"]),
    }
    for key, (label, lags_s) in lags.items():
        if lags_s.count() > 1:
            timings[key] = timing(label, lags_s)
            median_ms, sd_ms = 1000 * float(lags_s.median()), 1000 * float(lags_s.std())
            figures |= {f"{key}_ms": median_ms, f"{key}_sd_ms": sd_ms}
            found.append(
                f"{label}: median {median_ms:.1f} ms, SD {sd_ms:.2f} ms (n = {lags_s.count()})"
            )
    found += (
        f"{name} was not measured" for name in ("light", "sound") if f"{name}_lag" not in timings
    )

    rig = _rig_of(measured)
    headline = "; ".join(found) + "."
    lengths = ", ".join(map(str, FRAMES))
    methods = (
        f"Stimulus timing was measured with {rig['software']}, on {rig['machine']}, with the "
        f"display {rig['display']} (sensors: {rig['sensors']}). White flashes of {lengths} frames, "
        f"each with a beep of 1 kHz, were presented {GAP_S[0]} to {GAP_S[1]} s apart in a recorded "
        f"session. {headline}"
    )
    checked = "light_lag" if has_light else "duration_error"
    return Result("display", headline, rig, timings, checked, methods, figures, _fault_of(measured))


def _rig_of(measured: Measured) -> dict[str, str]:
    screen, boards = measured.screen, measured.session.boards
    size = f"{screen['width_px']} x {screen['height_px']} px"
    window = (
        "full screen" if screen["window_height_px"] >= 0.99 * screen["height_px"] else "a window"
    )
    sensors = "none"
    if len(boards):
        kind = "virtual board" if (boards["capture"] == "virtual").any() else "board"
        sensors = (
            f"{' and '.join(sorted(measured.sensors))} on a {kind}, {boards['firmware'].iloc[0]}"
        )
    display = f"{size} at {screen['refresh_hz']:.2f} Hz in {screen['browser']}, {window}"
    return {"display": display, "sensors": sensors} | this_machine()


def _fault_of(measured: Measured) -> str | None:
    flashes = measured.flashes
    if "photodiode" in measured.sensors and measured.lag_s("light_lag_s") is None:
        seen = f"{flashes['light_s'].count()} of {len(flashes)}"
        return (
            f"the photodiode saw {seen} flashes; is it over the patch, and is that bright enough?"
        )
    if "microphone" in measured.sensors and measured.lag_s("sound_lag_s") is None:
        if flashes["speaker_s"].isna().all():
            return "the browser played no sound; click on the screen before you begin"
        heard = f"{flashes['microphone_s'].count()} of {len(flashes)}"
        return f"the microphone heard {heard} beeps; turn the sound up, or move it closer"
    return None
