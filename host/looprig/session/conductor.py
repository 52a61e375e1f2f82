"""Couples a session to its engine: each is told what the other has done, one thing at a time."""

from collections import deque
from collections.abc import Callable
from typing import get_args

from looprig.agents.scheduler import Scheduler
from looprig.engine.engine import Status, Step
from looprig.engine.inputs import (
    Answered,
    Edge,
    Input,
    Pause,
    Play,
    Readings,
    Samples,
    ScreenReport,
    Tick,
)
from looprig.engine.task import defines
from looprig.session.effects import Effect, Redraw, Tell
from looprig.session.events import Halted, Responded, SessionEvent, Stepped, Woken
from looprig.session.machine import Session
from looprig.session.parts.forms import OURS
from looprig.session.parts.scores import Scores
from looprig.session.phases import RUNNING, End
from looprig.session.views.views import Views

_OFTEN_IDLE = {Edge, *get_args(ScreenReport)}


class Conductor:
    """`emit` gets each step of the engine as soon as it is taken, and each effect that is no input.

    Whatever it does in answer waits its turn. `explain` puts what the task has raised into words.
    """

    def __init__(
        self,
        session: Session,
        scheduler: Scheduler,
        emit: Callable[[Step | Effect], None],
        explain: Callable[[Exception], str],
    ) -> None:
        self.session, self.engine = session, scheduler.engine
        self._scheduler, self._emit, self._explain = scheduler, emit, explain
        self._waiting: deque[Input | SessionEvent] = deque()
        self._is_busy = self._is_recalling = False
        self.views = views = Views(session, self.engine)
        self._shams, experiment = views.shams, session.experiment
        self._scores: Scores | None = None
        if experiment.people and defines(experiment.paradigm.task, "score"):
            self._scores = Scores(experiment.people, lambda n: views.shams.engine_of(n).score_of(n))
        scheduler.on_step, scheduler.holds_back = self._follow, self._shams.holds_back

    @property
    def due_ns(self) -> int | None:
        """When to call `advance`."""
        due_ns = _earlier(self._scheduler.due_ns, self.session.due_ns)
        if self._scores:
            due_ns = _earlier(due_ns, self._scores.due_ns)
        if self.views.is_needed:
            return _earlier(due_ns, _earlier(self.views.picker.due_ns, self._shams.due_ns))
        return due_ns

    def apply(self, time_ns: int, input: Input) -> None:
        """Gives the engine an input."""
        if self._is_busy:
            self._waiting.append(input)
            return
        self._is_busy = True
        self._step_engine(time_ns, input)
        self._work_off(time_ns)

    def tell(self, time_ns: int, event: SessionEvent) -> None:
        """Gives the session an event. Raises InputError for a command that it refuses."""
        self._waiting.append(event)
        if not self._is_busy:
            self._work_off(time_ns)

    def fire_timers(self, time_ns: int) -> None:
        """Gives the task's timers a step of their own, if any is due."""
        if self.engine.is_due(time_ns):
            self.apply(time_ns, Tick())

    def advance(self, time_ns: int) -> None:
        """Does all that is due: the task's timers, the agents' actions and the session's timers."""
        self._is_busy = True
        try:
            self._scheduler.advance(time_ns)
            self._waiting += self.views.picker.rested(time_ns)
            if self._shams.advance(time_ns):
                self._show_copies(time_ns)
            if self._scores and self._scores.due_ns and not self._scores.puts_off(time_ns):
                self._note_scores(time_ns)
        except Exception as error:
            self._fail(error)
        if self.session.due_ns is not None and self.session.due_ns <= time_ns:
            self._waiting.append(Woken())
        self._work_off(time_ns)

    def bridge_stall(self, from_ns: int, to_ns: int) -> None:
        """The host was frozen, and so was the screen. For the task, that was a pause."""
        self.apply(from_ns, Pause("the host stalled"))
        if self.session.phase in RUNNING:
            self.apply(to_ns, Play())
        seconds = (to_ns - from_ns) / 1e9
        self._emit(
            Tell(f"This computer stalled for {seconds:.1f} s, which counts as a pause.", True)
        )

    def recall(self, applied_ns: int, input: Input) -> Step:
        """Like the engine's `step`, for the session that this one resumes. Nothing is emitted."""
        self._is_recalling = True
        try:
            return self._scheduler.step(applied_ns, input)
        finally:
            self._is_recalling = False
            self._work_off(applied_ns)

    def _step_engine(self, time_ns: int, input: Input) -> None:
        if type(input) is Answered and input.name.startswith(OURS):
            self._waiting.append(Responded(input.seat, input.name, input.value))
            return
        try:
            if self.views.is_needed:
                self._pick(input)
            self._scheduler.apply(time_ns, input)
        except Exception as error:
            self._fail(error)

    def _pick(self, input: Input) -> None:
        if answered := self.views.pick(input):
            self._waiting.append(answered)
        if isinstance(input, Edge):
            self._emit(Redraw())  # its mark may have moved

    def _show_copies(self, time_ns: int) -> None:
        """The copy of the task for a sham seat has run."""
        if not self._is_recalling:
            self._emit(Redraw())
            self._note_scores(time_ns)

    def _note_scores(self, time_ns: int) -> None:
        if self._scores and self.session.end is not End.FAILED and not self._is_recalling:
            for scored in self._scores.changes(time_ns):
                self._emit(scored)

    def _release_answers(self, time_ns: int) -> bool:
        """Those that waited for a person in a sham seat. Tells whether there were any."""
        try:
            self._waiting += self._shams.released(time_ns) if self.session.phase in RUNNING else ()
        except Exception as error:
            self._fail(error)
        return bool(self._waiting)

    def _fail(self, error: Exception) -> None:
        self._waiting.append(Halted(End.FAILED, self._explain(error)))

    def _follow(self, step: Step) -> None:
        if not self._is_recalling:
            self._emit(step)
        stage = self.engine.stage
        can_skip = self.engine.can_skip and stage.attempt is not None
        self._waiting.append(Stepped(step, stage.is_practice, can_skip, stage.is_finished))
        if self._shams.copies and self._shams.follow(step):
            self._show_copies(step.applied_ns)
        if self._scores and not self._is_recalling and _may_have_scored(step):
            is_in_a_trial = stage.attempt is not None and self.engine.status is Status.RUNNING
            if not (is_in_a_trial and self._scores.puts_off(step.applied_ns)):
                self._note_scores(step.applied_ns)

    def _work_off(self, time_ns: int) -> None:
        self._is_busy = True
        try:
            while self._waiting or (self._shams.copies and self._release_answers(time_ns)):
                item = self._waiting.popleft()
                if type(item) is not Stepped and isinstance(item, Input):
                    self._step_engine(time_ns, item)
                    continue
                for effect in self.session.step(time_ns, item):
                    if isinstance(effect, Input):
                        self._step_engine(time_ns, effect)
                    else:
                        self._emit(effect)
        finally:
            self._is_busy = False


def _may_have_scored(step: Step) -> bool:
    """Asking after each reading of a stick, each frame and each release would cost too much."""
    kind = type(step.input)
    if kind is Samples or kind is Readings:
        return bool(step.rows)
    return step.changed or kind not in _OFTEN_IDLE


def _earlier(one_ns: int | None, other_ns: int | None) -> int | None:
    if one_ns is None or other_ns is None:
        return other_ns if one_ns is None else one_ns
    return min(one_ns, other_ns)
