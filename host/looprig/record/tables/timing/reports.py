"""Gathers what the task presented, and what each screen says it showed and sounded."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from looprig.engine.engine import Step
from looprig.engine.inputs import Frame, ScreenReport, SlideTurn, Sounded
from looprig.engine.slides import NOMINAL_HZ, PlannedSlide, Presented, Slide
from looprig.engine.stage import TRIAL_START, Event
from looprig.record.tables.timeline import Timeline

MAIN = -1
"""In place of a seat, for the main screen."""

_EVENTS = {
    "time_s": float,
    "event": "str",
    "attempt": "Int64",
    "slide": "Int64",
    "sequence": object,
}
_EVENTS |= {"at_ns": "Int64", "applied_s": float, "is_onset": bool}
_FRAMES = {"time_s": float, "error_s": float, "screen": int, "seq": int, "drawn_s": float}
_FRAMES |= {"seat": int, "onset_ns": "Int64"}
_PLANS = {
    "sequence": object,
    "presented_s": float,
    "slide": int,
    "attempt": "Int64",
    "mark": object,
}
_PLANS |= {"is_onset": bool, "asked_s": float, "due_s": float, "sent_s": float}
_PLANS |= {"sound_delay_s": float, "seat": int, "screen": "Int64", "frames_asked": "Int64"}
_SLIDES = _PLANS | {"frames_shown": "Int64", "frames_dropped": int, "cut": bool}
_SLIDES |= {"screen_s": float, "error_s": float, "gone_s": float, "frame_s": float}
_SOUNDS = {"speaker_s": float, "error_s": float, "screen": int, "seat": int, "name": object}
_SOUNDS |= {"key": object, "delay_s": float, "output_latency_s": float, "sequence": object}
_SOUNDS |= {"slide": "Int64", "presented_s": float}


@dataclass(frozen=True)
class Reported:
    """The tables of these names, still without what the sensors tell, and with more columns."""

    events: pd.DataFrame
    frames: pd.DataFrame
    slides: pd.DataFrame
    sounds: pd.DataFrame


@dataclass
class _Showing:
    """One slide on one page, from the report at a moment until the page's next."""

    turn: SlideTurn
    moment: int
    next_turn: SlideTurn | None = None
    next_moment: int = 0


class Reports:
    """Takes the steps in their order. Times are known only once the timeline has been placed."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._events: list[tuple[Event, float]] = []  # with the time of its step
        self._presented: dict[str, tuple[Presented, float]] = {}
        self._attempts: dict[int, int | None] = {}  # by the time at which each began
        self._frames: list[tuple[Frame, int]] = []  # with its moment
        self._sounds: list[tuple[Sounded, int]] = []
        self._showings: dict[tuple[str, int, int], list[_Showing]] = {}  # by sequence, slide, seat
        self._up: dict[int, _Showing] = {}  # by page

    def take(self, step: Step) -> None:
        """Takes its events, its slides, and its input if that is a screen's."""
        if isinstance(step.input, ScreenReport):
            self._take_report(step.input)
        for event in step.events:
            self._events.append((event, self._timeline.seconds(step.applied_ns)))
            if event.name == TRIAL_START:
                self._attempts[event.at_ns] = event.attempt
        for presented in step.presented:
            self._presented[presented.sequence] = presented, self._timeline.seconds(step.applied_ns)

    def tables(self, times_s: np.ndarray, errors_s: np.ndarray) -> Reported:
        """Takes what `Timeline.place` gives."""
        seconds = self._timeline.seconds
        frames = [
            (
                *(times_s[moment], errors_s[moment], frame.stamp.epoch, frame.seq),
                *(seconds(frame.drawn_ns), _seat_of(frame), frame.onset_ns),
            )
            for frame, moment in self._frames
        ]
        sounds = [self._sound_row(it, times_s[at], errors_s[at]) for it, at in self._sounds]
        return Reported(
            _frame_of([self._event_row(*event) for event in self._events], _EVENTS),
            _frame_of(frames, _FRAMES),
            _frame_of(self._slide_rows(times_s, errors_s), _SLIDES),
            _frame_of(sounds, _SOUNDS),
        )

    def _take_report(self, report: ScreenReport) -> None:
        moment = self._timeline.note(report.time_ns, report.error_ns, report.stamp)
        if isinstance(report, Frame):
            self._frames.append((report, moment))
        elif isinstance(report, Sounded):
            self._sounds.append((report, moment))
        else:
            if before := self._up.pop(report.screen, None):
                before.next_turn, before.next_moment = report, moment
            if report.slide is not None:
                self._up[report.screen] = showing = _Showing(report, moment)
                place = report.sequence, report.slide, _seat_of(report)
                self._showings.setdefault(place, []).append(showing)

    def _attempt_of(self, attempt: int | None, at_ns: int) -> int | None:
        """What a task does just before `begin_trial` belongs to that trial."""
        return self._attempts.get(at_ns) if attempt is None else attempt

    def _event_row(self, event: Event, applied_s: float) -> tuple[object, ...]:
        sequence, slide = event.slide or (None, None)
        attempt = self._attempt_of(event.attempt, event.at_ns) if event.is_onset else event.attempt
        if sequence in self._presented:
            presented = self._presented[sequence][0]
            attempt = self._attempt_of(presented.attempt, presented.at_ns)
        time_s = self._timeline.seconds(event.at_ns)
        return time_s, event.name, attempt, slide, sequence, event.at_ns, applied_s, event.is_onset

    def _sound_row(self, sound: Sounded, time_s: float, error_s: float) -> tuple[object, ...]:
        sequence, slide = sound.slide or (None, None)
        presented, _ = self._presented.get(sequence or "", (None, 0))
        return (
            *(time_s, error_s, sound.screen, _seat_of(sound), sound.name, sound.key),
            *(sound.delay_s, sound.latency_s, sequence, slide),
            presented and self._timeline.seconds(presented.at_ns),
        )

    def _slide_rows(self, times_s: np.ndarray, errors_s: np.ndarray) -> list[tuple[object, ...]]:
        """Every display that has reported anything has a row for every slide."""
        seats = {_seat_of(frame) for frame, _ in self._frames}
        seats |= {seat for _, _, seat in self._showings}
        rows: list[tuple[object, ...]] = []
        rates_hz = dict.fromkeys(sorted(seats) or [MAIN], float(NOMINAL_HZ))  # the last known
        for presented, applied_s in self._presented.values():
            for number, planned in enumerate(presented.slides):
                plan = self._plan_row(presented, number, applied_s)
                for seat in rates_hz:
                    showings = self._showings.get((presented.sequence, number, seat), [])
                    for showing in showings:
                        rows.append((*plan, seat, *_shown(showing, times_s, errors_s)))
                        rates_hz[seat] = showing.turn.refresh_hz
                    if not showings:
                        rows.append((*plan, seat, *_unshown(planned, rates_hz[seat])))
        return rows

    def _plan_row(self, presented: Presented, number: int, applied_s: float) -> tuple[object, ...]:
        planned, presented_s = presented.slides[number], self._timeline.seconds(presented.at_ns)
        after_s, attempt = (
            planned.after_ns / 1e9,
            self._attempt_of(presented.attempt, presented.at_ns),
        )
        return (
            *(presented.sequence, presented_s, number, attempt, planned.mark, planned.is_onset),
            *(planned.seconds, presented_s + after_s, applied_s + after_s, planned.sound_delay_s),
        )


def _shown(showing: _Showing, times_s: np.ndarray, errors_s: np.ndarray) -> tuple[object, ...]:
    turn, after = showing.turn, showing.next_turn
    screen_s, error_s = times_s[showing.moment], errors_s[showing.moment] + turn.doubt_ns / 1e9
    frames, dropped, is_cut, gone_s = None, 0, False, None
    if after:
        gone_s = times_s[showing.next_moment]
        frames = round((gone_s - screen_s) * after.refresh_hz)
        dropped, is_cut = after.dropped, after.slide is None
    counts = turn.frames, frames, dropped, is_cut
    return turn.screen, *counts, screen_s, error_s, gone_s, 1 / turn.refresh_hz


def _unshown(planned: PlannedSlide, refresh_hz: float) -> tuple[object, ...]:
    frames = Slide(seconds=planned.seconds, frames=planned.frames).frames_at(refresh_hz)
    return None, frames, 0, 0, False, None, None, None, 1 / refresh_hz


def _seat_of(report: ScreenReport) -> int:
    return MAIN if report.seat is None else report.seat


def _frame_of(rows: list[tuple[Any, ...]], types: dict[str, Any]) -> pd.DataFrame:
    columns = list(zip(*rows, strict=True)) or [()] * len(types)
    pairs = zip(types.items(), columns, strict=True)
    return pd.DataFrame({name: pd.Series(cells, dtype=dtype) for (name, dtype), cells in pairs})
