"""Gathers what the task presented, and what each screen says it showed and sounded."""

from array import array
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from looprig.engine.display.slides import NOMINAL_HZ, PlannedSlide, Presented, Slide
from looprig.engine.engine import Step
from looprig.engine.inputs import Frame, ScreenReport, SlideTurn, Sounded
from looprig.engine.stage import TRIAL_START
from looprig.record.tables.numbers import Numbers
from looprig.record.tables.rows import Rows
from looprig.record.tables.timeline import MOMENT, Placed, Timeline
from looprig.tables.columns import Column

MAIN = -1
"""In place of a seat, for the main screen."""

_NONE = -(2**63)  # in place of a missing whole number, while the rows are gathered
_EVENTS = (
    *(Column(name, "integer", "") for name in ("at_ns", "applied_ns", "attempt", "slide")),
    *(Column("event", "text", ""), Column("is_onset", "truth", "")),
    Column("sequence", "text", "Empty unless it is a slide's mark"),
)
_FRAMES = (
    MOMENT,
    *(Column(name, "integer", "") for name in ("screen", "seq", "drawn_ns", "seat", "onset_ns")),
)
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
        self.events, self.frames = Rows(_EVENTS), Rows(_FRAMES)
        self._presented: dict[str, tuple[Presented, float]] = {}
        self._attempts: dict[int, int | None] = {}  # by the time at which each began
        self._sounds: list[tuple[Sounded, int]] = []
        self._showings: dict[tuple[str, int, int], list[_Showing]] = {}  # by sequence, slide, seat
        self._up: dict[int, _Showing] = {}  # by page

    def take(self, step: Step) -> None:
        """Takes its events, its slides, and its input if that is a screen's."""
        if isinstance(step.input, ScreenReport):
            self._take_report(step.input)
        for event in step.events:
            sequence, slide = event.slide or ("", _NONE)
            numbers = event.at_ns, step.applied_ns, _or_none(event.attempt), slide
            row = *array("q", numbers), event.name, event.is_onset, sequence
            self.events.add(self._timeline.position, row)
            if event.name == TRIAL_START:
                self._attempts[event.at_ns] = event.attempt
        for presented in step.presented:
            self._presented[presented.sequence] = presented, self._timeline.seconds(step.applied_ns)

    def take_many(self, numbers: Numbers) -> None:
        """Takes the events of many steps, and their inputs if those are frames."""
        if isinstance(frame := numbers.example.input, Frame):
            seq, drawn_ns = numbers.at("input", "seq"), numbers.at("input", "drawn_ns")
            moments, screen = self._timeline.note_inputs(numbers), frame.stamp.epoch
            columns = moments, screen, seq, drawn_ns, _seat_of(frame), _NONE
            self.frames.extend(numbers.positions, columns)
        for index, event in enumerate(numbers.example.events):
            times_ns = numbers.at("events", index, "at_ns"), numbers.at("applied_ns")
            attempts = _or_none(numbers.at("events", index, "attempt"))
            self.events.extend(
                numbers.positions, (*times_ns, attempts, _NONE, event.name, False, "")
            )

    def tables(self, placed: Placed) -> Reported:
        """Call it once, after the last step."""
        times_s, errors_s = placed.times_s, placed.errors_s
        frames = self._frame_table(placed)
        sounds = [self._sound_row(sound, times_s[at], errors_s[at]) for sound, at in self._sounds]
        seats = set(frames["seat"].unique().tolist())
        return Reported(
            self._event_table(),
            frames,
            _frame_of(self._slide_rows(seats, times_s, errors_s), _SLIDES),
            _frame_of(sounds, _SOUNDS),
        )

    def _frame_table(self, placed: Placed) -> pd.DataFrame:
        frames = placed.table_of(self.frames)
        frames["drawn_s"] = self._timeline.seconds(frames.pop("drawn_ns"))
        frames["onset_ns"] = _with_missing(frames["onset_ns"])
        return frames

    def _event_table(self) -> pd.DataFrame:
        events = pd.DataFrame(self.events.columns(), copy=False)
        attempts = events["attempt"].to_numpy(copy=True)
        is_of_slide = events["slide"] != _NONE
        rare = events[events["is_onset"] | is_of_slide]
        for row, at_ns, sequence in zip(rare.index, rare["at_ns"], rare["sequence"], strict=True):
            if sequence in self._presented:
                presented = self._presented[sequence][0]
                attempts[row] = _or_none(self._attempt_of(presented.attempt, presented.at_ns))
            elif attempts[row] == _NONE and not sequence:
                attempts[row] = _or_none(self._attempt_of(None, at_ns))
        return events.assign(
            time_s=self._timeline.seconds(events["at_ns"]),
            applied_s=self._timeline.seconds(events.pop("applied_ns")),
            event=events["event"].astype("str"),
            attempt=_with_missing(attempts),
            slide=_with_missing(events["slide"]),
            sequence=events["sequence"].astype(object).where(is_of_slide, None),
        )

    def _take_report(self, report: ScreenReport) -> None:
        moment = self._timeline.note(report.time_ns, report.error_ns, report.stamp)
        if isinstance(report, Frame):
            numbers = report.stamp.epoch, report.seq, report.drawn_ns, _seat_of(report)
            row = array("q", (moment, *numbers, _or_none(report.onset_ns)))
            self.frames.add(self._timeline.position, row)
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

    def _sound_row(self, sound: Sounded, time_s: float, error_s: float) -> tuple[object, ...]:
        sequence, slide = sound.slide or (None, None)
        presented, _ = self._presented.get(sequence or "", (None, 0))
        return (
            *(time_s, error_s, sound.screen, _seat_of(sound), sound.name, sound.key),
            *(sound.delay_s, sound.latency_s, sequence, slide),
            presented and self._timeline.seconds(presented.at_ns),
        )

    def _slide_rows(
        self, seats_with_frames: set[int], times_s: np.ndarray, errors_s: np.ndarray
    ) -> list[tuple[object, ...]]:
        """Every display that has reported anything has a row for every slide."""
        seats = seats_with_frames | {seat for _, _, seat in self._showings}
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


def _or_none(number: Any) -> Any:
    return _NONE if number is None else number


def _with_missing(numbers: Any) -> pd.arrays.IntegerArray:
    values = np.asarray(numbers)
    return pd.arrays.IntegerArray(values, values == _NONE)


def _frame_of(rows: list[tuple[Any, ...]], types: dict[str, Any]) -> pd.DataFrame:
    columns = list(zip(*rows, strict=True)) or [()] * len(types)
    pairs = zip(types.items(), columns, strict=True)
    return pd.DataFrame({name: pd.Series(cells, dtype=dtype) for (name, dtype), cells in pairs})
