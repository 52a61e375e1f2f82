"""Finds when each event, slide and sound reached each display: by its page, and by a sensor."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from looprig.engine.display.slides import NOMINAL_HZ
from looprig.engine.stage import TRIAL_START
from looprig.record.format.entries import Header
from looprig.record.tables.timing.reports import MAIN, Reported
from looprig.record.tables.timing.sensors import LONGEST_LAG_S, rises_of, sensed

NOMINAL, UNSEEN = "nominal", "unseen"
_LIGHT = ("screen", "screen_s", "photodiode", "light_s")
_SOUND = ("speaker", "speaker_s", "microphone", "microphone_s")
_LONGEST_LEAD_S = 0.25  # by which a scene's light is taken to come before the page's word at most
_SOUND_LEAD_S, _SOUND_TOLERANCE_S, _SILENCE_S = 0.1, 0.01, 0.02
_OF_ONSETS = ["attempt", "due_s", "onset_s", "onset_source"]


@dataclass(frozen=True)
class Display:
    """What came of the task's events, slides and sounds on one display, each with its `onset_s`.

    One that has never reported anything is not `is_watched`.
    """

    events: pd.DataFrame
    slides: pd.DataFrame
    sounds: pd.DataFrame
    is_watched: bool

    def stimuli(self) -> pd.DataFrame:
        """What response times run from: the marked onsets, or without any, the trials' starts."""
        events, slides = self.events, self.slides[self.slides["is_onset"]]
        is_heard = slides["sound_delay_s"].notna()
        firsts = self.sounds.sort_values("onset_s").drop_duplicates(["sequence", "slide"])
        heard = slides[is_heard].drop(columns=["onset_s", "onset_source"])
        heard = heard.merge(firsts[["sequence", "slide", "onset_s", "onset_source"]], how="left")
        heard["due_s"] += heard["sound_delay_s"]
        parts = [events[events["is_onset"]], slides[~is_heard], heard]
        if not any(len(part.dropna(subset="attempt")) for part in parts):
            parts = [events[events["event"] == TRIAL_START].drop_duplicates("attempt")]
        found = pd.concat(
            [part[_OF_ONSETS] for part in parts if len(part)] or [events[_OF_ONSETS][:0]]
        )
        found = found.dropna(subset="attempt").reset_index(drop=True)
        is_missing = found["onset_s"].isna()
        found["onset_source"] = (
            found["onset_source"].astype(object).mask(is_missing, self.without_a_report)
        )
        if not self.is_watched:
            found["onset_s"] = found["onset_s"].fillna(found["due_s"])
        return found

    @property
    def without_a_report(self) -> str:
        """The source of an onset that neither the page nor a sensor has told."""
        return UNSEEN if self.is_watched else NOMINAL


def displays_of(
    reported: Reported, signals: pd.DataFrame, screens: pd.DataFrame, header: Header
) -> dict[int, Display]:
    """By seat, the main screen first. A seat's is there only if its page has reported anything."""
    seats = {MAIN, *reported.frames["seat"], *reported.slides["seat"], *reported.sounds["seat"]}
    return {
        int(seat): _Timing(int(seat), reported, signals, screens, header).display()
        for seat in sorted(seats)
    }


class _Timing:
    def __init__(
        self,
        seat: int,
        reported: Reported,
        signals: pd.DataFrame,
        screens: pd.DataFrame,
        header: Header,
    ) -> None:
        self._seat, self._signals, self._header = seat, signals, header
        self._events = reported.events.assign(due_s=reported.events["time_s"])
        self._frames, self._slides, self._sounds = (
            table[table["seat"] == seat].copy()
            for table in (reported.frames, reported.slides, reported.sounds)
        )
        self._is_watched = bool(len(self._frames) or self._slides["screen_s"].notna().any())
        self._screens = screens.drop_duplicates("screen", keep="last")

    def display(self) -> Display:
        events, slides, sounds, lags = self._events, self._slides, self._sounds, self._header.lags
        drawn_s = self._find_frames()
        events["light_s"] = slides["light_s"] = sounds["microphone_s"] = np.nan
        if (edges := self._edges_of("photodiode")) is not None:
            self._find_lights(edges, drawn_s)
        if (edges := self._edges_of("microphone")) is not None:
            told_s, rises_s = sounds["speaker_s"].to_numpy(), rises_of(edges, _SILENCE_S)
            heard_s = sensed(told_s - _SOUND_LEAD_S, told_s, rises_s, _SOUND_TOLERANCE_S)
            sounds["microphone_s"] = heard_s
        self._choose([events, slides], _LIGHT, lags and lags.light_s)
        self._choose([sounds], _SOUND, lags and lags.sound_s)
        slides["offset_s"] = slides["gone_s"] + slides["onset_s"] - slides["screen_s"]
        self._time_the_marks_of_slides()
        return Display(events, slides, sounds, self._is_watched)

    def _find_frames(self) -> np.ndarray:
        """Gives events their `screen_s`. Returns when the first frame after each one came.

        That frame is no onset if the stimulus had gone by then, which format 1 does not tell.
        """
        events, frames = self._events, self._frames.sort_values(["drawn_s", "time_s"])
        applied_s = events["applied_s"].to_numpy()
        first = np.searchsorted(frames["drawn_s"].to_numpy(), applied_s)
        next_s, pages = (np.append(frames[name], np.nan)[first] for name in ("time_s", "screen"))
        next_s[(next_s - applied_s > LONGEST_LAG_S) | events["slide"].notna()] = np.nan
        if self._header.redacted:  # only the frames of onsets are left, and those come later
            next_s[~self._is_stimulus()] = np.nan
        events["screen_s"], events["screen"] = next_s, pages
        if self._header.format > 1:
            onsets = frames.dropna(subset="onset_ns").sort_values("time_s")
            onsets = onsets.drop_duplicates("onset_ns").set_index("onset_ns")
            is_stimulus = self._is_stimulus()
            found = onsets.reindex(events["at_ns"][is_stimulus])
            for ours, theirs in (("screen_s", "time_s"), ("screen", "screen")):
                events.loc[is_stimulus, ours] = found[theirs].to_numpy(float)
        return events["screen_s"].fillna(pd.Series(next_s)).to_numpy()

    def _is_stimulus(self) -> pd.Series:
        return self._events["is_onset"] | (self._events["event"] == TRIAL_START)

    def _find_lights(self, edges: pd.DataFrame, drawn_s: np.ndarray) -> None:
        events, slides = self._events, self._slides
        is_wanted = events["event"].isin(self._header.experiment.patch.on) | events["is_onset"]
        of_events = (is_wanted & events["slide"].isna()).to_numpy()
        of_slides = slides["is_onset"] | slides["mark"].notna()
        if self._is_watched:
            of_slides &= slides["screen_s"].notna()
        flashed = slides[of_slides]
        # A frame is drawn one frame before the page takes it to be on the display.
        slides_from_s = (flashed["screen_s"] - 1.5 * flashed["frame_s"]).fillna(flashed["sent_s"])
        events_from_s = np.fmax(events["applied_s"].to_numpy(), drawn_s - _LONGEST_LEAD_S)
        earliest_s = np.concatenate([events_from_s[of_events], slides_from_s])
        told_s = np.concatenate([drawn_s[of_events], flashed["screen_s"]])
        half_frame_s = float(slides["frame_s"].median() if len(slides) else 1 / NOMINAL_HZ) / 2
        lights_s = sensed(earliest_s, told_s, rises_of(edges, half_frame_s), half_frame_s)
        events.loc[of_events, "light_s"] = lights_s[: of_events.sum()]
        slides.loc[of_slides, "light_s"] = lights_s[of_events.sum() :]
        if self._is_watched and self._header.format > 1:  # the patch may flash without the stimulus
            events.loc[self._is_stimulus() & events["screen_s"].isna(), "light_s"] = np.nan

    def _edges_of(self, input: str) -> pd.DataFrame | None:
        signals, seat = self._signals, None if self._seat == MAIN else self._seat
        for sensor in self._header.experiment.sensors:
            if (sensor.input, sensor.seat) == (input, seat):
                is_its = (signals["source"] == f"board:{sensor.board}") & (
                    signals["input"] == input
                )
                return signals[is_its]
        return None

    def _choose(
        self, tables: list[pd.DataFrame], names: tuple[str, str, str, str], stored_s: float | None
    ) -> None:
        """The sensor's time; else the page's with the lag of this session, or the stored one."""
        page, told, sensor, measured = names
        lags_s = pd.Series(
            np.concatenate([table[measured] - table[told] for table in tables])
        ).dropna()
        for table in tables:
            lag_s = pd.Series(np.nan, table.index)
            if len(lags_s):
                lag_s[:] = lags_s.median()
            elif stored_s is not None:
                lag_s[table["screen"].isin(self._measured_pages()).to_numpy(bool)] = stored_s
            table["onset_s"] = table[measured].fillna(table[told] + lag_s.fillna(0))
            cases = [table[measured].notna(), table[told].isna(), lag_s.notna()]
            sources = pd.array([sensor, UNSEEN, f"{page}+lag", page], "str")
            table["onset_source"] = sources[np.select(cases, [0, 1, 2], 3)]

    def _measured_pages(self) -> list[int]:
        """Those that are like the one whose lags were stored."""
        lags, names = (
            self._header.lags,
            ["screen", "width_px", "height_px", "refresh_hz", "browser"],
        )
        if not lags or self._seat != MAIN:
            return []
        rows = self._screens[names].itertuples(index=False)
        return [page for page, *display in rows if lags.hold_for(*display)]

    def _time_the_marks_of_slides(self) -> None:
        events, place = self._events, ["sequence", "slide"]
        if (is_of_slide := events["slide"].notna()).any():
            firsts = self._slides.sort_values("screen_s").drop_duplicates(place)
            found = events.loc[is_of_slide, place].merge(firsts, how="left", on=place)
            for name in ("screen_s", "light_s"):
                events.loc[is_of_slide, name] = found[name].to_numpy()
