"""What the engine lends a task: time, timers, slides, its rig, chance, memory and tables."""

import heapq
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields
from itertools import count
from math import isfinite
from numbers import Integral
from operator import attrgetter
from typing import Any, Protocol

from msgspec import Struct

from looprig.core.random import NO_SEAT, Random
from looprig.engine.display.presentation import Presentation
from looprig.engine.display.projector import Projector
from looprig.engine.display.slides import Presented, Slide
from looprig.engine.memory import Stored, TaskMemory
from looprig.engine.rig import Action, Armed, Drive, Reflex, Rig, checked_level, checked_seconds
from looprig.engine.timers import Timer
from looprig.engine.values import UnstorableError, all_stored, is_text, to_stored
from looprig.languages.words import Words

TRIAL_START, TRIAL_END = "trial_start", "trial_end"
BREAK = "break"
"""An event at which the session pauses, so that people may rest."""
TIME_UP = "time_up"  # the session has reached its limit
_PRACTICE_SEED = 0x5EED0FF1CE
REWARD = "drop"
"""An event for which a valve gives one drop."""
GRACE_NS = 50_000_000
"""A deadline waits this long for presses that are still on their way."""
_TIMED_LEAD_NS = 30_000_000  # an output for a given time is sent to its board so long before
_SECONDS_BY_MISTAKE = 100_000
_MOST_DROPS = 100


def to_ns(seconds: float) -> int:
    """Whole nanoseconds, which task time is counted in."""
    return round(seconds * 1e9)


def _stored(table: str, column: str, values: list[Any]) -> list[Any]:
    try:
        return all_stored(values)
    except UnstorableError as error:
        raise TypeError(f"{table}.{column}: {error}") from None


class Files(Protocol):
    """Where a task's files come from: a folder, or a record."""

    def content(self, name: str) -> bytes:
        """A file's bytes."""
        ...

    def table(self, name: str, columns: Sequence[str], sheet: str | None) -> list[dict[str, Any]]:
        """The rows of a CSV file or a workbook, which must have these columns."""
        ...


class Declared(Protocol):
    """What a stage needs to know of its task's class."""

    @property
    def tables(self) -> Mapping[str, type]: ...
    @property
    def signals(self) -> Sequence[str]: ...
    @property
    def outputs(self) -> Sequence[str]: ...


class Row(Struct, frozen=True, omit_defaults=True):
    """A row of one of the task's tables. `values` are by column, in their stored form.

    `attempt` counts the trials begun in the session; it is None between them. If `by_input`, the
    input caused it, and it happened when that did; otherwise a timer did, at `at_ns`.
    With `offsets_ns` it is a series of rows, each that long after that time, and `values` has a
    list for each column.
    """

    table: str
    values: dict[str, Any]
    attempt: int | None
    at_ns: int
    by_input: bool
    offsets_ns: list[int] | None = None
    practice: bool = False


class Event(Struct, frozen=True, omit_defaults=True):
    """A moment of the task that an output or the photodiode's patch can mark.

    A slide's mark has that `slide`, as its sequence and its number there.
    """

    name: str
    at_ns: int
    attempt: int | None
    is_onset: bool = False
    slide: tuple[str, int] | None = None

    @property
    def starts_a_stimulus(self) -> bool:
        """Whether response times may run from the scene that the task shows at it."""
        return self.is_onset or self.name == TRIAL_START


class Stage:
    """All that a task may take from the world. It has `seats`, `now_ns`, `seed` and `is_practice`.

    Times here are task time: nanoseconds of play since the start, without the pauses.
    Practice is the first trials of a task with a seed of its own. Then a new task begins.
    """

    def __init__(
        self,
        seats: int,
        seed: int,
        task: Declared,
        files: Files,
        words: Words,
        practice_trials: int = 0,
        limit_s: float | None = None,
    ) -> None:
        self.seats = seats
        self.now_ns = 0
        self.is_finished = False
        self.attempt: int | None = None
        self.is_practice = practice_trials > 0
        self.seed = seed ^ _PRACTICE_SEED if self.is_practice else seed
        self._practice_left = practice_trials
        self._tables, self._words = task.tables, words
        self._columns = {
            name: [column.name for column in fields(row)] for name, row in task.tables.items()
        }
        self._is_muted = False
        self._streams: dict[tuple[str, int], Random] = {}
        self._attempts = count()
        self._timers: list[Timer] = []
        self._timer_order = count()
        self._deadline = Timer(0, 0, None)
        self.boundary_ns = 0
        # The engine's side of the stage.
        self.projector = Projector(self.at, self._mark_slide)
        self.rig = Rig(task.signals, task.outputs, self._host_ns, self._after_any_trial)
        self.kept = TaskMemory()
        self.presented: list[Presented] = []
        self.files = files
        self.rows: list[Row] = []
        self.events: list[Event] = []
        self.host_offset_ns = 0
        self.in_timer = False
        self.input_ns = 0
        self.after_practice: Callable[[], None] = lambda: None
        self._lasting = [self.after(limit_s, self._call_time)] if limit_s else []

    def random(self, purpose: str, seat: int = NO_SEAT) -> Random:
        """The stream for this purpose, which depends on nothing but the session's seed."""
        if (purpose, seat) not in self._streams:
            self._streams[purpose, seat] = Random(self.seed, purpose, seat)
        return self._streams[purpose, seat]

    @property
    def memory(self) -> dict[str, Any]:
        """A dict that lasts from one of a subject's sessions to the next. Just change it.

        It takes what a table's cell can. It begins empty in a simulation, and without a code.
        What the practice does to it is undone.
        """
        return self.kept.values

    def file(self, name: str) -> bytes:
        """A file beside the experiment file. The record keeps it, and a replay reads it there."""
        return self.files.content(name)

    def table(
        self, name: str, columns: Sequence[str] = (), sheet: str | None = None
    ) -> list[dict[str, Any]]:
        """The rows of such a file, which is CSV or a workbook. Raises InputError if it is wrong.

        Keys are in lower case, with `_` for spaces. A column of numbers gives numbers, and None
        where one lacks. The file is refused unless it has the `columns`.
        """
        return self.files.table(name, columns, sheet)

    def text(self, english: str, /, **values: object) -> str:
        """A text in the session's language, with each value in place of its `{name}`."""
        return self._words.text(english, **values)

    def at(self, time_ns: float, action: Callable[[], None]) -> Timer:
        """Acts at a task time, or at once if that has passed."""
        timer = Timer(max(round(time_ns), self.now_ns), next(self._timer_order), action)
        heapq.heappush(self._timers, timer)
        return timer

    def after(self, seconds: float, action: Callable[[], None]) -> Timer:
        """Acts so long from now. The end of a trial cancels every timer."""
        return self.at(self.now_ns + to_ns(seconds), action)

    def every(self, rate_hz: float, action: Callable[[], None]) -> None:
        """Acts at a fixed rate until the trial ends. Rounding does not add up."""
        start_ns, beats = self.now_ns, count(1)

        def schedule() -> None:
            self.at(start_ns + to_ns(next(beats) / rate_hz), beat)

        def beat() -> None:
            schedule()
            action()

        schedule()

    def deadline(self, seconds: float, missed: Callable[[], None]) -> Timer:
        """Presses made within `seconds` count even if they arrive just after; later ones do not.

        `missed` is called once the grace is over, unless the timer has been cancelled.
        """
        self._deadline = self.at(self.now_ns + to_ns(seconds) + GRACE_NS, missed)
        return self._deadline

    def emit(self, table: str, values: object) -> None:
        """Adds a row to one of the task's `tables`. Raises TypeError if it cannot be recorded."""
        if type(values) is not self._tables.get(table):
            self._check_row(table, type(values))
        stored: dict[str, Any] = {}  # a copy, so that nothing the task does later can change it
        for name in self._columns[table]:
            stored[name] = value = getattr(values, name)
            kind = type(value)
            is_usual = isfinite(value) if kind is float else kind is int and 0 <= value < 2**30
            if not is_usual:
                stored[name] = _stored(table, name, [value])[0]
        self._add_row(table, stored, None)

    def emit_series(self, table: str, rows: Sequence[tuple[int, Any]]) -> None:
        """Emits many rows at little cost, each with a time of its own."""
        if rows:
            times_ns, values = zip(*rows, strict=True)
            for kind in set(map(type, values)):
                self._check_row(table, kind)
            cause_ns = self.now_ns if self.in_timer else self.input_ns
            offsets_ns = [round(time_ns) - cause_ns for time_ns in times_ns]
            columns = {
                name: _stored(table, name, list(map(attrgetter(name), values)))
                for name in self._columns[table]
            }
            self._add_row(table, columns, offsets_ns)

    def mark(self, event: str, onset: bool = False) -> None:
        """Tells the rig that one of the task's `events` happens now.

        With `onset`, response times run from the frame that shows the task as it is now.
        """
        if type(event) is not str or not event.isascii():
            if not is_text(event):
                raise TypeError(f"mark takes an event's name as text, not {event!r}")
            event = to_stored(event)
        if onset:
            self.projector.mark_onset(self.now_ns)
        if not self._is_muted:
            at_ns = self.now_ns + self.host_offset_ns
            self.events.append(Event(event, at_ns, self.attempt, bool(onset)))

    def present(
        self, slides: Sequence[Slide], then: Callable[[], None] | None = None
    ) -> Presentation:
        """Shows slides for whole frames, in place of the task's scene and of any earlier slides.

        `then` is called when the screen has shown the last, or has begun one without a duration.
        Without a screen, it is called when a display of 60 Hz would have.
        """
        if not isinstance(slides, Iterable):
            raise TypeError(f"present takes a list of Slide, not a {type(slides).__name__}")
        shown = self.projector.present(slides, then, self.now_ns)
        if self._is_muted:
            shown.cancel()
        else:
            at_ns = self.now_ns + self.host_offset_ns
            self.presented.append(Presented(shown.key, at_ns, self.attempt, shown.plan))
        return shown

    @property
    def slide(self) -> Slide | None:
        """The one that is up, as far as the screen has told. Give agents what they need of it."""
        return self.projector.presentation and self.projector.presentation.slide

    def onset_ns(self, seat: int = 0) -> int | None:
        """When the newest onset was for a seat, or else when the trial began.

        A slide's is as its screen has told it, and None until then. The record's is more exact,
        since it also has the photodiode, and the screen's word on other onsets.
        """
        return self.projector.onset_ns(seat)

    def set(self, output: str, is_on: float, at_ns: int | None = None) -> None:
        """Gives one of the task's `outputs` a level that stays. A share from 0 to 1 dims it.

        With `at_ns`, a task time, the board does so at that time, even after the trial's end.
        """
        self._drive("set", output, at_ns, checked_level(is_on))

    def pulse(self, output: str, seconds: float | None = None, at_ns: int | None = None) -> None:
        """By default, it lasts as `[wiring]` says, or 5 ms. On a valve, it is one drop."""
        self._drive("pulse", output, at_ns, seconds=checked_seconds(seconds))

    def code(self, output: str, number: int, at_ns: int | None = None) -> None:
        """Puts a number from 1 to 255 on an output's pins at once, for the length of a pulse."""
        if not (isinstance(number, Integral) and 0 < number < 256):
            raise ValueError(f"a code is a whole number from 1 to 255, not {number!r}")
        self._drive("code", output, at_ns, int(number))

    def reward(self, output: str, drops: int = 1) -> None:
        """Opens a valve for each drop. Unlike a pulse, a drop waits its turn for up to a minute."""
        if not (isinstance(drops, Integral) and 0 <= drops <= _MOST_DROPS):
            raise ValueError(f"a reward has 0 to {_MOST_DROPS} drops, not {drops!r}")
        for _ in range(drops):
            self._drive("reward", output, None)

    def arm(self, reflex: Reflex, then: Callable[[], None] | None = None) -> Armed:
        """Has the board answer a signal by itself. `then` is called each time that it has.

        One that is armed during a trial is disarmed by that trial's end.
        """
        armed = self.rig.arm(reflex, then)
        armed.ends_with_the_trial = self.attempt is not None
        if self._is_muted:
            armed.disarm()
        return armed

    def begin_trial(self, plan: object) -> None:
        """`plan` and the outcome given to `end_trial` become one row of the table of trials."""
        if self.is_practice and not self._practice_left:
            self._close_practice()
            return
        if self.attempt is not None and not self._is_muted:
            raise RuntimeError("begin_trial was called during a trial; call end_trial first")
        self.attempt = next(self._attempts)
        self.boundary_ns = self.now_ns
        self.projector.begin_trial(self.now_ns)
        self.emit("trials", plan)
        self.mark(TRIAL_START)

    def end_trial(self, outcome: object) -> None:
        """Ends the trial that is under way. It cancels every timer, and any slides."""
        if self._is_muted:
            return
        if self.attempt is None:
            raise RuntimeError("end_trial was called between trials")
        self.emit("outcomes", outcome)
        self.mark(TRIAL_END)
        self._practice_left -= self.is_practice
        self.leave_trial()

    def finish(self) -> None:
        """Ends the task."""
        if self.is_practice:
            self._close_practice()
        else:
            self.is_finished = True

    def _host_ns(self) -> int:
        return self.now_ns + self.host_offset_ns

    def _drive(
        self,
        action: Action,
        output: str,
        at_ns: int | None,
        value: float = 1,
        seconds: float | None = None,
    ) -> None:
        self.rig.check_output(output)
        if at_ns is not None and 0 < at_ns < _SECONDS_BY_MISTAKE:
            raise ValueError(f"at_ns is {at_ns!r}; give nanoseconds, like now_ns + to_ns(0.5)")
        due_ns = self.now_ns if at_ns is None else max(round(at_ns), self.now_ns)

        def ask() -> None:
            is_timed = due_ns > self.now_ns
            self.rig.ask(
                Drive(action, output, due_ns + self.host_offset_ns, value, seconds, is_timed)
            )

        if self._is_muted:
            return
        if due_ns - _TIMED_LEAD_NS > self.now_ns:
            self._after_any_trial((due_ns - _TIMED_LEAD_NS - self.now_ns) / 1e9, ask)
        else:
            ask()

    def _after_any_trial(self, seconds: float, action: Callable[[], None]) -> Timer:
        timer = self.after(seconds, action)
        self._lasting = sorted([timer, *(other for other in self._lasting if other.action)])
        return timer

    def _mark_slide(self, mark: str, time_ns: int, slide: tuple[str, int]) -> None:
        self.events.append(Event(mark, time_ns + self.host_offset_ns, self.attempt, slide=slide))

    def _check_row(self, table: str, kind: type) -> None:
        if not issubclass(kind, self._tables.get(table, ())):
            name = kind.__name__
            raise TypeError(f"the task's tables do not say that {table!r} has rows of {name}")

    def _add_row(self, table: str, values: dict[str, Any], offsets_ns: list[int] | None) -> None:
        if not self._is_muted:
            at_ns, by_input = self.now_ns + self.host_offset_ns, not self.in_timer
            row = Row(table, values, self.attempt, at_ns, by_input, offsets_ns, self.is_practice)
            self.rows.append(row)

    def _close_practice(self) -> None:
        """Nothing counts that the old task still does before its turn is over."""
        self.leave_trial()
        self._is_muted = True
        self.at(self.now_ns, self._end_practice)

    def _end_practice(self) -> None:
        self.is_practice = False
        self.seed ^= _PRACTICE_SEED
        self.begin_anew(self.kept.recalled)
        self.mark(BREAK)
        self.after_practice()

    def _call_time(self) -> None:
        self.mark(TIME_UP)
        self.is_finished = True

    # The engine's side of the stage.

    def begin_anew(self, memory: Stored) -> None:
        """For a new instance of the task."""
        self.leave_trial()
        self._streams.clear()
        self.rig.switch_off()
        self.kept.recall(memory)

    def leave_trial(self) -> None:
        """Ends the trial, with its timers, slides and reflexes."""
        self.attempt = None
        self.boundary_ns = self.now_ns
        self._timers[:] = self._lasting
        self._is_muted = False
        self._deadline.cancel()
        self.projector.cancel()
        self.rig.leave_trial()

    def note_reflex(self, number: int, is_certain: bool = True) -> None:
        """The board has carried out a reflex. Its `then` is called only if that is certain."""
        if (then := self.rig.note_action(number)) and is_certain:
            self.at(self.now_ns, then)

    def admits_press(self, time_ns: int) -> bool:
        """Whether a press was made since the last trial began or ended, and before any deadline."""
        if self._deadline.action and time_ns > self._deadline.due_ns - GRACE_NS:
            return False
        return time_ns >= self.boundary_ns

    def next_timer_ns(self) -> int | None:
        """The task time of the next timer, if there is one."""
        while self._timers and self._timers[0].action is None:
            heapq.heappop(self._timers)
        return self._timers[0].due_ns if self._timers and not self.is_finished else None

    def has_timer_by(self, time_ns: int) -> bool:
        """Whether a timer is due by this task time."""
        if not self._timers or self._timers[0].due_ns > time_ns:
            return False
        next_ns = self.next_timer_ns()
        return next_ns is not None and next_ns <= time_ns

    def advance(self, now_ns: int) -> bool:
        """Fires the timers that are due, each at its own time, and tells whether there were any."""
        timers, fired = self._timers, False
        while timers and timers[0].due_ns <= now_ns and not self.is_finished:
            timer = heapq.heappop(timers)
            if action := timer.action:
                timer.action = None
                self.now_ns, self.in_timer, fired = timer.due_ns, True, True
                action()
        self.now_ns, self.in_timer = now_ns, False
        return fired
