"""Applies inputs to a task, in order, and says what came of each."""

from enum import StrEnum
from typing import Any

from msgspec import json

from looprig.core.cursor import Calibration, Stick
from looprig.engine.display.controls import Control, TextBox, accepted
from looprig.engine.display.scene import Scene, controls_in
from looprig.engine.display.slides import Presented
from looprig.engine.four_way import DIRECTIONS, FourWay
from looprig.engine.inputs import (
    Answered,
    Chord,
    Edge,
    Frame,
    Input,
    Pause,
    Play,
    Readings,
    Recall,
    Reflexed,
    Release,
    Samples,
    Seating,
    Signal,
    Skip,
    SlideTurn,
    Stop,
    Tagged,
    Takeover,
    Tick,
    Watching,
)
from looprig.engine.memory import MemoryChange
from looprig.engine.plain import to_json
from looprig.engine.rig import Drive
from looprig.engine.stage import Event, Row, Stage
from looprig.engine.task import (
    Answer,
    ChannelSamples,
    Motion,
    Press,
    Settings,
    SignalChange,
    Task,
    defines,
    heeds_releases,
)


class Status(StrEnum):
    """Where the task stands."""

    WAITING = "waiting"
    RUNNING = "running"
    PAUSED = "paused"
    ENDED = "ended"


RUNNING = Status.RUNNING  # members of an enum are slow to look up


class Step(Tagged, frozen=True, omit_defaults=True):
    """An input and its effects. A late input has had none; `changed` says that the task has run."""

    applied_ns: int
    input: Input
    late: bool
    changed: bool
    rows: list[Row]
    events: list[Event]
    presented: tuple[Presented, ...] = ()
    drives: tuple[Drive, ...] = ()
    memory: MemoryChange | None = None


class TaskError(Exception):
    """The task has raised `error`. `step` holds the rows and events that it had made by then."""

    def __init__(self, step: Step, error: Exception) -> None:
        super().__init__(error)
        self.step, self.error = step, error


class Engine:
    """Runs one task. It has no clock and no I/O, so the same inputs give the same steps."""

    def __init__(
        self, task: type[Task[Any, Any]], settings: Settings, stage: Stage, late_ns: int
    ) -> None:
        """An input that is older than `late_ns` when it is applied is late."""
        self.stage = stage
        stage.after_practice = self._begin_in_earnest
        self.task = task(self.stage, settings)
        self.status, self.has_started = Status.WAITING, False
        self.holders: dict[int, Seating] = {}
        self._sticks: dict[int, Stick] = {}  # by seat, each as its holder's is calibrated
        self.can_skip = task.on_skip is not Task.on_skip
        self._heeds_releases = heeds_releases(task) or task.is_four_way
        self._has_own_views, self._has_scores = defines(task, "scene_for"), defines(task, "score")
        self.takes_answers = defines(task, "on_answer")
        self._listened = {*task.signals, *task.channels}
        self._takes_samples = defines(task, "on_samples")
        self._four_way = FourWay() if task.is_four_way else None
        self._down: set[tuple[int, str, str]] = set()  # as the task sees it: seat, control, source
        self._follows_levels = task.follows_levels
        self._levels: dict[tuple[int, str], Edge | Samples] = {}  # which wait for a pause's end
        self._releases: list[Release] = []  # which wait until the task can take them
        self._late_ns = late_ns
        self._applied_ns = 0
        self._playing_since_ns = 0

    def is_due(self, time_ns: int) -> bool:
        """Whether a timer needs a step by this time."""
        stage = self.stage
        return self.status is RUNNING and stage.has_timer_by(time_ns - stage.host_offset_ns)

    @property
    def due_ns(self) -> int | None:
        """When the next timer needs a step, on the host's clock."""
        task_ns = self.stage.next_timer_ns()
        if task_ns is None or self.status is not RUNNING:
            return None
        return task_ns + self.stage.host_offset_ns

    def recordable_state(self) -> Any:
        """The task's state as plain values. None if it fails, so that a record can still end."""
        try:
            return json.decode(to_json(self.task.state()))
        except Exception:
            return None

    def view_of(self, seat: int) -> Scene | None:
        """What its own display shows: its own scene, or the shared one if that has controls."""
        if self._has_own_views and (own := self.task.scene_for(seat)) is not None:
            if not isinstance(own, Scene):
                raise TypeError(f"scene_for() must give a Scene or None, not {type(own).__name__}")
            return own
        shared = self.task.scene() if self.takes_answers else None
        return shared if controls_in(shared) else None

    def controls_of(self, seat: int) -> dict[str, Control]:
        """Those that the seat can answer now, by their names."""
        is_open = self.takes_answers and self.status is RUNNING
        return controls_in(self.view_of(seat)) if is_open else {}

    def score_of(self, seat: int) -> float | None:
        """None in practice, and if the task keeps none."""
        if not self._has_scores or self.stage.is_practice:
            return None
        score = type(self.task).score(self.task, seat)  # it may have an attribute of that name too
        return None if score is None else float(score)

    def is_held_by(self, seat: int, source: str) -> bool:
        """Whether this source holds the seat now."""
        return seat in self.holders and self.holders[seat].source == source

    def step(self, applied_ns: int, input: Input) -> Step:
        """Timers that are due by `applied_ns` fire first, at their own times.

        If the task raises, the engine pauses and raises TaskError.
        """
        stage, status = self.stage, self.status
        if type(input) is Takeover:
            self._take_over()
        elif applied_ns < self._applied_ns:
            raise ValueError(f"time ran backwards, from {self._applied_ns} to {applied_ns} ns")
        self._applied_ns = applied_ns
        try:
            late, changed = self._apply(input)
            may_remember = (stage.kept.values or stage.kept.stored) and self.has_started
            memory = stage.kept.take_change() if may_remember and not stage.is_practice else None
        except Exception as error:
            self.status, stage.in_timer = Status.PAUSED, False
            raise TaskError(self._take_step(input, False, False), error) from error
        if status is not self.status:
            changed = True
            if self.status is Status.ENDED:
                stage.rig.switch_off()
        return self._take_step(input, late, changed, memory)

    def _take_over(self) -> None:
        stage, self.status = self.stage, Status.WAITING
        self.holders.clear()
        self._levels.clear()
        self._four_way = self._four_way and FourWay()
        stage.leave_trial()
        stage.projector.watch(Watching(False), stage.now_ns)
        stage.rig.disarm_all()

    def _take_step(
        self, input: Input, late: bool, changed: bool, memory: MemoryChange | None = None
    ) -> Step:
        stage = self.stage
        rows, events, stage.rows, stage.events = stage.rows, stage.events, [], []
        presented = ()
        if stage.presented:
            presented, stage.presented = tuple(stage.presented), []
        rig, drives = stage.rig, ()
        if rig.drives:
            drives, rig.drives = tuple(sorted(rig.drives, key=lambda drive: drive.at_ns)), []
        return Step(self._applied_ns, input, late, changed, rows, events, presented, drives, memory)

    def _apply(self, input: Input) -> tuple[bool, bool]:
        """Tells whether the input was late, and whether the task has run."""
        stage, late, changed = self.stage, False, False
        if self.status is RUNNING:
            changed = stage.advance(self._applied_ns - stage.host_offset_ns)
            if stage.is_finished:
                self.status = Status.ENDED

        if self._follows_levels and isinstance(input, (Edge, Samples)):
            late = not self._take_level(input)
            changed = changed or not late
        elif type(input) is Edge:
            late = not self._press(input)
            changed = changed or (not late and (input.value != 0 or self._heeds_releases))
        elif type(input) is Samples:
            late = not self._move(input)
            changed = changed or not late
        elif type(input) is Frame or type(input) is Tick:
            stage.input_ns = stage.now_ns  # only time has passed
        elif type(input) is Chord:
            late = not self._chord(input)
            changed = changed or not late
        elif isinstance(input, Answered):
            late = not self._answer(input)
            changed = changed or not late
        elif isinstance(input, (Signal, Readings)) and input.name in self._listened:
            late = not self._is_in_play(input.time_ns)
            changed = (not late and self._sense(input)) or changed
        else:
            stage.input_ns = stage.now_ns
            self._obey(input)
            changed = changed or isinstance(input, (Skip, Recall))
            if isinstance(input, (SlideTurn, Reflexed)) and self.status is RUNNING:
                changed = stage.advance(stage.now_ns) or changed
        if self._releases and self.status is RUNNING and not stage.is_finished:
            changed = self._deliver_releases() or changed
        if stage.is_finished:
            self.status = Status.ENDED
        return late, changed

    def _begin_in_earnest(self) -> None:
        self.task = type(self.task)(self.stage, self.task.settings)
        self._down.clear()
        self.task.start()
        self._push_all()

    def _obey(self, input: Input) -> None:
        match input:
            case Seating():
                self.holders[input.seat] = input
                self._sticks[input.seat] = Stick(input.calibration or Calibration())
            case Play() if self.status in (Status.WAITING, Status.PAUSED):
                self._playing_since_ns = min(input.since_ns or self._applied_ns, self._applied_ns)
                self.stage.host_offset_ns = self._playing_since_ns - self.stage.now_ns
                is_start, self.status = self.status is Status.WAITING, Status.RUNNING
                if is_start:
                    self.has_started = True
                    self.task.start()
                self._push_all()  # they may have moved in the pause
                self._deliver_levels()
            case Recall() if not self.has_started:
                self.stage.begin_anew(input.memory)
                self.task = type(self.task)(self.stage, self.task.settings)
            case Skip() if self.stage.attempt is not None and self.status is not Status.ENDED:
                self.task.on_skip()
            case SlideTurn():
                self.stage.projector.take_turn(input, input.time_ns - self.stage.host_offset_ns)
            case Watching():
                self.stage.projector.watch(input, self.stage.now_ns)
            case Reflexed():
                self.stage.note_reflex(input.number, input.is_certain)
            case Release():
                self._let_go(input)
            case Pause() if self.status is Status.RUNNING:
                self.status = Status.PAUSED
            case Stop():
                self.status = Status.ENDED
            case _:
                pass  # only for the record

    def _press(self, edge: Edge) -> bool:
        """Like the next two, hands a player's input to the task and says so, unless it is late."""
        if self._four_way and self.is_held_by(edge.seat, edge.source):
            # Even a late edge says where the stick is now, or a direction would stick for good.
            self._four_way.take(edge.seat, edge.control, bool(edge.value))
            if self.status is RUNNING:
                self.stage.input_ns = edge.time_ns - self.stage.host_offset_ns
                self._push(edge.seat, self.stage.input_ns)
            return self.status is RUNNING
        if not (press := self._admit(edge)):
            return False
        self._hand_over(edge, press)
        return True

    def _hand_over(self, edge: Edge, press: Press) -> None:
        if self._heeds_releases:
            change = self._down.add if edge.value else self._down.discard
            change((edge.seat, edge.control, edge.source))
        if edge.value:
            self.task.on_press(press)
        else:
            self.task.on_release(press)

    def _take_level(self, input: Edge | Samples) -> bool:
        if not self.is_held_by(input.seat, input.source):
            return False
        place = input.seat, input.control
        self._levels[place] = input
        self._releases = [
            release for release in self._releases if (release.seat, release.control) != place
        ]
        if self.status is RUNNING:
            self._deliver_levels()
        return self.status is RUNNING

    def _deliver_levels(self) -> None:
        levels, self._levels = self._levels, {}
        for input in levels.values():
            if not self.is_held_by(input.seat, input.source):
                continue
            time_ns = max(input.time_ns, self._playing_since_ns) - self.stage.host_offset_ns
            self.stage.input_ns = time_ns
            if isinstance(input, Edge):
                self._hand_over(input, Press(input.seat, input.control, time_ns))
            else:
                self._hand_over_motion(input, time_ns)

    def _let_go(self, release: Release) -> None:
        self._levels.pop((release.seat, release.control), None)
        if self._four_way and release.control in DIRECTIONS:
            if not self.is_held_by(release.seat, release.source):
                return
            self._four_way.take(release.seat, release.control, is_down=False)
        self._releases.append(release)

    def _deliver_releases(self) -> bool:
        """Tells whether the task has run. After a deadline they wait, as nothing counts then."""
        now_ns = self.stage.input_ns = self.stage.now_ns
        if not self.stage.admits_press(now_ns):
            return False
        releases, self._releases = self._releases, []
        for release in releases:
            seat, control = release.seat, release.control
            if self._four_way:
                self._push(seat, now_ns)
            elif control == self.task.stick:
                self.task.on_motion(Motion(seat, control, [now_ns], [(0, 0)]))
            elif (seat, control, release.source) in self._down:
                self._down.remove((seat, control, release.source))
                self.task.on_release(Press(seat, control, now_ns))
        return True

    def _push_all(self) -> None:
        for seat in self._four_way.held if self._four_way else ():
            self._push(seat, self.stage.now_ns)

    def _push(self, seat: int, time_ns: int) -> None:
        assert self._four_way
        deflection = self._four_way.deflection(seat)
        self.task.on_motion(Motion(seat, self.task.stick or "", [time_ns], [deflection]))

    def _chord(self, chord: Chord) -> bool:
        presses = [press for edge in chord.edges if (press := self._admit(edge))]
        if is_whole := len(presses) == len(chord.edges):
            self.task.on_chord(presses)
        return is_whole

    def _move(self, samples: Samples) -> bool:
        if not self._is_timely(samples):
            return False
        self.stage.input_ns = samples.time_ns - self.stage.host_offset_ns
        self._hand_over_motion(samples, self.stage.input_ns)
        return True

    def _hand_over_motion(self, samples: Samples, first_ns: int) -> None:
        times_ns = [first_ns + 1000 * offset_us for offset_us in samples.offsets_us]
        deflections = self._sticks[samples.seat].deflections(samples.x, samples.y)
        self.task.on_motion(Motion(samples.seat, samples.control, times_ns, deflections))

    def _sense(self, input: Signal | Readings) -> bool:
        """Hands the task a signal or samples, and tells whether it has run."""
        stage, name = self.stage, input.name or ""
        time_ns = stage.input_ns = input.time_ns - stage.host_offset_ns
        if isinstance(input, Signal):
            if not input.source.startswith("board:"):
                stage.rig.act_for_a_board(name, input.value, stage.note_reflex)
            self.task.on_signal(SignalChange(name, input.value, time_ns))
        elif self._takes_samples:
            times_ns = [time_ns + 1000 * input.interval_us * n for n in range(len(input.counts))]
            values = [input.zero + input.per_count * count for count in input.counts]
            self.task.on_samples(ChannelSamples(name, times_ns, values))
        return isinstance(input, Signal) or self._takes_samples

    def _is_in_play(self, time_ns: int) -> bool:
        return self.status is RUNNING and time_ns >= self._playing_since_ns

    def _answer(self, answered: Answered) -> bool:
        """However long it was on its way, it counts while its control is there.

        A choice made in an earlier trial does not count for this one. Text does, as in a chat.
        """
        seat, name = answered.seat, answered.name
        if not self.is_held_by(seat, answered.source):
            return False
        control = self.controls_of(seat).get(name)
        time_ns = self.stage.input_ns = answered.time_ns - self.stage.host_offset_ns
        is_timely = answered.time_ns >= self._playing_since_ns and self.stage.admits_press(time_ns)
        value = accepted(control, answered.value)
        if value is None or not (is_timely or isinstance(control, TextBox)):
            return False
        self.task.on_answer(Answer(seat, name, value, time_ns))
        return True

    def _admit(self, edge: Edge) -> Press | None:
        stage = self.stage
        time_ns = stage.input_ns = edge.time_ns - stage.host_offset_ns
        if self._is_timely(edge) and stage.admits_press(time_ns):
            return Press(edge.seat, edge.control, time_ns)
        return None

    def _is_timely(self, input: Edge | Samples) -> bool:
        holder = self.holders.get(input.seat)
        return (
            self.status is RUNNING
            and input.time_ns >= self._playing_since_ns
            and input.time_ns >= self._applied_ns - self._late_ns
            and holder is not None
            and holder.source == input.source
        )
