"""Times each response from the onset on the screen that its seat looks at."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from looprig.engine.inputs import Answered, Edge, Input, Signal, kind_of
from looprig.engine.stage import TRIAL_START
from looprig.experiment.schema.file import ExperimentFile
from looprig.record.tables.builders.trials import is_touched
from looprig.record.tables.timing.onsets import NOMINAL, UNSEEN, Display
from looprig.record.tables.timing.reports import MAIN
from looprig.tables import catalogue
from looprig.tables.columns import Table

_INSTANT_S = 1e-9
_TIMED_AT_ONCE = 1 << 16  # inputs, which bounds the memory


class Responses:
    """`usual` is the display of a person who is alone at their own, and else the main screen."""

    def __init__(
        self, displays: Mapping[int, Display], experiment: ExperimentFile, pauses: pd.DataFrame
    ) -> None:
        self._pauses = pauses
        self._displays, people = displays, experiment.people
        self._own = {seat for seat in people if seat in displays}
        self._phones = {seat for seat, table in people.items() if (table.sham or table).phone}
        self._is_main_in_use = len(self._own) < len(people) or not people
        self.usual = min(self._own) if self._own and not self._is_main_in_use else MAIN
        self._stimuli = {seat: display.stimuli() for seat, display in displays.items()}
        events = displays[MAIN].events
        self._begun = events["attempt"][events["event"] == TRIAL_START].dropna().tolist()

    def time_trials(self, trials: pd.DataFrame, layout: Table, enders: Mapping[int, Input]) -> None:
        """Adds the columns of timing. `enders` are the inputs that ended attempts."""
        pressed = {
            n: press for n, press in enders.items() if isinstance(press, Edge | Answered | Signal)
        }
        by_seats = {n: press for n, press in pressed.items() if not isinstance(press, Signal)}
        looked_at = {n: self._display_of(press.seat, press.source) for n, press in by_seats.items()}
        attempts = trials["attempt"]
        displays = attempts.map(looked_at).fillna(self.usual).to_numpy(int)
        is_pressed = attempts.isin(list(pressed))
        onsets = self._onsets(attempts, displays, trials["end_s"].where(is_pressed, -np.inf))
        trials[["onset_s", "onset_source"]] = onsets[["onset_s", "onset_source"]]
        is_lost = ~attempts.isin(self._begun) & trials["onset_s"].isna()  # to damage
        trials.loc[is_lost, "onset_s"] = trials["start_s"]
        trials.loc[is_lost, "onset_source"] = NOMINAL

        after_s = trials["end_s"] - trials["onset_s"]
        is_early = ~(trials["end_s"] >= trials["onset_s"].fillna(onsets["due_s"]))
        trials[layout.name_for(catalogue.ANTICIPATED)] = is_pressed & is_early
        is_whole = ~self._has_paused(attempts, displays, trials["end_s"])
        trials["response_time_s"] = after_s.where(is_pressed & (after_s >= 0) & is_whole)
        trials[layout.name_for(catalogue.DROPPED_FRAMES)] = self._dropped_frames(attempts)

    def time_inputs(self, inputs: pd.DataFrame, trials: pd.DataFrame) -> None:
        """Adds `response_time_s` to a table of presses or answers."""
        response_times_s = np.full(len(inputs), np.nan)
        for first in range(0, len(inputs) if len(trials) else 0, _TIMED_AT_ONCE):
            rows = slice(first, first + _TIMED_AT_ONCE)
            response_times_s[rows] = self._response_times_s(inputs[rows], trials)
        inputs["response_time_s"] = response_times_s

    def _response_times_s(self, inputs: pd.DataFrame, trials: pd.DataFrame) -> pd.Series:
        times_s = inputs["time_s"]
        rows = np.maximum(attempt_rows(trials, times_s), 0)
        trial = trials[["attempt", "start_s", "end_s"]].iloc[rows].set_axis(inputs.index)
        displays = np.empty(len(inputs), int)
        for own in inputs.groupby(["seat", "source"]).indices.values():
            displays[own] = self._display_of(
                inputs["seat"].iloc[own[0]], inputs["source"].iloc[own[0]]
            )
        after_s = times_s - self._onsets(trial["attempt"], displays, times_s)["onset_s"]
        is_inside = times_s.between(trial["start_s"], trial["end_s"])
        is_inside &= ~self._has_paused(trial["attempt"], displays, times_s)
        return after_s.where(is_inside & (after_s >= 0))

    def _has_paused(
        self, attempts: pd.Series, displays: np.ndarray, times_s: pd.Series
    ) -> pd.Series:
        """Between each attempt's first onset and each time. A pause before that does no harm."""
        if self._pauses.empty:
            return pd.Series(False, attempts.index)
        firsts_s = self._onsets(attempts, displays, pd.Series(-np.inf, attempts.index))["onset_s"]
        return is_touched(firsts_s + _INSTANT_S, times_s - _INSTANT_S, self._pauses)

    def _display_of(self, seat: int, source: str) -> int:
        """Someone who has been moved from a phone to a board looks at the main screen."""
        if kind_of(source) == "agent":
            return self.usual
        has_left_the_phone = seat in self._phones and not source.startswith("phone:")
        return seat if seat in self._own and not has_left_the_phone else MAIN

    def _onsets(
        self, attempts: pd.Series, displays: np.ndarray, times_s: pd.Series
    ) -> pd.DataFrame:
        """The last onset of each attempt before each time, or else its first."""
        found = {name: np.full(len(attempts), np.nan) for name in ("due_s", "onset_s")}
        found["onset_source"] = np.full(len(attempts), UNSEEN, object)
        for seat, stimuli in self._stimuli.items():
            rows = np.flatnonzero(displays == seat)
            if stimuli.empty or not len(rows):
                continue
            # Complex numbers sort by their real part first: here by attempt, and then by time.
            came_s = stimuli["onset_s"].fillna(stimuli["due_s"]).to_numpy(float)
            places = stimuli["attempt"].to_numpy(float) + 1j * came_s
            order = np.argsort(places)
            wanted = attempts.to_numpy(float)[rows]
            first = np.searchsorted(places[order].real, wanted)
            asked = wanted + 1j * np.maximum(times_s.to_numpy(float)[rows], -1e18)
            last = np.searchsorted(places[order], asked, side="right") - 1
            chosen = order[np.minimum(np.maximum(first, last), len(order) - 1)]
            is_its = places.real[chosen] == wanted
            for name, values in found.items():
                values[rows[is_its]] = stimuli[name].to_numpy()[chosen[is_its]]
        return pd.DataFrame(found, attempts.index)

    def _dropped_frames(self, attempts: pd.Series) -> pd.Series:
        dropped = pd.Series(0, attempts.index)
        for seat, display in self._displays.items():
            if seat != MAIN or self._is_main_in_use:
                by_attempt = display.slides.groupby("attempt")["frames_dropped"].sum()
                dropped += attempts.map(by_attempt).fillna(0).astype(int)
        return dropped


def attempt_rows(trials: pd.DataFrame, times_s: pd.Series) -> np.ndarray:
    """The row of the last trial that began before each time, or -1.

    A press that ends a trial begins the next at the same instant, and belongs to the first.
    """
    return np.searchsorted(np.maximum.accumulate(trials["start_s"].to_numpy(float)), times_s) - 1
